package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
)

const unmatchedPort = "unmatched"

var filterSpec = components.Spec{
	Type: "filter", Title: "Filter", Summary: "Split rows by a condition", Icon: "filter",
	Help: "Passes on the rows for which the condition is true. Those for which it is false or NULL " +
		"leave by `unmatched`, and count as filtered if nothing is linked there.",
	Category: components.Transform, Inputs: oneInlet, KeepsColumns: true, Caption: "condition",
	Outputs:  []components.Port{{Name: outPort, Label: "Matched"}, {Name: unmatchedPort, Label: "Unmatched", Optional: true}},
	Keywords: []string{"where", "filter rows", "conditional split", "router", "exclude", "tfilterrow"},
	Properties: []components.Property{
		{
			Name: "condition", Label: "Condition", Kind: components.Expression, Required: true,
			Help: "Such as: amount > 0 AND status <> 'void'.",
		},
	},
	New: func() components.Step { return &filter{} },
}

type filter struct {
	Condition string `json:"condition"`

	condition condition
}

func (f *filter) Prepare(_ context.Context, node components.Node) (schema record.Schema, err error) {
	schema = node.Input(inPort).Schema()
	f.condition, err = compileCondition(node, schema, f.Condition)
	if err != nil {
		return nil, components.ErrorIn("condition", err)
	}
	return schema, nil
}

func (f *filter) Run(ctx context.Context, node components.Node) error {
	var faults rowErrors
	input := node.Input(inPort)
	unmatched := record.NewBatch(input.Schema())
	dropsUnmatched := node.Drops(unmatchedPort)
	return eachInParts(ctx, input, func(batch *record.Batch, room *expr.Budget) error {
		results, err := f.condition.test(ctx, batch, room, &faults)
		if err != nil {
			return err
		}

		passed, err := faults.rejectFailed(node, batch)
		if err != nil {
			return err
		}

		matched := passed[:0]
		for _, row := range passed {
			if isTrue(results, row) {
				matched = append(matched, row)
			} else if !dropsUnmatched {
				unmatched.AppendRow(batch, row)
			}
		}

		if dropsUnmatched {
			node.Count(components.Filtered, len(passed)-len(matched))
		}

		batch.Keep(matched)
		if err := node.Emit(ctx, outPort, batch); err != nil {
			return err
		}

		return node.Emit(ctx, unmatchedPort, unmatched)
	})
}

// condition is a test of each row.
type condition struct {
	program *expr.Program
	field   string // that a reject names
}

func compileCondition(node components.Node, schema record.Schema, text string) (condition, error) {
	program, err := expr.CompileCondition(text, schema, node.Variable)
	if names := expr.Columns(text); err == nil && len(names) > 0 {
		return condition{program, schema[schema.Index(names[0])].Name}, nil
	}
	return condition{program: program}, err
}

// test returns each row's result. A row for which there is none fails.
func (c condition) test(ctx context.Context, batch *record.Batch, room *expr.Budget, faults *rowErrors) (*record.Column, error) {
	results, failures, err := c.program.EvalContext(ctx, batch, room)
	for _, failure := range failures {
		faults.add(failure.Row, c.field, failure.Err)
	}
	return results, err
}

func isTrue(results *record.Column, row int) bool {
	return !results.Nulls[row] && results.Ints[row] != 0
}
