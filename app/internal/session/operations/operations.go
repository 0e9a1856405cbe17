// Package operations is the model of the Operations view. It follows the runs of the open project, whichever program makes them.
// It reads only the project's file.
package operations

import (
	"context"
	"reflect"
	"slices"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
)

// How long the model waits between two reads.
const (
	intervalInView    = time.Second
	intervalOutOfView = 5 * time.Second
	// restFactor stretches the wait after a slow read, so that a huge project does not keep a core busy.
	restFactor  = 20
	longestRest = 10 * time.Second
)

// Model is used on the UI thread.
type Model struct {
	// OnChange reports a new State.
	OnChange func()
	// OnResultsChange reports, before that, that a run has started or ended, or that its rejects have been dealt with.
	OnResultsChange func()

	State
	// IsRead is false until the State is that of the part in view.
	IsRead bool
	// Problem says why the last read failed.
	Problem error

	documents *documents.Model
	request   request
	reading   background.Job
	reported  time.Time // when OnChange was last called
}

// New returns a model that has yet to read anything.
func New(docs *documents.Model) *Model { return &Model{documents: docs} }

// Open starts to follow the open project, with no filter.
func (m *Model) Open() {
	m.State = State{}
	m.IsRead = false
	m.request = request{part: m.request.part}
	m.Refresh()
}

// Close stops following it.
func (m *Model) Close() { m.reading.Cancel() }

// Filter returns the present one.
func (m *Model) Filter() Filter { return m.request.filter }

// SetFilter goes back to the newest runs, too.
func (m *Model) SetFilter(filter Filter) {
	m.request.filter = filter
	m.request.offset = 0
	m.Refresh()
}

// SetPart says what is in view.
func (m *Model) SetPart(part Part) {
	if part != m.request.part {
		m.request.part = part
		m.IsRead = false
		m.Refresh()
	}
}

// TurnPages goes so many pages towards the older runs, or back if that is negative.
func (m *Model) TurnPages(pages int) {
	m.request.offset = max(m.Offset+pages*PageLength, 0)
	m.Refresh()
}

// Refresh reads the runs now, and at intervals from then on.
func (m *Model) Refresh() {
	project := m.documents.Project.Project
	request := m.request
	began := time.Now()
	background.Run(&m.reading, func(context.Context) (State, error) {
		return request.read(project, began)
	}, func(state State, err error) {
		interval := intervalInView
		if request.part == NoPart {
			interval = intervalOutOfView
		}
		rest := min(restFactor*time.Since(began), longestRest)
		m.reading.After(max(interval, rest), m.Refresh)
		m.show(state, err)
	})
}

func (m *Model) show(state State, err error) {
	isSame := haveSameResult(m.Newest, state.Newest) && slices.EqualFunc(m.Attention, state.Attention, haveSameResult)

	// Any change repaints the whole window. But the time of a running run, and the meaning of "today", move on by themselves.
	isRunning := slices.ContainsFunc(state.Attention, func(run runlist.Run) bool { return run.Is(runreport.Running) })
	isNews := !m.IsRead || err != nil || m.Problem != nil || !reflect.DeepEqual(state, m.State)
	if !isNews && !isRunning && time.Since(m.reported) < time.Minute {
		return
	}

	m.State = state
	m.IsRead = true
	m.Problem = err
	m.reported = time.Now()

	if !isSame {
		m.OnResultsChange()
	}
	m.OnChange()
}

func haveSameResult(a, b runlist.Run) bool {
	return a.ID == b.ID && a.Status == b.Status && a.OpenRejects == b.OpenRejects
}

// Cancel asks the attempt that the user was shown to stop. It does not wait for it to end.
func (m *Model) Cancel(run runlist.Run, done func(error)) {
	project := m.documents.Project.Project
	background.Do(new(background.Job), func(context.Context) error {
		return project.Runs.RequestCancel(run.ID, run.Attempt, "the Operations view")
	}, func(err error) {
		m.Refresh()
		done(err)
	})
}
