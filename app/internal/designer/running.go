package designer

import (
	"context"
	"maps"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/liverun"
	"stevedore/app/internal/views/frame"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// progressInterval is how often the window asks how the run stands. Nothing is sent to it, so a fast run cannot flood it.
const progressInterval = 200 * time.Millisecond

// activeRun is the run that is going on.
type activeRun struct {
	*liverun.Run
	executing, watching background.Job
	// afterwards, if set, is called once the run has ended.
	afterwards func()
}

// launch is a run to start: a new one, a rehearsal, a replay, or another attempt at an earlier one.
type launch struct {
	script   *script.Script
	kind     string // one of projectstore's kinds of run
	stepping bool
	newJob   liverun.NewJob
	// refused hears why there was no job. The window then shows what it showed before.
	refused func(error)
}

func (d *designer) phase() frame.Phase {
	switch {
	case d.active == nil:
		return frame.Idle
	case d.shown.PausedAt != nil:
		return frame.Paused
	}
	return frame.Running
}

func (d *designer) runOrContinue() { d.advance(false) }
func (d *designer) step()          { d.advance(true) }

func (d *designer) advance(oneStage bool) {
	if d.active == nil {
		d.settle(func() { d.prepareRun(launch{kind: projectstore.Ordinary, stepping: oneStage}) })
		return
	}
	d.active.Resume(oneStage)
	d.watch()
}

func (d *designer) rehearse() {
	if d.idle() {
		d.settle(func() { d.prepareRun(launch{kind: projectstore.Rehearsal}) })
	}
}

func (d *designer) cancelRun() {
	if d.active != nil {
		d.active.Cancel()
	}
}

// prepareRun refuses a script that has problems, and asks for the variables that have no value.
func (d *designer) prepareRun(l launch) {
	type readiness struct {
		faults  int
		missing []script.Variable
	}
	l.script = d.document.Script()
	l.refused = func(err error) { d.failed("The run could not be recorded", err) }
	withEngine(d, &d.starting, func(_ context.Context, e *engine.Engine) (readiness, error) {
		return readiness{countFaults(e.Validate(l.script)), e.MissingVariables(l.script)}, nil
	}, func(r readiness, err error) {
		switch {
		case d.failed("The script cannot run", err):
		case r.faults > 0:
			d.toast.Warn("The script cannot run until its problems are mended.")
			d.panels.Open(&d.panels.Problems.Tab)
		default:
			d.withVariables(r.missing, func(w *workspace.Workspace, setup workspace.Setup) {
				l.newJob = func(_ context.Context, options engine.RunOptions) (*workspace.Job, error) {
					options.Rehearse = l.kind == projectstore.Rehearsal
					return w.NewJob(l.script, setup, options)
				}
				d.start(l)
			})
		}
	})
}

// withVariables goes on with the project's set-up, once the user has given these variables their values.
func (d *designer) withVariables(missing []script.Variable, proceed func(*workspace.Workspace, workspace.Setup)) {
	given := func(values map[string]string) {
		setup := d.project.Setup()
		setup.Variables = values
		maps.Copy(d.answers, values)
		proceed(d.project.Workspace, setup)
	}
	if len(missing) == 0 {
		given(nil)
		return
	}
	d.dialogs().AskVariables(missing, d.answers, given)
}

func (d *designer) start(l launch) {
	if !d.idle() {
		return
	}
	run := &activeRun{Run: liverun.New(d.document.Breakpoints, l.stepping)}
	before := d.shown
	d.active = run
	d.online = true
	d.shown = &shownRun{script: l.script, kind: l.kind}
	d.recalling.Cancel()
	d.preview(false)
	background.Run(&run.executing, func(ctx context.Context) (engine.Report, error) { return run.Execute(mayAsk(ctx, true), l.newJob) },
		func(report engine.Report, err error) {
			run.watching.Cancel()
			d.active = nil
			d.shown.State = (liverun.State{Report: report, Log: run.State().Log})
			if report.Run == nil {
				d.shown = before
			}
			d.showRun()
			switch {
			case run.afterwards != nil:
				run.afterwards()
			case report.Run == nil:
				l.refused(err)
			default:
				d.failed("The run could not be recorded", err)
				d.recall(*report.Run, d.openOutcome)
				d.checkSoon() // the run may have made tables and files
			}
		})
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

// openOutcome opens whatever explains how the shown run ended.
func (d *designer) openOutcome() {
	switch run := d.shown; {
	case run.Status == engine.Waiting:
		d.openTasks()
	case run.Error != nil && run.Error.Type != errcode.TooManyErrors.Name || run.Status == engine.Interrupted:
		d.panels.Open(&d.panels.Log.Tab)
	case run.rejects > 0:
		d.panels.Open(&d.panels.Errors.Tab)
	case d.panels.Current() == &d.panels.Tasks.Tab:
		d.panels.Open(&d.panels.Log.Tab)
	}
	if d.shown.kind == projectstore.Rehearsal {
		d.showReceipt()
	}
}
