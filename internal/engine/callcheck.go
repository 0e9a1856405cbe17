package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/fileid"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr"
	"stevedore/internal/script"
)

// This file is the part of the cross-check that follows a call into another script.

// mostCallees bounds the check of scripts that each call the next several times. A run still checks each script as it calls it.
const mostCallees = 500

type plannedCall struct {
	builtinapi.PlannedCall
	node     *node
	property string // that names the script
	// doubtful makes warnings of the called script's errors, since the file may be another by the time of the call, or a link recovers from its failure.
	doubtful bool
	// guarded says that some runs do not make the call.
	guarded bool
}

func (c *crossCheck) checkCall(v *visit, n *node, planned builtinapi.PlannedCall, unknown []*components.Property, needs conditions) {
	loops := len(n.rowsInto(script.In)) > 0
	call := &plannedCall{PlannedCall: planned, node: n, guarded: loops || !v.conditions.implies(needs)}
	if i := slices.IndexFunc(n.spec.Properties, func(p components.Property) bool { return p.Kind == components.ScriptName }); i >= 0 {
		call.property = n.spec.Properties[i].Name
	}
	listIsUnknown := slices.ContainsFunc(unknown, func(p *components.Property) bool { return p.Fields != nil })
	if call.Script == "" || listIsUnknown || len(c.callees) == mostCallees || c.isWrittenEarlier(v, call.Script) {
		c.unknownEndings = append(c.unknownEndings, "") // nobody knows what it writes
		return
	}
	mayBeWritten := c.mayBeWrittenEarlier(call.Script)
	call.doubtful = mayBeWritten || slices.ContainsFunc(n.out, func(e *edge) bool { return e.Recover })

	callee, err := c.enter(v, call)
	if err != nil {
		if mayBeWritten {
			err = fmt.Errorf("%w; an earlier stage may yet write it", err)
		}
		c.reportCall(v, call, call.doubtful, err)
		return
	}
	callee.conditions, callee.repeats = needs, v.repeats || loops
	if first := v.find(callee); first != nil {
		if callee.isEndlessFrom(first) {
			c.reportCall(v, call, true, fmt.Errorf("%s calls itself with nothing to end that, so the run would fail at max_depth; put an If before the call", call.Script))
		}
		return
	}

	c.callees = append(c.callees, callee)
	if path := callee.plan.script.Path; path != "" {
		c.paths.add(&pathUse{savedPath: savedPath{Place: n.NodePath(), Name: path}, file: fileid.Of(path)})
	}
	for _, problem := range callee.knownProblems() {
		c.report(callee, problem)
	}
	c.walk(callee)
}

func (c *crossCheck) reportCall(v *visit, call *plannedCall, warning bool, err error) {
	problem := newProblem(call.node.ID, err)
	if problem.Property == "" {
		problem.Property = call.property
	}
	problem.Warning = warning
	c.report(v, problem)
}

func (c *crossCheck) isWrittenEarlier(v *visit, name string) bool {
	return len(sameFile(c.paths.writers, fileid.Of(joined(v.dir, name)))) > 0
}

func (c *crossCheck) mayBeWrittenEarlier(name string) bool {
	if filepath.Ext(name) == "" { // it is one of the project's
		return false
	}
	return slices.ContainsFunc(c.unknownEndings, func(ending string) bool { return strings.HasSuffix(name, ending[strings.LastIndex(ending, "/")+1:]) }) ||
		slices.ContainsFunc(c.commands, func(command string) bool { return strings.Contains(command, filepath.Base(name)) })
}

// enter finds the called script, and gives it those of the call's values that are known.
func (c *crossCheck) enter(v *visit, call *plannedCall) (*visit, error) {
	e := c.run.engine
	found, dir, err := e.Host.PeekScript(call.Script, v.dir)
	if err != nil {
		return nil, err
	}
	p, err := v.injectedPlan(found.Clone(), call)
	if err != nil {
		return nil, err
	}
	values := map[string]record.Value{}
	for i, variable := range call.Variables {
		if err := p.checkGiven(call.Script, variable.Name); err != nil {
			return nil, &components.PropertyError{Property: "variables", Item: i + 1, Err: err}
		}
		values[variable.Name], _ = v.valueOf(variable.Value)
	}
	given := v.calleeVariables(values)
	for _, missing := range e.MissingVariables(p.script) {
		// A variable of the run's own script is passed on, if it is given with --var.
		if _, set := given[missing.Name]; !set && !v.root().plan.declares(missing.Name) {
			return nil, errcode.InvalidVariable.Errorf("%s requires ${%s}; give it a value in variables", call.Script, missing.Name)
		}
	}

	callee, err := c.newVisit(p, given, dir)
	if err != nil && p.refusal() == nil {
		return nil, fmt.Errorf("in %s: %w", call.Script, err)
	}
	callee.parent = v
	callee.call = call
	callee.sharedTx = v.sharedTx
	callee.prefix = call.node.NodePath() + "/"
	return callee, nil
}

