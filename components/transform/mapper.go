package transform

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var mapperSpec = components.Spec{
	Type: "mapper", Title: "Mapper", Summary: "Compute, rename and retype columns", Icon: "mapper",
	Help: "Works out each output column from an expression over the input's columns. " +
		"A row is rejected if an expression fails for it, or if a value does not fit its type exactly.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet,
	Keywords: []string{"tmap", "select values", "derived column", "calculator", "formula", "expression", "cast", "convert", "map"},
	Properties: []components.Property{
		{
			Name: "columns", Label: "Output columns", Kind: components.Mapping,
			Help: "The columns to give, in order.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Variables: true, Help: "The output column's name."},
				{
					Name: "expr", Label: "Expression", Kind: components.Expression,
					Help: "Its value. If empty, the input column of the same name.",
				},
				{
					Name: "type", Label: "Type", Kind: components.DataType,
					Help: "Converts the value exactly. If empty, the expression's own type.",
				},
			},
		},
		{
			Name: "keep_input", Label: "Keep the input's columns", Kind: components.Boolean, Default: "false", Variables: true,
			Help: "The input's columns come first. An output column with the name of one takes its place.",
		},
		{
			Name: "drop", Label: "Except", Kind: components.InputColumns, EnabledBy: "keep_input", Variables: true,
			Help: "Input columns to leave out.",
		},
	},
	New: func() components.Step { return &mapper{} },
}

type mapper struct {
	Columns   []mapping `json:"columns"`
	KeepInput bool      `json:"keep_input"`
	Drop      []string  `json:"drop"`

	schema    record.Schema
	outputs   []output
	rowErrors rowErrors
}

type mapping struct {
	Name string       `json:"name"`
	Expr string       `json:"expr"`
	Type *record.Type `json:"type"`
}

func (m mapping) expression() string { return cmp.Or(m.Expr, expr.QuoteColumn(m.Name)) }

// output says how one column is filled.
type output struct {
	program *expr.Program // nil for an input column that is kept
	source  int           // the input column that it stands for, or -1 if it is computed
	reads   []int         // the input columns in its expression
}

// RequestColumns passes on the requests for columns that come through unchanged, under their input names.
func (m *mapper) RequestColumns(_ context.Context, node components.Node) (requested []connectors.Column, _ error) {
	var named record.Schema
	for _, column := range m.Columns {
		named = append(named, record.Field{Name: column.Name})
	}

	for _, wanted := range node.RequestedColumns() {
		unchanged := m.KeepInput
		if i := named.Index(wanted.Name); i >= 0 {
			wanted.Name, unchanged = expr.PlainColumn(m.Columns[i].expression())
			unchanged = unchanged && m.Columns[i].Type == nil
		}

		if !unchanged {
			continue
		}

		if i := connectors.SchemaOf(requested).Index(wanted.Name); i < 0 {
			requested = append(requested, wanted)
		} else if requested[i].Type != wanted.Type {
			requested[i].Type = record.Type{} // as text, it converts exactly to either
		}
	}

	return requested, nil
}

func (m *mapper) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	input := node.Input(inPort).Schema()
	dropped, err := components.FindColumns(input, "drop", m.Drop)
	if err != nil {
		return nil, err
	}

	for i, field := range input {
		if m.KeepInput && !slices.Contains(dropped, i) {
			m.schema = append(m.schema, field)
			m.outputs = append(m.outputs, output{source: i})
		}
	}

	for i, column := range m.Columns {
		if err := m.addOutput(node, input, column); err != nil {
			return nil, components.ErrorInItem("columns", i+1, err)
		}
	}

	if len(m.schema) == 0 {
		return nil, components.InvalidPropertyf("columns", "the output has no columns; add one, or keep the input's")
	}

	return m.schema, nil
}

func (m *mapper) addOutput(node components.Node, input record.Schema, column mapping) error {
	program, err := expr.Compile(column.expression(), input, node.Variable)
	if err != nil {
		return err
	}

	field := record.Field{Name: column.Name, Type: program.Type()}
	made := output{program: program, source: -1}
	if column.Type != nil {
		field.Type = *column.Type
	}
	if program.Type().ConversionTo(field.Type) == record.Never {
		return errcode.IncompatibleTypes.Errorf("%s cannot be stored as %s; convert it in the expression", program.Type(), field.Type)
	}
	if name, plain := expr.PlainColumn(column.expression()); plain {
		made.source = input.Index(name)
	}

	if made.source >= 0 && field.Type == input[made.source].Type {
		field.Source = input[made.source].Source
		program.PassSpecialValues()
		if column.Type != nil { // the user has chosen the type that a new table gets
			field.Source.Name = ""
		}
	}

	for _, name := range expr.Columns(column.expression()) {
		if at := input.Index(name); at >= 0 {
			made.reads = append(made.reads, at)
		}
	}

	if i := m.schema.Index(field.Name); i >= 0 && m.outputs[i].program == nil && strings.EqualFold(m.schema[i].Name, field.Name) {
		m.schema[i] = field
		m.outputs[i] = made
		return nil
	}

	m.outputs = append(m.outputs, made)
	m.schema, err = addField(m.schema, field)
	return err
}

// Lineage lists the input's columns that are kept. The Mapping explains the others.
func (m *mapper) Lineage(schemas components.Schemas) (kept []components.Derivation) {
	isMapped := map[string]bool{}
	for _, column := range m.Columns {
		isMapped[column.Name] = true
	}
	for _, field := range schemas.Output {
		if !isMapped[field.Name] {
			kept = append(kept, components.Derivation{Column: field.Name, From: components.FromInput(field.Name)})
		}
	}
	return kept
}

func (m *mapper) Run(ctx context.Context, node components.Node) error {
	out := record.NewBatch(m.schema)
	return eachInParts(ctx, node.Input(inPort), func(in *record.Batch, room *expr.Budget) error {
		m.rowErrors.reset()
		for i, o := range m.outputs {
			if o.program == nil {
				continue
			}
			if err := m.compute(ctx, in, room, o, m.schema[i].Name, &out.Columns[i]); err != nil {
				return err
			}
			o.carryUnset(in, &out.Columns[i])
		}

		passed, err := m.rowErrors.rejectFailed(node, in)
		if err != nil {
			return err
		}

		for i, o := range m.outputs {
			if o.program == nil {
				move(&out.Columns[i], &in.Columns[o.source])
			}
		}

		moveOrigins(out, in)
		out.Keep(passed)
		return node.Emit(ctx, outPort, out)
	})
}

// carryUnset marks each NULL that was worked out from an unset value as unset too, so that an upsert does not store it.
func (o output) carryUnset(in *record.Batch, result *record.Column) {
	for _, at := range o.reads {
		if !in.Columns[at].HasUnset() {
			continue
		}
		for row, null := range result.Nulls {
			if null && in.Columns[at].IsUnset(row) {
				result.MarkUnset(row)
			}
		}
	}
}

func (m *mapper) compute(ctx context.Context, in *record.Batch, room *expr.Budget, o output, name string, into *record.Column) error {
	values, failures, err := o.program.EvalContext(ctx, in, room)
	if err != nil {
		return err
	}

	for _, failure := range failures {
		m.rowErrors.add(failure.Row, name, failure.Err)
	}

	if values.Type == into.Type {
		move(into, values)
		return nil
	}

	convert(into, values, func(row int, err error) {
		if o.source >= 0 {
			m.rowErrors.add(row, in.Schema[o.source].Name, err)
		} else {
			m.rowErrors.add(row, name, fmt.Errorf("the result %.60q %w", values.Value(row).Text, err))
		}
	})
	return nil
}
