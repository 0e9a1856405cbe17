package engine

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/fileid"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
)

// crossCheck goes through a script in the order of its stages, and into the scripts that it calls.
// It finds what no node shows by itself: files that clash, and calls that cannot work.
type crossCheck struct {
	run      *Run
	problems []Problem
	paths    pathIndex
	callees  []*visit

	// The rest is what the stages so far could write beyond their known paths.
	unknownEndings []string // of the outputs whose paths are not known
	commands       []string // the properties of actions, which could name any file
}

// visit is the check of one script, as it is called from one place.
type visit struct {
	*execution
	parent *visit
	call   *plannedCall // nil for the run's own script

	conditions conditions
	repeats    bool         // it is in a loop
	sharedTx   *transaction // stands for the transaction that spans its stages, if there is one
	changing   map[string]bool
}

// checkedPlan is validatedPlan with the errors of the cross-check. Its warnings are left out, since the run logs those of each script that it calls.
// The error is of a file that a valid script cannot write.
func (r *Run) checkedPlan() (*plan, error) {
	p, c := r.engine.validatedPlan(r.script), r.crossCheck()
	for _, problem := range c.problems {
		if !problem.Warning {
			p.problems = append(p.problems, problem)
		}
	}
	if p.refusal() != nil {
		return p, nil
	}
	return p, r.checkErrorFiles(c)
}

// CheckExport says why something about a run of a script may not be written to a path: the script would take it for an input.
func (e *Engine) CheckExport(s *script.Script, started time.Time, path string) error {
	export := &pathUse{savedPath: savedPath{Place: "the export", Name: path, Writes: true}, file: fileid.Of(path)}
	conflicts := e.NewRun(s, RunOptions{Started: started}).crossCheck().paths.conflicts(export)
	switch {
	case len(conflicts) == 0:
		return nil
	case conflicts[0].earlier.Writes:
		return errcode.OutputConflict.Errorf("the export would replace %s, which %s writes; choose another path", path, conflicts[0].earlier.Place)
	}
	return conflicts[0].err
}

func (r *Run) crossCheck() *crossCheck {
	c := &crossCheck{run: r}
	for _, use := range r.ownPaths() {
		for _, conflict := range c.paths.conflicts(use) {
			c.problems = append(c.problems, newProblem("", conflict.err))
		}
		c.paths.add(use)
	}
	e := r.engine
	root, _ := c.newVisit(newPlan(e.Components, r.script), e.givenVariables(), e.Dir) // a run or a description reports a bad value
	c.walk(root)
	return c
}

// newVisit works on a run of its own, which is never executed.
func (c *crossCheck) newVisit(p *plan, given map[string]record.Value, dir string) (*visit, error) {
	run := c.run.engine.NewRun(p.script, RunOptions{ID: c.run.options.ID, Started: c.run.firstStarted()})
	run.designing = true
	_, err := newScope(run, p, given)
	x, _ := run.newExecution(p, given, dir, nil) // its error would list the plan's problems too
	return &visit{execution: x, changing: p.assignedVariables()}, err
}

func (c *crossCheck) walk(v *visit) {
	if v.sharedTx == nil && v.plan.script.SharesTransaction() {
		v.sharedTx = v.run.newTransaction()
	}
	needs := conditionsOf(v.plan, v.prefix, v.conditions)
	for _, planned := range v.plan.stages {
		tx := v.sharedTx
		if tx == nil {
			tx = v.run.newTransaction()
		}
		for _, n := range v.newStage(planned).nodes {
			n.tx = tx
			if n.spec != nil && !n.idle {
				c.checkNode(v, n, needs[planned])
			}
		}
	}
}

func (c *crossCheck) checkNode(v *visit, n *node, needs conditions) {
	switch step := n.spec.New().(type) {
	case builtinapi.PathUser:
		unknown := v.configure(n, step)
		c.noteUnknownOutputs(n, unknown)
		c.checkPaths(v, n, step, unknown, needs)
	case builtinapi.Caller:
		unknown := v.configure(n, step)
		c.checkCall(v, n, step.PlannedCall(), unknown, needs)
	default:
		if n.has(components.Action) {
			encoded, _ := json.Marshal(n.Properties) // they were read as JSON
			c.commands = append(c.commands, string(encoded))
		}
	}
}

// configure sets those of a step's properties that are known before the run, and returns the others.
func (v *visit) configure(n *node, step any) (unknown []*components.Property) {
	r := resolver{lookup: v.lookup, designing: true, checkConnection: v.run.engine.checkConnection, declared: v.plan.declares}
	resolved, errs := r.object(n.spec.Properties, n.Properties)
	names := slices.Clone(n.injectedLater)
	for _, err := range errs {
		if fault, ok := errors.AsType[*components.PropertyError](err); ok {
			names = append(names, fault.Property)
		}
	}
	for _, name := range names {
		delete(resolved, name)
		unknown = append(unknown, n.spec.Property(name))
	}
	settings, _ := json.Marshal(resolved) // each is JSON already
	_ = json.Unmarshal(settings, step)    // the run reports a fault
	return unknown
}

