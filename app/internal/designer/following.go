package designer

import (
	"context"
	"fmt"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// This file goes on with an earlier run: it resumes one, replays its rejects, or answers its task.

// sequel is how to go on with a run.
type sequel struct {
	run     int64
	kind    string // of the run that it makes
	refusal string // the title over the reason why it cannot be done
	newJob  func(ctx context.Context, w *workspace.Workspace, given workspace.Setup, verdict engine.Verdict, options engine.RunOptions) (*workspace.Job, error)
}

// goOn asks for the variables that the run did not keep, and for a verdict if a commit's outcome proves unknowable.
func (d *designer) goOn(s sequel) {
	if !d.idle() {
		return
	}
	d.settle(func() {
		w, setup := d.project.Workspace, d.project.Setup()
		background.Run(&d.starting, func(context.Context) ([]script.Variable, error) { return forgottenVariables(w, s.run, setup) },
			func(missing []script.Variable, err error) {
				if !d.failed(s.refusal, err) {
					d.withVariables(missing, func(w *workspace.Workspace, given workspace.Setup) { d.attempt(s, w, given, engine.NoVerdict) })
				}
			})
	})
}

func forgottenVariables(w *workspace.Workspace, id int64, given workspace.Setup) ([]script.Variable, error) {
	run, err := w.Project.Run(id)
	if err != nil {
		return nil, err
	}
	if secrets, err := w.ForgottenSecrets(run, given); err != nil || len(secrets) > 0 {
		return secrets, err
	}
	s, err := script.Parse(run.Document)
	if err != nil {
		return nil, err
	}
	setup, err := w.Recall(run, given)
	if err != nil {
		return nil, err
	}
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	return e.MissingVariables(s), nil
}

func (d *designer) attempt(s sequel, w *workspace.Workspace, given workspace.Setup, verdict engine.Verdict) {
	d.start(launch{
		script: d.document.Script(), kind: s.kind,
		newJob: func(ctx context.Context, options engine.RunOptions) (*workspace.Job, error) {
			return s.newJob(ctx, w, given, verdict, options)
		},
		refused: func(err error) {
			switch {
			case err == nil:
				d.toast.Tell("There is nothing left to replay.")
			case errcode.CommitUnknown.Is(err) && verdict == engine.NoVerdict:
				d.dialogs().AskVerdict(err, func(verdict engine.Verdict) { d.attempt(s, w, given, verdict) })
			default:
				d.failed(s.refusal, err)
			}
		},
	})
}

func (d *designer) canResume() bool { return d.active == nil && d.shown != nil && d.shown.resumable }

func (d *designer) resumeRun() {
	run := d.shown
	d.dialogs().AskResume(run.Report, d.hasChangedSince(run), func(latest bool) {
		d.goOn(sequel{*run.Run, projectstore.Ordinary, "The run cannot be resumed",
			func(ctx context.Context, w *workspace.Workspace, given workspace.Setup, verdict engine.Verdict, options engine.RunOptions) (*workspace.Job, error) {
				return w.ResumeJob(ctx, *run.Run, given, workspace.Resumption{Latest: latest, Verdict: verdict}, options)
			}})
	})
}

func (d *designer) canReplay() bool {
	return d.active == nil && d.shown != nil && d.shown.rejects > 0 && d.shown.fixable()
}

func (d *designer) replayAll() { d.replay(projectstore.RejectQuery{Run: d.shown.rejectsOf}) }

func (d *designer) replay(rejects projectstore.RejectQuery) {
	d.goOn(sequel{rejects.Run, projectstore.Replay, "These rejects cannot be replayed",
		func(ctx context.Context, w *workspace.Workspace, given workspace.Setup, verdict engine.Verdict, options engine.RunOptions) (*workspace.Job, error) {
			return w.ReplayJob(ctx, rejects, given, verdict, options)
		}})
}

func (d *designer) answerTask(task workspace.Task, answer string) {
	d.openRun(task.Run, func() {
		d.goOn(sequel{task.Run, projectstore.Ordinary, "The task was not answered",
			func(ctx context.Context, w *workspace.Workspace, given workspace.Setup, _ engine.Verdict, options engine.RunOptions) (*workspace.Job, error) {
				return w.ResolveJob(ctx, task.ID, answer, given, options)
			}})
	})
}

func (d *designer) exportErrors(rejects projectstore.RejectQuery) {
	w := d.project.Workspace
	kit.ChooseFile(d.window.Canvas(), kit.FileChoice{
		Title: "Export the listed rejects as .csv, .jsonl or .xlsx", Verb: "Export", New: true, Replaces: true,
		Folder: d.project.Folder(), Name: fmt.Sprintf("rejects-run-%d.csv", rejects.Run),
		Chosen: func(path string) {
			d.toast.Tell("Exporting…")
			background.Run(new(background.Job), func(context.Context) (int, error) {
				if err := w.ExportRejects(rejects, path); err != nil {
					return 0, err
				}
				return w.Project.CountRejects(rejects)
			}, func(count int, err error) {
				if !d.failed("The error data was not exported", err) {
					d.toast.Tell("Exported " + kit.Count(count, "row") + " to " + path)
				}
			})
		},
	})
}

// takeFixes reads exported error data that someone has corrected, and offers to replay the rows that it lists.
func (d *designer) takeFixes(run int64) {
	w := d.project.Workspace
	kit.ChooseFile(d.window.Canvas(), kit.FileChoice{
		Title: "Import an exported file whose value or raw column is corrected", Verb: "Import", Folder: d.project.Folder(),
		Chosen: func(path string) {
			background.Run(new(background.Job), func(ctx context.Context) ([]int64, error) { return w.TakeFixes(ctx, run, path) }, func(ids []int64, err error) {
				d.showErrors()
				switch {
				case d.failed("The fixes were not imported", err):
				case len(ids) == 0:
					d.toast.Warn("None of the rows in that file is still open.")
				default:
					kit.NewMessage(d.window.Canvas(), "The fixes are imported", "The file lists "+kit.Count(len(ids), "open row")+". Its corrections are now in the error data.").
						Cancel("Look first").Answer("Replay them", kit.Primary, func() { d.replay(projectstore.RejectQuery{Run: run, IDs: ids}) }).Open()
				}
			})
		},
	})
}
