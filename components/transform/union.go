package transform

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var unionSpec = components.Spec{
	Type: "union", Title: "Union", Summary: "Append several inputs", Icon: "union",
	Help: "Gives every row of each input, one input after another in the order of the links. " +
		"Columns are matched by name, and take a type that holds the values of every input.",
	Category: components.Transform, Inputs: []components.Port{{Name: inPort, Many: true}}, Outputs: oneOutlet, KeepsColumns: true,
	Keywords: []string{"union all", "append streams", "concatenate", "combine", "stack", "merge", "tunite"},
	Properties: []components.Property{{
		Name: "allow_missing", Label: "Fill missing columns with NULL", Kind: components.Boolean, Default: "false", Variables: true,
		Help: "If off, every input must have the same columns.",
	}},
	New: func() components.Step { return &union{} },
}

type union struct {
	AllowMissing bool `json:"allow_missing"`

	schema record.Schema
	places [][]int // for each input, the output column of each of its columns
}

func (u *union) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	for _, input := range node.Inputs(inPort) {
		if err := u.addInput(node, input.Schema()); err != nil {
			return nil, err
		}
	}

	for input, places := range u.places {
		for i, field := range u.schema {
			if !u.AllowMissing && !slices.Contains(places, i) {
				return nil, errcode.UnknownColumn.Errorf("input %d has no column %q; add it in a Mapper, or turn on allow_missing",
					input+1, field.Name)
			}
		}
	}

	return u.schema, nil
}

func (u *union) addInput(node components.Node, input record.Schema) error {
	earlier := u.schema
	places := make([]int, len(input))
	for i, field := range input {
		place := placeIn(earlier, input, i)
		if place < 0 {
			places[i] = len(u.schema)
			u.schema = append(u.schema, field)
			continue
		}

		if isAllNull(field) {
			places[i] = place
			continue
		}
		if isAllNull(u.schema[place]) {
			u.schema[place].Type = field.Type
		}

		known := u.schema[place].Type
		common, related := expr.CommonType(known, field.Type)
		switch {
		case !related && (known.Kind == record.Text || field.Type.Kind == record.Text):
			node.Log(slog.LevelWarn, fmt.Sprintf("%s is %s in one input and %s in another, so it goes on as text",
				field.Name, known, field.Type))
		case !related || known.ConversionTo(common) == record.Never || field.Type.ConversionTo(common) == record.Never:
			return errcode.IncompatibleTypes.Errorf("%s is %s in one input and %s in another; convert one in a Mapper",
				field.Name, known, field.Type)
		}

		places[i] = place
		u.schema[place].Type = common
		if source := u.schema[place].Source; source != field.Source {
			u.schema[place].Source = record.SourceType{SpecialValues: source.SpecialValues || field.Source.SpecialValues}
		}
	}

	u.places = append(u.places, places)
	return nil
}

// placeIn returns which of the earlier inputs' columns one of an input's columns joins, or -1.
func placeIn(earlier, input record.Schema, column int) int {
	place := earlier.Index(input[column].Name)
	// The match must hold both ways, or two columns with like names could claim one place.
	if place < 0 || input.Index(earlier[place].Name) != column {
		return -1
	}
	return place
}

// Lineage takes each column to every input that has it.
func (*union) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	var output record.Schema
	for link, input := range schemas.Inputs[inPort] {
		earlier := output
		for i, field := range input {
			place := placeIn(earlier, input, i)
			if place < 0 {
				place = len(output)
				output = append(output, field)
				derived = append(derived, components.Derivation{Column: field.Name})
			}
			derived[place].From = append(derived[place].From, components.InputRef{Link: link, Column: field.Name})
		}
	}
	return derived
}

func (u *union) Run(ctx context.Context, node components.Node) error {
	var faults rowErrors
	out := record.NewBatch(u.schema)
	for i, input := range node.Inputs(inPort) {
		err := input.Each(ctx, func(in *record.Batch) error {
			arrange(out, in, u.places[i], &faults)
			passed, err := faults.rejectFailed(node, in)
			if err != nil {
				return err
			}
			moveOrigins(out, in)
			out.Keep(passed)
			return node.Emit(ctx, outPort, out)
		})
		if err != nil {
			return err
		}
	}

	return nil
}

// arrange copies each input column to its place in the output, and fills the other places with NULL.
func arrange(out, in *record.Batch, places []int, faults *rowErrors) {
	for i, place := range places {
		if into, source := &out.Columns[place], &in.Columns[i]; into.Type == source.Type {
			into.AppendAll(source)
		} else {
			convert(into, source, func(row int, err error) { faults.add(row, in.Schema[i].Name, err) })
		}
	}
	for i := range out.Columns {
		for out.Columns[i].Len() < in.Len() {
			out.Columns[i].AppendNull()
		}
	}
}
