package workspace

import (
	"context"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/projectstore"
)

// ReplayJob readies a child run of the open rejects that a query picks, with their script as it is now.
// With none open, the job succeeds at once and is not recorded.
func (w *Workspace) ReplayJob(ctx context.Context, rejects projectstore.RejectQuery, given Setup, verdict engine.Verdict, options engine.RunOptions) (*Job, error) {
	parent, err := w.Project.Run(rejects.Run)
	switch {
	case err != nil:
		return nil, err
	case parent.Kind == projectstore.Replay:
		return nil, errcode.NotReplayable.Errorf("run %d is a replay, and what failed in it is still open in run %d; replay that", parent.ID, parent.Parent)
	case parent.Kind == projectstore.Rehearsal:
		return nil, errcode.NotReplayable.Errorf("run %d is a rehearsal, which loaded nothing; mend the input, or run the script", parent.ID)
	}
	setup, err := w.Recall(parent, given)
	if err != nil {
		return nil, err
	}
	job := &Job{workspace: w}
	job.Script, err = w.presentScript(parent, setup)
	if err != nil {
		return nil, err
	}
	e, err := w.Engine(setup)
	if err == nil {
		err = w.settleReplays(ctx, e, parent.ID, verdict)
	}
	if err != nil {
		return nil, err
	}
	options.Replay, err = job.gather(rejects)
	if err != nil {
		return nil, err
	}
	if len(options.Replay.Groups) == 0 {
		job.ended = engine.FailedReport(nil)
		job.ended.Status = engine.Succeeded
		return job, nil
	}
	unrecorded, err := w.Project.LastRunWithoutWrites()
	if err != nil {
		return nil, err
	}
	for name := range e.Variables {
		if _, isGiven := given.Variables[name]; !isGiven && setup.Variables[name] != "" {
			options.Replay.Recalled = append(options.Replay.Recalled, name)
		}
	}
	options.Replay.Since = w.successSince(parent, unrecorded)
	if err := e.CheckReplay(job.Script, options.Replay); err != nil {
		return nil, err
	}
	job.recording, err = w.Project.StartReplay(w.describeRun(job.Script, setup, e), rejects)
	if err != nil {
		return nil, err
	}
	return job.ready(e, options), nil
}

// settleReplays finds out how the replays that were cut off ended.
func (w *Workspace) settleReplays(ctx context.Context, e *engine.Engine, run int64, verdict engine.Verdict) error {
	replays, err := w.Project.UnsettledReplays(run)
	if slices.ContainsFunc(replays, func(r projectstore.Run) bool { return r.Status == string(engine.Running) }) {
		return errcode.Busy.Errorf("a replay of run %d is still running; let it end first", run)
	}
	for i := 0; i < len(replays) && err == nil; i++ {
		err = w.settleCommits(ctx, e, replays[i].ID, verdict)
		if err == nil {
			err = w.Project.SettleReplay(replays[i])
		}
	}
	return err
}

func (j *Job) gather(rejects projectstore.RejectQuery) (*engine.Replay, error) {
	project := j.workspace.Project
	replay := &engine.Replay{Run: rejects.Run, Stage: func(key string) ([]byte, error) { return project.Stage(rejects.Run, key) }}
	scenes, err := project.OpenScenes(rejects)
	for i := 0; i < len(scenes) && err == nil; i++ {
		scene := scenes[i]
		group := engine.RejectGroup{Each: func(use func(record.Reject) error) error { return j.recording.EachTaken(scene, use) }}
		group.Context, err = project.Scene(scene)
		replay.Groups = append(replay.Groups, group)
	}
	return replay, err
}
