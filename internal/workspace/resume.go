package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/projectstore"
)

// Recall returns the set-up that a recorded run had, under whatever is given now. Only secrets need giving again.
func (w *Workspace) Recall(run projectstore.Run, given Setup) (Setup, error) {
	saved, err := savedSetupOf(run)
	setup := Setup{Environment: run.Environment, Dir: w.located(saved.Dir), OneOff: saved.OneOff, Unsaved: given.Unsaved, Variables: map[string]string{}, Connections: map[string]string{}}
	maps.Copy(setup.Variables, saved.Variables)
	maps.Copy(setup.Variables, given.Variables)
	for name, text := range setup.Variables {
		if text == secret.Mask {
			delete(setup.Variables, name)
			err = cmp.Or(err, errcode.SecretNotKept.Errorf("${%s} held a secret, which was not kept with run %d; give it again with --var", name, run.ID))
		}
	}
	maps.Copy(setup.Connections, given.Connections)
	for _, connection := range saved.Connections {
		for _, url := range given.Connections { // the same place under another name gives its password
			if address, err := w.ParseAddress(url); err == nil && w.portable(address, ".").URL() == connection.URL && setup.Connections[connection.Name] == "" {
				setup.Connections[connection.Name] = url
			}
		}
		if setup.Connections[connection.Name] == "" {
			setup.recalled = append(setup.recalled, connection)
		}
	}
	return setup, err
}

func savedSetupOf(run projectstore.Run) (saved savedSetup, err error) {
	if err := json.Unmarshal(run.Setup, &saved); err != nil {
		return saved, errcode.ProjectFailed.Errorf("the record of run %d is damaged: %w", run.ID, err)
	}
	return saved, nil
}

// presentScript returns a run's script as it is now, or as it ran if it is nowhere to be found.
func (w *Workspace) presentScript(run projectstore.Run, setup Setup) (s *script.Script, err error) {
	saved, _ := savedSetupOf(run) // Recall has read it
	if saved.OneOff {
		return script.Parse(run.Document)
	} else if s = setup.Unsaved[run.Script]; s != nil && saved.File == "" {
		return s, nil
	}
	if saved.File != "" {
		s, err = script.ReadFile(w.located(saved.File))
	} else {
		s, err = w.Script(run.Script)
	}
	if errcode.ScriptNotFound.Is(err) {
		return script.Parse(run.Document)
	} else if err == nil {
		s.Name = run.Script
	}
	return s, err
}

// Resumption is how to go on with a run.
type Resumption struct {
	Latest  bool // with the scripts as they are now, not as they ran
	Verdict engine.Verdict
}

// CanResume tells whether a run has ended short of success, in a way that ResumeJob takes up.
func CanResume(run projectstore.Run) bool {
	return run.Kind == projectstore.Ordinary && !slices.Contains([]engine.Status{engine.Succeeded, engine.Incomplete, engine.Running, engine.Waiting}, engine.Status(run.Status))
}

// ResumeJob readies another attempt at a run, which skips the stages that have committed.
func (w *Workspace) ResumeJob(ctx context.Context, id int64, given Setup, how Resumption, options engine.RunOptions) (*Job, error) {
	run, err := w.Project.Run(id)
	switch {
	case err != nil:
		return nil, err
	case run.Kind == projectstore.Replay:
		return nil, errcode.WrongUsage.Errorf("run %d is a replay; replay run %d again", id, run.Parent)
	case run.Status == string(engine.Waiting):
		return nil, errcode.WrongUsage.Errorf("run %d waits for a decision; answer its task", id)
	case !CanResume(run):
		return nil, errcode.WrongUsage.Errorf("there is nothing to resume: that %s's status is %s", run.Kind, run.Status)
	}
	return w.reopen(ctx, run, "", given, how, options)
}

func (w *Workspace) reopen(ctx context.Context, run projectstore.Run, answer string, given Setup, how Resumption, options engine.RunOptions) (*Job, error) {
	if since := w.successSince(run, math.MaxInt64); since != 0 {
		return nil, errcode.NotResumable.Errorf("run %d has succeeded since, and may have loaded the same input; start a new run if anything is still missing", since)
	}
	setup, err := w.Recall(run, given)
	if err != nil {
		return nil, err
	}
	job := &Job{workspace: w, asBefore: !how.Latest}
	job.Script, err = script.Parse(run.Document)
	if how.Latest {
		job.Script, err = w.presentScript(run, setup)
	}
	if err != nil {
		return nil, err
	}
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	if err := w.settleCommits(ctx, e, run.ID, how.Verdict); err != nil {
		return nil, err
	}
	if how.Latest {
		present := w.describeRun(job.Script, setup, e)
		run.Document, run.Revision = present.Document, present.Revision
	}
	job.recording, err = w.Project.Reopen(run, answer)
	if err != nil {
		return nil, err
	}
	job.note("the run goes on: " + cmp.Or(answer, "resume"))
	options.Resume, options.Started = true, run.Started
	return job.ready(e, options), nil
}

// settleCommits finds out how a run's commits ended, if it was cut off during one.
func (w *Workspace) settleCommits(ctx context.Context, e *engine.Engine, run int64, verdict engine.Verdict) error {
	recovery := engine.Recovery{Engine: e, Verdict: verdict, SettleMark: w.Project.SettleMark}
	err := w.Project.Recover(run, func(intent []byte) (bool, error) { return recovery.Committed(ctx, intent) })
	if err != nil {
		return err
	}
	open, err := w.Project.OpenMarks(run)
	if err != nil {
		return err
	}
	return recovery.DropUntried(ctx, open)
}

// successSince is for a run of format 1, which did not record what it wrote.
// It returns a later run, up to the last, that succeeded with the same script and connections; or 0.
func (w *Workspace) successSince(run projectstore.Run, last int64) int64 {
	if unrecorded, _ := w.Project.LastRunWithoutWrites(); run.ID > unrecorded { // the project has just been read
		return 0
	}
	own, _ := savedSetupOf(run) // Recall has read it
	later, _ := w.Project.Runs(run.Script, -1)
	for _, other := range later {
		theirs, _ := savedSetupOf(other)
		if other.ID > run.ID && other.ID <= last && other.Kind == projectstore.Ordinary && other.Status == string(engine.Succeeded) &&
			other.Environment == run.Environment && slices.Equal(own.Connections, theirs.Connections) {
			return other.ID
		}
	}
	return 0
}

func (j *Job) note(text string) {
	j.logErr = j.recording.Log(projectstore.LogLine{Time: time.Now().UTC(), Level: "INFO", Message: text})
}
