package transform

import (
	"cmp"
	"context"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var validateSpec = components.Spec{
	Type: "validate", Title: "Validate", Summary: "Reject rows that break a rule", Icon: "validate",
	Help:     "Passes on the rows for which every rule is true. Any other row is rejected, for the first rule that is false or NULL.",
	Category: components.Quality, Inputs: oneInlet, Outputs: oneOutlet, KeepsColumns: true,
	Keywords: []string{"check", "assert", "constraint", "data quality", "data validator", "rules"},
	Properties: []components.Property{
		{
			Name: "rules", Label: "Rules", Kind: components.List, Required: true,
			Help: "They are checked in order.",
			Fields: []components.Property{
				{
					Name: "condition", Label: "Must be true", Kind: components.Expression, Required: true,
					Help: "Such as: quantity BETWEEN 1 AND 999.",
				},
				{
					Name: "message", Label: "Reason", Kind: components.Text, Variables: true,
					Help: "The reject's reason. If empty, it quotes the rule.",
				},
				{
					Name: "field", Label: "Field", Kind: components.InputColumn,
					Help: "The column that the reject names. If empty, the first in the rule.",
				},
			},
		},
	},
	New: func() components.Step { return &validator{} },
}

type validator struct {
	Rules []rule `json:"rules"`
}

type rule struct {
	Condition string `json:"condition"`
	Message   string `json:"message"`
	Field     string `json:"field"`

	condition condition
	broken    error
}

func (v *validator) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	schema := node.Input(inPort).Schema()
	for i := range v.Rules {
		if err := v.Rules[i].prepare(node, schema); err != nil {
			return nil, components.ErrorInItem("rules", i+1, err)
		}
	}
	return schema, nil
}

func (r *rule) prepare(node components.Node, schema record.Schema) (err error) {
	r.broken = errcode.RuleFailed.Errorf("%s", cmp.Or(r.Message, "breaks the rule "+r.Condition))
	r.condition, err = compileCondition(node, schema, r.Condition)
	if err != nil || r.Field == "" {
		return err
	}
	index, err := components.FindColumn(schema, r.Field)
	if err == nil {
		r.condition.field = schema[index].Name
	}
	return err
}

func (v *validator) Run(ctx context.Context, node components.Node) error {
	var faults rowErrors
	return eachInParts(ctx, node.Input(inPort), func(batch *record.Batch, room *expr.Budget) error {
		faults.reset()
		for _, r := range v.Rules {
			results, err := r.condition.test(ctx, batch, room, &faults)
			if err != nil {
				return err
			}
			for row := range batch.Len() {
				if !isTrue(results, row) {
					faults.add(row, r.condition.field, r.broken)
				}
			}
		}

		passed, err := faults.rejectFailed(node, batch)
		if err != nil {
			return err
		}

		batch.Keep(passed)
		return node.Emit(ctx, outPort, batch)
	})
}
