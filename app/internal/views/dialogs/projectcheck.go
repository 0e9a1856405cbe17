package dialogs

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/projectcheck"
)

// ValidateProject lists the problems of every script, environment and test. Opening one of a script calls goTo.
func (d Dialogs) ValidateProject(goTo func(projectcheck.Problem)) {
	var job background.Job
	grid := kit.NewGrid()
	grid.WrapsLast = true
	grid.ShowEmpty("Checking the scripts…")
	dialog := kit.NewDialog(d.Window, "Problems of the whole project", 960, 520, kit.Framed(grid))
	dialog.OnDismiss = job.Cancel
	dialog.AddLeft(kit.NewLabel("No connection is opened. Double-click a problem to go to it.", draw.Small)).Cancel("Close").Open()

	checker := projectcheck.Checker{Workspace: d.Project.Workspace, Setup: d.Project.Setup()}
	background.Run(&job, func(ctx context.Context) ([]projectcheck.Problem, error) {
		problems, _, err := checker.Project(ctx)
		return problems, err
	}, func(problems []projectcheck.Problem, err error) {
		if err != nil {
			grid.ShowEmpty(kit.Sentence(err.Error()))
			return
		}

		var rows [][]kit.Cell
		for _, problem := range problems {
			rows = append(rows, d.problemRow(problem))
		}
		grid.SetRows(kit.Headings("Severity", "Script", "Component", "Problem"), rows, "No problems found in any script or test.")
		grid.OnOpen = func(row int) {
			if d.Project.Document(problems[row].Script) != nil {
				dialog.Close()
				goTo(problems[row])
			}
		}
	})
}

func (d Dialogs) problemRow(problem projectcheck.Problem) []kit.Cell {
	severity := kit.Cell{Text: "Error", Icon: "fail", Color: draw.Red}
	if problem.Warning {
		severity = kit.Cell{Text: "Warning", Icon: "warning", Color: draw.Amber}
	}

	component, text := "", problem.String()
	if document := d.Project.Document(problem.Script); document != nil {
		names := d.Project.Names(document.Script())
		component, text = names.Title(problem.Node), names.Describe(problem.Problem).String()
	}
	return []kit.Cell{severity, {Text: problem.Script}, {Text: component}, {Text: kit.Sentence(text)}}
}
