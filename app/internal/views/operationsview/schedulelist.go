package operationsview

import (
	"cmp"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

// ScheduleList shows the schedules, and under them the history of the selected one.
type ScheduleList struct {
	Add, Edit, Pause, Backfill, Delete, SkipQueued *kit.Button
	// OnServe reports a click on the switch, which stays as the user left it until it is set.
	OnServe  func(isOn bool)
	OnSelect func(name string)

	box                   *fyne.Container
	serve                 *kit.Check
	server                *serverLine
	grid, history         *kit.Grid
	historyTitle, problem *kit.Text
	problemBox            *fyne.Container
	actions               RunActions
	state                 schedules.State
}

func newScheduleList(actions RunActions) *ScheduleList {
	l := &ScheduleList{
		Add:          kit.NewButton("Add…", "plus", kit.Small, nil),
		Edit:         kit.NewButton("Edit…", "edit", kit.Small, nil),
		Pause:        kit.NewButton("Pause", "", kit.Small, nil),
		Backfill:     kit.NewButton("Backfill…", "", kit.Small, nil),
		Delete:       kit.NewButton("Delete…", "trash", kit.Small, nil),
		SkipQueued:   kit.NewButton("Skip what is queued…", "skip", kit.Small, nil),
		actions:      actions,
		server:       newServerLine(),
		grid:         kit.NewGrid(),
		history:      kit.NewGrid(),
		historyTitle: kit.NewLabel("", draw.Strong),
		problem:      kit.NewProblemNote(),
	}
	l.serve = kit.NewCheck("Run schedules while this window is open", false, func(isOn bool) { l.OnServe(isOn) })
	l.serve.Tip = "For you and this project only. To run them with no window, start stevedore serve"

	l.grid.OnSelect = func(row int) { l.OnSelect(l.state.Statuses[row].Name) }
	l.grid.OnOpen = func(int) { l.Edit.OnTap() }
	l.history.WrapsLast = true
	l.history.OnOpen = func(row int) {
		if run, isKept := l.state.Runs[l.state.History[row].Run]; isKept {
			actions.Open(run)
		}
	}

	l.problemBox = kit.Inset(15, 4, 15, 8, kit.Column(0, l.problem))
	buttons := kit.Row(6, l.Add, l.Edit, l.Pause, l.Backfill, l.Delete)
	l.box = kit.Column(gap,
		kit.Outlined(draw.Surface, kit.Pad(16, 8, kit.Row(16, kit.Grow(l.server.Picture), l.serve))),
		kit.Grow(newCard(kit.NewLabel("The project's schedules", draw.Strong), buttons, l.grid)),
		kit.Grow(newCard(l.historyTitle, l.SkipQueued, kit.Column(0, l.problemBox, kit.Grow(l.history)))))
	return l
}

var scheduleHeadings = []kit.Heading{
	{Title: "Schedule"}, {Title: "Script"}, {Title: "Environment"}, {Title: "When"},
	{Title: "Next", Note: "local time"}, {Title: "Last run"},
}

func (l *ScheduleList) set(state schedules.State, emptyText string) {
	l.state = state
	if len(state.Statuses) == 0 {
		l.grid.ShowEmpty(emptyText)
	} else {
		l.grid.SetSource(scheduleHeadings, len(state.Statuses), func(row int) []kit.Cell { return l.scheduleCells(state.Statuses[row]) })
	}

	row := slices.IndexFunc(state.Statuses, func(status scheduler.Status) bool { return status.Name == state.Selected.Name })
	if row >= 0 && row != l.grid.Selected() {
		l.grid.Select(row)
	}
	for _, button := range []*kit.Button{l.Edit, l.Pause, l.Backfill, l.Delete} {
		button.SetEnabled(row >= 0)
	}

	l.Pause.SetLabel("Pause")
	if state.Selected.Paused {
		l.Pause.SetLabel("End the pause")
	}
	l.showHistory()
	l.box.Refresh()
}

func (l *ScheduleList) scheduleCells(status scheduler.Status) []kit.Cell {
	last := kit.Cell{Text: "None yet", Style: kit.Dim}
	if status.Last != nil {
		last = l.outcomeCell(*status.Last)
		last.Text += separator + nearTime(status.Last.Due)
	}

	standing := standingOf(status)
	return []kit.Cell{
		{Text: status.Name},
		{Text: status.Script},
		{Text: status.Environment, Style: kit.Dim},
		{Text: status.When()},
		{Text: standing.Text, Icon: standing.Icon, Color: standing.Color},
		last,
	}
}

func (l *ScheduleList) showHistory() {
	selected := l.state.Selected
	l.problem.Set(kit.Sentence(selected.Problem))
	kit.SetVisible(l.problemBox, selected.Problem != "")
	kit.SetVisible(l.SkipQueued, selected.Queued > 0)
	l.historyTitle.Set("History of " + cmp.Or(selected.Name, "a schedule"))

	history := l.state.History
	if len(history) == 0 {
		l.history.ShowEmpty("Each time or file is listed here once it is due, with what became of it.")
		return
	}
	headings := kit.Headings("Due", "For", "Outcome", "Run", "Why")
	l.history.SetSource(headings, len(history), func(row int) []kit.Cell { return l.occurrenceCells(history[row]) })
}

func (l *ScheduleList) occurrenceCells(o projectstore.Occurrence) []kit.Cell {
	subject := cmp.Or(o.File, o.Day)
	if o.AfterRun != 0 {
		subject = fmt.Sprintf("The success of run %d", o.AfterRun)
	}
	if o.Backfill {
		subject += " (backfill)"
	}

	var run kit.Cell
	if o.Run != 0 {
		run.Text = fmt.Sprintf("Run %d", o.Run)
	}

	why := kit.Sentence(o.Reason)
	if ran, isKept := l.state.Runs[o.Run]; isKept {
		why = cmp.Or(l.actions.Reason(ran), why)
	}

	due := kit.Cell{Text: o.Due.Format("2006-01-02 15:04 MST"), Style: kit.Dim}
	return []kit.Cell{due, {Text: subject}, l.outcomeCell(o), run, {Text: why}}
}

var cellsWithoutRun = map[projectstore.Outcome]kit.Cell{
	projectstore.Queued:   {Text: "Queued", Icon: "layers", Color: draw.Amber},
	projectstore.Starting: {Text: "Starting", Icon: "play", Color: draw.Blue},
	projectstore.Missed:   {Text: "Missed", Icon: "warning", Color: draw.Amber},
	projectstore.Skipped:  {Text: "Skipped", Icon: "skip", Color: draw.Muted},
	projectstore.Gone:     {Text: "File gone", Icon: "skip", Color: draw.Muted},
	projectstore.NoFile:   {Text: "No file came", Icon: "alert", Color: draw.Red},
}

func (l *ScheduleList) outcomeCell(o projectstore.Occurrence) kit.Cell {
	if cell, hasNoRun := cellsWithoutRun[o.Outcome]; hasNoRun {
		return cell
	}
	ofRun := diagram.OutcomeOf(projectstore.Ordinary, runreport.Report{Status: runreport.Status(o.Outcome)})
	if run, isKept := l.state.Runs[o.Run]; isKept { // only the run knows of its rejects
		ofRun = outcomeOf(run)
	}
	return kit.Cell{Text: ofRun.Word, Icon: ofRun.Icon, Color: ofRun.Color}
}
