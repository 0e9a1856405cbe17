package designer

import (
	"context"
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// taskInterval is how often the inbox looks for the tasks of runs that other programs made.
const taskInterval = 3 * time.Second

// operations is the designer's state for what surrounds a run: its follow-up, the tasks, and the look into a reader's file.
type operations struct {
	runLayer, runBar *fyne.Container
	// examined is the reader whose raw text is shown.
	examined string

	listingTasks, readingLines, profiling background.Job
}

// followUps returns the layer beside the banner, which offers what can be done about the shown run.
func (d *designer) followUps() fyne.CanvasObject {
	d.runBar = kit.Row(6)
	d.runLayer = kit.Column(0, kit.Pad(16, 14, kit.Row(0, kit.Gap(), d.runBar)))
	return d.runLayer
}

func (d *designer) showFollowUps() {
	var buttons []fyne.CanvasObject
	switch {
	case !d.hasReceipt():
	case d.shown.Status == engine.Waiting:
		buttons = append(buttons, kit.NewButton("Decide", "right", kit.Secondary, d.openTasks))
	case d.canResume():
		buttons = append(buttons, kit.NewButton("Resume…", "play", kit.Primary, d.resumeRun))
	case d.shown.kind == projectstore.Rehearsal:
		buttons = append(buttons, kit.NewButton("Result…", "eye", kit.Secondary, d.showReceipt))
	}
	if len(buttons)+len(d.runBar.Objects) > 0 {
		d.runBar.Objects = buttons
		d.runLayer.Refresh()
	}
}

func (d *designer) panelActions() panels.Actions {
	return panels.Actions{
		Check: d.validate, RefreshPreview: func() { d.preview(true) }, EditVariables: d.editVariables, ChooseRun: d.chooseRun, GoTo: d.goToProblem,
		ExportErrors: d.exportErrors, TakeFixes: d.takeFixes, Replay: d.replay, Explain: d.explain, Answer: d.answerTask,
		ProfileWhole: d.profileWhole, ApplyFix: func(column string, fix profile.Fix) { d.onCanvas(func() { d.applyFix(column, fix) }) },
		Tell: func(text string) { d.toast.Tell(text) },
	}
}

func (d *designer) runCommands() []command {
	return []command{
		{"Rehearse", "F7", d.rehearse, d.active != nil},
		{"Resume the run…", "", d.resumeRun, !d.canResume()},
		{"Replay the rejects", "", d.replayAll, !d.canReplay()},
		{"Receipt…", "", d.showReceipt, !d.hasReceipt()},
		{"Tasks", "", d.openTasks, false},
	}
}

func (d *designer) openTasks() {
	d.panels.Open(&d.panels.Tasks.Tab)
	if d.shown != nil && d.shown.Run != nil {
		d.panels.Tasks.Pick(*d.shown.Run)
	}
}

// listTasks fills the inbox, now and from then on.
func (d *designer) listTasks() {
	w := d.project.Workspace
	background.Run(&d.listingTasks, func(context.Context) ([]workspace.Task, error) { return w.Tasks() }, func(tasks []workspace.Task, err error) {
		if err != nil { // the project has been closed, or the next run will say what is wrong with it
			return
		}
		d.panels.ShowTasks(w.Project, tasks, d.titleIn)
		d.listingTasks.After(taskInterval, d.listTasks)
		if run := d.shown; d.hasReceipt() && !d.recalling.Busy() && !d.starting.Busy() {
			// Another program has the run in hand, or has answered its task.
			if run.Status == engine.Running || run.Status == engine.Waiting && !d.panels.Tasks.Has(*run.Run) {
				d.recallIfChanged(run)
			}
		}
	})
}

// titleIn names a node of any script.
func (d *designer) titleIn(scriptName, id string) string {
	if document := d.project.Document(scriptName); document != nil {
		if node := document.Script().Node(id); node != nil {
			return diagram.Title(*node, d.specOf(node))
		}
	}
	return id
}
