package transform

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

const otherwisePort = "otherwise"

var switchSpec = components.Spec{
	Type: "switch", Title: "Switch", Summary: "Route rows by several conditions", Icon: "switch",
	Help: "Each case has an outlet of its name. A row leaves by the first case whose condition is true, or else by `otherwise`. " +
		"It counts as filtered if nothing is linked there.",
	Category: components.Transform, Inputs: oneInlet, KeepsColumns: true,
	Outputs: []components.Port{{Name: otherwisePort, Label: "Otherwise", Optional: true}}, MoreOutputs: caseOutlets,
	Keywords: []string{"switch / case", "conditional split", "router", "route", "branch"},
	Properties: []components.Property{{
		Name: "cases", Label: "Cases", Kind: components.List, Required: true,
		Help: "They are tried in order.",
		Fields: []components.Property{
			{Name: "name", Label: "Outlet", Kind: components.Text, Required: true, Help: "Letters, digits and underscores."},
			{Name: "condition", Label: "Condition", Kind: components.Expression, Required: true, Help: "Such as: country = 'NO'."},
		},
	}},
	New: func() components.Step { return &router{} },
}

type switchCase struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`

	condition condition
}

// caseOutlets leaves out the names that Prepare refuses.
func caseOutlets(properties map[string]json.RawMessage) (outlets []components.Port) {
	var cases []switchCase
	_ = json.Unmarshal(properties["cases"], &cases) // validation reports a list of another shape
	for i, c := range cases {
		if checkCaseName(cases, i) == nil {
			outlets = append(outlets, components.Port{Name: c.Name, Label: c.Name})
		}
	}
	return outlets
}

var outletName = regexp.MustCompile(`^[\pL\pN_]+$`)

func checkCaseName(cases []switchCase, at int) error {
	name := cases[at].Name
	switch {
	case !outletName.MatchString(name):
		return errcode.InvalidProperty.Errorf("%q cannot name an outlet; use only letters, digits and underscores", name)
	case slices.Contains([]string{otherwisePort, script.Errors, script.Success, script.Failure, script.Always}, name):
		return errcode.InvalidProperty.Errorf("the node has a port %q already; choose another name", name)
	case slices.ContainsFunc(cases[:at], func(earlier switchCase) bool { return earlier.Name == name }):
		return errcode.InvalidProperty.Errorf("two cases are named %q; rename one, or join their conditions with OR", name)
	}
	return nil
}

type router struct {
	Cases []switchCase `json:"cases"`

	faults rowErrors
	chosen []int // each row's case; one past the last is otherwise
}

func (r *router) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	schema := node.Input(inPort).Schema()
	for i := range r.Cases {
		err := checkCaseName(r.Cases, i)
		if err == nil {
			r.Cases[i].condition, err = compileCondition(node, schema, r.Cases[i].Condition)
		}
		if err != nil {
			return nil, components.ErrorInItem("cases", i+1, err)
		}
	}
	return schema, nil
}

func (r *router) Run(ctx context.Context, node components.Node) error {
	var ports []string
	for _, c := range r.Cases {
		ports = append(ports, c.Name)
	}
	ports = append(ports, otherwisePort)

	input := node.Input(inPort)
	out := record.NewBatch(input.Schema())
	return eachInParts(ctx, input, func(batch *record.Batch, room *expr.Budget) error {
		if err := r.choose(ctx, batch, room); err != nil {
			return err
		}

		passed, err := r.faults.rejectFailed(node, batch)
		for i := 0; i < len(ports) && err == nil; i++ {
			for _, row := range passed {
				if r.chosen[row] == i {
					out.AppendRow(batch, row)
				}
			}
			err = node.Emit(ctx, ports[i], out)
		}
		return err
	})
}

// choose finds each row's case. A condition that fails for a row matters only if no earlier case has taken the row.
func (r *router) choose(ctx context.Context, batch *record.Batch, room *expr.Budget) error {
	r.faults.reset()
	r.chosen = append(r.chosen[:0], make([]int, batch.Len())...)
	for i, c := range r.Cases {
		results, failures, err := c.condition.program.EvalContext(ctx, batch, room)
		if err != nil {
			return err
		}

		for _, failure := range failures {
			if r.chosen[failure.Row] == i {
				r.faults.add(failure.Row, c.condition.field, failure.Err)
			}
		}
		for row := range batch.Len() {
			if r.chosen[row] == i && !isTrue(results, row) {
				r.chosen[row]++
			}
		}
	}

	return nil
}
