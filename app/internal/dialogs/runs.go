package dialogs

import (
	"context"
	"strconv"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/diagram"
	"stevedore/app/internal/kit"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

const mostRunsListed = 500

// PastRuns lists a script's runs, those from the command line too, and lets the user pick one to look at.
func (d Dialogs) PastRuns(scriptName string, chosen func(run int64)) {
	var (
		job  background.Job
		runs []projectstore.Run
	)
	grid, store := kit.NewGrid(), d.Project.Project
	dialog := kit.NewDialog(d.Window, "Runs of "+scriptName, 860, 480, kit.Framed(grid)).Cancel("Close")
	grid.OnOpen = func(row int) {
		if row >= 0 {
			dialog.Close()
			chosen(runs[row].ID)
		}
	}
	dialog.OnDismiss = job.Cancel
	dialog.Button("Show", kit.Primary, func() { grid.OnOpen(grid.Selected()) }).Open()
	d.Window.Focus(grid)
	grid.Advise("Reading the runs…")
	background.Run(&job, func(context.Context) ([]projectstore.Run, error) { return store.Runs(scriptName, mostRunsListed) },
		func(found []projectstore.Run, err error) {
			if runs = found; err != nil {
				grid.Advise(kit.Sentence(err.Error()))
				return
			}
			rows := make([][]kit.Cell, len(runs))
			for i, run := range runs {
				rows[i] = runRow(run)
			}
			grid.SetRows(kit.Headings("Run", "Started", "Status", "Loaded", "Rejected", "Took", "Environment"), rows, "This script has not been run yet.")
			if len(rows) > 0 {
				grid.Select(0)
			}
		})
}

func runRow(run projectstore.Run) []kit.Cell {
	report, _ := workspace.ReportOf(run) // a damaged report still has its status
	look := diagram.Look(report.Status)
	return []kit.Cell{
		{Text: "Run " + strconv.FormatInt(run.ID, 10)},
		{Text: kit.Moment(run.Started), Style: kit.Dim},
		{Text: look.Word, Icon: look.Icon, Color: look.Color},
		{Text: humanize.Comma(report.Loaded)},
		{Text: humanize.Comma(report.Rejected)},
		{Text: kit.Elapsed(report.Seconds), Style: kit.Dim},
		{Text: run.Environment, Style: kit.Dim},
	}
}
