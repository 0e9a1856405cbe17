package transform

import (
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var unpivotSpec = components.Spec{
	Type: "unpivot", Title: "Unpivot", Summary: "Turn columns into rows", Icon: "unpivot",
	Help:     "Makes a row of each chosen column, with that column's name and value. The other columns are repeated in each.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, MultipliesRows: true,
	Keywords: []string{"row normaliser", "normalize", "melt", "pivot longer", "wide to long", "transpose"},
	Properties: []components.Property{
		{Name: "columns", Label: "Columns to turn into rows", Kind: components.InputColumns, Variables: true, Help: "Each becomes a row."},
		{
			Name: "all_but", Label: "Or all columns but these", Kind: components.InputColumns, Variables: true,
			Help: "For an input that gains columns, such as one for each month.",
		},
		{
			Name: "names_to", Label: "Column for the names", Kind: components.Text, Default: "name", Variables: true,
			Help: "It holds the name of the column that the value came from.",
		},
		{
			Name: "values_to", Label: "Column for the values", Kind: components.Text, Default: "value", Variables: true,
			Help: "It takes a type that holds the values of every column.",
		},
		{
			Name: "type", Label: "Type of the values", Kind: components.DataType,
			Help: "If set, each value is converted exactly. A row with one that does not fit is rejected.",
		},
		{
			Name: "drop_nulls", Label: "Leave out NULLs", Kind: components.Boolean, Default: "false", Variables: true,
			Help: "Otherwise a NULL makes a row too.",
		},
	},
	New: func() components.Step { return &unpivot{} },
}

type unpivot struct {
	Columns   []string     `json:"columns"`
	AllBut    []string     `json:"all_but"`
	NamesTo   string       `json:"names_to"`
	ValuesTo  string       `json:"values_to"`
	Type      *record.Type `json:"type"`
	DropNulls bool         `json:"drop_nulls"`

	turned, kept []int
	out          *record.Batch
}

func (u *unpivot) chooseColumns(input record.Schema) (err error) {
	if (len(u.Columns) == 0) == (len(u.AllBut) == 0) {
		return components.InvalidPropertyf("columns", "choose either the columns to turn into rows, or all_but")
	}

	if len(u.Columns) > 0 {
		u.turned, err = components.FindColumns(input, "columns", u.Columns)
		u.kept = otherColumns(input, u.turned)
		return err
	}

	named, err := components.FindColumns(input, "all_but", u.AllBut)
	u.turned = otherColumns(input, named)
	u.kept = otherColumns(input, u.turned)
	if err == nil && len(u.turned) == 0 {
		return components.InvalidPropertyf("all_but", "leaves no column to turn into rows")
	}
	return err
}

func otherColumns(schema record.Schema, columns []int) []int {
	return slices.DeleteFunc(allColumns(schema), func(column int) bool { return slices.Contains(columns, column) })
}

func (u *unpivot) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	input := node.Input(inPort).Schema()
	if err := u.chooseColumns(input); err != nil {
		return nil, err
	}

	valueType, err := u.valueType(fieldsAt(input, u.turned))
	if err != nil {
		return nil, components.ErrorIn("type", err)
	}

	schema, err := addField(fieldsAt(input, u.kept), record.Field{Name: u.NamesTo})
	if err != nil {
		return nil, components.ErrorIn("names_to", err)
	}

	values := record.Field{Name: u.ValuesTo, Type: valueType}
	if u.Type == nil && !slices.ContainsFunc(u.turned, func(column int) bool { return !isAllNull(input[column]) }) {
		values.Source.Untyped = record.AllNull
	}

	schema, err = addField(schema, values)
	if err != nil {
		return nil, components.ErrorIn("values_to", err)
	}

	u.out = record.NewBatch(schema)
	return schema, nil
}

// valueType passes over the columns that have no value, such as the months that are yet to come.
func (u *unpivot) valueType(turned record.Schema) (common record.Type, _ error) {
	turned = slices.DeleteFunc(turned, isAllNull)
	if len(turned) > 0 {
		common = turned[0].Type
	}

	for i := 1; i < len(turned) && u.Type == nil; i++ {
		var related bool
		common, related = expr.CommonType(common, turned[i].Type)
		if !related {
			return common, errcode.IncompatibleTypes.Errorf("%s is %s, and %s is %s; set a type for both, such as decimal or text",
				turned[0].Name, turned[0].Type, turned[i].Name, turned[i].Type)
		}
	}

	if u.Type != nil {
		common = *u.Type
	}
	for _, field := range turned {
		if field.Type.ConversionTo(common) == record.Never {
			return common, errcode.IncompatibleTypes.Errorf("%s is %s, which never fits %s; set a type such as text",
				field.Name, field.Type, common)
		}
	}

	return common, nil
}

// Lineage takes the values to every column that is turned into rows.
func (u *unpivot) Lineage(schemas components.Schemas) []components.Derivation {
	input := schemas.Input(inPort)
	if u.chooseColumns(input) != nil {
		return nil
	}

	turned := components.FromInput(fieldsAt(input, u.turned).Names()...)
	return append(keptColumns(inPort, fieldsAt(input, u.kept)),
		components.Derivation{Column: u.NamesTo, From: turned, Rule: "the name of each unpivoted column"},
		components.Derivation{Column: u.ValuesTo, From: turned, Rule: "unpivoted"})
}

func (u *unpivot) Run(ctx context.Context, node components.Node) error {
	var faults rowErrors
	values := record.NewBatch(slices.Repeat(u.out.Schema[len(u.kept)+1:], len(u.turned)))
	return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for i, column := range u.turned {
			misfit := func(row int, err error) { faults.add(row, batch.Schema[column].Name, err) }
			convert(&values.Columns[i], &batch.Columns[column], misfit)
		}

		passed, err := faults.rejectFailed(node, batch)
		for i := 0; i < len(passed) && err == nil; i++ {
			err = u.emitRows(ctx, node, batch, values, passed[i])
		}
		if err != nil {
			return err
		}

		return node.Emit(ctx, outPort, u.out)
	})
}

func (u *unpivot) emitRows(ctx context.Context, node components.Node, batch, values *record.Batch, row int) error {
	made := 0
	defer func() { countMultiplied(node, made) }()
	for i, turned := range u.turned {
		if u.DropNulls && values.Columns[i].Nulls[row] {
			continue
		}

		for place, column := range u.kept {
			u.out.Columns[place].AppendFrom(&batch.Columns[column], row)
		}
		u.out.Columns[len(u.kept)].AppendBytes([]byte(batch.Schema[turned].Name))
		u.out.Columns[len(u.kept)+1].AppendFrom(&values.Columns[i], row)
		u.out.EndRow(batch.Origins[row], repeatableRaw(batch, row))

		made++
		if err := emitIfFull(ctx, node, u.out); err != nil {
			return err
		}
	}

	return nil
}

// countMultiplied accounts for a row that has become so many.
func countMultiplied(node components.Node, rows int) {
	switch {
	case rows == 0:
		node.Count(components.Filtered, 1)
	case rows > 1:
		node.Count(components.Made, rows-1)
	}
}
