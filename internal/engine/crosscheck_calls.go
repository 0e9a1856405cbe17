package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/validate"
	"stevedore/internal/script"
)

// This file is the part of the cross-check that follows a call into another script.

// mostCallees bounds the check of scripts that each call the next several times. A run still checks each script as it calls it.
const mostCallees = 500

// plannedCall is a call as it is known before the run.
type plannedCall struct {
	builtinapi.PlannedCall
	node       *node
	property   string          // that names the script
	conditions plan.Conditions // under which the node runs
	isLoop     bool            // it is made once for each input row

	// isDoubtful makes warnings of the called script's errors. The file may be another by the time of the call,
	// or a link may recover from its failure.
	isDoubtful bool
	// isConditional says that some runs do not make the call.
	isConditional bool
}

func newPlannedCall(v *visit, n *node, planned builtinapi.PlannedCall, conditions plan.Conditions) *plannedCall {
	call := &plannedCall{PlannedCall: planned, node: n, conditions: conditions, isLoop: len(n.RowsInto(script.In)) > 0}
	call.isConditional = call.isLoop || !v.conditions.Implies(conditions)
	if i := slices.IndexFunc(n.Spec.Properties, func(p components.Property) bool { return p.Kind == components.ScriptName }); i >= 0 {
		call.property = n.Spec.Properties[i].Name
	}
	return call
}

// checkCall takes the properties of the calling node whose values are not known.
func (c *crossCheck) checkCall(v *visit, call *plannedCall, unknown []*components.Property) {
	listIsUnknown := slices.ContainsFunc(unknown, func(p *components.Property) bool { return p.Fields != nil })
	if call.Script == "" || listIsUnknown || len(c.callees) == mostCallees || c.isWrittenEarlier(v, call.Script) {
		c.unknownEndings = append(c.unknownEndings, "") // nobody knows what it writes
		return
	}

	mayBeWritten := c.mayBeWrittenEarlier(call.Script)
	call.isDoubtful = mayBeWritten || call.node.CanRecover()
	callee, err := c.enter(v, call)
	if err != nil {
		if mayBeWritten {
			err = fmt.Errorf("%w; an earlier stage may yet write it", err)
		}
		c.reportCall(v, call, call.isDoubtful, err)
		return
	}

	if first := v.findVisitOf(callee.plan.Script); first != nil {
		if callee.isEndlessFrom(first) {
			c.reportCall(v, call, true, fmt.Errorf(
				"%s calls itself with nothing to end that, so the run would fail at max_depth; put an If before the call", call.Script))
		}
		return
	}

	c.callees = append(c.callees, callee)
	for _, path := range callee.plan.Script.Files() {
		c.paths.Add(paths.NewFileUse(history.Path{User: call.node.ref.Path(), Name: path}))
	}

	for _, problem := range callee.knownProblems() {
		c.report(callee, problem)
	}

	c.walk(callee)
}

func (c *crossCheck) reportCall(v *visit, call *plannedCall, isWarning bool, err error) {
	problem := runreport.NewProblem(call.node.ID, err)
	if problem.Property == "" {
		problem.Property = call.property
	}
	problem.Warning = isWarning
	c.report(v, problem)
}

func (c *crossCheck) isWrittenEarlier(v *visit, scriptName string) bool {
	return len(c.paths.WritersOf(paths.Join(v.dir, scriptName))) > 0
}

func (c *crossCheck) mayBeWrittenEarlier(scriptName string) bool {
	if filepath.Ext(scriptName) == "" { // it is one of the project's
		return false
	}
	fitsEnding := func(ending string) bool {
		return strings.HasSuffix(scriptName, ending[strings.LastIndex(ending, "/")+1:])
	}
	namesIt := func(action string) bool { return strings.Contains(action, filepath.Base(scriptName)) }
	return slices.ContainsFunc(c.unknownEndings, fitsEnding) || slices.ContainsFunc(c.actions, namesIt)
}

// enter finds the called script, and gives it those of the call's values that are known.
func (c *crossCheck) enter(v *visit, call *plannedCall) (*visit, error) {
	found, dir, err := c.run.engine.Host.PeekScript(call.Script, v.dir)
	if err != nil {
		return nil, err
	}

	p, err := call.injectedPlan(v, found.Clone(), dir)
	if err != nil {
		return nil, err
	}

	given, err := call.givenVariables(v, p)
	if err != nil {
		return nil, err
	}

	callee, err := c.newVisit(p, given, dir, call.node.ref.Path()+"/")
	if err != nil && p.Err() == nil {
		return nil, fmt.Errorf("in %s: %w", call.Script, err)
	}

	callee.parent = v
	callee.via = call
	callee.conditions = call.conditions
	callee.isInLoop = v.isInLoop || call.isLoop
	callee.spanningTx = v.spanningTx
	return callee, nil
}

// injectedPlan makes the injections whose values are known. Each of the others leaves its property unset, and marks it.
func (call *plannedCall) injectedPlan(caller *visit, called *script.Script, dir string) (*plan.Plan, error) {
	e := caller.run.engine
	later := map[string][]string{}
	for i, planned := range call.Inject {
		value, known := caller.valueOf(planned.Value)
		injection := script.Injection{Node: planned.Node, Property: planned.Property, Value: value}
		if err := resolve.Inject(e.Components, called, call.Script, injection); err != nil {
			return nil, &components.PropertyError{Property: "inject", Item: i + 1, Err: err}
		}
		if !known {
			later[planned.Node] = append(later[planned.Node], planned.Property)
		}
		if text := e.Components.Spec(called.Node(planned.Node).Type).Property(planned.Property).FileOf; !known && text != "" {
			later[planned.Node] = append(later[planned.Node], text)
		}
	}

	p := e.buildPlan(called, dir)
	for _, planned := range p.Nodes {
		planned.InjectedLater = later[planned.ID]
	}

	validate.Plan(p, e.checkConnection)
	return p, nil
}

func (call *plannedCall) givenVariables(caller *visit, called *plan.Plan) (map[string]record.Value, error) {
	values := map[string]record.Value{}
	for i, variable := range call.Variables {
		if err := checkCanBeGiven(called, call.Script, variable.Name); err != nil {
			return nil, &components.PropertyError{Property: "variables", Item: i + 1, Err: err}
		}
		values[variable.Name], _ = caller.valueOf(variable.Value)
	}

	given := caller.scope.ForCallee(values)
	for _, missing := range caller.run.engine.MissingVariables(called.Script) {
		// A variable of the run's own script is passed on, if it is given with --var.
		if _, isSet := given[missing.Name]; !isSet && !caller.root().plan.Declares(missing.Name) {
			return nil, errcode.InvalidVariable.Errorf("%s requires ${%s}; give it a value in variables", call.Script, missing.Name)
		}
	}

	return given, nil
}

// describeCallees adds the problems that are found by looking at the called scripts' files and tables.
func (c *crossCheck) describeCallees(ctx context.Context) {
	for _, callee := range c.callees {
		if ctx.Err() != nil {
			return
		}
		for _, problem := range callee.describe(ctx) {
			c.report(callee, problem)
		}
	}
}
