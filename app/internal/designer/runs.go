package designer

import (
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/runs"
	"stevedore/internal/engine/commit"
	"stevedore/internal/script"
	"stevedore/internal/workspace/commands"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// runController starts, steps and resumes runs for the header's buttons and the menus, and opens past ones.
type runController struct {
	*shared
	code    *codeController
	scripts *scriptController
}

func newRunController(s *shared, code *codeController, frame *frameController, scripts *scriptController) *runController {
	c := &runController{shared: s, code: code, scripts: scripts}
	frame.header.Run.OnTap = c.runOrContinue
	frame.header.Continue.OnTap = c.runOrContinue
	frame.header.Step.OnTap = c.step
	frame.header.Rehearse.OnTap = c.rehearse
	frame.header.Cancel.OnTap = s.runs.Cancel
	return c
}

func (c *runController) runOrContinue() { c.advance(false) }
func (c *runController) step()          { c.advance(true) }

func (c *runController) advance(oneStage bool) {
	if c.runs.Active() {
		c.runs.Continue(oneStage)
		return
	}
	c.code.applyThen(func() { c.launcher.Run(oneStage) })
}

// whenReady launches a run if none is going on, once what was typed in the code view has been applied.
func (c *runController) whenReady(launch func()) {
	if c.requireIdle() {
		c.code.applyThen(launch)
	}
}

func (c *runController) rehearse() { c.whenReady(c.launcher.Rehearse) }

// resume resumes the shown run, after asking with which version of its scripts.
func (c *runController) resume() {
	run := c.runs.Shown
	c.dialogs().Runs().AskResume(run.Report, run.DiffersFrom(c.docs.Script()), func(latest bool) {
		c.whenReady(func() { c.launcher.Resume(run.ID(), latest) })
	})
}

func (c *runController) replayAll() { c.replay(projectstore.RejectQuery{Run: c.runs.Shown.RejectsRun}) }

func (c *runController) replay(rows projectstore.RejectQuery) {
	c.whenReady(func() { c.launcher.Replay(rows) })
}

func (c *runController) answerTask(task jobs.Task, answer string) {
	c.open(task.Run, func() {
		c.whenReady(func() { c.launcher.AnswerTask(task, answer) })
	})
}

// open shows any run of the project on its own script's canvas, and then calls done.
func (c *runController) open(id int64, done func()) {
	c.runs.Load(id, func(run *runs.Run) {
		if !c.requireIdle() {
			return
		}
		c.code.onCanvas(func() {
			if document := c.documentOf(run); document != c.docs.Current {
				c.scripts.open(document)
			}
			c.runs.Show(run)
			done()
		})
	})
}

// documentOf returns a run's script, which it adds to the project as it ran if the project lacks it.
func (c *runController) documentOf(run *runs.Run) *project.Document {
	p := c.docs.Project
	if document := p.Document(run.Script.Name); document != nil {
		return document
	}

	s := run.Script.Clone()
	s.Name = p.FreeName(s.Name)
	c.toast.Info("This run's script is not in the project. It is shown as it ran, and Save would add it.")
	return p.Add(s)
}

// runPrompter implements runs.Prompter.
type runPrompter struct{ *shared }

func (p runPrompter) AskVariables(variables []script.Variable, suggested map[string]string, given func(map[string]string)) {
	p.dialogs().Runs().AskVariables(variables, suggested, given)
}

func (p runPrompter) AskVerdict(unknown error, given func(commit.Verdict)) {
	p.dialogs().Runs().AskVerdict(unknown, given)
}

func (p runPrompter) AskCommands(unapproved []commands.Command, approved, declined func()) (withdraw func()) {
	return p.dialogs().Runs().AskCommands(unapproved, approved, declined)
}

func (p runPrompter) Refused(why runs.Refusal) {
	switch why {
	case runs.AlreadyRunning:
		p.toast.Warn(runIsActive)
	case runs.HasProblems:
		p.toast.Warn("The script cannot run until its problems are mended.")
		p.panels.Open(&p.panels.Problems.Tab)
	case runs.NothingToReplay:
		p.toast.Info("There is nothing left to replay.")
	}
}