func (v *visit) root() *visit {
	for v.parent != nil {
		v = v.parent
	}
	return v
}

// valueOf returns NULL for an expression that takes a column, or a variable whose value is not yet known.
func (v *visit) valueOf(expression string) (value record.Value, known bool) {
	value, err := expr.Value(expression, func(name string) (record.Value, error) {
		if name == "run_id" && v.run.options.ID == 0 {
			return record.Value{}, errNotYetKnown
		}
		return v.lookup(name)
	})
	if err != nil {
		return record.Value{Null: true}, false
	}
	return value, true
}

// injectedPlan makes the injections whose values are known. Each of the others leaves its property unset, and marks it.
func (v *visit) injectedPlan(s *script.Script, call *plannedCall) (*plan, error) {
	e := v.run.engine
	later := map[string][]string{}
	for i, planned := range call.Inject {
		value, known := v.valueOf(planned.Value)
		if err := inject(e.Components, s, script.Injection{Node: planned.Node, Property: planned.Property, Value: value}); err != nil {
			return nil, &components.PropertyError{Property: "inject", Item: i + 1, Err: errCannotInject(call.Script, planned.Node, planned.Property, err)}
		}
		if !known {
			later[planned.Node] = append(later[planned.Node], planned.Property)
		}
	}
	p := newPlan(e.Components, s)
	for _, vertex := range p.vertices {
		vertex.injectedLater = later[vertex.ID]
	}
	e.validate(p)
	return p, nil
}

// knownProblems leaves out those of the properties that only the run can inject.
func (v *visit) knownProblems() []Problem {
	problems := slices.DeleteFunc(slices.Clone(v.plan.problems), func(problem Problem) bool {
		owner := v.plan.byID[problem.Node]
		return owner != nil && slices.Contains(owner.injectedLater, problem.Property)
	})
	for _, vertex := range v.plan.vertices {
		if v.sharedTx != nil && !vertex.disabled && vertex.spec != nil && vertex.spec.CommitsItself {
			problems = append(problems, Problem{Node: vertex.ID, Message: commitsApart})
		}
	}
	return problems
}

// find returns this visit or one of its callers, if it is of the same script as the other.
func (v *visit) find(other *visit) *visit {
	for ; v != nil; v = v.parent {
		if identityOf(v.plan.script) == identityOf(other.plan.script) {
			return v
		}
	}
	return nil
}

func identityOf(s *script.Script) [2]string {
	if s.Path != "" {
		return [2]string{fileid.Resolve(s.Path)}
	}
	return [2]string{1: s.Name}
}

// isEndlessFrom tells whether every call since an earlier visit is sure to be made, and to be of the same script each time.
func (v *visit) isEndlessFrom(first *visit) bool {
	for ; v != first; v = v.parent {
		named := string(v.call.node.Properties[v.call.property])
		if v.call.guarded || len(v.call.Inject) > 0 || strings.Contains(named, "${") {
			return false
		}
	}
	return true
}

// describeAcross returns the problems of the cross-check, and those found by looking at the called scripts' files and tables.
func (e *Engine) describeAcross(ctx context.Context, s *script.Script, connect bool) []Problem {
	c := e.NewRun(s, RunOptions{}).crossCheck()
	for _, callee := range c.callees {
		for _, problem := range callee.describe(ctx, connect) {
			c.report(callee, problem)
		}
	}
	return c.problems
}

func (v *visit) describe(ctx context.Context, connect bool) []Problem {
	if ctx.Err() != nil {
		return nil
	}
	v.run.offline = !connect
	d := &draft{execution: v.execution, tx: v.run.newTransaction(), unknown: map[*node]string{}, causes: map[*node]error{}}
	defer d.close()
	v.run.options.OnLog = func(entry LogEntry) {
		if entry.Level == slog.LevelWarn.String() {
			d.problems = append(d.problems, Problem{Warning: true, Node: strings.TrimPrefix(entry.Node, v.prefix), Message: entry.Message})
		}
	}
	for _, n := range v.nodes {
		n.tx = d.tx
		if n.injectedLater != nil {
			spec := *n.spec
			spec.New = func() components.Step { return &awaitingInjection{} }
			n.spec = &spec
		}
	}
	d.prepareAll(ctx)
	return d.problems
}

// awaitingInjection takes the place of a step that cannot be described, since some of its properties are yet to come.
type awaitingInjection struct{}

func (*awaitingInjection) Prepare(context.Context, components.Node) (record.Schema, error) {
	return nil, errNotYetKnown
}

func (*awaitingInjection) Run(context.Context, components.Node) error { return errors.ErrUnsupported }
