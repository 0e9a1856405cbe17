package transform

import (
	"context"
	"encoding/json"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var aggregateSpec = components.Spec{
	Type: "aggregate", Title: "Aggregate", Summary: "Group rows and total them", Icon: "aggregate", NeedsAllRows: true,
	Help: "Gives one row for each group, in the order of the group columns. The input need not be sorted. " +
		"With no group columns it gives exactly one row, even for an empty input.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, HoldsRows: true,
	Keywords: []string{"group by", "sum", "count", "average", "totals", "rollup", "summarize", "median", "listagg", "taggregaterow"},
	Properties: []components.Property{
		{
			Name: "group_by", Label: "Group by", Kind: components.InputColumns, Variables: true,
			Help: "Rows that are equal in these columns form a group.",
		},
		{
			Name: "aggregates", Label: "Work out", Kind: components.List,
			Help: "The columns that follow the group's own.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Variables: true, Help: "The output column's name."},
				{
					Name: "function", Label: "Function", Kind: components.Choice, Required: true, Variables: true,
					Choices: append(slices.Clip(totalFunctions), "string_agg"), ChoiceLabels: totalLabels,
					Help: "Each passes over NULLs.",
				},
				{Name: "column", Label: "Of column", Kind: components.InputColumn, Variables: true, Help: "If empty, a count is of rows."},
				{
					Name: "separator", Label: "Between values", Kind: components.Text, Default: ",", Variables: true,
					Applies: forFunctions("string_agg"), Help: "For joined text.",
				},
				{
					Name: "filter", Label: "Only rows where", Kind: components.Expression,
					Help: "Such as: status = 'paid'. If empty, all of the group's.",
				},
			},
		},
		allowPartialInputProperty,
	},
	New: func() components.Step { return &aggregator{} },
}

var totalFunctions = []string{"count", "count_distinct", "sum", "avg", "median", "min", "max", "first", "last"}

var totalLabels = map[string]string{
	"count": "Count", "count_distinct": "Count distinct", "sum": "Sum", "avg": "Average", "median": "Median",
	"min": "Minimum", "max": "Maximum", "first": "First", "last": "Last", "string_agg": "Joined text",
}

// forFunctions is the Applies of a field that only some of an item's functions have.
func forFunctions(functions ...string) func(map[string]json.RawMessage) bool {
	return func(item map[string]json.RawMessage) bool {
		var function string
		return json.Unmarshal(item["function"], &function) == nil && slices.Contains(functions, function)
	}
}

type aggregator struct {
	GroupBy    []string        `json:"group_by"`
	Aggregates []aggregateItem `json:"aggregates"`
	partialInput

	// used are the columns that matter: those of the group, then one for each measure.
	used     []int
	measures []measure
	filters  totalFilters
	schema   record.Schema
}

type aggregateItem struct {
	Name      string `json:"name"`
	Function  string `json:"function"`
	Column    string `json:"column"`
	Separator string `json:"separator"`
	Filter    string `json:"filter"`
}

func (a *aggregator) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	input := node.Input(inPort).Schema()
	a.used, err = components.FindColumns(input, "group_by", a.GroupBy)
	if err != nil {
		return nil, err
	}

	a.schema = fieldsAt(input, a.used)
	a.filters.schema = slices.Clone(input)
	for i, item := range a.Aggregates {
		if err := a.addMeasure(node, input, item); err != nil {
			return nil, components.ErrorInItem("aggregates", i+1, err)
		}
	}

	if len(a.schema) == 0 {
		return nil, components.InvalidPropertyf("aggregates",
			"the output has no columns; choose some to group by, or something to work out")
	}

	return a.schema, nil
}

func (a *aggregator) addMeasure(node components.Node, input record.Schema, item aggregateItem) error {
	m, column, err := item.measure(input)
	if err != nil {
		return err
	}

	field := resultField(item.Name, m.result, input, column)
	if item.Filter != "" {
		test, err := compileCondition(node, input, item.Filter)
		if err != nil {
			return err
		}
		column = a.filters.add(test, column, m.seesNulls)
		m.seesNulls = false
	}

	a.used = append(a.used, column)
	a.measures = append(a.measures, m)
	a.schema, err = addField(a.schema, field)
	return err
}

func (item aggregateItem) measure(input record.Schema) (m measure, column int, err error) {
	if item.Function != "string_agg" {
		return measureOf(input, item.Function, item.Column)
	}
	column, err = columnFor(input, item.Function, item.Column)
	return joinedText(item.Separator), column, err
}

// Lineage takes each total to the column that it is of. A count of rows has none.
func (a *aggregator) Lineage(schemas components.Schemas) (derived []components.Derivation) {
	for _, name := range a.GroupBy {
		if at := schemas.Input(inPort).Index(name); at >= 0 {
			name = schemas.Input(inPort)[at].Name
		}
		derived = append(derived, components.Derivation{Column: name, From: components.FromInput(name), Rule: "grouped by"})
	}
	for _, item := range a.Aggregates {
		total := components.Derivation{Column: item.Name, Rule: "count of rows"}
		if item.Column != "" {
			total.From = components.FromInput(item.Column)
			total.Rule = item.Function + " of " + item.Column
		}
		if item.Filter != "" {
			total.Rule += " where " + item.Filter
		}
		derived = append(derived, total)
	}
	return derived
}

func (a *aggregator) Run(ctx context.Context, node components.Node) error {
	groups := newGrouping(ctx, node, a.filters.schema, a.used, a.measures)
	defer groups.sorted.Close()
	if err := a.filters.each(ctx, node, groups.addBatch); err != nil {
		return explainLimit(node, err)
	}

	out, empty := record.NewBatch(a.schema), true
	err := groups.drain(ctx, func(g *group) error {
		empty = false
		node.Count(components.Consumed, int(g.rows-1))
		header := rowpack.Reader(g.header)
		header.RowInto(out.Columns[:len(a.GroupBy)])
		return a.emitRow(ctx, node, out, g, groups.sources.Unpack(&header))
	})
	if err == nil && empty && len(a.GroupBy) == 0 {
		node.Count(components.Made, 1)
		err = a.emitRow(ctx, node, out, &group{accumulators: make([]accumulator, len(a.measures))}, record.Origin{})
	}

	if err != nil {
		return err
	}

	return node.Emit(ctx, outPort, out)
}

// emitRow completes a row whose group columns are in place. It bears the origin of the group's first row.
func (a *aggregator) emitRow(ctx context.Context, node components.Node, out *record.Batch, g *group, origin record.Origin) error {
	for i, m := range a.measures {
		column := len(a.GroupBy) + i
		if err := g.finish(m, i, &out.Columns[column]); err != nil {
			reason := errcode.OutOfRange.Errorf("the %s of the group that starts with this row %w", a.Aggregates[i].Function, err)
			out.DropPartialRow()
			return node.Reject(record.Reject{File: origin.File, Line: origin.Line, Field: a.schema[column].Name}, reason)
		}
	}

	out.EndRow(origin, nil)
	return emitIfFull(ctx, node, out)
}
