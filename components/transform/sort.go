package transform

import (
	"context"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/spill/extsort"
)

var sortSpec = components.Spec{
	Type: "sort", Title: "Sort", Summary: "Order rows", Icon: "sort",
	Help:     "Orders the rows by one or more columns. Rows that tie keep their order. Text sorts by code point, in every locale.",
	Category: components.Transform, Inputs: oneInlet, Outputs: oneOutlet, KeepsColumns: true, HoldsRows: true,
	Keywords: []string{"order by", "sort rows", "sorter", "arrange", "tsortrow"},
	Properties: []components.Property{
		{
			Name: "by", Label: "Sort by", Kind: components.List, Required: true,
			Help:   "Later columns settle ties.",
			Fields: orderFields,
		},
	},
	New: func() components.Step { return &sorter{} },
}

var orderFields = []components.Property{
	{Name: "column", Label: "Column", Kind: components.InputColumn, Required: true, Variables: true, Help: "An input column."},
	{
		Name: "order", Label: "Order", Kind: components.Choice, Choices: []string{"asc", "desc"}, Default: "asc",
		Variables:    true,
		ChoiceLabels: map[string]string{"asc": "Ascending", "desc": "Descending"},
		Help:         "Ascending order puts the smallest first.",
	},
	{
		Name: "nulls", Label: "NULLs", Kind: components.Choice, Choices: []string{"first", "last"},
		ChoiceLabels: map[string]string{"first": "First", "last": "Last"},
		Help:         "If not set, NULL counts as larger than every value.",
	},
}

type orderItem struct {
	Column string `json:"column"`
	Order  string `json:"order"`
	Nulls  string `json:"nulls"`
}

func orderKey(schema record.Schema, property string, items []orderItem) (key rowpack.Key, err error) {
	for i, by := range items {
		column, err := components.FindColumn(schema, by.Column)
		if err != nil {
			return nil, components.ErrorInItem(property, i+1, err)
		}
		descending := by.Order == "desc"
		nullsFirst := by.Nulls == "first" || by.Nulls == "" && descending
		key = append(key, rowpack.KeyPart{Column: column, Descending: descending, NullsFirst: nullsFirst})
	}
	return key, nil
}

type sorter struct {
	By []orderItem `json:"by"`

	key rowpack.Key
}

func (s *sorter) Prepare(_ context.Context, node components.Node) (schema record.Schema, err error) {
	schema = node.Input(inPort).Schema()
	s.key, err = orderKey(schema, "by", s.By)
	return schema, err
}

func (s *sorter) Run(ctx context.Context, node components.Node) error {
	rows := extsort.New(node.Memory()).WithContext(ctx)
	defer rows.Close()
	input := node.Input(inPort)
	var sources rowpack.Origins
	var key, value []byte
	err := input.Each(ctx, func(batch *record.Batch) error {
		for row := range batch.Len() {
			key = s.key.Append(key[:0], batch, row)
			value = sources.PackRow(value[:0], batch, row)
			if err := rows.Add(key, value); err != nil {
				return explainLimit(node, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	out := record.NewBatch(input.Schema())
	err = rows.Drain(ctx, func(_, value []byte) error {
		sources.UnpackRow(out, value)
		return emitIfFull(ctx, node, out)
	})
	if err != nil {
		return err
	}

	return node.Emit(ctx, outPort, out)
}
