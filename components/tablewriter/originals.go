package tablewriter

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/spool"
)

// originals has the rows that a loader has sent, while the server has yet to answer for them.
type originals interface {
	keep(batch *record.Batch) error
	// find returns a row by its number among all that were kept, or a nil batch. The numbers must ascend.
	find(ctx context.Context, number int) (batch *record.Batch, row int, err error)
	close()
}

const originalsInMemory = 2 << 20

func newOriginals(in components.Inlet) originals {
	if link, ok := in.(builtinapi.Input); ok {
		if source, ok := link.SoleSender().(builtinapi.Recaller); ok {
			if recall := source.OpenRecall(); recall != nil {
				return &recalled{recall: recall, runs: newSpooled(runSchema), noted: record.NewBatch(runSchema), found: record.NewBatch(in.Schema())}
			}
		}
	}
	return newSpooled(in.Schema())
}

// spooled keeps a copy of each row.
type spooled struct {
	queue   *spool.Queue
	current *record.Batch
	before  int // the rows in the batches before current
}

func newSpooled(schema record.Schema) *spooled {
	return &spooled{queue: spool.New(schema, originalsInMemory, true), current: record.NewBatch(schema)}
}

func (s *spooled) keep(batch *record.Batch) error { return s.queue.Push(batch) }

func (s *spooled) find(_ context.Context, number int) (*record.Batch, int, error) {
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

func (s *spooled) close() { s.queue.Close() }

// recalled keeps only where the rows stand in their source, and has that read the few rejected ones again.
type recalled struct {
	recall builtinapi.Recall
	runs   *spooled // one row for each run of consecutive lines, with the origin of its first
	noted  *record.Batch

	run, before int // the run that was last looked at, and the rows before it
	found       *record.Batch
}

var runSchema = record.Schema{{Name: "rows", Type: record.Type{Kind: record.Integer}}}

func (r *recalled) keep(batch *record.Batch) error {
	r.noted.Truncate(0)
	for origins := batch.Origins; len(origins) > 0; {
		first, rows := origins[0], 1
		for rows < len(origins) && origins[rows] == (record.Origin{File: first.File, Line: first.Line + int64(rows)}) {
			rows++
		}
		r.noted.Columns[0].AppendInt(int64(rows))
		r.noted.EndRow(first, nil)
		origins = origins[rows:]
	}
	return r.runs.keep(r.noted)
}

func (r *recalled) find(ctx context.Context, number int) (*record.Batch, int, error) {
	for ; number >= r.before; r.run++ {
		runs, run, err := r.runs.find(ctx, r.run)
		if runs == nil {
			return nil, 0, err
		}
		origin, rows := runs.Origins[run], int(runs.Columns[0].Ints[run])
		if number < r.before+rows {
			origin.Line += int64(number - r.before)
			r.found.Truncate(0)
			return r.found, 0, r.recall.Append(ctx, r.found, origin)
		}
		r.before += rows
	}
	return nil, 0, nil
}

func (r *recalled) close() {
	r.runs.close()
	r.recall.Close()
}
