// Package keptfolder keeps the open project in step with a folder of text files, such as a git working tree.
// What is saved is written there. What changes there is only offered, and taken when the user says so.
package keptfolder

import (
	"cmp"
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/connectors/errcode"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
)

// pollInterval is how soon a change in the folder is noticed.
const pollInterval = time.Second

// State is how the project and its folder stood at the last look.
type State struct {
	Dir string // empty if none is kept
	// Problem says why the folder can be neither read nor written, as for a file with conflict markers.
	Problem error
	// Incoming is what the folder has changed. Outgoing counts the saved changes that it lacks.
	Incoming []changes.Thing
	Outgoing int

	comparison *foldersync.Comparison
}

// Model follows the folder of whichever project is open.
type Model struct {
	// OnChange reports a new State.
	OnChange func()
	// IsBusy, if true, puts off taking in changes of the project's file, since a run or typed code needs its script to stay.
	IsBusy func() bool

	State

	documents *documents.Model
	timer     background.Job
	isStale   bool // the window has yet to take in what the project's file holds
}

// New returns a model with no folder.
func New(docs *documents.Model) *Model { return &Model{documents: docs} }

// Open starts to follow the open project. It writes nothing.
func (m *Model) Open() {
	m.State = State{}
	m.OnChange()
	m.documents.Project.OnWritten = func() { m.Write(func() {}) }
	m.look(nil, false, func(error) {})
}

// Close stops looking at the folder.
func (m *Model) Close() { m.timer.Cancel() }

// Refresh looks now, and then calls done. A Save after that cannot undo what another program has just imported.
func (m *Model) Refresh(done func()) { m.ifKept(false, done) }

// Write gives the folder the project's saved changes, other than those to things that it has changed too.
func (m *Model) Write(done func()) { m.ifKept(true, done) }

func (m *Model) ifKept(writes bool, done func()) {
	if m.Dir == "" {
		done()
		return
	}
	m.look(nil, writes, func(error) { done() })
}

// Keep starts to keep a folder in step, which may be new, or hold a project already.
func (m *Model) Keep(dir string, done func(error)) {
	m.look(func(w *workspace.Workspace) error {
		if err := export(w, dir); err != nil {
			return err
		}
		return w.Project.Folders.SetKept(foldersync.PathInProject(w, dir))
	}, false, done)
}

// Stop leaves the folder as it is, and no longer follows it.
func (m *Model) Stop(done func(error)) {
	m.look(func(w *workspace.Workspace) error { return w.Project.Folders.SetKept("") }, false, done)
}

// Review is the folder's changes as the user is shown them. It stays the same while the folder changes further.
type Review struct {
	Changes    []changes.Thing
	Conflicts  []foldersync.Conflict
	comparison *foldersync.Comparison
}

// Review returns what Take would take.
func (m *Model) Review() Review {
	plan := m.comparison.PlanMerge(func(definition.Key) bool { return true })
	return Review{Changes: plan.Changed, Conflicts: plan.Conflicts, comparison: m.comparison}
}

// Take merges the reviewed changes into the project, and writes the result back. prefersFolder settles each conflict.
func (m *Model) Take(review Review, prefersFolder map[definition.Key]bool, done func(error)) {
	m.look(func(*workspace.Workspace) error {
		return review.comparison.PlanMerge(func(key definition.Key) bool { return prefersFolder[key] }).Apply()
	}, true, done)
}

// look does some work, if any, and then compares the two sides. done is given only the error of that work.
func (m *Model) look(work func(*workspace.Workspace) error, writes bool, done func(error)) {
	m.timer.Cancel()
	p := m.documents.Project
	var state State
	var stored *project.Stored
	p.AfterWrites(func(w *workspace.Workspace) (err error) {
		if work != nil {
			err = work(w)
		}
		state, stored = inspect(w, writes && err == nil)
		return err
	}, func(err error) {
		if p == m.documents.Project {
			m.show(state, stored)
		}
		done(err)
	})
}

func (m *Model) show(state State, stored *project.Stored) {
	m.State = state
	m.isStale = stored != nil && m.IsBusy()
	if stored != nil && !m.isStale && m.documents.Project.Reload(*stored) {
		m.documents.Reloaded()
	}
	m.OnChange()
	m.poll()
}

// poll reads the files again only once their sizes or times have changed, or while something is left to settle.
func (m *Model) poll() {
	if m.Dir == "" {
		return
	}

	m.timer.After(pollInterval, func() {
		comparison := m.comparison
		isSettled := m.Problem == nil && len(m.Incoming) == 0 && !m.isStale
		background.Run(&m.timer, func(context.Context) (bool, error) {
			return !isSettled || comparison.Folder.HasChanged(), nil
		}, func(mayHaveChanged bool, _ error) {
			if mayHaveChanged {
				m.Refresh(func() {})
			} else {
				m.poll()
			}
		})
	})
}

// inspect runs off the UI thread.
func inspect(w *workspace.Workspace, writes bool) (state State, stored *project.Stored) {
	kept, err := w.Project.Folders.Kept()
	if kept == "" || err != nil {
		return State{}, nil
	}

	state.Dir = projectview.Folder(w.Dir()).Expand(kept)
	if read, err := project.ReadStored(w); err == nil { // the comparison meets the same error
		stored = &read
	}

	// A project from elsewhere may name any folder, so only one that was made for the purpose is written.
	if !projectdir.IsProject(state.Dir) {
		state.Problem = errcode.FileNotFound.Errorf("%s is gone, or has no %s", state.Dir, projectdir.Marker)
		return state, stored
	}
	if writes {
		state.Problem = export(w, state.Dir)
	}
	state.Problem = cmp.Or(state.Problem, state.compare(w))
	return state, stored
}

func export(w *workspace.Workspace, dir string) error {
	comparison, err := foldersync.Compare(w, dir)
	if err != nil {
		return err
	}
	plan, err := comparison.PlanExport(false)
	if err != nil {
		return err
	}
	return plan.Write()
}

func (s *State) compare(w *workspace.Workspace) (err error) {
	s.comparison, err = foldersync.Compare(w, s.Dir)
	if err != nil {
		return err
	}
	s.Incoming = s.comparison.PlanMerge(func(definition.Key) bool { return true }).Changed

	outgoing, err := s.comparison.PlanExport(false)
	if err != nil {
		return err
	}
	s.Outgoing = len(outgoing.Written)
	return nil
}
