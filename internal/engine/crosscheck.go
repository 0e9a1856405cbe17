package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// crossCheck goes through a script in the order of its stages, and into the scripts that it calls.
// It finds what no node shows by itself: files that clash, and calls that cannot work.
type crossCheck struct {
	// run is a design context, in which the scripts are never executed.
	run      *runContext
	problems []runreport.Problem
	paths    paths.Index
	callees  []*visit

	// The rest is what the stages so far could write beyond their known paths.
	unknownEndings []string // of the outputs whose paths are not known
	actions        []string // the properties of each, which could name any file
}

// crossCheck checks a script for a run with some options. The access is that of describeCallees.
func (e *Engine) crossCheck(s *script.Script, options RunOptions, access connect.Access) *crossCheck {
	c := &crossCheck{run: e.newDesignContext(s, options, access)}
	p := e.buildPlan(s, e.Dir)
	for _, use := range ownPaths(p.Script, options) {
		for _, conflict := range c.paths.Conflicts(use) {
			c.problems = append(c.problems, runreport.NewProblem("", conflict.Err))
		}
		c.paths.Add(use)
	}

	root, _ := c.newVisit(p, resolve.TextValues(e.Variables), e.Dir, "") // a run or a design reports a bad value
	c.walk(root)
	return c
}

// ownPaths returns the files of a run as a whole.
func ownPaths(s *script.Script, options RunOptions) (uses []*paths.Use) {
	for _, file := range s.Files() {
		uses = append(uses, paths.NewFileUse(history.Path{User: "the run", Name: file}))
	}
	if options.RejectsPath != "" {
		rejects := history.Path{User: paths.RejectsFlag, Name: options.RejectsPath, Writes: true, ErrorData: true}
		uses = append(uses, paths.NewFileUse(rejects))
	}
	return uses
}

// initialPaths returns the paths that a run must keep its outputs from, before any stage has started.
func (e *Engine) initialPaths(s *script.Script, options RunOptions) []*paths.Use {
	uses := ownPaths(s, options)
	if options.Replay == nil {
		return uses
	}
	// A replay reads no file, but the script's next run will.
	return append(uses, e.knownInputs(s, options)...)
}

// knownInputs returns the files, folders and wildcards that a script is known to read before it runs.
func (e *Engine) knownInputs(s *script.Script, options RunOptions) (uses []*paths.Use) {
	for _, use := range e.crossCheck(s, options, connect.Offline).paths.All {
		if !use.Writes {
			uses = append(uses, use.Detached())
		}
	}
	return uses
}

// CheckExport says why something about a run of a script may not be written to a path: the script would take it for an input.
func (e *Engine) CheckExport(s *script.Script, started time.Time, path string) error {
	export := paths.NewFileUse(history.Path{User: "the export", Name: path, Writes: true})
	conflicts := e.crossCheck(s, RunOptions{Started: started}, connect.Offline).paths.Conflicts(export)
	if len(conflicts) == 0 {
		return nil
	}
	if earlier := conflicts[0].Earlier; earlier.Writes {
		return errcode.OutputConflict.Errorf("the export would replace %s, which %s writes; choose another path", path, earlier.User)
	}
	return conflicts[0].Err
}

// tryErrorFiles tries the files that errors ports lead to, since their stages start only once the load has committed.
func (c *crossCheck) tryErrorFiles() error {
	for _, output := range c.paths.Outputs {
		if !output.ErrorData || !output.IsLocalOutput() || !output.Conditions.HoldWithoutFailure() {
			continue
		}
		if err := atomicfile.Check(output.File.Path); err != nil {
			return fmt.Errorf("%s: %w; nothing was loaded, since its error data would be lost", output.User, err)
		}
	}
	return nil
}

func (c *crossCheck) newVisit(p *plan.Plan, given map[string]record.Value, dir, nodePrefix string) (*visit, error) {
	x, err := c.run.newExecution(executionOptions{plan: p, given: given, dir: dir, followUps: &followUps{}, nodePrefix: nodePrefix})
	return &visit{execution: x, assigned: assignedVariables(p)}, err
}

func (c *crossCheck) walk(v *visit) {
	if v.spanningTx == nil && v.plan.Script.SharesTransaction() {
		v.spanningTx = c.run.commits.NewTransaction()
	}

	conditions := v.plan.Conditions(v.nodePrefix, v.conditions)
	for _, planned := range v.plan.Stages {
		tx := v.spanningTx
		if tx == nil {
			tx = c.run.commits.NewTransaction()
		}
		for _, n := range v.newStageRun(planned).nodes {
			n.tx = tx
			if n.Spec != nil && !n.SchemaOnly {
				c.checkNode(v, n, conditions[planned])
			}
		}
	}
}

