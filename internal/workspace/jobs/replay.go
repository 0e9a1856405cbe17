package jobs

import (
	"context"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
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
	parent, err := m.replayableRun(rejects.Run)
	if err != nil {
		return nil, err
	}

	setup, err := m.Recall(parent, given)
	if err != nil {
		return nil, err
	}

	s, err := m.latestScript(parent, setup)
	if err != nil {
		return nil, err
	}

	e, err := m.workspace.Engine(setup)
	if err != nil {
		return nil, err
	}
	if err := m.settleReplays(ctx, e, parent.ID, verdict); err != nil {
		return nil, err
	}

	// The rejects are read only while the job runs, by when it is being recorded and has taken them.
	var recording *projectstore.Recording
	replay, err := m.planReplay(rejects, func(contextID int64, use func(record.Reject) error) error {
		return recording.EachTaken(contextID, use)
	})
	if err != nil {
		return nil, err
	}

	if len(replay.Groups) == 0 {
		report := runreport.FailedReport(nil)
		report.Status = runreport.Succeeded
		return &Job{Script: s, run: endedRun{report}, recorder: noRecorder{}}, nil
	}

	for name := range e.Variables {
		if _, isGiven := given.Variables[name]; !isGiven && setup.Variables[name] != "" {
			replay.Recalled = append(replay.Recalled, name)
		}
	}

	lastOfFormat1, err := m.project.Runs.LastWithoutWrites()
	if err != nil {
		return nil, err
	}

	replay.Since = m.laterSuccess(parent, lastOfFormat1)
	if err := e.CheckReplay(s, replay); err != nil {
		return nil, err
	}

	recording, err = m.project.Replays.Start(m.describeRun(s, setup, e), rejects)
	if err != nil {
		return nil, err
	}

	options.Replay = replay
	return m.newJob(s, e, options, m.newRecorder(recording)), nil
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

// rejectReader passes on the rejects of one context.
type rejectReader func(contextID int64, use func(record.Reject) error) error

// planReplay makes a group of the rejects of each context.
func (m Manager) planReplay(rejects projectstore.RejectQuery, read rejectReader) (*engine.Replay, error) {
	contextIDs, err := m.project.Rejects.OpenContexts(rejects)
	if err != nil {
		return nil, err
	}

	replay := &engine.Replay{
		Run:   rejects.Run,
		Stage: func(key string) ([]byte, error) { return m.project.Runs.Stage(rejects.Run, key) },
	}
	for _, id := range contextIDs {
		document, err := m.project.Rejects.Context(id)
		if err != nil {
			return nil, err
		}
		replay.Groups = append(replay.Groups, engine.RejectGroup{
			Context: document,
			Each:    func(use func(record.Reject) error) error { return read(id, use) },
		})
	}

	return replay, nil
}
