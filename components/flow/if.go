package flow

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var ifSpec = components.Spec{
	Type: "if", Title: "If", Summary: "Choose what runs next", Icon: "if", Category: components.Flow, Role: components.Action,
	Help:     "Fires its `true` or its `false` link, by a condition over variables. A NULL condition is false.",
	Branches: []string{"true", "false"}, Caption: "condition",
	Keywords: []string{"condition", "branch", "else", "evaluation"},
	Properties: []components.Property{
		{Name: "condition", Label: "Condition", Kind: components.Expression, Required: true, Help: "Such as: ${load.insert_count} > 0"},
	},
	Variables: []components.Variable{{Name: "result", Type: record.Type{Kind: record.Boolean}, Help: "Which way it went."}},
	New:       func() components.Step { return &branch{} },
}

type branch struct {
	Condition string `json:"condition"`
}

// StaysInRun implements builtinapi.SelfContained.
func (*branch) StaysInRun() {}

func (b *branch) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	if _, err := expr.CompileCondition(b.Condition, nil, node.Variable); err != nil {
		return nil, components.ErrorIn("condition", err)
	}
	return nil, nil
}

func (b *branch) Run(ctx context.Context, node components.Node) error {
	value, err := expr.ValueContext(ctx, b.Condition, node.Variable)
	if err == nil {
		value, err = value.Convert(record.Type{Kind: record.Boolean})
	}
	if err != nil {
		return components.ErrorIn("condition", err)
	}
	result := record.BoolValue(value.Text == "true")
	node.SetVariable("result", result)
	node.Branch(result.Text)
	return nil
}
