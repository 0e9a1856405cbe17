package transform

import (
	"context"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var windowSpec = components.Spec{
	Type: "window", Title: "Window", Summary: "Ranks, lags and running totals", Icon: "window",
	Help: "Adds columns that are worked out from the other rows of each row's partition, as window functions are in SQL. " +
		"The input need not be sorted, and rows keep their order.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, HoldsRows: true, NeedsAllRows: true,
	Keywords: []string{"analytic query", "over", "row number", "rank", "lag", "lead", "running total", "cumulative", "fill down", "ffill"},
	Properties: []components.Property{
		{
			Name: "partition_by", Label: "Within each", Kind: components.InputColumns, Variables: true,
			Help: "Rows that are equal in these columns form a partition. If empty, all rows do.",
		},
		{
			Name: "order_by", Label: "In order of", Kind: components.List, Fields: orderFields,
			Help: "Rows that tie stay in the order of the input.",
		},
		{
			Name: "columns", Label: "Columns to add", Kind: components.List, Required: true,
			Help: "One with the name of its own column takes that column's place.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Variables: true, Help: "The output column's name."},
				{
					Name: "function", Label: "Function", Kind: components.Choice, Required: true, Variables: true,
					Choices: slices.Concat(numberings, neighbourValues, windowTotals),
					ChoiceLabels: map[string]string{
						"row_number": "Row number", "rank": "Rank", "dense_rank": "Rank with no gaps", "lag": "Earlier value (lag)",
						"lead": "Later value (lead)", "first": "First value", "last": "Last value", "fill_down": "Fill down",
						"count": "Count", "sum": "Sum", "avg": "Average", "min": "Minimum", "max": "Maximum",
					},
					Help: "First and last are of the whole partition. Fill down gives the latest value that is not NULL.",
				},
				{Name: "column", Label: "Of column", Kind: components.InputColumn, Variables: true, Help: "If empty, a count is of rows."},
				{
					Name: "offset", Label: "Rows away", Kind: components.Integer, Default: "1", Min: 1, Variables: true,
					Applies: forFunctions("lag", "lead"), Help: "For lag and lead.",
				},
				{
					Name: "frame", Label: "Over", Kind: components.Choice, Default: "range", Variables: true,
					Choices: []string{"range", "rows", "partition"}, Applies: forFunctions(windowTotals...),
					ChoiceLabels: map[string]string{
						"range": "Rows so far, with ties", "rows": "Rows so far, one by one", "partition": "The whole partition",
					},
					Help: "For a total. With no order all rows tie, as in SQL.",
				},
			},
		},
		allowPartialInputProperty,
	},
	New: func() components.Step { return &window{} },
}

var (
	numberings      = []string{"row_number", "rank", "dense_rank"}
	neighbourValues = []string{"lag", "lead", "first", "last", "fill_down"}
	windowTotals    = []string{"count", "sum", "avg", "min", "max"}
)

// window sorts only the columns that its functions use, and then sorts their results back into the order of the rows.
type window struct {
	PartitionBy []string     `json:"partition_by"`
	OrderBy     []orderItem  `json:"order_by"`
	Columns     []windowItem `json:"columns"`
	partialInput

	partition, order rowpack.Key
	used             []int // the input columns that the functions read
	functions        []windowColumn
	schema           record.Schema
}

type windowItem struct {
	Name     string `json:"name"`
	Function string `json:"function"`
	Column   string `json:"column"`
	Offset   int    `json:"offset"`
	Frame    string `json:"frame"`
}

// windowColumn is a function, with the places of its input among the used columns, and of its result in the output.
type windowColumn struct {
	windowFunction
	input, output int
}

func (w *window) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	input := node.Input(inPort).Schema()
	partition, err := components.FindColumns(input, "partition_by", w.PartitionBy)
	if err != nil {
		return nil, err
	}

	w.partition = rowpack.Ascending(partition)
	w.order, err = orderKey(input, "order_by", w.OrderBy)
	if err != nil {
		return nil, err
	}

	for i, part := range w.order {
		if err := checkCanOrder(input[part.Column]); err != nil {
			return nil, components.ErrorInItem("order_by", i+1, err)
		}
	}

	w.schema = slices.Clone(input)
	for i, item := range w.Columns {
		if err := w.addColumn(input, item); err != nil {
			return nil, components.ErrorInItem("columns", i+1, err)
		}
	}

	if w.hasAny(neighbourValues) || w.hasAny(windowTotals) {
		err = w.checkNoWatermark(node, inPort)
	}
	return w.schema, err
}

func (w *window) hasAny(functions []string) bool {
	return slices.ContainsFunc(w.Columns, func(item windowItem) bool { return slices.Contains(functions, item.Function) })
}

func (w *window) addColumn(input record.Schema, item windowItem) (err error) {
	if (item.Function == "rank" || item.Function == "dense_rank") && len(w.OrderBy) == 0 {
		return errcode.InvalidProperty.Errorf("%s needs order_by, without which every row would be first", item.Function)
	}

	function, result, source, err := newWindowFunction(input, item)
	if err != nil {
		return err
	}

	column := windowColumn{windowFunction: function, input: noColumn, output: len(w.schema)}
	if source != noColumn {
		column.input = len(w.used)
		w.used = append(w.used, source)
	}

	field := resultField(item.Name, result, input, source)
	isReplaced := slices.ContainsFunc(w.functions, func(earlier windowColumn) bool { return earlier.output == source })
	if source != noColumn && strings.EqualFold(input[source].Name, item.Name) && !isReplaced {
		column.output = source
		w.schema[source] = field
	} else {
		w.schema, err = addField(w.schema, field)
	}

	w.functions = append(w.functions, column)
	return err
}

// Lineage takes each result to the column that it is of. A numbering has none.
func (w *window) Lineage(schemas components.Schemas) []components.Derivation {
	derived := keptColumns(inPort, schemas.Input(inPort))
	for _, item := range w.Columns {
		result := components.Derivation{Column: item.Name, Rule: "window " + item.Function}
		if item.Column != "" && !slices.Contains(numberings, item.Function) {
			result.From = components.FromInput(item.Column)
			result.Rule += " of " + item.Column
		}
		derived = append(derived, result)
	}
	return derived
}

func (w *window) Run(ctx context.Context, node components.Node) error {
	run, err := newWindowRun(ctx, w, node)
	if err != nil {
		return err
	}
	defer run.close()

	for _, pass := range []func(context.Context) error{run.sortRows, run.applyFunctions, run.sortResults, run.emitRows} {
		if err := pass(ctx); err != nil {
			return explainLimit(node, err)
		}
	}

	if !w.hasAny(neighbourValues) {
		return nil
	}
	return w.checkNoneRejected(node, inPort, "a row may have taken the value of the wrong neighbour")
}
