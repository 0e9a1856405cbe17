package jobs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/dispatch"
	"stevedore/projectstore"
)

// Resumption is how to resume a run.
type Resumption struct {
	Latest  bool // with the scripts as they are now, not as they ran
	Verdict commit.Verdict
}

// CanResume tells whether a run has ended short of success, in a way that Resume can continue.
func CanResume(run projectstore.Run) bool {
	switch runreport.Status(run.Status) {
	case runreport.Succeeded, runreport.Incomplete, runreport.Running, runreport.Waiting:
		return false
	}
	return run.Kind == projectstore.Ordinary
}

// Resume prepares another attempt at a run, which skips the stages that have committed.
func (m Manager) Resume(ctx context.Context, id int64, given workspace.Setup, how Resumption, options engine.RunOptions) (*Job, error) {
	run, err := m.project.Runs.Get(id)
	switch {
	case err != nil:
		return nil, err
	case run.Kind == projectstore.Replay:
		return nil, errcode.WrongUsage.Errorf("run %d is a replay; replay run %d again", id, run.Parent)
	case run.Status == string(runreport.Waiting):
		return nil, errcode.WrongUsage.Errorf("run %d waits for a decision; answer its task", id)
	case !CanResume(run):
		return nil, errcode.WrongUsage.Errorf("there is nothing to resume: that %s's status is %s", run.Kind, run.Status)
	}
	return m.reopen(ctx, run, "", given, how, options)
}

// Withdraw ends a run whose process has died, and whose workers may still be at it. It collects what they have committed.
func (m Manager) Withdraw(ctx context.Context, id int64, given workspace.Setup) (runreport.Report, error) {
	job, err := m.Resume(ctx, id, given, Resumption{}, engine.RunOptions{})
	if err != nil {
		return runreport.Report{}, err
	}

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	return job.Execute(cancelled)
}

// reopen prepares another attempt. The answer is that to the run's task, if it has one.
func (m Manager) reopen(
	ctx context.Context, run projectstore.Run, answer string, given workspace.Setup, how Resumption, options engine.RunOptions,
) (*Job, error) {
	if later := m.laterSuccess(run, math.MaxInt64); later != 0 {
		return nil, errcode.NotResumable.Errorf("run %d has succeeded since, and may have loaded the same input; "+
			"start a new run if anything is still missing", later)
	}

	setup, s, err := m.recallScript(run, given, how.Latest)
	if err != nil {
		return nil, err
	}

	e, err := m.workspace.Engine(setup)
	if err != nil {
		return nil, err
	}
	if err := m.settleCommits(ctx, e, run.ID, how.Verdict); err != nil {
		return nil, err
	}

	if how.Latest {
		latest := m.describeRun(s, setup, e)
		run.Document = latest.Document
		run.Revision = latest.Revision
	}

	recording, err := m.project.Runs.Reopen(run, answer)
	if err != nil {
		return nil, err
	}

	r := m.newRecorder(recording)
	r.reusesCalled = !how.Latest
	r.logInfo("the run goes on: " + cmp.Or(answer, "resume"))

	options.Workers = &dispatch.Dispatcher{Workspace: m.workspace, Setup: setup, Engine: e, Recording: recording, Verdict: how.Verdict}
	options.Resume = true
	options.Started = run.Started
	return m.newJob(s, e, options, r), nil
}

// recallScript returns the setup and the script of another attempt at a run.
func (m Manager) recallScript(run projectstore.Run, given workspace.Setup, latest bool) (workspace.Setup, *script.Script, error) {
	setup, err := m.Recall(run, given)
	if err != nil {
		return setup, nil, err
	}

	var s *script.Script
	if latest {
		s, err = m.latestScript(run, setup)
	} else {
		s, err = script.Parse(run.Document)
	}
	return setup, s, err
}

// latestScript returns a run's script as it is now, or as it ran if it is nowhere to be found.
func (m Manager) latestScript(run projectstore.Run, setup workspace.Setup) (s *script.Script, err error) {
	saved, _ := savedSetupOf(run) // Recall has read it
	switch {
	case saved.OneOff:
		return script.Parse(run.Document)
	case saved.File != "":
		s, err = scriptfile.Read(m.folder.Expand(saved.File))
	case setup.Unsaved[run.Script] != nil:
		return setup.Unsaved[run.Script], nil
	default:
		s, err = m.workspace.Scripts().Get(run.Script)
	}

	if errcode.ScriptNotFound.Is(err) {
		return script.Parse(run.Document)
	}
	if err != nil {
		return nil, err
	}

	s.Name = run.Script
	return s, nil
}

// settleCommits finds out how a run's commits ended, if it was cut off during one.
func (m Manager) settleCommits(ctx context.Context, e *engine.Engine, runID int64, verdict commit.Verdict) error {
	recovery := commit.Recovery{Host: e.Host, Secrets: e.Secrets, Verdict: verdict, SettleMark: m.project.Marks.Settle}
	err := m.project.Runs.SettleCommits(runID, func(intent []byte) (bool, error) { return recovery.Committed(ctx, intent) })
	if err != nil {
		return err
	}
	inDoubt, err := m.project.Marks.InDoubt(runID)
	if err != nil {
		return err
	}
	return recovery.DropUntried(ctx, inDoubt)
}

// laterSuccess is for a run of project format 1, which did not record what it wrote.
// It returns a later run, up to lastID, that succeeded with the same script, environment and connections; or 0.
func (m Manager) laterSuccess(run projectstore.Run, lastID int64) int64 {
	lastOfFormat1, _ := m.project.Runs.LastWithoutWrites() // the project has just been read
	if run.ID > lastOfFormat1 {
		return 0
	}

	own, _ := savedSetupOf(run) // Recall reports a damaged one
	others, _ := m.project.Runs.List(run.Script, -1)
	for _, other := range others {
		theirs, _ := savedSetupOf(other)
		isLater := other.ID > run.ID && other.ID <= lastID
		succeeded := other.Kind == projectstore.Ordinary && other.Status == string(runreport.Succeeded)
		sameTargets := other.Environment == run.Environment && slices.Equal(own.Connections, theirs.Connections)
		if isLater && succeeded && sameTargets {
			return other.ID
		}
	}

	return 0
}
