package api

import (
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// rowQueue holds rows in order, on disk past a small budget. All are pushed before the first is taken.
type rowQueue struct {
	queue *spool.Queue
	tail  *record.Batch
	head  batchRow
}

func newRowQueue(schema record.Schema) *rowQueue {
	const budget = 4 << 20
	return &rowQueue{queue: spool.New(schema, budget, true), tail: record.NewBatch(schema), head: batchRow{batch: record.NewBatch(schema)}}
}

func (q *rowQueue) push(row batchRow) error {
	q.tail.AppendRow(row.batch, row.index)
	if q.tail.Size() < batchBytes {
		return nil
	}
	defer q.tail.Truncate(0)
	return q.queue.Push(q.tail)
}

// peek returns the oldest row, which is valid until the next is asked for.
func (q *rowQueue) peek() (row batchRow, found bool, err error) {
	if q.head.index < q.head.batch.Len() {
		return q.head, true, nil
	}

	q.head.index = 0
	found, err = q.queue.Pop(q.head.batch)
	if !found && err == nil {
		q.head.batch, q.tail = q.tail, q.head.batch
		q.tail.Truncate(0)
	}
	return q.head, q.head.batch.Len() > 0, err
}

func (q *rowQueue) skip() { q.head.index++ }

// takeLine takes the oldest rows, as long as they have a line.
func (q *rowQueue) takeLine(line int64, use func(batchRow) error) error {
	for {
		row, found, err := q.peek()
		if !found || err != nil || row.batch.Origins[row.index].Line != line {
			return err
		}
		if err := use(row); err != nil {
			return err
		}
		q.skip()
	}
}

func (q *rowQueue) close() { q.queue.Close() }
