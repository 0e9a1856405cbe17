package main

import (
	"context"
	"fmt"
	"strings"

	"stevedore/app"
	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/record"
)

func main() { app.Main(append(builtin.Specs(), maskSpec), builtin.Drivers()) }

var maskSpec = components.Spec{
	Type: "example.mask", Title: "Mask", Summary: "Hide all but the end of a text", Category: components.Transform,
	Inputs: []components.Port{{Name: "in"}}, Outputs: []components.Port{{Name: "out"}}, KeepsColumns: true,
	Properties: []components.Property{
		{Name: "column", Label: "Column", Kind: components.InputColumn, Required: true},
		{Name: "keep", Label: "Characters to keep", Kind: components.Integer, Default: "4", Variables: true},
	},
	New: func() components.Step { return &mask{} },
}

// The engine fills the fields from the resolved properties.
type mask struct {
	Column string `json:"column"`
	Keep   int    `json:"keep"`
}

// Prepare also runs while the script is designed, so its error shows beside the field.
func (m *mask) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	schema := node.Input("in").Schema()
	if at := schema.Index(m.Column); at < 0 || schema[at].Type.Kind != record.Text {
		return nil, &components.PropertyError{Property: "column", Err: fmt.Errorf("the input has no text column %q", m.Column)}
	}
	return schema, nil
}

func (m *mask) Run(ctx context.Context, node components.Node) error {
	return node.Input("in").Each(ctx, func(batch *record.Batch) error {
		values := &batch.Columns[batch.Schema.Index(m.Column)]
		masked := record.Column{Type: values.Type}
		for row, null := range values.Nulls {
			if null {
				masked.AppendNull()
				continue
			}
			text := []rune(string(values.Bytes(row)))
			hidden := max(0, len(text)-m.Keep)
			masked.AppendBytes([]byte(strings.Repeat("*", hidden) + string(text[hidden:])))
		}
		*values = masked
		return node.Emit(ctx, "out", batch)
	})
}
