package transform

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var pivotSpec = components.Spec{
	Type: "pivot", Title: "Pivot", Summary: "Turn a column's values into columns", Icon: "pivot", NeedsAllRows: true,
	Help: "Gives one row for each group, with a column for each of the names. That holds a total of the group's rows with this name. " +
		"A row whose name is not listed is rejected. The input need not be sorted.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, HoldsRows: true, Caption: "names_from",
	Keywords: []string{"row denormaliser", "crosstab", "pivot table", "pivot wider", "long to wide", "transpose"},
	Properties: []components.Property{
		{
			Name: "group_by", Label: "One row for each", Kind: components.InputColumns, Variables: true,
			Help: "Rows that are equal in these columns become one.",
		},
		{
			Name: "names_from", Label: "Names from", Kind: components.InputColumn, Required: true, Variables: true,
			Help: "The column whose values become columns.",
		},
		{
			Name: "names", Label: "Names", Kind: components.Names, Required: true, Variables: true, ValuesOf: "names_from",
			Help: "Those values, in the order of their columns.",
		},
		{
			Name: "values_from", Label: "Values from", Kind: components.InputColumn, Variables: true,
			Help: "The column to total. If empty, a count is of rows.",
		},
		{
			Name: "function", Label: "Function", Kind: components.Choice, Default: "sum", Variables: true,
			Choices: totalFunctions, ChoiceLabels: totalLabels,
			Help: "As in Aggregate. Where a group has no row, a count is 0 and the others are NULL.",
		},
		allowPartialInputProperty,
	},
	New: func() components.Step { return &pivot{} },
}

// pivot totals each cell as a group of its own, by the group's columns and the place of its name, so cells come out in order.
type pivot struct {
	GroupBy    []string `json:"group_by"`
	NamesFrom  string   `json:"names_from"`
	Names      []string `json:"names"`
	ValuesFrom string   `json:"values_from"`
	Function   string   `json:"function"`
	partialInput

	groupColumns            []int
	nameColumn, valueColumn int
	measure                 measure
	places                  map[string]int // of the names, by their keys
	schema                  record.Schema
}

func (p *pivot) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	input := node.Input(inPort).Schema()
	p.groupColumns, err = components.FindColumns(input, "group_by", p.GroupBy)
	if err != nil {
		return nil, err
	}

	p.nameColumn, err = components.FindColumn(input, p.NamesFrom)
	if err != nil {
		return nil, components.ErrorIn("names_from", err)
	}

	p.measure, p.valueColumn, err = measureOf(input, p.Function, p.ValuesFrom)
	if err != nil {
		return nil, components.ErrorIn("values_from", err)
	}

	p.schema = fieldsAt(input, p.groupColumns)
	p.places = map[string]int{}
	for i, name := range p.Names {
		if err := p.addName(input[p.nameColumn], name); err != nil {
			return nil, components.ErrorInItem("names", i+1, err)
		}
	}

	return p.schema, nil
}

func (p *pivot) addName(from record.Field, name string) (err error) {
	value := record.Column{Type: record.Type{Kind: from.Type.Kind}}
	if err := value.AppendText([]byte(name)); err != nil {
		return errcode.InvalidProperty.Errorf("%s is %s, and %q %w", from.Name, from.Type, name, err)
	}

	key := string(rowpack.AppendValueKey(nil, &value, 0))
	if earlier, isListed := p.places[key]; isListed {
		return errcode.InvalidProperty.Errorf("%q is listed already, as %q", name, p.Names[earlier])
	}

	p.places[key] = len(p.places)
	p.schema, err = addField(p.schema, record.Field{Name: name, Type: p.measure.result})
	if err != nil || name == "" {
		return errcode.InvalidProperty.Errorf("%q cannot name a column, being empty or like another; change such values in a Mapper", name)
	}
	return nil
}

// Lineage takes each new column to the values that it totals.
func (p *pivot) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	for _, field := range schemas.Output[:min(len(p.GroupBy), len(schemas.Output))] {
		derived = append(derived, components.Derivation{Column: field.Name, From: components.FromInput(field.Name), Rule: "grouped by"})
	}

	total := components.Derivation{Rule: "count of rows"}
	if p.ValuesFrom != "" {
		total = components.Derivation{From: components.FromInput(p.ValuesFrom), Rule: p.Function + " of " + p.ValuesFrom}
	}
	for _, name := range p.Names {
		rule := fmt.Sprintf("%s where %s is %s", total.Rule, p.NamesFrom, name)
		derived = append(derived, components.Derivation{Column: name, From: total.From, Rule: rule})
	}
	return derived
}

