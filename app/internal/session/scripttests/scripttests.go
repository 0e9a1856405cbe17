// Package scripttests lists the open project's tests, runs them on the scripts as they stand in the window, and makes new ones.
package scripttests

import (
	"context"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/internal/workspace/testcase"
)

// Test is one test's file, with its result if it has been run since it was listed.
type Test struct {
	Path   string
	Result *testcase.Result
}

// Model is the tests of whichever project is open.
type Model struct {
	// OnChange reports new tests, or a new result.
	OnChange func()

	Tests []Test
	// Err says why they could not be listed.
	Err       error
	IsRunning bool

	documents       *documents.Model
	running, making background.Job
}

// New returns a model with no tests.
func New(docs *documents.Model) *Model { return &Model{documents: docs} }

// Clear forgets the tests, and stops any that runs.
func (m *Model) Clear() {
	m.running.Cancel()
	m.making.Cancel()
	m.Tests, m.Err, m.IsRunning = nil, nil, false
	m.OnChange()
}

// Cancel stops the tests that have yet to run.
func (m *Model) Cancel() {
	m.running.Cancel()
	m.IsRunning = false
	m.OnChange()
}

// List reads which tests there are. Those that have been run keep their results.
func (m *Model) List() {
	if !m.IsRunning {
		m.list(true, func() {})
	}
}

func (m *Model) list(keepsResults bool, done func()) {
	w := m.documents.Project.Workspace
	background.Run(&m.running, func(context.Context) ([]string, error) { return testcase.OfProject(w) }, func(paths []string, err error) {
		earlier := m.Tests
		m.Tests, m.Err = make([]Test, len(paths)), err
		for i, path := range paths {
			m.Tests[i].Path = path
			if at := slices.IndexFunc(earlier, func(t Test) bool { return t.Path == path }); at >= 0 && keepsResults {
				m.Tests[i] = earlier[at]
			}
		}
		m.OnChange()
		done()
	})
}

// RunAll runs every test, one after another, and then calls done.
func (m *Model) RunAll(done func()) {
	m.IsRunning = true
	p := m.documents.Project
	runner := testcase.Runner{Workspace: p.Workspace, Unsaved: p.Setup().Unsaved}
	m.list(false, func() { m.runFrom(0, runner, done) })
}

func (m *Model) runFrom(index int, runner testcase.Runner, done func()) {
	if index == len(m.Tests) {
		m.IsRunning = false
		m.OnChange()
		done()
		return
	}

	path := m.Tests[index].Path
	background.Run(&m.running, func(ctx context.Context) (testcase.Result, error) {
		return runner.Run(ctx, path), nil
	}, func(result testcase.Result, err error) {
		if err != nil {
			result.Error = err.Error()
		}
		m.Tests[index].Result = &result
		m.OnChange()
		m.runFrom(index+1, runner, done)
	})
}

// Counts returns how many have passed, and how many have failed.
func (m *Model) Counts() (passed, failed int) {
	for _, test := range m.Tests {
		switch {
		case test.Result == nil:
		case test.Result.Passed:
			passed++
		default:
			failed++
		}
	}
	return passed, failed
}

// Made is a new test, with what it does not check.
type Made struct{ Path, Gaps string }

// Make makes a test of a node of the current script. It may ask for a password.
func (m *Model) Make(node string, done func(Made, error)) {
	p := m.documents.Project
	maker := testcase.Maker{Workspace: p.Workspace, Setup: p.Setup(), Script: m.documents.Script(), Node: node}
	background.Run(&m.making, func(ctx context.Context) (Made, error) {
		path, err := maker.FreePath()
		if err != nil {
			return Made{}, err
		}
		gaps, err := maker.Make(project.AllowPrompt(ctx, true), path)
		return Made{Path: path, Gaps: gaps}, err
	}, done)
}
