package runs

import (
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/liverun"
	"stevedore/app/internal/session/project"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// pollInterval is how often the active run is asked for its figures. It sends nothing itself, so it cannot flood the window.
const pollInterval = 200 * time.Millisecond

const notRecorded = "The run could not be recorded"

// activeRun is the run that is going on.
type activeRun struct {
	*liverun.Run
	executing, polling background.Job
	// afterCancel, if set, is called when the run has ended, in the place of showing its outcome.
	afterCancel func()
}

// request is a run to start: a new one, a rehearsal, a replay, or another attempt at an earlier one.
type request struct {
	script   *script.Script
	kind     string // one of projectstore's kinds of run
	stepping bool
	newJob   liverun.NewJob
	commands commandCheck
	// notStarted is told why there was no job. The run that was shown before is shown again.
	notStarted func(error)
}

// Active reports whether a run is going on.
func (m *Model) Active() bool { return m.active != nil }

// IsPaused reports whether the active run waits before a stage.
func (m *Model) IsPaused() bool { return m.Active() && m.Shown.PausedAt != nil }

// Continue lets the paused run go on: for one stage, or else to the next breakpoint.
func (m *Model) Continue(oneStage bool) {
	m.active.Resume(oneStage)
	m.poll()
}

// Cancel stops the active run, if there is one.
func (m *Model) Cancel() {
	if m.Active() {
		m.active.Cancel()
	}
}

// CancelThen stops the active run, if there is one, and calls done once none is going on.
func (m *Model) CancelThen(done func()) {
	if !m.Active() {
		done()
		return
	}
	m.active.afterCancel = done
	m.active.Cancel()
}

// SetBreakpoint sets or clears a breakpoint of the current script, for the active run too.
func (m *Model) SetBreakpoint(node string, on bool) {
	breakpoints := m.documents.Current.Breakpoints
	breakpoints[node] = on
	if m.Active() {
		m.active.SetBreakpoints(breakpoints)
	}
}

func (m *Model) start(r request) {
	run := &activeRun{Run: liverun.New(m.documents.Current.Breakpoints, r.stepping)}
	previous := m.Shown
	m.active = run
	m.Shown = &Run{Script: r.script, Kind: r.kind}
	m.loading.Cancel()
	m.OnChange(Started)

	background.Run(&run.executing, func(ctx context.Context) (runreport.Report, error) {
		return run.Execute(project.AllowPrompt(ctx, true), r.newJob)
	}, func(report runreport.Report, err error) {
		run.polling.Cancel()
		m.active = nil
		m.Shown.State = liverun.State{Report: report, Log: run.State().Log}
		if report.Run == nil {
			m.Shown = previous
		}

		m.watchReplay()
		m.OnChange(Updated)

		switch {
		case run.afterCancel != nil:
			run.afterCancel()
		case report.Run == nil:
			r.notStarted(err)
		default:
			m.failed(notRecorded, err)
			m.Load(*report.Run, m.showRecorded)
			m.OnChange(Finished)
		}
	})
	m.poll()
}

func (m *Model) showRecorded(run *Run) {
	m.Show(run)
	m.OnChange(Recorded)
}

func (m *Model) poll() {
	wasPaused := m.IsPaused()
	m.Shown.State = m.active.State()

	switch {
	case !m.IsPaused():
		m.OnChange(Updated)
	case !wasPaused:
		m.OnChange(Paused)
		m.OnChange(Updated)
	}
	m.active.polling.After(pollInterval, m.poll)
}