func (p *pivot) Run(ctx context.Context, node components.Node) error {
	input := node.Input(inPort)
	placed := record.NewBatch(append(slices.Clone(input.Schema()), record.Field{Type: integerType}))
	used := append(slices.Clone(p.groupColumns), len(input.Schema()), p.valueColumn)
	cells := newGrouping(ctx, node, placed.Schema, used, []measure{p.measure})
	defer cells.sorted.Close()

	err := input.Each(ctx, func(batch *record.Batch) error {
		if err := p.placeRows(node, batch, placed); err != nil {
			return err
		}
		return cells.addBatch(placed)
	})
	if err != nil {
		return explainLimit(node, err)
	}

	rows := &pivotRows{pivot: p, node: node, sources: &cells.sources, out: record.NewBatch(p.schema)}
	if err := cells.drain(ctx, func(cell *group) error { return rows.addCell(ctx, cell) }); err != nil {
		return explainLimit(node, err)
	}
	if err := rows.endRow(ctx); err != nil {
		return err
	}

	return node.Emit(ctx, outPort, rows.out)
}

var errUnlistedName = errcode.UnlistedName.Errorf("is not among the pivot's names")

// placeRows gives the rows a last column with the place of each one's name, and rejects those that have none.
func (p *pivot) placeRows(node components.Node, batch, placed *record.Batch) error {
	var faults rowErrors
	var key []byte
	names, places := &batch.Columns[p.nameColumn], &placed.Columns[len(batch.Columns)]
	places.Truncate(0)
	for row := range batch.Len() {
		place, isListed := 0, false
		if !names.Nulls[row] {
			key = rowpack.AppendValueKey(key[:0], names, row)
			place, isListed = p.places[string(key)]
		}
		if !isListed {
			faults.add(row, batch.Schema[p.nameColumn].Name, errUnlistedName)
		}
		places.AppendInt(int64(place))
	}

	passed, err := faults.rejectFailed(node, batch)
	shareColumns(placed, batch, allColumns(batch.Schema))
	placed.Keep(passed)
	return err
}

// pivotRows joins the cells of each group into a row.
type pivotRows struct {
	*pivot
	node    components.Node
	sources *rowpack.Origins
	out     *record.Batch

	// Of the row that is being built:
	key       []byte
	inputRows int64
	origin    record.Origin
	filled    int // its cells so far
	fault     *fault
}

func (r *pivotRows) addCell(ctx context.Context, cell *group) error {
	const placeKeySize = 9
	key := cell.key[:len(cell.key)-placeKeySize]
	if !bytes.Equal(key, r.key) {
		if err := r.endRow(ctx); err != nil {
			return err
		}
	}

	// The group's values go out once, as its first cell has them.
	header, groupValues := rowpack.Reader(cell.header), r.out.Columns[:len(r.groupColumns)]
	header.RowInto(groupValues)
	for i := range groupValues {
		groupValues[i].Truncate(r.out.Len() + 1)
	}

	place := record.Column{Type: integerType}
	header.ValueInto(&place)
	if origin := r.sources.Unpack(&header); r.inputRows == 0 || origin.File == r.origin.File && origin.Line < r.origin.Line {
		r.origin = origin
	}

	r.key = append(r.key[:0], key...)
	r.inputRows += cell.rows
	r.fillEmptyCells(int(place.Ints[0]))
	r.fillCell(cell)
	return nil
}

func (r *pivotRows) fillEmptyCells(upTo int) {
	for r.filled < upTo {
		r.fillCell(&group{accumulators: make([]accumulator, 1)})
	}
}

func (r *pivotRows) fillCell(cell *group) {
	column := len(r.groupColumns) + r.filled
	r.filled++
	if err := cell.finish(r.measure, 0, &r.out.Columns[column]); err != nil {
		reason := errcode.OutOfRange.Errorf("the %s of the group that starts with this row %w", r.Function, err)
		r.fault = &fault{field: r.schema[column].Name, reason: reason}
	}
}

func (r *pivotRows) endRow(ctx context.Context) error {
	if r.inputRows == 0 {
		return nil
	}

	r.fillEmptyCells(len(r.Names))
	r.node.Count(components.Consumed, int(r.inputRows-1))
	failed := r.fault
	r.inputRows = 0
	r.filled = 0
	r.fault = nil
	if failed != nil {
		r.out.DropPartialRow()
		return r.node.Reject(record.Reject{File: r.origin.File, Line: r.origin.Line, Field: failed.field}, failed.reason)
	}

	r.out.EndRow(r.origin, nil)
	return emitIfFull(ctx, r.node, r.out)
}
