package panels

import (
	"cmp"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/projectstore"
)

// Errors is the Error data panel. It shows a rejects.Model, and passes it what the user asks for.
type Errors struct {
	kit.Tab
	// NodeTitle names a node.
	NodeTitle func(node string) string
	// CanExplain tells whether a reject has details that OnExplain could open.
	CanExplain func(record.Reject) bool
	OnExplain  func(record.Reject)
	// OnExport and OnReplay are given the rejects that are listed.
	OnExport, OnReplay func(projectstore.RejectQuery)
	// OnImportFixes asks for corrections to a run's error data to be read from a file.
	OnImportFixes func(run int64)
	// OnInfo confirms something in passing.
	OnInfo func(string)

	model *rejects.Model
	// onCounted reports how many of the run's rejects are open.
	onCounted func(open int64)

	grid   *rejectGrid
	groups *pickList
	detail *rejectDetail
	tools  errorTools
	body   *fyne.Container
	// empty is shown in the body's place.
	empty *kit.Grid
}

// errorTools are the panel's controls.
type errorTools struct {
	search              *kit.Entry
	state               *kit.Select
	stateBox            *fyne.Container
	export, importFixes *kit.Button
	changeAll, replay   *kit.Button
}

var rejectStates = []kit.Option{
	{Label: "Any state"},
	{Value: projectstore.StateOpen, Label: "Only open"},
	{Value: projectstore.StateReplayed, Label: "Only replayed"},
	{Value: projectstore.StateDismissed, Label: "Only dismissed"},
}

func newErrors(model *rejects.Model) *Errors {
	e := &Errors{model: model, empty: kit.NewGrid()}
	model.OnChange = e.modelChanged

	e.grid = newRejectGrid(&model.List, "No reject matches. Clear the search, or pick another group or state.")
	e.grid.title = func(node string) string { return e.NodeTitle(node) }
	e.grid.onRows = e.showSelected
	e.grid.OnSelect = func(int) { e.showSelected() }
	e.grid.OnOpen = func(int) { e.detail.openSelected() }
	e.grid.OnHeading = func(column int) { model.SortBy(e.grid.columns[column].order) }
	e.groups = newPickList(func(index int) { model.PickGroup(index - 1) }) // the first item is all of them

	editor := &rejectEditor{model: model, grid: e.grid, info: func(text string) { e.OnInfo(text) }}
	e.detail = newRejectDetail(e, editor)
	e.tools = e.newTools(editor)

	sorter := kit.NewMenuButton("Sort by", "sort", kit.Quiet, e.sortMenu)
	bar := kit.Pad(8, 5, kit.Row(6, e.tools.stateBox, sorter, kit.Gap(), e.tools.changeAll, e.tools.replay))
	left := kit.Column(0, kit.Pad(8, 5, e.tools.search), kit.Rule(), kit.Grow(e.groups.box))
	right := kit.Column(0, bar, kit.Rule(), kit.Grow(e.grid.Box), e.detail.Container)
	e.body = kit.Split(kit.Left, new(float32(pickListWidth)), left, right)
	e.Tab = kit.Tab{Title: "Error data", Content: container.NewStack(e.empty, e.body)}
	return e
}

func (e *Errors) newTools(editor *rejectEditor) errorTools {
	t := errorTools{
		search:      kit.NewEntry("", "Search the rejects", e.model.Search),
		state:       kit.NewSelect(rejectStates, "", e.model.FilterState),
		export:      kit.NewButton("Export", "file-out", kit.Quiet, func() { e.OnExport(e.model.Query()) }),
		importFixes: kit.NewButton("Import fixes", "file-in", kit.Quiet, func() { e.OnImportFixes(e.model.Source.Run) }),
		changeAll:   kit.NewMenuButton("Change all", "edit", kit.Secondary, editor.bulkMenu),
		replay:      kit.NewButton("Replay", "refresh", kit.Primary, e.replay),
	}
	t.stateBox = kit.Sized(140, 0, t.state)
	t.export.Tip = "Write the listed rejects to a file, for someone to correct"
	t.importFixes.Tip = "Take a corrected export back"
	t.changeAll.Tip = "Replace, dismiss or reopen all the listed rows"
	t.replay.Tip = "Send the open rows that are listed through again, with the script as it is now"
	return t
}

