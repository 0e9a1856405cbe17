package designer

import (
	"context"
	"fmt"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/projectstore"
)

// errorDataController points the Error data panel at the shown run, and exports, imports and explains its rejects.
type errorDataController struct {
	*shared
	runner *runController
	view   *panels.Errors
}

func newErrorDataController(s *shared, runner *runController) *errorDataController {
	c := &errorDataController{shared: s, runner: runner, view: s.panels.Errors}
	c.view.NodeTitle = s.title
	c.view.CanExplain = c.canExplain
	c.view.OnExplain = c.explain
	c.view.OnExport = c.export
	c.view.OnImportFixes = c.importFixes
	c.view.OnReplay = runner.replay
	c.view.OnInfo = s.toast.Info
	return c
}

func (c *errorDataController) show() {
	switch run := c.runs.Shown; {
	case run == nil:
		c.view.ShowEmpty("Run the script. Each row that it rejects is listed here, with its source line and the reason.")
	case !run.Recorded:
		c.view.ShowEmpty("The error data is listed when the run has ended.")
	case run.RejectCount == 0 && run.Rejected > 0:
		c.view.ShowEmpty("The rejected rows were only counted. To keep them, set “When a row fails” to route.")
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
	imported := func(ids []int64, err error) {
		c.show()
		switch {
		case c.failed("The fixes were not imported", err):
		case len(ids) == 0:
			c.toast.Warn("None of the rows in that file is still open.")
		default:
			c.offerReplay(projectstore.RejectQuery{Run: run, IDs: ids})
		}
	}
	kit.ChooseFile(c.window.Canvas(), kit.FileChoice{
		Title: "Import an exported file whose value or raw column is corrected", Verb: "Import", Folder: c.docs.Project.Folder(),
		Chosen: func(path string) { c.rejects.ImportFixes(run, path, imported) },
	})
}

func (c *errorDataController) offerReplay(rows projectstore.RejectQuery) {
	text := "The file lists " + kit.Count(len(rows.IDs), "open row") + ". Its corrections are now in the error data."
	kit.NewMessage(c.window.Canvas(), "The fixes are imported", text).
		Cancel("Look first").
		Answer("Replay them", kit.Primary, func() { c.runner.replay(rows) }).
		Open()
}
