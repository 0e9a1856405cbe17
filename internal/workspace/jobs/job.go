// Package jobs starts runs and records them in the project. It also continues recorded runs:
// it resumes one that failed, answers the task of one that waits, and replays rejects.
package jobs

import (
	"context"
	"io"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/dispatch"
	"stevedore/internal/workspace/projectview"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// Manager makes the jobs of a workspace. All but New need a project.
type Manager struct {
	workspace *workspace.Workspace
	project   *projectstore.Store
	folder    projectview.Folder
}

// Of returns a workspace's Manager.
func Of(w *workspace.Workspace) Manager {
	return Manager{workspace: w, project: w.Project, folder: projectview.Folder(w.Dir())}
}

// Job is a run that is recorded in the project, if there is one. Whoever makes one must Execute it.
type Job struct {
	// Script is what runs.
	Script *script.Script

	run      execution
	recorder recorder
}

// execution is an engine's run, or an endedRun.
type execution interface {
	Snapshot() runreport.Report
	Execute(ctx context.Context) runreport.Report
}

// endedRun is for a job with nothing to run, such as the answer to abort.
type endedRun struct{ report runreport.Report }

func (r endedRun) Snapshot() runreport.Report               { return r.report }
func (r endedRun) Execute(context.Context) runreport.Report { return r.report }

// New prepares a run or a rehearsal, and gives it its number. The script must not change until it ends.
func (m Manager) New(s *script.Script, setup workspace.Setup, options engine.RunOptions) (*Job, error) {
	e, err := m.workspace.Engine(setup)
	if err != nil {
		return nil, err
	}
	// The record holds the text of each .sql file, so that a later attempt runs the same.
	inlined, _ := sqlfile.Inline(e.Components, s, e.Dir) // the run reports a fault
	if m.project == nil {
		return m.newJob(inlined, e, options, noRecorder{}), nil
	}

	run := m.describeRun(inlined, setup, e)
	if options.Rehearse {
		run.Kind = projectstore.Rehearsal
	} else if err := m.project.Runs.CheckNoneAbandoned(run.Script, run.Environment); err != nil {
		return nil, err
	}

	recording, err := m.project.Runs.Start(run)
	if err != nil {
		return nil, err
	}

	options.Workers = &dispatch.Dispatcher{Workspace: m.workspace, Setup: setup, Engine: e, Recording: recording}
	return m.newJob(inlined, e, options, m.newRecorder(recording)), nil
}

func (m Manager) newJob(s *script.Script, e *engine.Engine, options engine.RunOptions, r recorder) *Job {
	e.Host = &pinningHost{Host: e.Host, folder: m.folder, recorder: r, pinned: map[string]calledScript{}}
	options.WriteReceipt = func(out io.Writer, soFar runreport.Report) error {
		interim, err := receipt.SoFar(m.project, s.Masked(), soFar)
		if err != nil {
			return err
		}
		return interim.WriteHTML(out)
	}
	return &Job{Script: s, run: e.NewRun(s, r.attach(options)), recorder: r}
}

// Snapshot returns the run's state. It does no I/O, and may be called from any goroutine.
func (j *Job) Snapshot() runreport.Report { return j.run.Snapshot() }

// Execute runs the job. The report says how the run ended; an error says only that its history is incomplete.
// Meanwhile any program that has the project open can see the run's counts, and cancel it.
func (j *Job) Execute(ctx context.Context) (runreport.Report, error) {
	ctx, stop := j.recorder.supervise(ctx, j.run.Snapshot)
	report := j.run.Execute(ctx)
	stop()
	return report, j.recorder.finish(report)
}
