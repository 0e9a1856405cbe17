package runs

import (
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/internal/engine"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// typingPause keeps a check from starting at every keystroke.
const typingPause = 200 * time.Millisecond

// ReplayWatch knows whether some rejects could be replayed with the scripts as they stand. It connects to nothing.
type ReplayWatch struct {
	// OnChange, if set, reports that Check has another value.
	OnChange func()
	// Check is nil until it is known. While the same rejects are checked again, it keeps its last value.
	Check *jobs.ReplayCheck

	documents *documents.Model
	rows      *projectstore.RejectQuery
	checking  background.Job
}

// NewReplayWatch returns one that watches nothing yet.
func NewReplayWatch(docs *documents.Model) *ReplayWatch { return &ReplayWatch{documents: docs} }

// Watch checks other rejects, or none if rows is nil.
func (w *ReplayWatch) Watch(rows *projectstore.RejectQuery) {
	if rows == nil && w.rows == nil {
		return
	}

	w.checking.Cancel()
	w.rows = rows
	w.set(nil)
	if rows != nil {
		w.check()
	}
}

// Recheck follows a change of a script, a setting or the rejects.
func (w *ReplayWatch) Recheck() {
	if w.rows != nil {
		w.checking.After(typingPause, w.check)
	}
}

// Allows reports whether there is something to replay, and nothing is known against it.
func (w *ReplayWatch) Allows() bool {
	return w.Check != nil && w.Check.Refusal == nil && w.Check.Rows > 0
}

func (w *ReplayWatch) check() {
	p := w.documents.Project
	checkReplay(&w.checking, p.Workspace, *w.rows, p.Setup(), engine.CheckColumns, func(check jobs.ReplayCheck) { w.set(&check) })
}

func (w *ReplayWatch) set(check *jobs.ReplayCheck) {
	w.Check = check
	if w.OnChange != nil {
		w.OnChange()
	}
}

func checkReplay(
	job *background.Job, w *workspace.Workspace, rows projectstore.RejectQuery, setup workspace.Setup, depth engine.CheckDepth,
	done func(jobs.ReplayCheck),
) {
	background.Run(job, func(ctx context.Context) (jobs.ReplayCheck, error) {
		ctx = project.AllowPrompt(ctx, depth == engine.CheckInput)
		return jobs.Of(w).CheckReplay(ctx, rows, setup, jobs.CheckOptions{Depth: depth}), nil
	}, func(check jobs.ReplayCheck, err error) {
		if err != nil {
			check.Refusal = err
		}
		done(check)
	})
}

// CanReplay reports whether the shown run has open rejects that can be replayed now.
func (m *Model) CanReplay() bool { return !m.Active() && m.replay.Allows() }

// WhyNoReplay says why CanReplay is false, with no capital and no full stop. It is empty if that is true.
func (m *Model) WhyNoReplay() string {
	switch check := m.replay.Check; {
	case m.CanReplay():
		return ""
	case m.Active():
		return "a run is going on"
	case m.Shown == nil || m.Shown.RejectCount == 0:
		return "there are no rejects"
	case m.Shown.IsRehearsal():
		return "a rehearsal loads nothing"
	case !m.Shown.Fixable():
		return "the run has not ended"
	case check == nil:
		return "the rejects are being checked"
	case check.Refusal != nil:
		return check.Refusal.Error()
	}

	return "no reject is open"
}

// RecheckReplay brings CanReplay up to date, after a change of a script, a setting or the rejects.
func (m *Model) RecheckReplay() { m.replay.Recheck() }

func (m *Model) watchReplay() {
	if run := m.Shown; run != nil && run.RejectCount > 0 && run.Fixable() {
		m.replay.Watch(&projectstore.RejectQuery{Run: run.RejectsRun})
	} else {
		m.replay.Watch(nil)
	}
}

// Replay sends the open rejects that a query picks through the script again.
// It checks them first, and asks the user if the result could be wrong, or could surprise.
func (l *Launcher) Replay(rejects projectstore.RejectQuery) { l.replay(rejects, false) }

// ReviewReplay shows the result of that check whatever it is. It may connect, so it can know more than a ReplayWatch.
func (l *Launcher) ReviewReplay(rejects projectstore.RejectQuery) { l.replay(rejects, true) }

func (l *Launcher) replay(rejects projectstore.RejectQuery, alwaysAsks bool) {
	l.continueRun(continuation{
		run:        rejects.Run,
		kind:       projectstore.Replay,
		errorTitle: "These rejects cannot be replayed",
		confirm:    func(a attempt, proceed func(attempt)) { l.confirmReplay(rejects, a, alwaysAsks, func() { proceed(a) }) },
		newJob: func(ctx context.Context, a attempt, options engine.RunOptions) (*jobs.Job, error) {
			return jobs.Of(a.workspace).Replay(ctx, rejects, a.setup, a.verdict, options)
		},
	})
}

func (l *Launcher) confirmReplay(rejects projectstore.RejectQuery, a attempt, alwaysAsks bool, proceed func()) {
	const noticeable = 700 * time.Millisecond
	var waiting background.Job
	stopWaiting := func() {}
	waiting.After(noticeable, func() {
		if l.runs.preparing.Busy() {
			stopWaiting = l.prompter.AwaitReplayCheck(l.runs.preparing.Cancel)
		}
	})

	checkReplay(&l.runs.preparing, a.workspace, rejects, a.setup, engine.CheckInput, func(check jobs.ReplayCheck) {
		waiting.Cancel()
		stopWaiting()
		if check.Refusal == nil && check.Doubts == nil && !check.OverridesEdit && !alwaysAsks {
			proceed()
			return
		}
		l.prompter.AskReplay(check, proceed)
	})
}
