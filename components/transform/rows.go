package transform

import (
	"context"
	"fmt"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var rowsSpec = components.Spec{
	Type: "rows", Title: "Rows", Summary: "A grid of typed-in rows", Icon: "rows",
	Help:     "Gives the rows typed into its grid: a small reference table, test data, or a list for Run script to work through.",
	Category: components.Sources, Role: components.Source, Outputs: oneOutlet,
	Keywords: []string{"data grid", "constants", "values", "inline", "test data", "generate rows", "tfixedflowinput"},
	Properties: []components.Property{
		{
			Name: "columns", Label: "Columns", Kind: components.Columns, Required: true,
			Help: "The grid's columns.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Help: "The column's name."},
				{Name: "type", Label: "Type", Kind: components.DataType, Default: "text", Help: "The type that its values must have."},
			},
		},
		{Name: "rows", Label: "Rows", Kind: components.Grid, Help: "Each row is a list with one value, or null, for each column."},
	},
	New: func() components.Step { return &typedRows{} },
}

type typedRows struct {
	Columns []record.Field      `json:"columns"`
	Rows    [][]components.Cell `json:"rows"`

	batch *record.Batch
}

// StaysInRun implements builtinapi.SelfContained.
func (*typedRows) StaysInRun() {}

func (r *typedRows) Prepare(context.Context, components.Node) (schema record.Schema, err error) {
	for i, field := range r.Columns {
		schema, err = addField(schema, field)
		if err != nil {
			return nil, components.ErrorInItem("columns", i+1, err)
		}
	}

	r.batch = record.NewBatch(schema)
	for i, cells := range r.Rows {
		if err := r.addRow(cells); err != nil {
			return nil, components.ErrorInItem("rows", i+1, errcode.InvalidProperty.Errorf("%w", err))
		}
	}

	return schema, nil
}

func (r *typedRows) addRow(cells []components.Cell) error {
	if len(cells) != len(r.Columns) {
		return fmt.Errorf("the row needs one value for each column, which makes %d, and has %d", len(r.Columns), len(cells))
	}
	var raw []byte
	for i, cell := range cells {
		if err := r.batch.Columns[i].AppendValue(record.Value{Null: cell.Null, Text: cell.Text}); err != nil {
			return fmt.Errorf("%s %.60q %w", r.Columns[i].Name, cell.Text, err)
		}
		raw = append(append(raw, ','), cell.Text...)
	}
	r.batch.EndRow(record.Origin{File: "rows", Line: int64(r.batch.Len() + 1)}, raw[1:])
	return nil
}

func (r *typedRows) Run(ctx context.Context, node components.Node) error {
	return node.Emit(ctx, outPort, r.batch)
}
