package componenttest

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// source emits the rows of one Input.
type source struct {
	rows      *record.Batch
	batchRows int
	requested []connectors.Column
}

func (s *source) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	s.requested = node.RequestedColumns()
	return s.rows.Schema, nil
}

func (s *source) Run(ctx context.Context, node components.Node) error {
	batch := record.NewBatch(s.rows.Schema)
	for row := range s.rows.Len() {
		batch.AppendRow(s.rows, row)
		if batch.Len() < s.batchRows {
			continue
		}
		if err := node.Emit(ctx, "out", batch); err != nil {
			return err
		}
	}
	return node.Emit(ctx, "out", batch)
}

// target collects the rows of one outlet.
type target struct {
	rows      *record.Batch
	requested []connectors.Column
	onRows    func() // may be nil
}

func (t *target) RequestColumns(context.Context, components.Node) ([]connectors.Column, error) {
	return t.requested, nil
}

func (t *target) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	t.rows = record.NewBatch(node.Input("in").Schema())
	return nil, nil
}

func (t *target) Run(ctx context.Context, node components.Node) error {
	return node.Input("in").Each(ctx, func(batch *record.Batch) error {
		t.rows.AppendAll(batch)
		node.Count(components.Written, batch.Len())
		if t.onRows != nil {
			t.onRows()
		}
		return nil
	})
}
