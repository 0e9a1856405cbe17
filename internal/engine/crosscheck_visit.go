package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/fileid"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/validate"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

// visit is the cross-check of one script, as it is called from one place.
type visit struct {
	*execution
	parent *visit
	via    *plannedCall // nil for the run's own script

	conditions plan.Conditions // under which it is called
	isInLoop   bool
	spanningTx *commit.Transaction // stands for the transaction that spans its stages, if there is one
	assigned   map[string]bool     // the script variables that some node sets
}

func (v *visit) root() *visit {
	for v.parent != nil {
		v = v.parent
	}
	return v
}

// lookup gives only the values that a variable is sure to have when it is read.
func (v *visit) lookup(name string) (record.Value, error) {
	value, err := v.scope.Lookup(name)
	switch {
	case err != nil:
		return value, err
	case name == "run_id" && value.Null: // any number would clash in the same way
		return record.TextValue("${run_id}"), nil
	case value.Null, v.assigned[name]:
		return value, resolve.ErrNotYetKnown
	}
	return value, nil
}

// valueOf returns NULL for an expression that takes a column, or a variable whose value is not yet known.
func (v *visit) valueOf(expression string) (value record.Value, known bool) {
	value, err := expr.Value(expression, func(name string) (record.Value, error) {
		if name == "run_id" && v.run.options.ID == 0 {
			return record.Value{}, resolve.ErrNotYetKnown
		}
		return v.lookup(name)
	})
	if err != nil {
		return record.Value{Null: true}, false
	}
	return value, true
}

// setKnownProperties sets those of a step's properties that are known before the run, and returns the others.
func (v *visit) setKnownProperties(n *node, step components.Step) (unknown []*components.Property) {
	resolver := v.resolver
	resolver.Lookup = v.lookup
	resolved, errs := resolver.Object(n.Spec.Properties, n.Properties)

	names := slices.Clone(n.InjectedLater)
	for _, err := range errs {
		if fault, ok := errors.AsType[*components.PropertyError](err); ok {
			names = append(names, fault.Property)
		}
	}

	for _, name := range names {
		delete(resolved, name)
		unknown = append(unknown, n.Spec.Property(name))
	}

	resolve.Decode(resolved, step)
	return unknown
}

func assignedVariables(p *plan.Plan) map[string]bool {
	assigned := map[string]bool{}
	for _, planned := range p.Nodes {
		for _, name := range planned.Assign {
			assigned[name] = true
		}

		if planned.Spec == nil {
			continue
		}

		for _, name := range resolve.StringsOfKind(components.ScriptVariable, planned.Spec.Properties, planned.Properties) {
			assigned[name] = true
		}

		mayAssignAny := func(property string) bool { return namesVariables(*planned.Spec.Property(property)) }
		if slices.ContainsFunc(planned.InjectedLater, mayAssignAny) {
			for _, variable := range p.Script.Variables {
				assigned[variable.Name] = true
			}
		}
	}

	return assigned
}

func namesVariables(p components.Property) bool {
	return p.Kind == components.ScriptVariable || slices.ContainsFunc(p.Fields, namesVariables)
}

// knownProblems leaves out those of the properties that only the run can inject.
func (v *visit) knownProblems() []runreport.Problem {
	problems := slices.DeleteFunc(slices.Clone(v.plan.Problems), func(problem runreport.Problem) bool {
		owner := v.plan.Node(problem.Node)
		return owner != nil && slices.Contains(owner.InjectedLater, problem.Property)
	})
	if v.spanningTx == nil {
		return problems
	}

	for _, planned := range v.plan.Nodes {
		if !planned.Disabled && planned.Spec != nil && planned.Spec.CommitsItself {
			problems = append(problems, runreport.Problem{Node: planned.ID, Message: validate.SelfCommitNeedsStages})
		}
	}

	return problems
}

// findVisitOf returns this visit or one of its callers, if it is of a script.
func (v *visit) findVisitOf(s *script.Script) *visit {
	for ; v != nil; v = v.parent {
		if isSameScript(v.plan.Script, s) {
			return v
		}
	}
	return nil
}

func isSameScript(a, b *script.Script) bool {
	if a.Path != "" && b.Path != "" {
		return fileid.Resolve(a.Path) == fileid.Resolve(b.Path)
	}
	return a.Path == b.Path && a.Name == b.Name
}

// isEndlessFrom tells whether every call since an earlier visit is sure to be made, and to be of the same script each time.
func (v *visit) isEndlessFrom(first *visit) bool {
	for ; v != first; v = v.parent {
		named := string(v.via.node.Properties[v.via.property])
		if v.via.isConditional || len(v.via.Inject) > 0 || strings.Contains(named, "${") {
			return false
		}
	}
	return true
}

// describe returns the problems that are found by looking at the script's files and tables.
func (v *visit) describe(ctx context.Context) []runreport.Problem {
	d := designRunOf(v.execution)
	defer d.close()
	for _, n := range v.nodes {
		if n.InjectedLater != nil {
			spec := *n.Spec
			spec.New = func() components.Step { return &awaitingInjection{} }
			n.Spec = &spec
		}
	}
	d.prepareAll(ctx)
	return d.problems
}

// awaitingInjection takes the place of a step that cannot be described, since some of its properties are yet to come.
type awaitingInjection struct{}

func (*awaitingInjection) Prepare(context.Context, components.Node) (record.Schema, error) {
	return nil, resolve.ErrNotYetKnown
}

func (*awaitingInjection) Run(context.Context, components.Node) error { return errors.ErrUnsupported }