func (e *Errors) replay() {
	rows := e.model.Query()
	e.model.AfterWrites(func() { e.OnReplay(rows) }) // this very click may have ended an edit
}

// ShowEmpty empties the tab, and says why.
func (e *Errors) ShowEmpty(emptyText string) {
	e.model.Close()
	e.empty.ShowEmpty(emptyText)
	e.showBody(false, false)
}

// Show lists a run's error data.
func (e *Errors) Show(source rejects.Source) {
	e.grid.columns = rejectColumns
	if source.Fixable {
		e.grid.columns = append([]rejectColumn{stateColumn}, rejectColumns...)
	}
	for _, o := range []fyne.CanvasObject{e.tools.stateBox, e.tools.changeAll, e.tools.replay} {
		kit.SetVisible(o, source.Fixable)
	}
	e.showBody(true, source.Fixable)

	e.model.Open(source)
	e.tools.search.Set(e.model.SearchText)
}

func (e *Errors) showBody(shown, fixable bool) {
	e.tools.export.SetEnabled(shown)
	e.tools.importFixes.SetEnabled(fixable)
	kit.SetVisible(e.empty, !shown)
	kit.SetVisible(e.body, shown)
}

func (e *Errors) modelChanged(change rejects.Change) {
	switch change {
	case rejects.Reset:
		e.groups.set([]pickItem{{title: "All rejects", note: "Counting the groups…", count: "…", color: draw.Muted}}, 0)
		e.tools.state.Set("")
	case rejects.Searching:
		e.tools.replay.SetEnabled(false)
		e.tools.changeAll.SetEnabled(false)
	case rejects.Counting:
		e.showReplay()
	case rejects.Counted:
		e.onCounted(int64(e.model.OpenCount))
		e.showGroups()
	case rejects.GroupPicked:
		e.showGroups()
	case rejects.CountFailed:
		e.ShowEmpty(kit.Sentence(e.model.Err.Error()))
	}
}

func (e *Errors) showGroups() {
	const maxGroups = 200
	groups := e.model.Groups
	items := []pickItem{groupItem("All rejects", kit.Count(len(groups), "group"), rejects.Total(groups))}
	for _, g := range groups[:min(len(groups), maxGroups)] {
		note := strings.ReplaceAll(g.Code, "_", " ") + " · " + e.NodeTitle(g.Node)
		items = append(items, groupItem(cmp.Or(g.Field, "Whole row"), note, g))
	}

	picked := e.model.PickedGroup() + 1
	if picked >= len(items) {
		picked = 0
	}

	e.groups.set(items, picked)
	e.showReplay()
}

func groupItem(title, note string, g projectstore.RejectGroup) pickItem {
	item := pickItem{title: title, note: note, count: humanize.Comma(int64(g.Count)), color: draw.Red}
	if g.Open == 0 {
		item.note = "None open · " + note
		item.color = draw.Green
	} else if g.Open < g.Count {
		item.note = humanize.Comma(int64(g.Open)) + " open · " + note
	}
	return item
}

func (e *Errors) showReplay() {
	counted := !e.model.IsCounting()
	open := e.model.Listed().Open
	canReplay := counted && open > 0

	label := "Replay"
	if canReplay {
		label += " " + kit.Count(open, "row")
	}
	e.tools.replay.SetLabel(label)
	e.tools.replay.SetEnabled(canReplay)
	e.tools.changeAll.SetEnabled(counted)
	e.body.Refresh()
}

func (e *Errors) sortMenu() (items []kit.MenuItem) {
	for _, column := range e.grid.columns {
		item := kit.MenuItem{Label: column.title, Action: func() { e.model.SortBy(column.order) }}
		if column.order == e.model.Query().SortBy {
			item.Checked = true
			item.Hint = "reverse"
		}
		items = append(items, item)
	}
	return items
}

func (e *Errors) showSelected() {
	if r, arrived := e.grid.selectedReject(); arrived {
		e.detail.show(r)
	}

	row := e.grid.Selected()
	if shown := row >= 0; e.detail.Visible() != shown {
		kit.SetVisible(e.detail.Container, shown)
		e.body.Refresh()
		if shown {
			e.grid.Reveal(row) // the detail may have covered it
		}
	}
}
