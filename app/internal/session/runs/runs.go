// Package runs is the model of the window's runs. Model holds the active run and the one that is shown, Launcher starts
// runs of every kind, and Inbox lists the tasks of runs that wait for a decision.
package runs

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/internal/engine/runreport"
)

// Change says what has happened to the shown run.
type Change int

// The kinds of change.
const (
	// Updated means that another run is shown, or that the shown one has new figures.
	Updated Change = iota
	// Started and Paused are about the active run. Updated follows each.
	Started
	Paused
	// Finished means that the active run has ended. It may have made tables and files.
	Finished
	// Recorded follows Finished, once the run has been read back with its error data.
	Recorded
)

// Model holds at most one active run, and the run that the canvas and the panels show.
type Model struct {
	OnChange func(Change)
	// OnError reports what could not be done, with a title for the user.
	OnError func(title string, err error)

	// Shown is the active run if there is one. It is nil if the current script has no run to show.
	Shown *Run

	documents *documents.Model
	active    *activeRun
	replay    *ReplayWatch   // of all the shown run's rejects
	loading   background.Job // reads a recorded run
	preparing background.Job // gets a run ready, for the Launcher
}

// New returns a model with no run.
func New(docs *documents.Model) *Model { return &Model{documents: docs, replay: NewReplayWatch(docs)} }

// Clear forgets the shown run and any that is being prepared, when another script is opened.
func (m *Model) Clear() {
	m.preparing.Cancel()
	m.Shown = nil
	m.watchReplay()
}

// Show shows a run, or none, in the place of any that is still being read.
func (m *Model) Show(run *Run) {
	m.loading.Cancel()
	m.Shown = run
	m.watchReplay()
	m.OnChange(Updated)
}

// ShowLatest shows the current script's latest run, if it has one.
func (m *Model) ShowLatest() {
	store := m.documents.Project.Project
	name := m.documents.Current.Name()
	m.load(func() (*Run, error) { return readLatest(store, name) }, m.Show)
}

// Load reads a recorded run of any script, and does not show it.
func (m *Model) Load(id int64, loaded func(*Run)) {
	store := m.documents.Project.Project
	m.load(func() (*Run, error) { return readByID(store, id) }, loaded)
}

func (m *Model) load(read func() (*Run, error), loaded func(*Run)) {
	background.Run(&m.loading, func(context.Context) (*Run, error) { return read() }, func(run *Run, err error) {
		if !m.failed("The run cannot be shown", err) && run != nil {
			loaded(run)
		}
	})
}

// reloadIfChanged reads the shown run again if another program has changed its status or its counts.
func (m *Model) reloadIfChanged() {
	store := m.documents.Project.Project
	shown := m.Shown
	background.Run(&m.loading, func(context.Context) (*Run, error) {
		now, err := store.Runs.Summary(shown.ID())
		if err != nil || now.Status == string(shown.Status) && runreport.Counts(now.Counts) == shown.Counts {
			return nil, err
		}
		return readByID(store, now.ID)
	}, func(run *Run, err error) {
		if err == nil && run != nil && m.Shown == shown {
			m.Show(run)
		}
	})
}

// HasReceipt reports whether a recorded run is shown.
func (m *Model) HasReceipt() bool { return m.Shown != nil && m.Shown.Recorded }

// CanResume reports whether the shown run can be resumed now.
func (m *Model) CanResume() bool { return !m.Active() && m.Shown != nil && m.Shown.Resumable }

func (m *Model) failed(title string, err error) bool {
	if err != nil {
		m.OnError(title, err)
	}
	return err != nil
}
