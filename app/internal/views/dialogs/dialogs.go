// Package dialogs holds the dialogs that belong to a project rather than to one script's nodes:
// connections, environments, past runs, and the questions that a run asks. Each subject has a type, which Dialogs leads to.
package dialogs

import (
	"context"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/scheduler"
)

// Dialogs opens dialogs about one project.
type Dialogs struct {
	Window  fyne.Canvas
	Project *project.Project
	// Names are those of the current script.
	Names labels.Names
	// OnInfo confirms something in passing.
	OnInfo func(string)
	// OnScriptsChanged reports that the scripts were changed to follow a rename.
	OnScriptsChanged func()
}

// The dialogs, by subject.
type (
	// Connections adds, edits, tests and deletes connections.
	Connections struct{ Dialogs }
	// Environments adds, edits and deletes environments.
	Environments struct{ Dialogs }
	// Sources adds, edits and deletes the data sources that Staging loads.
	Sources struct{ Dialogs }
	// Loading asks where a file or some tables are to go.
	Loading struct{ Dialogs }
	// Incremental shows and resets how far scripts have got: the ledger, and the watermarks.
	Incremental struct{ Dialogs }
	// Runs lists past runs, shows their receipts, and asks what a run needs to know.
	Runs struct{ Dialogs }
	// Schedules edits a schedule, and asks for the period of a backfill.
	Schedules struct{ Dialogs }
)

func (d Dialogs) Connections() Connections   { return Connections{d} }
func (d Dialogs) Environments() Environments { return Environments{d} }
func (d Dialogs) Sources() Sources           { return Sources{d} }
func (d Dialogs) Loading() Loading           { return Loading{d} }
func (d Dialogs) Incremental() Incremental   { return Incremental{d} }
func (d Dialogs) Runs() Runs                 { return Runs{d} }
func (d Dialogs) Schedules() Schedules       { return Schedules{d} }

func help(text string) fyne.CanvasObject { return kit.NewHelp(text) }

// boundEntry returns an entry that keeps a string up to date.
func boundEntry(text *string, placeholder string) *kit.Entry {
	return kit.NewEntry(*text, placeholder, func(typed string) { *text = typed })
}

// listDialog is a dialog that lists named things, with buttons to add, edit and delete them.
type listDialog struct {
	title, emptyText string
	headings         []kit.Heading
	rows             func() [][]kit.Cell // the first cell is the name
	add              func(done func())
	edit, remove     func(name string, done func())
}

func (d Dialogs) showList(r listDialog) {
	grid := kit.NewGrid()
	var rows [][]kit.Cell
	var editButton, deleteButton *kit.Button
	grid.OnSelect = func(row int) {
		editButton.SetEnabled(row >= 0)
		deleteButton.SetEnabled(row >= 0)
	}
	reload := func() {
		rows = r.rows()
		grid.SetRows(r.headings, rows, r.emptyText)
		if len(rows) > 0 && grid.Selected() < 0 {
			grid.Select(0)
		}
		grid.OnSelect(grid.Selected())
	}
	grid.OnOpen = func(row int) { r.edit(rows[row][0].Text, reload) }
	editButton = kit.NewButton("Edit…", "edit", kit.Secondary, func() { grid.OnOpen(grid.Selected()) })
	deleteButton = kit.NewButton("Delete", "trash", kit.Secondary, func() { r.remove(rows[grid.Selected()][0].Text, reload) })
	reload()
	kit.NewDialog(d.Window, r.title, 720, 420, kit.Framed(grid)).
		AddLeft(kit.Row(8, kit.NewButton("Add…", "plus", kit.Secondary, func() { r.add(reload) }), editButton, deleteButton)).
		Answer("Done", kit.Primary, nil).Open()
}

// ConfirmDelete asks before a script, a connection or an environment is deleted, and names the schedules that need it.
func (d Dialogs) ConfirmDelete(thing definition.Key, text string, remove func()) {
	warning := kit.NewProblemNote()
	dialog := kit.NewMessage(d.Window, "Delete the "+thing.Kind.Title()+"?", text).WithNote(warning)
	dialog.Cancel("Cancel").Answer("Delete", kit.Danger, remove).Open()

	manager := scheduler.Of(d.Project.Workspace)
	background.Run(new(background.Job), func(context.Context) ([]string, error) {
		return manager.Using(thing)
	}, func(using []string, _ error) { // the deletion would meet the same error
		if len(using) > 0 {
			warning.Set("These schedules need it, and will stop working: " + strings.Join(using, ", ") + ".")
			dialog.Refresh()
		}
	})
}

// deleted returns what to do once a deletion has been tried.
func (d Dialogs) deleted(done func()) func(error) {
	return func(err error) {
		done()
		if err != nil {
			kit.ShowMessage(d.Window, "It was not deleted", kit.Sentence(err.Error()))
		}
	}
}
