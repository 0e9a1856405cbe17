package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// Job is a run that is recorded in the project, if there is one. Whoever makes one must Execute it.
type Job struct {
	// Script is what runs.
	Script *script.Script

	workspace *Workspace
	run       *engine.Run
	ended     engine.Report // of a job with nothing to run
	recording *projectstore.Recording
	logErr    error

	mu       sync.Mutex
	called   map[string]calledScript
	asBefore bool // called scripts are those of the earlier attempt
}

// savedSetup is what a later attempt or a replay needs of a run's Setup. It holds no secret, and its paths are as w.stored gives them.
type savedSetup struct {
	Dir         string
	File        string                    `json:",omitempty"` // of the script
	OneOff      bool                      `json:",omitempty"`
	Variables   map[string]string         `json:",omitempty"`
	Connections []projectstore.Connection `json:",omitempty"`
}

// NewJob readies a run or a rehearsal, and gives it its number. The script must not change until it ends.
func (w *Workspace) NewJob(s *script.Script, setup Setup, options engine.RunOptions) (*Job, error) {
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	job := &Job{workspace: w, Script: s}
	if w.Project != nil {
		run := w.describeRun(s, setup, e)
		if options.Rehearse {
			run.Kind = projectstore.Rehearsal
		}
		job.recording, err = w.Project.StartRun(run)
		if err != nil {
			return nil, err
		}
	}
	return job.ready(e, options), nil
}

func (w *Workspace) describeRun(s *script.Script, setup Setup, e *engine.Engine) projectstore.Run {
	run := projectstore.Run{Script: s.Name, Document: w.WithSources(s).Masked().JSON(), Environment: setup.Environment}
	if newest, err := w.Project.Script(s.Name); err == nil && bytes.Equal(newest.Document, s.JSON()) {
		run.Revision = newest.Number
	}
	saved := savedSetup{Dir: w.stored(e.Dir), OneOff: setup.OneOff, Variables: variablesToSave(e, s, setup), Connections: setup.recalled}
	if s.Path != "" {
		saved.File = w.stored(s.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(setup.Connections)) {
		if address, err := w.ParseAddress(setup.Connections[name]); err == nil { // the run reports a bad one
			portable := w.portable(address, ".")
			if filepath.IsAbs(portable.Path) {
				portable.Path = w.stored(portable.Path)
			}
			saved.Connections = append(saved.Connections, projectstore.Connection{Name: name, URL: portable.URL(), HasPassword: portable.Password != address.Password})
		}
	}
	run.Setup, _ = json.Marshal(saved) // it holds only strings
	return run
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // it fails only without a working directory
	return cmp.Or(whole, path)
}

// stored returns a path that still holds when the project's folder is moved, if it lies inside that.
func (w *Workspace) stored(path string) string {
	if inside, err := filepath.Rel(w.Dir(), absolute(path)); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return absolute(path)
}

// located undoes stored.
func (w *Workspace) located(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Dir(), path)
}

// ready makes the run, which tells the project first and then the caller.
func (j *Job) ready(e *engine.Engine, options engine.RunOptions) *Job {
	e.Host.(*host).job = j
	if onLog := options.OnLog; j.recording != nil {
		options.ID, options.History = j.recording.ID, j.recording
		options.OnLog = func(entry engine.LogEntry) {
			j.logErr = cmp.Or(j.logErr, j.recording.Log(projectstore.LogLine(entry)))
			if onLog != nil {
				onLog(entry)
			}
		}
	}
	j.run = e.NewRun(j.Script, options)
	return j
}

type calledScript struct {
	Dir    string
	Script *script.Script
}

// calledScript gives every call in a run the same version of a script, in every attempt.
func (j *Job) calledScript(name, dir string, find func(name, dir string) (*script.Script, string, error)) (*script.Script, string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := j.workspace.stored(dir) + "\n" + name
	called, known := j.called[key]
	if known {
		return called.Script, called.Dir, nil
	}
	var document []byte
	var err error
	if j.asBefore {
		document, err = j.recording.CalledScript(key)
		if document != nil {
			err = json.Unmarshal(document, &called)
			called.Dir = j.workspace.located(called.Dir)
		}
	}
	if document == nil && err == nil {
		called.Script, called.Dir, err = find(name, dir)
		if err == nil && j.recording != nil {
			document, _ = json.Marshal(calledScript{j.workspace.stored(called.Dir), j.workspace.WithSources(called.Script).Masked()}) // it was read as JSON
			err = j.recording.KeepCalledScript(key, document)
		}
	}
	if err != nil {
		return nil, "", err
	}
	if j.called == nil {
		j.called = map[string]calledScript{}
	}
	called.Dir = absolute(called.Dir)
	j.called[key] = called
	return called.Script, called.Dir, nil
}

// Snapshot returns the run's state. It does no I/O, and may be called from any goroutine.
func (j *Job) Snapshot() engine.Report {
	if j.run == nil {
		return j.ended
	}
	return j.run.Snapshot()
}

// Execute runs the job. The report says how the run ended; an error says only that its history is incomplete.
func (j *Job) Execute(ctx context.Context) (engine.Report, error) {
	report := j.ended
	if j.run != nil {
		report = j.run.Execute(ctx)
	}
	if j.recording == nil {
		return report, nil
	}
	encoded, err := json.Marshal(report)
	err = cmp.Or(j.recording.Finish(string(report.Status), encoded), err, j.logErr)
	if j.recording.Kind == projectstore.Replay && err == nil {
		// An open intent stays for the next replay to settle.
		stillOpen := func([]byte) (bool, error) { return false, context.Canceled }
		if j.workspace.Project.Recover(j.recording.ID, stillOpen) == nil {
			err = j.workspace.Project.SettleReplay(j.recording.Run)
		}
	}
	return report, err
}

// ReportOf returns a recorded run's report. One that never ended has only its number, start and status.
func ReportOf(run projectstore.Run) (engine.Report, error) {
	report := engine.Report{Run: &run.ID, Started: run.Started, Status: engine.Status(run.Status)}
	if len(run.Report) == 0 {
		return report, nil
	}
	err := json.Unmarshal(run.Report, &report)
	return report, err
}
