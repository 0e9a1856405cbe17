// Package projectcheck validates all of a project: each script, environment, schedule and test.
package projectcheck

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/scheduler"
	"stevedore/internal/workspace/testcase"
)

// Problem is one of a script's, or else of the environment, the schedule or the test that its message names.
type Problem struct {
	Script string `json:"script,omitempty"`
	runreport.Problem
}

// Checker validates with one setup.
type Checker struct {
	Workspace *workspace.Workspace
	Setup     workspace.Setup
	// MayConnect has it look at tables too. Otherwise a connection need not exist, since a run can be given it.
	MayConnect bool
}

// Script returns the problems of one script, whose paths start from dir, and of those that it calls.
func (c Checker) Script(ctx context.Context, s *script.Script, dir string) ([]runreport.Problem, error) {
	setup := c.Setup
	setup.Dir = dir
	e, err := c.Workspace.Engine(setup)
	if err != nil {
		return nil, err
	}

	problems := e.Describe(ctx, s, c.MayConnect).Problems
	for i := range problems {
		if !c.MayConnect && errcode.UnknownConnection.Is(problems[i].Err) {
			problems[i].Warning = true
		}
	}
	return problems, ctx.Err() // with that, the check was cut short
}

// Project checks the workspace's project, or its folder. It also counts the scripts.
func (c Checker) Project(ctx context.Context) (problems []Problem, scripts int, err error) {
	names, err := c.Workspace.View().ScriptNames()
	if err != nil {
		return nil, 0, err
	}
	names = slices.AppendSeq(names, maps.Keys(c.Setup.Unsaved))
	slices.Sort(names)
	names = slices.Compact(names)

	tests, err := testcase.OfProject(c.Workspace)
	if err != nil {
		return nil, 0, err
	}
	problems, err = c.Scripts(ctx, names, tests)
	if err != nil {
		return nil, 0, err
	}

	ofEnvironments, err := c.environments()
	if err != nil {
		return nil, 0, err
	}

	ofSchedules, err := c.schedules()
	return slices.Concat(problems, ofEnvironments, ofSchedules), len(names), err
}

// Scripts checks some scripts, each by its name or its path, and some tests.
func (c Checker) Scripts(ctx context.Context, names, tests []string) (problems []Problem, err error) {
	injected := c.injections(names)
	for _, name := range names {
		s, dir, err := c.find(name, ".")
		if err != nil {
			problems = append(problems, Problem{name, runreport.NewProblem("", err)})
			continue
		}

		found, err := c.Script(ctx, s, dir)
		if err != nil {
			return nil, err
		}
		for _, problem := range found {
			if !injected.cover(s, problem) {
				problems = append(problems, Problem{name, problem})
			}
		}
	}

	runner := testcase.Runner{Workspace: c.Workspace, Unsaved: c.Setup.Unsaved}
	defer runner.Close()
	for _, path := range tests {
		if err := runner.Check(path); err != nil {
			problems = append(problems, Problem{Problem: runreport.NewProblem("", fmt.Errorf("test %s: %w", testcase.NameOf(path), err))})
		}
	}
	return problems, nil
}

func (c Checker) find(name, dir string) (*script.Script, string, error) {
	if s := c.Setup.Unsaved[name]; s != nil {
		return s, cmp.Or(c.Setup.Dir, c.Workspace.Dir()), nil
	}
	return c.Workspace.Scripts().Find(name, dir)
}

// injections are the properties that callers set. A template need not be valid without them, and its callers' checks cover it.
type injections map[injection]bool

type injection struct{ script, node, property string }

func (in injections) cover(s *script.Script, problem runreport.Problem) bool {
	isUnset := s.Node(problem.Node) != nil && s.Node(problem.Node).Properties[problem.Property] == nil
	return isUnset && in[injection{s.Name, problem.Node, problem.Property}]
}

func (c Checker) injections(names []string) injections {
	found := injections{}
	for _, name := range names {
		s, dir, err := c.find(name, ".")
		if err != nil {
			continue
		}
		for _, node := range s.Nodes {
			c.addInjections(found, node, dir)
		}
	}
	return found
}

func (c Checker) addInjections(found injections, node script.Node, dir string) {
	spec := c.Workspace.Components.Spec(node.Type)
	if spec == nil {
		return
	}
	caller, isCaller := spec.New().(builtinapi.Caller)
	if !isCaller {
		return
	}

	resolve.Decode(node.Properties, caller)
	call := caller.PlannedCall()
	called, _, err := c.find(call.Script, dir)
	if err != nil { // the caller's check reports it
		return
	}

	for _, planned := range call.Inject {
		found[injection{called.Name, planned.Node, planned.Property}] = true
		if target := called.Node(planned.Node); target != nil {
			spec := cmp.Or(c.Workspace.Components.Spec(target.Type), &components.Spec{})
			if property := spec.Property(planned.Property); property != nil {
				found[injection{called.Name, planned.Node, property.FileOf}] = property.FileOf != ""
			}
		}
	}
}

// environments finds a substitute for a connection that the project lacks.
func (c Checker) environments() (problems []Problem, err error) {
	environments, err := c.Workspace.View().Environments()
	if err != nil {
		return nil, err
	}
	for _, environment := range environments {
		if err := c.Workspace.CheckSubstitutes(environment); err != nil {
			problems = append(problems, Problem{Problem: runreport.Problem{Warning: true, Message: err.Error()}})
		}
	}
	return problems, nil
}

func (c Checker) schedules() (problems []Problem, err error) {
	schedules, err := c.Workspace.View().Schedules()
	for _, s := range schedules {
		if err := scheduler.Check(c.Workspace, s); err != nil {
			problems = append(problems, Problem{Problem: runreport.NewProblem("", fmt.Errorf("schedule %s: %w", s.Name, err))})
		}
	}
	return problems, err
}
