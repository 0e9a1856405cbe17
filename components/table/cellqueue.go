package table

import (
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

const cellsInMemory = 4 << 20

// cellQueue holds a query's rows as they came, so that they are judged only once rows may flow.
type cellQueue struct {
	queue *spool.Queue
	tail  *record.Batch
}

func newCellQueue(width, budget int, spill bool) *cellQueue {
	schema := make(record.Schema, width)
	return &cellQueue{queue: spool.New(schema, budget, spill), tail: record.NewBatch(schema)}
}

func (q *cellQueue) push(cells [][]byte) error {
	for i, cell := range cells {
		if cell == nil {
			q.tail.Columns[i].AppendNull()
		} else {
			q.tail.Columns[i].AppendBytes(cell)
		}
	}
	q.tail.EndRow(record.Origin{}, nil)
	if q.tail.Size() < batchBytes {
		return nil
	}
	return q.flush()
}

func (q *cellQueue) flush() error {
	defer q.tail.Truncate(0)
	return q.queue.Push(q.tail)
}

// each takes the rows out, in order.
func (q *cellQueue) each(use func(cells [][]byte) error) error {
	if err := q.flush(); err != nil {
		return err
	}

	batch := record.NewBatch(q.tail.Schema)
	cells := make([][]byte, len(q.tail.Columns))
	empty := []byte{}
	for {
		if more, err := q.queue.Pop(batch); !more || err != nil {
			return err
		}

		for row := range batch.Len() {
			for i := range cells {
				cells[i] = batch.Columns[i].Bytes(row)
				if batch.Columns[i].Nulls[row] {
					cells[i] = nil
				} else if cells[i] == nil {
					cells[i] = empty
				}
			}
			if err := use(cells); err != nil {
				return err
			}
		}
	}
}

func (q *cellQueue) close() { q.queue.Close() }
