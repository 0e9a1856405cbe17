package flow

import (
	"context"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

var setSpec = components.Spec{
	Type: "variables.set", Title: "Set variables", Summary: "Give script variables new values", Icon: "variables",
	Category: components.Flow, Role: components.Action, NeedsAllRows: true,
	Keywords: []string{"assign", "parameter", "row to variables", "query result"},
	Help: "Works out each expression in turn and gives its value to a script variable. " +
		"A value that does not fit the variable's type exactly is an error. " +
		"With a row linked to `in`, the expressions see its columns.",
	Inputs: []components.Port{{Name: script.In, Label: "Values from", Optional: true}},
	Properties: []components.Property{{
		Name: "variables", Label: "Variables", Kind: components.List, Required: true, Help: "Each sees the values set before it.",
		Fields: []components.Property{
			{
				Name: "name", Label: "Variable", Kind: components.ScriptVariable, Required: true,
				Help: "One that the script declares.",
			},
			{
				Name: "value", Label: "Value", Kind: components.Expression, Required: true,
				Help: "Such as: ${total} + 1, 'text' in quotes, or a column of the input row.",
			},
		},
	}, {
		Name: "on_no_rows", Label: "If no row comes", Group: "Input row", Kind: components.Choice, Variables: true,
		Choices: []string{stop, keepValues, nullRow}, Default: stop,
		ChoiceLabels: map[string]string{stop: "Stop", keepValues: "Leave the variables as they are", nullRow: "Take each column as NULL"},
		Help:         "It applies only if rows are linked.",
	}, {
		Name: "on_many_rows", Label: "If several rows come", Group: "Input row", Kind: components.Choice, Variables: true,
		Choices: []string{stop, firstRow, lastRow}, Default: stop,
		ChoiceLabels: map[string]string{stop: "Stop", firstRow: "Use the first", lastRow: "Use the last"},
		Help:         "Sort the rows before you choose one. The others count as filtered.",
	}},
	New: func() components.Step { return &setter{} },
}

type assignment struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type setter struct {
	Variables []assignment `json:"variables"`
	rowChoice

	schema record.Schema // nil if no rows are linked
}

var (
	_ builtinapi.AtomicAction      = (*setter)(nil)
	_ builtinapi.SpecialValueTaker = (*setter)(nil)
)

// StaysInRun implements builtinapi.SelfContained.
func (*setter) StaysInRun() {}

func (*setter) CommitsWithStage() {}

// TakesSpecialValues leaves them to the expressions, which fail on those that they use.
func (*setter) TakesSpecialValues(string, record.Schema, int) bool { return true }

func (s *setter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	if in := node.Input(script.In); in != nil {
		s.schema = in.Schema()
	}

	for i, variable := range s.Variables {
		if _, err := expr.Compile(variable.Value, s.schema, node.Variable); err != nil && node.Designing() {
			return nil, components.ErrorInItem("variables", i+1, err)
		}
	}
	return nil, nil
}

func (s *setter) Run(ctx context.Context, node components.Node) error {
	in := node.Input(script.In)
	if in == nil {
		return s.assignAll(ctx, node, rowOfNulls(nil))
	}

	row, count, err := s.choose(ctx, in)
	switch {
	case err != nil:
		return err
	case count == 0 && s.OnNoRows == keepValues:
		node.Log(slog.LevelInfo, "no row came, so the variables stay as they are")
		return nil
	case count == 0:
		return s.assignAll(ctx, node, rowOfNulls(s.schema))
	}

	if err := s.assignAll(ctx, node, row); err != nil {
		return builtinapi.ErrorForRow(row.Origins[0], err)
	}

	node.Count(components.Consumed, 1)
	node.Count(components.Filtered, count-1)
	return nil
}

func (s *setter) assignAll(ctx context.Context, node components.Node, row *record.Batch) error {
	for i, variable := range s.Variables {
		if err := variable.assign(ctx, node, row); err != nil {
			return components.ErrorInItem("variables", i+1, err)
		}
	}
	return nil
}

// assign compiles the expression only now, so that it sees the variables that were set before it.
func (a assignment) assign(ctx context.Context, node components.Node, row *record.Batch) error {
	program, err := expr.Compile(a.Value, row.Schema, node.Variable)
	if err != nil {
		return err
	}

	value, err := valueFor(ctx, program, row)
	if err != nil {
		return err
	}
	return node.AssignVariable(a.Name, value)
}
