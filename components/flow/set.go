package flow

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

var setSpec = components.Spec{
	Type: "variables.set", Title: "Set variables", Summary: "Give script variables new values", Icon: "variables",
	Category: components.Flow, Role: components.Action,
	Keywords: []string{"assign", "parameter"},
	Help: "Works out each expression in turn and gives its value to a script variable. " +
		"A value that does not fit the variable's type exactly is an error.",
	Properties: []components.Property{{
		Name: "variables", Label: "Variables", Kind: components.List, Required: true, Help: "Each sees the values set before it.",
		Fields: []components.Property{
			{
				Name: "name", Label: "Variable", Kind: components.ScriptVariable, Required: true,
				Help: "One that the script declares.",
			},
			{
				Name: "value", Label: "Value", Kind: components.Expression, Required: true,
				Help: "Such as: ${total} + 1, or 'text' in quotes.",
			},
		},
	}},
	New: func() components.Step { return &setter{} },
}

type assignment struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type setter struct {
	Variables []assignment `json:"variables"`
}

func (s *setter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	for i, variable := range s.Variables {
		if _, err := expr.Compile(variable.Value, nil, node.Variable); err != nil && node.Designing() {
			return nil, components.ErrorInItem("variables", i+1, err)
		}
	}
	return nil, nil
}

func (s *setter) Run(ctx context.Context, node components.Node) error {
	for i, variable := range s.Variables {
		value, err := expr.ValueContext(ctx, variable.Value, node.Variable)
		if err == nil {
			err = node.AssignVariable(variable.Name, value)
		}
		if err != nil {
			return components.ErrorInItem("variables", i+1, err)
		}
	}
	return nil
}
