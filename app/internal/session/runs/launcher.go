package runs

import (
	"context"
	"maps"

	"stevedore/app/internal/session/approvals"
	"stevedore/app/internal/session/checks"
	"stevedore/app/internal/session/project"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/commands"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// Refusal is why a run was not started, where that is no error.
type Refusal int

// The refusals.
const (
	AlreadyRunning Refusal = iota
	HasProblems
	NothingToReplay
)

// Prompter is what a Launcher needs of the user. A question that is cancelled never calls back.
type Prompter interface {
	// AskVariables asks for the values of variables, starting from the suggested ones.
	AskVariables(variables []script.Variable, suggested map[string]string, given func(map[string]string))
	// AskVerdict asks whether a commit took effect, where its database cannot tell.
	AskVerdict(unknown error, given func(commit.Verdict))
	// AskCommands shows commands that the user did not write. Unlike the other questions, it calls back when it is cancelled.
	AskCommands(unapproved []commands.Command, approved, declined func()) (withdraw func())
	// AskReplay shows what a check has found. Unless that is a Refusal, the user may choose to proceed.
	AskReplay(check jobs.ReplayCheck, proceed func())
	// AwaitReplayCheck shows that a check is taking long, until done is called.
	AwaitReplayCheck(cancel func()) (done func())
	// Refused says why nothing was started.
	Refused(Refusal)
}

// Launcher gets runs ready, asks for what they lack, and starts them in a Model.
type Launcher struct {
	runs      *Model
	approvals *approvals.Model
	prompter  Prompter
	// answers are the values last given to required variables.
	answers map[string]string
}

// NewLauncher returns a launcher that remembers no answers yet.
func NewLauncher(runs *Model, approved *approvals.Model, prompter Prompter) *Launcher {
	return &Launcher{runs: runs, approvals: approved, prompter: prompter, answers: map[string]string{}}
}

// ForgetAnswers drops the values given to variables, when another project is opened.
func (l *Launcher) ForgetAnswers() { clear(l.answers) }

// Run runs the current script. With stepping set, it pauses before the first stage.
func (l *Launcher) Run(stepping bool) {
	l.runScript(request{kind: projectstore.Ordinary, stepping: stepping})
}

// Rehearse rehearses the current script.
func (l *Launcher) Rehearse() { l.runScript(request{kind: projectstore.Rehearsal}) }

// readiness is what must be settled before a script is run.
type readiness struct {
	errors   int
	missing  []script.Variable
	commands commandCheck
}

// runScript refuses a script that has problems. It asks about its commands, and for the variables that have no value.
func (l *Launcher) runScript(r request) {
	r.script = l.runs.documents.Script()
	r.notStarted = func(err error) { l.runs.failed(notRecorded, err) }
	p := l.runs.documents.Project
	manager := jobs.Of(p.Workspace)
	checkedSetup := p.Setup()

	start := func(w *workspace.Workspace, setup workspace.Setup) {
		r.newJob = func(_ context.Context, options engine.RunOptions) (*jobs.Job, error) {
			options.Rehearse = r.kind == projectstore.Rehearsal
			return jobs.Of(w).New(r.script, setup, options)
		}
		l.start(r)
	}
	project.RunEngine(p, &l.runs.preparing, func(_ context.Context, e *engine.Engine) (found readiness, err error) {
		found.errors = checks.CountErrors(e.Validate(r.script))
		found.missing = e.MissingVariables(r.script)
		if r.kind != projectstore.Rehearsal {
			found.commands, err = newCommandCheck(manager.Commands(r.script, checkedSetup))
		}
		return found, err
	}, func(found readiness, err error) {
		switch {
		case l.runs.failed("The script cannot run", err):
		case found.errors > 0:
			l.prompter.Refused(HasProblems)
		default:
			r.commands = found.commands
			l.withApproval(r.commands.known, func() { l.withVariables(found.missing, start) }, func() {})
		}
	})
}

// withVariables calls proceed with the project's setup, once the user has given these variables their values.
func (l *Launcher) withVariables(missing []script.Variable, proceed func(*workspace.Workspace, workspace.Setup)) {
	given := func(values map[string]string) {
		p := l.runs.documents.Project
		setup := p.Setup()
		setup.Variables = values
		maps.Copy(l.answers, values)
		proceed(p.Workspace, setup)
	}

	if len(missing) == 0 {
		given(nil)
		return
	}

	l.prompter.AskVariables(missing, l.answers, given)
}

func (l *Launcher) start(r request) {
	if l.runs.Active() {
		l.prompter.Refused(AlreadyRunning)
		return
	}

	newJob := r.newJob
	beforeCommand := l.beforeCommand(r.commands)
	r.newJob = func(ctx context.Context, options engine.RunOptions) (*jobs.Job, error) {
		options.BeforeCommand = beforeCommand
		return newJob(ctx, options)
	}
	l.runs.start(r)
}
