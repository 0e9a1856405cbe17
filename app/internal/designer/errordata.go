package designer

import (
	"context"
	"fmt"
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

// errorDataController points the Error data panel at the shown run, and exports, imports and explains its rejects.
type errorDataController struct {
	*shared
	runner *runController
	view   *panels.Errors
	// listed knows whether the rejects that the panel lists can be replayed.
	listed *runs.ReplayWatch
}

func newErrorDataController(s *shared, runner *runController) *errorDataController {
	c := &errorDataController{shared: s, runner: runner, view: s.panels.Errors, listed: runs.NewReplayWatch(s.docs)}
	c.listed.OnChange = c.showReplay
	c.view.OnListed = c.watchListed
	c.view.OnWritten = c.recheckReplay
	c.view.OnWhyNoReplay = c.explainRefusal
	c.view.NodeTitle = s.title
	c.view.Reword = func(text string) string { return s.names().Message(text) }
	c.view.CanExplain = c.canExplain
	c.view.OnExplain = c.explain
	c.view.OnExport = c.export
	c.view.OnImportFixes = c.importFixes
	c.view.OnReplay = runner.replay
	c.view.OnInfo = s.toast.Info
	return c
}

// recheckReplay follows a change of a script, a setting or the rejects.
func (c *errorDataController) recheckReplay() {
	c.runs.RecheckReplay()
	c.listed.Recheck()
}

func (c *errorDataController) watchListed() {
	if c.rejects.Source.Fixable {
		c.listed.Watch(new(c.rejects.Query()))
	}
}

func (c *errorDataController) showReplay() {
	refusal := ""
	if check := c.listed.Check; check != nil && check.Refusal != nil {
		refusal = refusalText(check.Refusal)
	}
	c.view.ShowReplay(c.listed.Allows(), refusal)
}

func (c *errorDataController) explainRefusal() {
	c.runner.whenReady(func() { c.launcher.ReviewReplay(c.rejects.Query()) })
}

func (c *errorDataController) show() {
	c.listed.Watch(nil) // the panel says when it lists something
	switch run := c.runs.Shown; {
	case run == nil:
		c.view.ShowEmpty("Run the script. Each row that it rejects is listed here, with its source line and the reason.")
	case !run.Recorded:
		c.view.ShowEmpty("The error data is listed when the run has ended.")
	case run.RejectCount == 0 && run.Rejected > 0:
		c.view.ShowEmpty(c.view.Reworded("The rejected rows were only counted. To keep them, set on_error to route."))
	case run.RejectCount == 0:
		c.view.ShowEmpty("This run rejected no rows.")
	default:
		c.view.Show(rejects.Source{Workspace: c.docs.Project.Workspace, Run: run.RejectsRun, Fixable: run.Fixable()})
	}
}

// canExplain reports whether the server behind a reject of the shown run can say more about it.
func (c *errorDataController) canExplain(reject record.Reject) bool {
	node := c.runs.Shown.Script.Node(reject.Node)
	return node != nil && diagram.Implements[components.RejectExplainer](c.specOf(node))
}

func (c *errorDataController) explain(reject record.Reject) {
	var job background.Job
	show := c.dialogs().Runs().RejectDetails(reject, job.Cancel)

	s := c.runs.Shown.Script
	setup := c.docs.Project.Setup()
	setup.Environment = c.runs.Shown.Environment // only the server that the run used knows the row
	project.RunEngineWith(c.docs.Project, setup, &job, func(ctx context.Context, e *engine.Engine) (*record.Batch, error) {
		return e.Explain(project.AllowPrompt(ctx, true), s, reject)
	}, show)
}

func (c *errorDataController) export(rows projectstore.RejectQuery) {
	kit.ChooseFile(c.window.Canvas(), kit.FileChoice{
		Title: "Export the listed rejects as .csv, .jsonl or .xlsx", Verb: "Export", New: true, Replaces: true,
		Folder: c.docs.Project.Folder(), Name: fmt.Sprintf("rejects-run-%d.csv", rows.Run),
		Chosen: func(path string) {
			c.toast.Info("Exporting…")
			c.rejects.Export(rows, path, func(count int, err error) {
				if !c.failed("The error data was not exported", err) {
					c.toast.Info("Exported " + kit.Count(count, "row") + " to " + path)
				}
			})
		},
	})
}

// importFixes reads exported error data that someone has corrected, and offers to replay the rows that it lists.
func (c *errorDataController) importFixes(run int64) {
	imported := func(result errordata.Imported, err error) {
		c.show()
		c.runs.RecheckReplay()
		switch {
		case c.failed("The fixes were not imported", err):
		case len(result.IDs) == 0 && result.Warnings == nil:
			c.toast.Warn("None of the rows in that file is still open.")
		default:
			c.offerReplay(projectstore.RejectQuery{Run: run, IDs: result.IDs}, result)
		}
	}
	kit.ChooseFile(c.window.Canvas(), kit.FileChoice{
		Title: "Import an exported file in which the rows are corrected", Verb: "Import", Folder: c.docs.Project.Folder(),
		Chosen: func(path string) { c.rejects.ImportFixes(run, path, imported) },
	})
}

// offerReplay says what was imported. It offers a replay of those rows once it is known that none would be refused.
func (c *errorDataController) offerReplay(rows projectstore.RejectQuery, result errordata.Imported) {
	text := fmt.Sprintf("The file lists %s, and corrects %d of them.", kit.Count(len(rows.IDs), "open row"), result.Fixed)
	body := kit.Column(10, kit.NewNote(text, draw.Body))
	for _, warning := range result.Warnings {
		body.Add(kit.NewNote(kit.Sentence(warning), draw.Body.In(draw.Amber)))
	}

	watch := runs.NewReplayWatch(c.docs)
	watch.OnChange = func() {
		if watch.Check == nil {
			return
		}

		if watch.Check.Refusal != nil {
			body.Add(kit.NewNote("No replay: "+c.view.Reworded(refusalText(watch.Check.Refusal))+".", draw.Body))
		}

		var width, height float32 = 520, 0
		if len(result.Respelled) > 0 {
			width, height = 960, 520
			body.Add(kit.NewNote("Only respelled, so not taken as fixes: "+kit.Count(len(result.Respelled), "cell")+
				". If such a change is meant, make it in the Error data panel.", draw.Body.In(draw.Amber)))
			body.Add(kit.Grow(respelledCells(result.Respelled)))
		}

		dialog := kit.NewDialog(c.window.Canvas(), "The fixes are imported", width, height, body).Cancel("Look first")
		if watch.Allows() {
			dialog.Answer("Replay them", kit.Primary, func() { c.runner.replay(rows) })
		}
		dialog.Open()
	}
	watch.Watch(&rows)
}

func respelledCells(cells []errordata.RespelledCell) fyne.CanvasObject {
	grid := kit.NewGrid()
	grid.SetSource(kit.Headings("Line", "Column", "Stays", "The file has"), len(cells), func(i int) []kit.Cell {
		cell := cells[i]
		return []kit.Cell{{Text: strconv.FormatInt(cell.Line, 10)}, {Text: cell.Column}, kit.Value(&cell.Exported), kit.Value(&cell.Found)}
	})
	return kit.Framed(grid)
}
