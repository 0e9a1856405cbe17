// Package panels holds the tabs under the canvas. They show what they are given, and report through callbacks.
package panels

import (
	"strconv"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/kit"
	"stevedore/canvas/sketch"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
)

// Height is the panels' height until the user changes it.
const Height = 290

// Actions are what the panels' buttons and rows do.
type Actions struct {
	Check, RefreshPreview, ExportErrors, EditVariables, ChooseRun func()
	// GoTo shows the place of a problem.
	GoTo func(engine.Problem)
	// Explain opens the details of a reject.
	Explain func(record.Reject)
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

	runButtons []*kit.Button
}

// New returns empty panels.
func New(actions Actions) *Panels {
	p := &Panels{
		Schema: newSchema(), Preview: newPreview(), Errors: newErrors(actions.ExportErrors, actions.Explain),
		Variables: newVariables(), Log: newLog(), Problems: newProblems(actions.GoTo),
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
	p.Preview.Tools = tool("Refresh", "refresh", actions.RefreshPreview)
	p.Errors.Tools = kit.Row(0, runButton(), p.Errors.export)
	p.Variables.Tools = kit.Row(0, runButton(), tool("Edit", "edit", actions.EditVariables))
	p.Log.Tools = runButton()
	p.Problems.Tools = tool("Validate", "validate", actions.Check)
	p.Tabs = kit.NewTabs(&p.Schema.Tab, &p.Preview.Tab, &p.Errors.Tab, &p.Variables.Tab, &p.Log.Tab, &p.Problems.Tab)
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
	p.count(&p.Errors.Tab, rejected, sketch.Red)
}

func (p *Panels) count(tab *kit.Tab, n int64, color sketch.Color) {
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
	t := gridTab{grid: kit.NewGrid(), remark: kit.NewLabel("", sketch.Small)}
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
	if t.footer.Visible() != (text != "") {
		kit.SetVisible(t.footer, text != "")
		t.Content.Refresh()
	}
}

func plain(text string) kit.Cell { return kit.Cell{Text: text} }
func dim(text string) kit.Cell   { return kit.Cell{Text: text, Style: kit.Dim} }
func code(text string) kit.Cell  { return kit.Cell{Text: text, Style: kit.Data} }
func number(n int64) kit.Cell    { return dim(humanize.Comma(n)) }
