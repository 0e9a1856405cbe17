// Package panels holds the tabs under the canvas. They report through callbacks, and show what they are given,
// but for error data, which is too long for that and is read and corrected here.
package panels

import (
	"strconv"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// Height is the panels' height until the user changes it.
const Height = 320

// Actions are what the panels' buttons and rows do.
type Actions struct {
	Check, RefreshPreview, EditVariables, ChooseRun func()
	// GoTo shows the place of a problem.
	GoTo func(engine.Problem)
	// Explain opens the details of a reject.
	Explain func(record.Reject)
	// ExportErrors and Replay are given the rejects that are listed.
	ExportErrors, Replay func(projectstore.RejectQuery)
	// TakeFixes imports corrections to a run's error data.
	TakeFixes func(run int64)
	// Answer answers a task.
	Answer func(task workspace.Task, answer string)
	// ProfileWhole profiles every row of the previewed file.
	ProfileWhole func()
	// ApplyFix changes how one of its columns is read.
	ApplyFix func(column string, fix profile.Fix)
	// Tell confirms something in passing.
	Tell func(string)
}

// Panels is the tabs.
type Panels struct {
	*kit.Tabs
	Schema    *Schema
	Preview   *Preview
	Errors    *Errors
	Variables *Variables
	Log       *Log
	Problems  *Problems
	Tasks     *Tasks

	runButtons []*kit.Button
}

// New returns empty panels.
func New(actions Actions) *Panels {
	p := &Panels{
		Schema: newSchema(), Preview: newPreview(actions), Errors: newErrors(actions),
		Variables: newVariables(), Log: newLog(), Problems: newProblems(actions.GoTo), Tasks: newTasks(actions.Answer),
	}
	tool := func(label, icon string, tap func()) fyne.CanvasObject {
		return kit.NewButton(label, icon, kit.Quiet, tap)
	}
	runButton := func() fyne.CanvasObject {
		button := kit.NewButton("", "clock", kit.Quiet, actions.ChooseRun)
		p.runButtons = append(p.runButtons, button)
		return button
	}
	p.Schema.Tools = kit.Row(0, p.Schema.copyXML, p.Schema.toggle, tool("Refresh", "refresh", actions.Check))
	p.Preview.Tools = kit.Row(0, p.Preview.toggle, tool("Refresh", "refresh", actions.RefreshPreview))
	p.Errors.Tools = kit.Row(0, runButton(), p.Errors.export, p.Errors.takeBack)
	p.Errors.counted = func(open int64) { p.count(&p.Errors.Tab, open, draw.Red) }
	p.Variables.Tools = kit.Row(0, runButton(), tool("Edit", "edit", actions.EditVariables))
	p.Log.Tools = runButton()
	p.Problems.Tools = tool("Validate", "validate", actions.Check)
	p.Tabs = kit.NewTabs(&p.Schema.Tab, &p.Preview.Tab, &p.Errors.Tab, &p.Variables.Tab, &p.Log.Tab, &p.Problems.Tab, &p.Tasks.Tab)
	p.SetRun(nil, 0)
	return p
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

// gridTab is a tab that holds one grid, with a line of remarks under it.
type gridTab struct {
	kit.Tab
	grid   *kit.Grid
	remark *kit.Text
	footer *fyne.Container
}

func newGridTab(title string) gridTab {
	t := gridTab{grid: kit.NewGrid(), remark: kit.NewNote("", draw.Small)}
	t.footer = kit.Column(0, kit.Rule(), kit.Pad(14, 5, t.remark))
	t.footer.Hidden = true
	t.Tab = kit.Tab{Title: title, Content: kit.Column(0, kit.Grow(t.grid), t.footer)}
	return t
}

// Advise empties the tab, and says what to do to fill it.
func (t *gridTab) Advise(advice string) {
	t.grid.Advise(advice)
	t.setRemark("")
}

func (t *gridTab) setRemark(text string) {
	t.remark.Set(text)
	if t.footer.Visible() || text != "" {
		kit.SetVisible(t.footer, text != "")
		t.Content.Refresh()
	}
}

func plain(text string) kit.Cell { return kit.Cell{Text: text} }
func dim(text string) kit.Cell   { return kit.Cell{Text: text, Style: kit.Dim} }
func code(text string) kit.Cell  { return kit.Cell{Text: text, Style: kit.Data} }
func number(n int64) kit.Cell    { return dim(humanize.Comma(n)) }
