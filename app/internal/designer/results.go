package designer

import (
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/views/dialogs"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// resultsController fills the Log and the Tasks, and opens past runs and receipts.
type resultsController struct {
	*shared
	runner *runController
	inbox  *runs.Inbox
}

func newResultsController(s *shared, runner *runController) *resultsController {
	c := &resultsController{shared: s, runner: runner, inbox: runs.NewInbox(s.runs)}
	c.inbox.OnChange = func() { s.panels.ShowTasks(c.inbox.Store, c.inbox.Tasks, c.namesIn) }
	s.panels.Tasks.OnAnswer = runner.answerTask
	s.panels.OnChooseRun = c.chooseRun
	return c
}

func (c *resultsController) show() {
	if !c.runs.Active() {
		c.inbox.Poll()
		c.lastResults.Read(c.docs.Project.Project)
	}

	run := c.runs.Shown
	if run == nil {
		c.panels.SetRun(nil, 0)
		c.panels.ShowLog(nil, 0, c.names())
		c.panels.Log.ShowEmpty("Run the script to see its log.")
		return
	}

	c.panels.SetRun(run.Run, run.Rejected)
	c.panels.ShowLog(run.Log, len(run.Warnings()), c.names())
}

// openOutcome opens whatever explains how the shown run ended. Hidden panels stay so, unless a decision is needed.
func (c *resultsController) openOutcome() {
	run := c.runs.Shown
	logExplains := run.Error != nil && run.Error.Type != errcode.TooManyErrors.Name
	switch {
	case run.Status == runreport.Waiting:
		c.openTasks()
	case c.panels.Tables.HasRows() && run.Kind != projectstore.Replay:
		c.panels.Tabs.Open(&c.panels.Tables.Tab)
	case logExplains || run.Status == runreport.Interrupted:
		c.panels.Tabs.Open(&c.panels.Log.Tab)
	case run.RejectCount > 0:
		c.panels.Tabs.Open(&c.panels.Errors.Tab)
	case c.panels.Current() == &c.panels.Tasks.Tab:
		c.panels.Tabs.Open(&c.panels.Log.Tab)
	}

	if run.IsRehearsal() {
		c.showReceipt()
	}
}

// openPastOutcome is openOutcome for a run that the user has picked from a list.
func (c *resultsController) openPastOutcome() {
	c.openOutcome()
	if c.runs.Shown.DiffersFrom(c.docs.Script()) {
		c.toast.Warn("The script has changed since this run. Its receipt shows it as it ran.")
	}
}

func (c *resultsController) showReceipt() { c.dialogs().Runs().Receipt(c.runs.Shown.ID()) }

func (c *resultsController) openTasks() {
	c.panels.Open(&c.panels.Tasks.Tab)
	if run := c.runs.Shown; run != nil && run.Run != nil {
		c.panels.Tasks.Pick(run.ID())
	}
}

// chooseRun opens the list of past runs.
func (c *resultsController) chooseRun() {
	if !c.requireIdle() {
		return
	}

	c.dialogs().Runs().List(dialogs.RunActions{
		Show:   func(id int64) { c.runner.open(id, c.openPastOutcome) },
		Resume: func(id int64) { c.runner.open(id, c.runner.resume) },
		Pruned: func() {
			c.runs.Show(nil)
			c.runs.ShowLatest()
		},
	})
}

// namesIn returns the names in any script. One that the project lacks has none.
func (c *resultsController) namesIn(scriptName string) labels.Names {
	if document := c.docs.Project.Document(scriptName); document != nil {
		return c.docs.Project.Names(document.Script())
	}
	return c.docs.Project.Names(&script.Script{})
}