// lookup gives only the values that a variable is sure to have when it is read.
func (v *visit) lookup(name string) (record.Value, error) {
	value, err := v.scope.lookup(name)
	switch {
	case err != nil:
		return value, err
	case name == "run_id" && value.Null: // any number would clash in the same way
		return record.TextValue("${run_id}"), nil
	case value.Null, v.changing[name]:
		return value, errNotYetKnown
	}
	return value, nil
}

// assignedVariables returns the script variables that some node sets.
func (p *plan) assignedVariables() map[string]bool {
	assigned := map[string]bool{}
	var gather func(declared []components.Property, given properties)
	gather = func(declared []components.Property, given properties) {
		for _, property := range declared {
			var name string
			if property.Kind == components.ScriptVariable && json.Unmarshal(given[property.Name], &name) == nil {
				assigned[name] = true
			}
			var items []properties
			if property.Fields != nil && json.Unmarshal(given[property.Name], &items) == nil {
				for _, item := range items {
					gather(property.Fields, item)
				}
			}
		}
	}
	for _, v := range p.vertices {
		for _, name := range v.Assign {
			assigned[name] = true
		}
		if v.spec == nil {
			continue
		}
		gather(v.spec.Properties, v.Properties)
		if slices.ContainsFunc(v.injectedLater, func(name string) bool { return namesVariables(*v.spec.Property(name)) }) {
			for _, variable := range p.script.Variables {
				assigned[variable.Name] = true
			}
		}
	}
	return assigned
}

func namesVariables(p components.Property) bool {
	return p.Kind == components.ScriptVariable || slices.ContainsFunc(p.Fields, namesVariables)
}

func (c *crossCheck) noteUnknownOutputs(n *node, unknown []*components.Property) {
	for _, property := range unknown {
		if property.Kind != components.OutputPath {
			continue
		}
		var written string
		_ = json.Unmarshal(n.Properties[property.Name], &written) // an expression could end in anything
		c.unknownEndings = append(c.unknownEndings, written[strings.LastIndex(written, "}")+1:])
	}
}

func (c *crossCheck) checkPaths(v *visit, n *node, step builtinapi.PathUser, unknown []*components.Property, needs conditions) {
	storeIsUnknown := slices.ContainsFunc(unknown, func(p *components.Property) bool { return p.Kind == components.Connection })
	for _, declared := range step.Paths(n) {
		use := n.pathUse(declared)
		if use == nil || storeIsUnknown && inStore(use.Name) {
			continue
		}
		use.conditions = needs
		if use.Writes {
			use.conditions = needs.with(v.prefix+n.stage.name, script.Success)
		}
		c.checkPath(v, n, use)
	}
}

func (c *crossCheck) checkPath(v *visit, n *node, use *pathUse) {
	defer c.paths.add(use)
	report := func(warning bool, err error) {
		problem := newProblem(n.ID, &components.PropertyError{Property: use.property, Err: err})
		problem.Warning = warning
		c.report(v, problem)
	}
	if err := c.run.engine.checkOutput(use); err != nil {
		report(false, err)
		return
	}
	for _, conflict := range c.paths.conflicts(use) {
		theirs := conflict.earlier.conditions
		switch {
		case conflict.earlier.owner == use.owner && use.Writes: // its step says that better
		case conflict.ofPattern, theirs == nil:
			report(false, conflict.err)
			return
		case theirs.excludes(use.conditions):
		case theirs.implies(use.conditions), use.conditions.implies(theirs), !conflict.earlier.Writes:
			report(false, conflict.err)
			return
		default:
			report(true, errors.New("a run stops if it comes to both: "+conflict.err.Error()))
		}
	}
	if use.Writes && v.repeats {
		report(true, errors.New("each call would write "+use.Name+", so a second one stops the run; put a variable in the path"))
	}
}

// report files a problem of a called script under the node of the run's own script that leads to it.
func (c *crossCheck) report(v *visit, problem Problem) {
	for ; v.call != nil; v = v.parent {
		problem = Problem{
			Warning: problem.Warning || v.call.doubtful,
			Node:    v.call.node.ID, Property: v.call.property, Message: "in " + v.call.Script + ": " + problem.String(),
		}
	}
	problem.Message = c.run.engine.Secrets.Redact(problem.Message)
	if !slices.ContainsFunc(c.problems, func(other Problem) bool { return other.String() == problem.String() }) {
		c.problems = append(c.problems, problem)
	}
}
