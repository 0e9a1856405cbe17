package runs

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// continuation is a way to go on with an earlier run: resuming it, replaying its rejects, or answering its task.
type continuation struct {
	run        int64
	kind       string // of the run that it starts
	errorTitle string
	newJob     func(context.Context, attempt, engine.RunOptions) (*jobs.Job, error)
	// confirm, if set, decides whether it starts.
	confirm func(a attempt, proceed func(attempt))
}

// attempt is what the user has supplied for one try at a continuation.
type attempt struct {
	workspace *workspace.Workspace
	setup     workspace.Setup
	verdict   commit.Verdict
	commands  commandCheck
}

// Resume runs the stages of a run that did not commit. With latest set, it uses the scripts as they are now.
func (l *Launcher) Resume(run int64, latest bool) {
	const errorTitle = "The run cannot be resumed"
	l.continueRun(continuation{
		run:        run,
		kind:       projectstore.Ordinary,
		errorTitle: errorTitle,
		confirm:    l.confirmCommands(run, latest, errorTitle),
		newJob: func(ctx context.Context, a attempt, options engine.RunOptions) (*jobs.Job, error) {
			return jobs.Of(a.workspace).Resume(ctx, run, a.setup, jobs.Resumption{Latest: latest, Verdict: a.verdict}, options)
		},
	})
}

// AnswerTask goes on with a run that waits for a decision.
func (l *Launcher) AnswerTask(task jobs.Task, answer string) {
	c := continuation{
		run:        task.Run,
		kind:       projectstore.Ordinary,
		errorTitle: "The task was not answered",
		newJob: func(ctx context.Context, a attempt, options engine.RunOptions) (*jobs.Job, error) {
			return jobs.Of(a.workspace).Resolve(ctx, task.ID, answer, a.setup, options)
		},
	}
	if answer != history.Abort {
		c.confirm = l.confirmCommands(task.Run, false, c.errorTitle)
	}
	l.continueRun(c)
}

// confirmCommands returns the confirm of another attempt at a run.
func (l *Launcher) confirmCommands(run int64, latest bool, errorTitle string) func(attempt, func(attempt)) {
	return func(a attempt, proceed func(attempt)) {
		background.Run(&l.runs.preparing, func(context.Context) (commandCheck, error) {
			return newCommandCheck(jobs.Of(a.workspace).CommandsOfRun(run, a.setup, latest))
		}, func(check commandCheck, err error) {
			if l.runs.failed(errorTitle, err) {
				return
			}
			a.commands = check
			l.withApproval(check.known, func() { proceed(a) }, func() {})
		})
	}
}

// continueRun first asks for the variables that the run did not keep.
func (l *Launcher) continueRun(c continuation) {
	w := l.runs.documents.Project.Workspace
	setup := l.runs.documents.Project.Setup()
	background.Run(&l.runs.preparing, func(context.Context) ([]script.Variable, error) {
		return missingVariables(w, c.run, setup)
	}, func(missing []script.Variable, err error) {
		if l.runs.failed(c.errorTitle, err) {
			return
		}
		l.withVariables(missing, func(w *workspace.Workspace, setup workspace.Setup) {
			a := attempt{workspace: w, setup: setup, verdict: commit.NoVerdict}
			if c.confirm == nil {
				l.try(c, a)
				return
			}
			c.confirm(a, func(confirmed attempt) { l.try(c, confirmed) })
		})
	})
}

// try starts a continuation. If the outcome of a commit cannot be found out, it asks the user and tries again.
func (l *Launcher) try(c continuation, a attempt) {
	l.start(request{
		script:   l.runs.documents.Script(),
		kind:     c.kind,
		commands: a.commands,
		newJob: func(ctx context.Context, options engine.RunOptions) (*jobs.Job, error) {
			return c.newJob(ctx, a, options)
		},
		notStarted: func(err error) {
			switch {
			case err == nil:
				l.prompter.Refused(NothingToReplay)
			case errcode.CommitUnknown.Is(err) && a.verdict == commit.NoVerdict:
				l.prompter.AskVerdict(err, func(verdict commit.Verdict) {
					a.verdict = verdict
					l.try(c, a)
				})
			default:
				l.runs.OnError(c.errorTitle, err)
			}
		},
	})
}

// missingVariables returns the variables whose values a recorded run did not keep, such as its secrets.
func missingVariables(w *workspace.Workspace, id int64, given workspace.Setup) ([]script.Variable, error) {
	run, err := w.Project.Runs.Get(id)
	if err != nil {
		return nil, err
	}

	secrets, err := jobs.Of(w).MissingSecrets(run, given)
	if err != nil || len(secrets) > 0 {
		return secrets, err
	}

	s, err := script.Parse(run.Document)
	if err != nil {
		return nil, err
	}

	setup, err := jobs.Of(w).Recall(run, given)
	if err != nil {
		return nil, err
	}

	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}

	return e.MissingVariables(s), nil
}
