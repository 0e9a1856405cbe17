// Package operationsview is the Operations view, which takes the place of the script: an overview of the project's runs, the list of
// them, and the schedules.
package operationsview

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/runlist"
)

// RunActions are what the view asks of the window about a run.
type RunActions struct {
	Open, OpenRejects, OpenTask, Cancel func(runlist.Run)
	// Reason words the run's reason for the window.
	Reason func(runlist.Run) string
}

// View is the whole page.
type View struct {
	*fyne.Container
	Project   *kit.Text
	Back      *kit.Button
	Filters   *FilterBar
	Runs      *RunList
	Upcoming  *Upcoming
	Schedules *ScheduleList
	// Toast stands in for the window's own, which this page covers.
	Toast *kit.Toast

	Tabs                               *kit.Tabs
	OverviewTab, RunsTab, SchedulesTab kit.Tab

	attention *attentionList
	histories *historyList
	charts    *charts
}

const gap, sideWidth = 14, 380

// New returns the page, hidden.
func New(actions RunActions) *View {
	v := &View{
		Project:   kit.NewLabel("", draw.Body.In(draw.Muted)),
		Back:      kit.NewButton("Back to the script", "left", kit.Quiet, nil),
		Filters:   newFilterBar(),
		Runs:      newRunList(actions),
		Upcoming:  newUpcoming(),
		Schedules: newScheduleList(actions),
		Toast:     kit.NewToast(),
		attention: newAttentionList(actions),
		charts:    newCharts(actions),
	}
	v.histories = newHistoryList(actions, v.charts.set)

	left := kit.Column(gap, kit.Grow(v.attention.card), kit.Grow(v.histories.card))
	right := container.New(upperThird{}, v.Upcoming.card, v.charts.card)
	overview := container.NewBorder(nil, nil, nil, kit.Sized(sideWidth, 0, kit.Inset(gap-4, 0, 0, 0, right)), left)
	v.OverviewTab = kit.Tab{Title: "Overview", Content: onBackdrop(overview), Tools: v.Filters.Container}
	v.RunsTab = kit.Tab{Title: "Runs", Content: onBackdrop(v.Runs.box), Tools: v.Filters.Container}
	v.SchedulesTab = kit.Tab{Title: "Schedules", Content: onBackdrop(v.Schedules.box)}
	v.Tabs = kit.NewTabs(&v.OverviewTab, &v.RunsTab, &v.SchedulesTab)

	v.Back.Tip = "Escape"
	title := kit.Inset(20, 10, 12, 0, kit.Row(12, kit.NewLabel("Operations", draw.Title.Scaled(1.2)), kit.Grow(v.Project), v.Back))
	v.Container = kit.WithBackground(draw.Surface, kit.Column(0, title, kit.Grow(container.NewStack(v.Tabs.Container, v.Toast))))
	v.Hidden = true
	return v
}

// Part returns the part of the runs that is in view.
func (v *View) Part() operations.Part {
	switch {
	case !v.Visible():
	case v.Tabs.Current() == &v.OverviewTab:
		return operations.Overview
	case v.Tabs.Current() == &v.RunsTab:
		return operations.RunList
	}
	return operations.NoPart
}

// Set shows the runs in the part that is in view. If there is a notice, it is shown wherever there are none.
func (v *View) Set(state operations.State, notice string) {
	empty := notice
	switch {
	case notice != "":
	case len(state.ScriptNames) == 0:
		empty = "No runs yet. Each is shown here, whether it was started in this window, from the command line or by a schedule."
	default:
		empty = "No run matches the filter."
	}

	switch v.Part() {
	case operations.Overview:
		v.attention.set(state.Attention, state.LastDay, notice)
		v.histories.set(state.Histories, empty)
	case operations.RunList:
		v.Runs.set(state, empty)
	case operations.NoPart:
	}
}

// ShowsSchedules reports whether the part in view has any.
func (v *View) ShowsSchedules() bool { return v.Visible() && v.Tabs.Current() != &v.RunsTab }

// SetSchedules is Set for the schedules.
func (v *View) SetSchedules(state schedules.State, isServedHere bool, notice string) {
	var server frame.Indicator
	if notice == "" {
		server = describeServers(state.Servers, isServedHere, len(state.Statuses) > 0)
	}

	v.Upcoming.set(state.Statuses, cmp.Or(notice, "The project has no schedules."))
	v.Upcoming.server.set(server)
	v.Schedules.set(state, cmp.Or(notice, "Add a schedule to run a script at set times, for each new file, or after another script."))
	v.Schedules.server.set(server)
	v.Schedules.serve.Set(isServedHere)
}

func onBackdrop(content fyne.CanvasObject) fyne.CanvasObject {
	return kit.WithBackground(draw.Backdrop, kit.Pad(20, gap, content))
}

// newCard puts a title, with something at its right, above a body.
func newCard(title *kit.Text, aside, body fyne.CanvasObject) *fyne.Container {
	heading := kit.Sized(0, 38, kit.Pad(16, 0, kit.Row(12, kit.Grow(title), aside)))
	return kit.Outlined(draw.Surface, kit.Column(0, heading, kit.Rule(), kit.Grow(kit.Pad(1, 4, body))))
}

// upperThird gives the first of two objects a little over a third of the height, and the second the rest.
type upperThird struct{}

func (upperThird) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (upperThird) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	upper := draw.Round(size.Height * 0.36)
	draw.Rect{W: size.Width, H: upper}.Place(objects[0])
	draw.Rect{Y: upper + gap, W: size.Width, H: size.Height - upper - gap}.Place(objects[1])
}
