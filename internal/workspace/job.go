package workspace

import (
	"cmp"
	"context"
	"encoding/json"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// Job is a run that is recorded in the project, if there is one.
type Job struct {
	run       *engine.Run
	recording *projectstore.Recording
	logErr    error
}

// NewJob readies a run and gives it its number. The caller must Execute it.
// The script must not change until then, and options.ID is ignored.
func (w *Workspace) NewJob(s *script.Script, setup Setup, options engine.RunOptions) (*Job, error) {
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	job := &Job{}
	if w.Project != nil {
		if job.recording, err = w.Project.StartRun(s.Name, s.Masked().JSON(), setup.Environment); err != nil {
			return nil, err
		}
		options = job.recorded(options)
	}
	job.run = e.NewRun(s, options)
	return job, nil
}

// recorded returns options that tell the project first, and then the caller.
func (j *Job) recorded(caller engine.RunOptions) engine.RunOptions {
	options := caller
	options.ID = j.recording.ID
	options.OnLog = func(entry engine.LogEntry) {
		j.logErr = cmp.Or(j.logErr, j.recording.Log(projectstore.LogLine(entry)))
		if caller.OnLog != nil {
			caller.OnLog(entry)
		}
	}
	options.OnReject = func(reject record.Reject) error {
		if err := j.recording.Reject(reject); err != nil || caller.OnReject == nil {
			return err
		}
		return caller.OnReject(reject)
	}
	options.BeforeCommit = func() error {
		if err := j.recording.Flush(); err != nil || caller.BeforeCommit == nil {
			return err
		}
		return caller.BeforeCommit()
	}
	return options
}

// Snapshot returns the run's state. It does no I/O, and may be called from any goroutine.
func (j *Job) Snapshot() engine.Report { return j.run.Snapshot() }

// Execute runs the job. The report says how the run ended; an error says only that its history is incomplete.
func (j *Job) Execute(ctx context.Context) (engine.Report, error) {
	report := j.run.Execute(ctx)
	if j.recording == nil {
		return report, nil
	}
	encoded, err := json.Marshal(report)
	return report, cmp.Or(j.recording.Finish(string(report.Status), encoded), err, j.logErr)
}

// ReportOf returns a recorded run's report. One that never ended has only its number, start and status.
func ReportOf(run projectstore.Run) (engine.Report, error) {
	report := engine.Report{Run: &run.ID, Started: run.Started, Status: engine.Status(run.Status)}
	if len(run.Report) == 0 {
		return report, nil
	}
	return report, json.Unmarshal(run.Report, &report)
}
