package jobs

import (
	"context"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// Replay prepares a child run of the open rejects that a query picks, with their script as it is now.
// With none open, the job succeeds at once and is not recorded.
func (m Manager) Replay(
	ctx context.Context, rejects projectstore.RejectQuery, given workspace.Setup, verdict commit.Verdict, options engine.RunOptions,
) (*Job, error) {
	p, err := m.openReplay(rejects, given)
	if err != nil {
		return nil, err
	}
	if err := m.settleReplays(ctx, p.engine, rejects.Run, verdict); err != nil {
		return nil, err
	}

	replay, err := p.plan()
	if err != nil {
		return nil, err
	}

	if len(replay.Groups) == 0 {
		report := runreport.FailedReport(nil)
		report.Status = runreport.Succeeded
		return &Job{Script: p.script, run: endedRun{report}, recorder: noRecorder{}}, nil
	}

	if err := p.engine.CheckReplay(ctx, p.script, replay, engine.CheckRecords).Refusal; err != nil {
		return nil, err
	}

	p.recording, err = m.project.Replays.Start(m.describeRun(p.script, p.setup, p.engine), rejects)
	if err != nil {
		return nil, err
	}

	options.Replay = replay
	return m.newJob(p.script, p.engine, options, m.newRecorder(p.recording)), nil
}

// ReplayCheck is the engine's, with the number of open rejects that it is about.
type ReplayCheck struct {
	engine.ReplayCheck
	Rows int
}

// CheckOptions say how to check a replay.
type CheckOptions struct {
	Depth engine.CheckDepth
}

// CheckReplay decides whether a replay would be right, and changes nothing. A secret that is yet to be given is no Refusal.
// Replay itself heeds only a Refusal, so the caller must put the Doubts to the user.
func (m Manager) CheckReplay(ctx context.Context, rejects projectstore.RejectQuery, given workspace.Setup, how CheckOptions) ReplayCheck {
	refused := func(err error) ReplayCheck { return ReplayCheck{ReplayCheck: engine.ReplayCheck{Refusal: err}} }
	p, err := m.openReplayWithoutSecrets(rejects, given)
	if err != nil {
		return refused(err)
	}

	replay, err := p.plan()
	if err != nil {
		return refused(err)
	}

	check := ReplayCheck{ReplayCheck: p.engine.CheckReplay(ctx, p.script, replay, how.Depth)}
	for _, group := range replay.Groups {
		check.Rows += group.Count
	}

	return check
}

func (m Manager) replayableRun(id int64) (projectstore.Run, error) {
	run, err := m.project.Runs.Get(id)
	switch {
	case err != nil:
		return run, err
	case run.Kind == projectstore.Replay:
		const text = "run %d is a replay, and what failed in it is still open in run %d; replay that"
		return run, errcode.NotReplayable.Errorf(text, run.ID, run.Parent)
	case run.Kind == projectstore.Rehearsal:
		return run, errcode.NotReplayable.Errorf("run %d is a rehearsal, which loaded nothing; mend the input, or run the script", run.ID)
	}
	return run, nil
}

// settleReplays finds out how the replays that were cut off ended.
func (m Manager) settleReplays(ctx context.Context, e *engine.Engine, runID int64, verdict commit.Verdict) error {
	replays, err := m.project.Replays.Unsettled(runID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(replays, func(r projectstore.Run) bool { return r.Status == string(runreport.Running) }) {
		return errcode.Busy.Errorf("a replay of run %d is still running; let it end first", runID)
	}

	for _, replay := range replays {
		if err := m.settleCommits(ctx, e, replay.ID, verdict); err != nil {
			return err
		}
		if err := m.project.Replays.Settle(replay); err != nil {
			return err
		}
	}

	return nil
}
