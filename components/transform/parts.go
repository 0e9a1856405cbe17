package transform

import (
	"context"
	"errors"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

// roomBytes is what a node's expressions may build at once, beyond a few copies of their input.
const roomBytes, inputCopies = 4 << 20, 3

// evaluation works on some rows. If it returns expr.ErrOverBudget, it must have left them as they were, and emitted and rejected none.
type evaluation func(rows *record.Batch, room *expr.Budget) error

// eachInParts passes on the input's batches, cut into as many parts as their expressions' results call for.
func eachInParts(ctx context.Context, input components.Inlet, evaluate evaluation) error {
	p := parts{evaluate: evaluate, part: record.NewBatch(input.Schema())}
	return input.Each(ctx, p.take)
}

type parts struct {
	evaluate evaluation
	part     *record.Batch
	maxRows  int // 0 until a batch has been too large
}

func (p *parts) take(batch *record.Batch) error {
	for from, total := 0, batch.Len(); from < total; {
		rows := total - from
		if p.maxRows > 0 {
			rows = min(rows, p.maxRows)
		}

		part := p.cut(batch, from, rows)
		whole := roomBytes + inputCopies*part.Size()
		room := expr.Budget{Bytes: whole}
		err := p.evaluate(part, &room)
		if errors.Is(err, expr.ErrOverBudget) {
			p.maxRows = (rows + 1) / 2
			continue
		}

		if err != nil {
			return err
		}
		if rows == p.maxRows && room.Bytes > whole/4*3 {
			p.maxRows *= 2
		}

		from += rows
	}

	return nil
}

func (p *parts) cut(batch *record.Batch, from, rows int) *record.Batch {
	if rows == batch.Len() {
		return batch
	}
	p.part.Truncate(0)
	for row := from; row < from+rows; row++ {
		p.part.AppendRow(batch, row)
	}
	return p.part
}
