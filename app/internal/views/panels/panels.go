// Package panels holds the tabs under the canvas. A panel shows what it is given, and reports through its OnX callbacks.
//
// To add one:
//
//  1. Write a file here with a type that embeds kit.Tab, or gridTab if it is a table. Give it a Show method and its
//     callbacks. Problems is a small example.
//  2. Add it to Panels, and in New to the list of tabs. Ctrl+K then finds it.
//  3. If it has state of its own, or reads a file or a database, put that in a model under package session.
//  4. In package designer, write a controller that sets its callbacks and calls its Show (see design.go), and make that
//     controller in newDesigner.
//  5. In designer/refresh.go, call the controller from showScript, showSelection, showDesign or showRun: whichever it follows.
package panels

import (
	"strconv"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// UsualHeight is the panels' share of a height, until the user changes it.
func UsualHeight(total float32) float32 { return min(0.47*total, 320) }

// Panels is the tabs.
type Panels struct {
	*kit.Tabs
	// OnChooseRun asks for the list of past runs.
	OnChooseRun func()
	// OnOpen reports a tab that the user must see, even if the panels are hidden.
	OnOpen func()

	Schema    *Schema
	Preview   *Preview
	Tables    *Tables
	Errors    *Errors
	Variables *Variables
	Log       *Log
	Problems  *Problems
	Tasks     *Tasks
	Tests     *Tests

	runButtons []*kit.Button
}

// New returns empty panels. Error data is too long to be handed over, so that panel reads it through a model.
func New(errorData *rejects.Model) *Panels {
	p := &Panels{
		Schema:    newSchema(),
		Preview:   newPreview(),
		Tables:    newTables(),
		Errors:    newErrors(errorData),
		Variables: newVariables(),
		Log:       newLog(),
		Problems:  newProblems(),
		Tasks:     newTasks(),
		Tests:     newTests(),
	}
	p.Errors.onCounted = func(open int64) { p.count(&p.Errors.Tab, open, draw.Red) }

	// The panels that show a run have a button that names it.
	p.Errors.Tools = kit.Row(0, p.newRunButton(), p.Errors.tools.export, p.Errors.tools.importFixes)
	p.Variables.Tools = kit.Row(0, p.newRunButton(), p.Variables.Tools)
	p.Tables.Tools = p.newRunButton()
	p.Log.Tools = p.newRunButton()

	p.Tabs = kit.NewTabs(
		&p.Schema.Tab, &p.Preview.Tab, &p.Tables.Tab, &p.Errors.Tab, &p.Variables.Tab, &p.Log.Tab, &p.Problems.Tab, &p.Tasks.Tab,
		&p.Tests.Tab)
	p.SetHidden(&p.Tables.Tab, true)
	p.SetRun(nil, 0)
	return p
}

// Open shows a tab that the user has asked for. Tabs.Open leaves hidden panels as they are.
func (p *Panels) Open(tab *kit.Tab) {
	p.Tabs.Open(tab)
	p.OnOpen()
}

func (p *Panels) newRunButton() fyne.CanvasObject {
	button := kit.NewButton("", "clock", kit.Quiet, func() { p.OnChooseRun() })
	p.runButtons = append(p.runButtons, button)
	return button
}

// SetRun names the run that the panels show, if any, and counts its rejected rows.
func (p *Panels) SetRun(id *int64, rejected int64) {
	label := "Past runs"
	if id != nil {
		label = "Run " + strconv.FormatInt(*id, 10)
	}
	for _, button := range p.runButtons {
		button.SetLabel(label)
	}
	p.count(&p.Errors.Tab, rejected, draw.Red)
}

func (p *Panels) count(tab *kit.Tab, n int64, color draw.Color) {
	text := ""
	if n > 0 {
		text = humanize.Comma(n)
	}
	p.SetBadge(tab, text, color)
}

// gridTab is a tab that holds one grid, with a note under it.
type gridTab struct {
	kit.Tab
	grid   *kit.Grid
	note   *kit.Text
	footer *fyne.Container
}

func newGridTab(title string) gridTab {
	t := gridTab{grid: kit.NewGrid(), note: kit.NewNote("", draw.Small)}
	t.footer = kit.Column(0, kit.Rule(), kit.Pad(14, 5, t.note))
	t.footer.Hidden = true
	t.Tab = kit.Tab{Title: title, Content: kit.Column(0, kit.Grow(t.grid), t.footer)}
	return t
}

// ShowEmpty empties the tab, and says what to do to fill it.
func (t *gridTab) ShowEmpty(emptyText string) {
	t.grid.ShowEmpty(emptyText)
	t.setNote("")
}

func (t *gridTab) setNote(text string) {
	t.note.Set(text)
	if t.footer.Visible() || text != "" {
		kit.SetVisible(t.footer, text != "")
		t.Content.Refresh()
	}
}

func plain(text string) kit.Cell { return kit.Cell{Text: text} }
func dim(text string) kit.Cell   { return kit.Cell{Text: text, Style: kit.Dim} }
func code(text string) kit.Cell  { return kit.Cell{Text: text, Style: kit.Data} }
func number(n int64) kit.Cell    { return dim(humanize.Comma(n)) }
