// Package schedules is the window's side of a project's schedules. Model lists and changes them, Draft is one that is being edited,
// and Server runs them while the window is open.
package schedules

import (
	"context"
	"reflect"
	"slices"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/connectors/errcode"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/runlist"
	"stevedore/internal/workspace/schedule"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

const (
	pollInterval  = 2 * time.Second
	historyLength = 500
)

// State is what was last read.
type State struct {
	Statuses []scheduler.Status
	Servers  []projectstore.Server
	// Selected is one of the Statuses, unless there is none. History has its newest slots, files or successes.
	Selected scheduler.Status
	History  []projectstore.Occurrence
	// Runs has, by number, those of the History and the last of each schedule, unless they have been deleted.
	Runs map[int64]runlist.Run
}

// Model follows the open project's schedules while they are in view. It reads only the project's file, and is used on the UI thread.
type Model struct {
	// OnChange reports a new State.
	OnChange func()

	State
	// IsRead is false until the State is that of the open project.
	IsRead bool
	// Problem says why the last read failed.
	Problem error

	documents *documents.Model
	isInView  bool
	wanted    string // the name of the schedule to select
	reading   background.Job
}

// New returns a model that has yet to read anything.
func New(docs *documents.Model) *Model { return &Model{documents: docs} }

// Open forgets the last project's schedules.
func (m *Model) Open() {
	m.State = State{}
	m.IsRead = false
	m.Refresh()
}

// SetInView starts or stops the reading.
func (m *Model) SetInView(isInView bool) {
	m.isInView = isInView
	m.Refresh()
}

// Select picks the schedule whose history is read. If there is none of that name, the first is.
func (m *Model) Select(name string) {
	m.wanted = name
	// An action that comes before the next read must not meet the last selection.
	if at := slices.IndexFunc(m.Statuses, func(status scheduler.Status) bool { return status.Name == name }); at >= 0 {
		m.Selected = m.Statuses[at]
		m.History = nil
		m.OnChange()
	}
	m.Refresh()
}

// Refresh reads the schedules now, and at intervals from then on.
func (m *Model) Refresh() {
	if !m.isInView {
		m.reading.Cancel()
		return
	}

	w := m.documents.Project.Workspace
	wanted := m.wanted
	background.Run(&m.reading, func(context.Context) (State, error) { return read(w, wanted) }, func(state State, err error) {
		m.reading.After(pollInterval, m.Refresh)
		if m.IsRead && err == nil && m.Problem == nil && reflect.DeepEqual(state, m.State) {
			return // any change repaints the whole window
		}

		m.State = state
		m.IsRead = true
		m.Problem = err
		m.OnChange()
	})
}

func read(w *workspace.Workspace, wanted string) (state State, err error) {
	manager := scheduler.Of(w)
	state.Servers, err = manager.Servers()
	if err != nil {
		return State{}, err
	}

	state.Statuses, err = manager.Statuses()
	if err != nil || len(state.Statuses) == 0 {
		return State{Servers: state.Servers}, err
	}

	at := slices.IndexFunc(state.Statuses, func(status scheduler.Status) bool { return status.Name == wanted })
	state.Selected = state.Statuses[max(at, 0)]
	state.History, err = manager.History(state.Selected.Name, historyLength)
	if err != nil {
		return State{}, err
	}

	err = state.readRuns(w.Project)
	return state, err
}

func (s *State) readRuns(project *projectstore.Store) error {
	ids := []int64{}
	for _, status := range s.Statuses {
		if status.Last != nil {
			ids = append(ids, status.Last.Run)
		}
	}
	for _, occurrence := range s.History {
		ids = append(ids, occurrence.Run)
	}

	runs, err := runlist.List(project, projectstore.RunQuery{IDs: ids}, 0, 0)
	s.Runs = map[int64]runlist.Run{}
	for _, run := range runs {
		s.Runs[run.ID] = run
	}
	return err
}

// change writes as any other setting does, so that a folder which is kept in step follows.
func (m *Model) change(write func(scheduler.Manager) error, done func(error)) {
	m.documents.Project.ChangeSettings(func(w *workspace.Workspace) error { return write(scheduler.Of(w)) }, func(err error) {
		m.Refresh()
		done(err)
	})
}

// Save replaces the schedule that had a name, or adds one if that is empty. It then selects it.
func (m *Model) Save(formerName string, s schedule.Schedule, done func(error)) {
	m.change(func(manager scheduler.Manager) error { return save(manager, formerName, s) }, func(err error) {
		if err == nil {
			m.Select(s.Name)
		}
		done(err)
	})
}

func save(manager scheduler.Manager, formerName string, s schedule.Schedule) error {
	if s.Name == formerName {
		return manager.Save(s)
	}
	if _, err := manager.Get(s.Name); err == nil {
		return errcode.InvalidSchedule.Errorf("the project already has a schedule %q; give this one another name", s.Name)
	}
	if formerName == "" {
		return manager.Save(s)
	}

	// It is renamed last, so that a refusal leaves the name that the form knows.
	name := s.Name
	s.Name = formerName
	if err := manager.Save(s); err != nil {
		return err
	}
	return manager.Rename(formerName, name)
}

// Delete removes a schedule.
func (m *Model) Delete(name string, done func(error)) {
	m.change(func(manager scheduler.Manager) error { return manager.Delete(name) }, done)
}

// SetPaused pauses a schedule, or ends its pause.
func (m *Model) SetPaused(name string, paused bool, done func(error)) {
	m.change(func(manager scheduler.Manager) error { return manager.SetPaused(name, paused) }, done)
}

// SkipQueued empties a schedule's queue.
func (m *Model) SkipQueued(name string, done func(error)) {
	m.change(func(manager scheduler.Manager) error {
		_, err := manager.SkipQueued(name)
		return err
	}, done)
}
