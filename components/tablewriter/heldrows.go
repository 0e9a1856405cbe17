package tablewriter

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// heldRows is an inlet whose rows have been read to their end, and can be read again any number of times.
type heldRows struct {
	*spool.Queue
	schema  record.Schema
	wasRead bool
}

// newHeldRows returns an empty store for rows. They are only read in order, so more memory would gain little.
func newHeldRows(node components.Node, schema record.Schema) *heldRows {
	const bytesInMemory = 4 << 20
	budget, spill := node.Memory()
	if spill {
		budget = min(budget, bytesInMemory)
	}

	held := &heldRows{Queue: spool.New(schema, budget, spill), schema: schema}
	held.KeepRead()
	return held
}

func (h *heldRows) Schema() record.Schema { return h.schema }
func (*heldRows) ErrorData() bool         { return false }

// rewind has Pop start from the first batch.
func (h *heldRows) rewind() {
	if h.wasRead {
		h.Rewind()
	}
	h.wasRead = true
}

func (h *heldRows) Each(ctx context.Context, use func(*record.Batch) error) error {
	h.rewind()
	batch := record.NewBatch(h.schema)
	for ctx.Err() == nil {
		batch.Truncate(0)
		if more, err := h.Pop(batch); !more {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}

	return ctx.Err()
}

// pendingRows are input rows that wait to be written.
type pendingRows struct {
	*heldRows
	batch *record.Batch // not yet held
	count int64
}

func newPendingRows(node components.Node, schema record.Schema) *pendingRows {
	return &pendingRows{heldRows: newHeldRows(node, schema), batch: record.NewBatch(schema)}
}

func (p *pendingRows) add(batch *record.Batch, row int) error {
	p.batch.AppendRow(batch, row)
	return p.endRow()
}

// endRow follows each row that is added to p.batch.
func (p *pendingRows) endRow() error {
	const batchBytes = 1 << 20
	p.count++
	if p.batch.Size() < batchBytes {
		return nil
	}
	return p.flush()
}

func (p *pendingRows) flush() error {
	if p.batch.Len() == 0 {
		return nil
	}
	defer p.batch.Truncate(0)
	return p.Push(p.batch)
}
