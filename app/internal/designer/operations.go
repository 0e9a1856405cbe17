package designer

import (
	"fmt"
	"slices"

	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/views/operationsview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
)

// operationsController fills the Operations view with the project's runs, and leads from there to a run, its error data or its task.
type operationsController struct {
	*shared
	frame   *frameController
	results *resultsController
	view    *operationsview.View
	// onPart reports that another part of the view, or none, is shown.
	onPart func()
}

func newOperationsController(s *shared, frame *frameController, results *resultsController) *operationsController {
	c := &operationsController{shared: s, frame: frame, results: results}
	c.view = operationsview.New(operationsview.RunActions{
		Open:        func(run runlist.Run) { c.openRun(run.ID, results.openPastOutcome) },
		OpenRejects: func(run runlist.Run) { c.openRun(run.ID, func() { s.panels.Open(&s.panels.Errors.Tab) }) },
		OpenTask:    func(run runlist.Run) { c.openRun(run.ID, results.openTasks) },
		Cancel:      c.confirmCancel,
		Reason:      c.reason,
	})
	c.view.Back.OnTap = c.close
	c.view.Tabs.OnChange = c.followPart
	c.view.Filters.OnChange = s.operations.SetFilter
	c.view.Filters.ScriptNames = c.scriptNames
	c.view.Runs.Newer.OnTap = func() { s.operations.TurnPages(-1) }
	c.view.Runs.Older.OnTap = func() { s.operations.TurnPages(1) }

	frame.operations = c.view.Container
	frame.onOperations = c.followPart
	frame.sidebar.Operations.OnOpen = c.open
	return c
}

func (c *operationsController) open()  { c.frame.setOperations(true) }
func (c *operationsController) close() { c.frame.setOperations(false) }

func (c *operationsController) command() command {
	if c.view.Visible() {
		return command{label: "Back to the script", keys: "Ctrl+Shift+O", run: c.close}
	}
	return command{label: "Operations", keys: "Ctrl+Shift+O", run: c.open, disabled: c.frame.welcome.Visible()}
}

func (c *operationsController) followProject() {
	c.operations.Open()
	c.view.Project.Set(c.docs.Project.Title())
	c.view.Filters.Set(c.operations.Filter())
}

func (c *operationsController) followPart() {
	c.operations.SetPart(c.view.Part())
	c.show()
	c.onPart()
}

// toastInView is the view's own while it covers the window's.
func (c *operationsController) toastInView() *kit.Toast {
	if c.view.Visible() {
		return c.view.Toast
	}
	return c.toast
}

func (c *operationsController) show() {
	switch model := c.operations; {
	case !model.IsRead:
		c.view.Set(operations.State{}, "Reading the runs…")
	case model.Problem != nil:
		c.view.Set(operations.State{}, kit.Sentence(model.Problem.Error()))
	default:
		c.view.Set(model.State, "")
	}
	c.frame.sidebar.Operations.SetCount(len(c.operations.Attention), worstColor(c.operations.Attention))
}

func worstColor(runs []runlist.Run) draw.Color {
	switch {
	case slices.ContainsFunc(runs, runlist.Run.WentWrong):
		return draw.Red
	case slices.ContainsFunc(runs, func(run runlist.Run) bool { return !run.Is(runreport.Running) }):
		return draw.Amber
	}
	return draw.Blue
}

func (c *operationsController) reason(run runlist.Run) string {
	switch {
	case run.Reason() != "" || run.Is(runreport.Running):
		return kit.Sentence(c.results.namesIn(run.Script).Message(run.Reason()))
	case run.OpenRejects > 0:
		return "The first open reject: " + run.FirstReject
	}
	return ""
}

// scriptNames has the project's scripts, and those that only its runs know.
func (c *operationsController) scriptNames() []string {
	names := slices.Clone(c.operations.ScriptNames)
	if p := c.docs.Project; p != nil { // the list is first painted before there is one
		for _, document := range p.Documents {
			names = append(names, document.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// openRun shows a run on its script's canvas, and then calls done.
func (c *operationsController) openRun(id int64, done func()) {
	if !c.runs.Active() {
		c.close()
		c.results.runner.open(id, done)
		return
	}

	if active := c.runs.Shown.Run; active != nil && *active == id {
		c.close()
	} else {
		c.view.Toast.Warn("A run is going on in this window, and keeps the canvas. " + runIsActive)
	}
}

func (c *operationsController) confirmCancel(run runlist.Run) {
	text := run.Script + " stops, and whatever it has not committed is rolled back. It can be resumed later."
	kit.NewMessage(c.window.Canvas(), fmt.Sprintf("Cancel run %d?", run.ID), text).
		Cancel("Keep running").
		Answer("Cancel the run", kit.Danger, func() {
			c.operations.Cancel(run, func(err error) { c.failed("The run was not cancelled", err) })
		}).
		Open()
}
