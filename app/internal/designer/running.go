package designer

import (
	"context"
	"maps"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/chrome"
	"stevedore/app/internal/live"
	"stevedore/internal/engine"
	"stevedore/internal/message"
	"stevedore/internal/script"
)

// progressInterval is how often the window asks how the run stands. Nothing is sent to it, so a fast run cannot flood it.
const progressInterval = 200 * time.Millisecond

// activeRun is the run that is going on.
type activeRun struct {
	*live.Run
	executing, watching background.Job
	// afterwards, if set, is called once the run has ended.
	afterwards func()
}

func (d *designer) phase() chrome.Phase {
	switch {
	case d.active == nil:
		return chrome.Idle
	case d.shown.PausedAt != nil:
		return chrome.Paused
	}
	return chrome.Running
}

func (d *designer) runOrContinue() { d.advance(false) }
func (d *designer) step()          { d.advance(true) }

func (d *designer) advance(oneStage bool) {
	if d.active == nil {
		d.settle(func() { d.prepareRun(oneStage) })
		return
	}
	d.active.Resume(oneStage)
	d.watch()
}

func (d *designer) cancelRun() {
	if d.active != nil {
		d.active.Cancel()
	}
}

// prepareRun refuses a script that has problems, and asks for the variables that have no value.
func (d *designer) prepareRun(stepping bool) {
	type readiness struct {
		faults  int
		missing []script.Variable
	}
	s := d.document.Script()
	withEngine(d, &d.starting, func(_ context.Context, e *engine.Engine) (readiness, error) {
		return readiness{countFaults(e.Validate(s)), e.MissingVariables(s)}, nil
	}, func(r readiness, err error) {
		switch {
		case d.failed("The script cannot run", err):
		case r.faults > 0:
			d.toast.Warn("The script cannot run until its problems are mended.")
			d.panels.Open(&d.panels.Problems.Tab)
		case len(r.missing) > 0:
			d.dialogs().AskVariables(r.missing, d.answers, func(values map[string]string) {
				maps.Copy(d.answers, values)
				d.start(s, values, stepping)
			})
		default:
			d.start(s, nil, stepping)
		}
	})
}

func (d *designer) start(s *script.Script, variables map[string]string, stepping bool) {
	w, setup := d.project.Workspace, d.project.Setup()
	setup.Variables = variables
	run := &activeRun{Run: live.New(d.document.Breakpoints, stepping)}
	d.active, d.online, d.shown = run, true, &shownRun{script: s}
	d.recalling.Cancel()
	d.preview(false)
	background.Run(&run.executing, func(ctx context.Context) (engine.Report, error) { return run.Execute(mayAsk(ctx, true), w, s, setup) }, d.finish)
	d.watch()
}

func (d *designer) watch() {
	wasPaused := d.shown.PausedAt != nil
	d.shown.State = d.active.State()
	if paused := d.shown.PausedAt != nil; !paused || !wasPaused {
		if paused {
			d.panels.Open(&d.panels.Variables.Tab)
		}
		d.showRun()
	}
	d.active.watching.After(progressInterval, d.watch)
}

func (d *designer) finish(report engine.Report, err error) {
	run := d.active
	run.watching.Cancel()
	d.active, d.shown.State = nil, live.State{Report: report, Log: run.State().Log}
	if report.Run == nil {
		d.shown = nil
	}
	d.showRun()
	if run.afterwards != nil {
		run.afterwards()
		return
	}
	d.failed("The run could not be recorded", err)
	if report.Run != nil {
		d.recall(*report.Run, d.openOutcome)
	}
	d.checkSoon() // the run may have made tables and files
}

// openOutcome opens the tab that explains how the run ended.
func (d *designer) openOutcome() {
	switch run := d.shown; {
	case run.Error != nil && run.Error.Type != message.TooManyErrors.Name:
		d.panels.Open(&d.panels.Log.Tab)
	case run.rejects > 0:
		d.panels.Open(&d.panels.Errors.Tab)
	}
}
