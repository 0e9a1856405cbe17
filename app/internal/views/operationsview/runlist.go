package operationsview

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// RunList shows one page of the runs that match the filter, and the whole reason of the selected one.
type RunList struct {
	Newer, Older *kit.Button

	box              *fyne.Container
	grid             *kit.Grid
	position, reason *kit.Text
	open, nextStep   *kit.Button
	actions          RunActions
	runs             []runlist.Run
}

func newRunList(actions RunActions) *RunList {
	l := &RunList{
		Newer:    kit.NewButton("Newer", "left", kit.Quiet, nil),
		Older:    kit.NewButton("Older", "right", kit.Quiet, nil),
		grid:     kit.NewGrid(),
		position: kit.NewLabel("", draw.Strong),
		reason:   kit.NewNote("", draw.Small),
		nextStep: kit.NewButton("", "", kit.Secondary, nil),
		actions:  actions,
	}
	l.open = kit.NewButton("Open the run", "", kit.Primary, func() { l.grid.OnOpen(l.grid.Selected()) })
	l.grid.WrapsLast = true
	l.grid.CutsLast = true
	l.grid.OnSelect = func(int) { l.showSelected() }
	l.grid.OnOpen = func(row int) { actions.Open(l.runs[row]) }

	reason := kit.Sized(0, 52, kit.Scroll(kit.Column(0, l.reason)))
	foot := kit.Inset(15, 10, 12, 4, kit.TopRow(8, kit.Grow(reason), l.nextStep, l.open))
	l.box = newCard(l.position, kit.Row(4, l.Newer, l.Older), kit.Column(0, kit.Grow(l.grid), kit.Rule(), foot))
	return l
}

var runHeadings = kit.Headings("Run", "Started", "Script", "Status", "Took", "Loaded", "Rejected", "Environment", "Reason")

func (l *RunList) set(state operations.State, emptyText string) {
	var selectedID int64
	if row := l.grid.Selected(); row >= 0 {
		selectedID = l.runs[row].ID
	}

	l.runs = state.Page
	if len(l.runs) == 0 {
		l.grid.ShowEmpty(emptyText)
	} else {
		l.grid.SetSource(runHeadings, len(l.runs), func(row int) []kit.Cell { return l.cellsOf(l.runs[row]) })
		l.follow(selectedID)
	}

	last := state.Offset + len(l.runs)
	l.Newer.SetEnabled(state.Offset > 0)
	l.Older.SetEnabled(last < state.Matching)
	position := kit.Count(state.Matching, "run")
	if len(l.runs) < state.Matching {
		position = fmt.Sprintf("%s to %s of %s", humanize.Comma(int64(state.Offset+1)), humanize.Comma(int64(last)), position)
	}
	l.position.Set(position)
	l.showSelected()
}

// follow keeps a run selected while new ones push it down.
func (l *RunList) follow(id int64) {
	row := slices.IndexFunc(l.runs, func(run runlist.Run) bool { return run.ID == id })
	if row < 0 {
		l.grid.Select(0)
		return
	}
	l.grid.Mark(row)
}

func (l *RunList) cellsOf(run runlist.Run) []kit.Cell {
	outcome := outcomeOf(run)
	loaded := kit.Cell{Text: humanize.Comma(run.Counts.Loaded)}
	rejected := kit.Cell{Text: humanize.Comma(run.Counts.Rejected)}
	reason := l.actions.Reason(run)
	switch {
	case run.Is(runreport.Running):
		reason = figuresOf(run)
	case !run.HasReport:
		loaded = kit.Cell{}
		rejected = kit.Cell{}
	case run.Kind == projectstore.Rehearsal:
		loaded = kit.Cell{Text: "would load " + loaded.Text, Style: kit.Dim}
	case run.OpenRejects > 0:
		rejected.Text += " (" + humanize.Comma(run.OpenRejects) + " open)"
	}

	return []kit.Cell{
		{Text: nameOf(run)},
		{Text: kit.Timestamp(run.Started), Style: kit.Dim},
		{Text: run.Script},
		{Text: outcome.Word, Icon: outcome.Icon, Color: outcome.Color, Progress: float32(run.Share)},
		{Text: timeTaken(run), Style: kit.Dim},
		loaded,
		rejected,
		{Text: run.Environment, Style: kit.Dim},
		{Text: reason},
	}
}

func (l *RunList) showSelected() {
	row := l.grid.Selected()
	l.open.SetEnabled(row >= 0)

	var text, label string
	if row >= 0 {
		run := l.runs[row]
		text = nameOf(run) + separator + figuresOf(run) + "\n" + l.actions.Reason(run)
		label, l.nextStep.OnTap = l.actions.nextStep(run)
	}
	l.reason.Set(text)
	l.nextStep.SetLabel(label)
	kit.SetVisible(l.nextStep, label != "")
	l.box.Refresh()
}
