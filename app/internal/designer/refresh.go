package designer

import (
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/widgets/kit"
)

// This file says what is refreshed when a model changes. A panel that follows the script, the selection, the check or
// the run has its show method called from the function of that name.

func (d *designer) followModels() {
	d.docs.OnChange = d.documentsChanged
	d.runs.OnChange = d.runsChanged
	d.runs.OnError = func(title string, err error) { d.failed(title, err) }
	d.autosave.OnError = func(err error) { d.toast.Warn("Autosave does not work, so save often. " + kit.Sentence(err.Error())) }
	d.approvals.OnError = func(err error) { d.toast.Warn("Your approval was not saved. " + kit.Sentence(err.Error())) }
	d.checks.OnChange = func() {
		d.showDesign()
		d.preview.refresh(false)
	}
	d.code.onChange = func() {
		d.frame.showHeader()
		d.frame.showStatus()
	}
	d.frame.onEnvironment = func() {
		d.browser.show() // an environment may put other connections in their places
		d.checks.Schedule()
	}
	d.lastResults.OnChange = func() {
		d.frame.showLists()
		d.banner.show()
	}
	d.operations.OnChange = func() {
		d.operationsPage.show()
		d.schedules.show() // its "Tomorrow" turns into "Today"
	}
	d.operations.OnResultsChange = func() { d.lastResults.Read(d.docs.Project.Project) }
	d.server.OnChange = d.schedules.followServer
	d.server.OnError = d.schedules.showServerError
	d.panes.onChange = func() {
		d.frame.tabs.Refresh()
		d.preferences.save()
	}
	d.projects.onSavedAs = func() {
		d.showRun()
		d.tests.model.Clear()
		d.kept.Open()
		d.operationsPage.followProject()
		d.schedules.model.Open()
	}
	d.panels.OnChange = func() {
		d.preview.refresh(true)
		d.tests.list()
	}
}

func (d *designer) documentsChanged(change documents.Change) {
	switch change {
	case documents.Updated: // as after a save
		d.approvals.Remember()
		d.showScript()
	case documents.Edited:
		d.showEdit()
	case documents.Replaced:
		d.code.reload()
		d.showScript()
		d.showSelection()
		d.checks.Schedule()
	case documents.ScriptOpened:
		d.showOpenedScript()
	case documents.ProjectOpened:
		d.checks.SetOnline(false)
		d.launcher.ForgetAnswers()
		d.lastResults.ByScript = nil
		d.panels.Tabs.Open(&d.panels.Schema.Tab) // an open Preview would read at the first click
		d.showOpenedScript()
		d.browser.show()
		d.tests.model.Clear()
		d.kept.Open()
		d.operationsPage.followProject()
		d.schedules.model.Open()
	case documents.SettingsChanged:
		d.showScript()
		d.browser.show()
		d.checks.Schedule()
	}
}

func (d *designer) runsChanged(change runs.Change) {
	switch change {
	case runs.Updated:
		d.showRun()
	case runs.Started:
		d.checks.SetOnline(true)
		d.preview.refresh(false)
		d.copy.followRun()
	case runs.Paused:
		d.panels.Open(&d.panels.Variables.Tab)
	case runs.Finished:
		d.checks.Schedule()
	case runs.Recorded:
		d.results.openOutcome()
		d.operations.Refresh()
	}
}

// showEdit leaves the inspector as it is, since the user may be typing in it, unless what it shows has gone.
func (d *designer) showEdit() {
	before := d.canvas.board.Selection()
	d.showScript()
	after := d.canvas.board.Selection()
	if len(after.Cards) != len(before.Cards) || after.Link != before.Link {
		d.showSelection()
	}
	d.checks.Schedule()
}

func (d *designer) showOpenedScript() {
	d.checks.Clear()
	d.lineage.clear()
	d.runs.Clear()

	d.canvas.leaveTab()
	d.code.reload()
	d.showScript()
	d.canvas.enterTab()
	d.showSelection()
	d.showDesign()
	d.showRun()

	d.checks.Check()
	d.runs.ShowLatest()
}

// showScript follows a change of the script, everywhere but in the inspector.
func (d *designer) showScript() {
	d.canvas.forgetClosedTabs()
	d.canvas.showGraph()
	d.frame.showHeader()
	d.frame.showStatus()
	d.frame.showLists()
	d.errorData.recheckReplay()
	d.autosave.Schedule()
	d.preferences.rememberTabs()
}

// showSelection builds the inspector afresh, and has the panels follow.
func (d *designer) showSelection() {
	d.inspector.show()
	d.inspector.showFigures()
	d.inspector.showProblems()
	d.design.showSchema()
	d.preview.refresh(false)
}

// showDesign follows a check.
func (d *designer) showDesign() {
	d.canvas.showGraph()
	d.frame.showStatus()
	d.inspector.showProblems()
	d.design.showSchema()
	d.design.showVariables()
	d.code.showDiagnostics()
	d.design.showProblems()
	d.inspector.updateOpenDialog()
	d.errorLinks.show()
	d.lineage.show()
	d.banner.show()
}

// showRun follows the shown run.
func (d *designer) showRun() {
	d.canvas.showGraph()
	d.frame.showHeader()
	d.frame.showStatus()
	d.inspector.showFigures()
	d.design.showVariables()
	d.results.show()
	d.copy.show()
	d.banner.show()
	d.errorData.show()
}
