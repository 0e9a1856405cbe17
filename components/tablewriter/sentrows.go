package tablewriter

import (
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// sentRows keeps a copy of each row that a loader has sent, while the server has yet to answer for them.
type sentRows struct {
	queue   *spool.Queue
	current *record.Batch
	before  int // the rows in the batches before current
}

func newSentRows(schema record.Schema) *sentRows {
	const bytesInMemory = 2 << 20
	return &sentRows{queue: spool.New(schema, bytesInMemory, true), current: record.NewBatch(schema)}
}

func (s *sentRows) keep(batch *record.Batch) error { return s.queue.Push(batch) }

// find returns a row by its number among all that were kept, or a nil batch. The numbers must ascend.
func (s *sentRows) find(number int) (batch *record.Batch, row int, err error) {
	for number >= s.before+s.current.Len() {
		s.before += s.current.Len()
		s.current.Truncate(0)
		if more, err := s.queue.Pop(s.current); !more {
			return nil, 0, err
		}
	}
	if number < s.before {
		return nil, 0, nil
	}
	return s.current, number - s.before, nil
}

func (s *sentRows) close() { s.queue.Close() }