// checkNode takes the conditions under which the node runs.
func (c *crossCheck) checkNode(v *visit, n *node, conditions plan.Conditions) {
	step := n.Spec.New()
	switch declaring := step.(type) {
	case builtinapi.PathUser:
		unknown := v.setKnownProperties(n, step)
		c.noteUnknownOutputs(n, unknown)
		c.checkPaths(v, n, declaring.Paths(n.api), unknown, conditions)
	case builtinapi.Caller:
		unknown := v.setKnownProperties(n, step)
		c.checkCall(v, newPlannedCall(v, n, declaring.PlannedCall(), conditions), unknown)
	default:
		if n.Is(components.Action) {
			encoded, _ := json.Marshal(n.Properties) // they were read as JSON
			c.actions = append(c.actions, string(encoded))
		}
	}
}

func (c *crossCheck) noteUnknownOutputs(n *node, unknown []*components.Property) {
	for _, property := range unknown {
		if property.Kind != components.OutputPath {
			continue
		}
		written := resolve.String(n.Properties[property.Name]) // an expression could end in anything
		afterLastVariable := written[strings.LastIndex(written, "}")+1:]
		c.unknownEndings = append(c.unknownEndings, afterLastVariable)
	}
}

func (c *crossCheck) checkPaths(
	v *visit, n *node, declared []builtinapi.PathUse, unknown []*components.Property, conditions plan.Conditions,
) {
	storeIsUnknown := slices.ContainsFunc(unknown, (*components.Property).IsDataConnection)
	sheetIsUnknown := slices.ContainsFunc(unknown, func(p *components.Property) bool { return p.Name == builtinapi.SheetProperty })
	for _, one := range declared {
		if !namesFile(one) || storeIsUnknown && paths.InStore(one.Path) {
			continue
		}
		use := n.files.newUse(one)
		use.SheetIsUnknown = sheetIsUnknown
		use.Conditions = conditions
		if use.Writes {
			use.Conditions = conditions.WithEnding(v.nodePrefix+n.Stage.Name, script.Success)
		}
		c.checkPath(v, n, use)
		c.paths.Add(use)
	}
}

func (c *crossCheck) checkPath(v *visit, n *node, use *paths.Use) {
	report := func(isWarning bool, err error) {
		problem := runreport.NewProblem(n.ID, &components.PropertyError{Property: use.Property, Err: err})
		problem.Warning = isWarning
		c.report(v, problem)
	}
	if use.IsLocalOutput() {
		if err := c.run.engine.Host.CheckOutput(use.File.Path); err != nil {
			report(false, err)
			return
		}
	}

	for _, conflict := range c.paths.Conflicts(use) {
		theirs := conflict.Earlier.Conditions
		switch {
		case conflict.Earlier.Owner == use.Owner && use.Writes: // its step says that better
		case conflict.OfPattern, theirs == nil:
			report(false, conflict.Err)
			return
		case theirs.Excludes(use.Conditions): // no run comes to both
		case theirs.Implies(use.Conditions), use.Conditions.Implies(theirs), !conflict.Earlier.Writes:
			report(false, conflict.Err)
			return
		default:
			report(true, errors.New("a run stops if it comes to both: "+conflict.Err.Error()))
		}
	}

	if use.Writes && v.isInLoop && !use.SheetIsUnknown {
		report(true, errors.New("each call would write "+use.Name+", so a second one stops the run; put a variable in the path"))
	}
}

// report files a problem of a called script under the node of the run's own script that leads to it.
func (c *crossCheck) report(v *visit, problem runreport.Problem) {
	for ; v.via != nil; v = v.parent {
		problem = runreport.Problem{
			Warning:  problem.Warning || v.via.isDoubtful,
			Node:     v.via.node.ID,
			Property: v.via.property,
			Message:  "in " + v.via.Script + ": " + problem.String(),
			Err:      errcode.Of(problem.Err).Errorf("%s", problem.Message), // a position in it would be taken for one in the caller
		}
	}
	problem.Message = c.run.engine.Secrets.Redact(problem.Message)
	if !slices.ContainsFunc(c.problems, func(other runreport.Problem) bool { return other.String() == problem.String() }) {
		c.problems = append(c.problems, problem)
	}
}
