package panels

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// RejectSource is one run's error data.
type RejectSource struct {
	Workspace *workspace.Workspace
	Run       int64
	// Fixable is off for a rehearsal, and for a run that is yet to be decided.
	Fixable bool
	// Title names a node.
	Title func(node string) string
	// Explainable tells whether there are details to open.
	Explainable func(record.Reject) bool
}

// Errors groups, searches and sorts a run's error data, and is where it is corrected for a replay.
type Errors struct {
	kit.Tab
	actions Actions
	source  RejectSource
	// counted reports how many of the run's rejects are open.
	counted func(open int64)

	// query is what the controls ask for, but for the group.
	query    projectstore.RejectQuery
	searched string // the text whose rows are the query's ids
	groups   []projectstore.RejectGroup
	group    *projectstore.RejectGroup // nil is all of them

	list             *rejectList
	groupList        *pickList
	body             *fyne.Container
	advice           *kit.Grid
	search           *kit.Entry
	state            *kit.Select
	stateBox         *fyne.Container
	export, takeBack *kit.Button
	more, replay     *kit.Button
	detail           rejectDetail

	searching, tallying background.Job
	writes              background.Queue
}

// rejectDetail is the strip under the grid, about the selected row.
type rejectDetail struct {
	*fyne.Container
	place, reason                     *kit.Text
	excerpt                           *kit.Excerpt
	editValue, editRow, dismiss, open *kit.Button
}

var rejectStates = []kit.Option{
	{Label: "Any state"},
	{Value: projectstore.StateOpen, Label: "Only open"},
	{Value: projectstore.StateReplayed, Label: "Only replayed"},
	{Value: projectstore.StateDismissed, Label: "Only dismissed"},
}

func newErrors(actions Actions) *Errors {
	e := &Errors{actions: actions, advice: kit.NewGrid()}
	e.list, e.groupList = newRejectList(e.showSelected), newPickList(e.pickGroup)
	e.list.OnSelect, e.list.OnOpen = func(int) { e.showSelected() }, func(int) { e.openSelected() }
	e.list.OnHeading = func(column int) { e.sortBy(e.list.columns[column].order) }
	e.search = kit.NewEntry("", "Search the rejects", func(text string) {
		const rest = 300 * time.Millisecond
		e.searching.After(rest, func() { e.find(text) })
	})
	e.state = kit.NewSelect(rejectStates, "", func(state string) {
		e.query.State = state
		e.load()
	})
	e.export = kit.NewButton("Export", "file-out", kit.Quiet, func() { actions.ExportErrors(e.picked()) })
	e.takeBack = kit.NewButton("Import fixes", "file-in", kit.Quiet, func() { actions.TakeFixes(e.source.Run) })
	e.more = kit.NewMenuButton("Change all", "edit", kit.Secondary, e.bulkMenu)
	e.replay = kit.NewButton("Replay", "refresh", kit.Primary, func() {
		picked := e.picked()
		e.writes.Add(func() error { return nil }, func(error) { actions.Replay(picked) }) // after the edit that this click ended
	})
	e.export.Tip, e.takeBack.Tip = "Write the listed rejects to a file, for someone to correct", "Take a corrected export back"
	e.more.Tip, e.replay.Tip = "Replace, dismiss or reopen all the listed rows", "Send the open rows that are listed through again, with the script as it is now"
	e.stateBox = kit.Sized(140, 0, e.state)
	var sorter *kit.Button
	sorter = kit.NewButton("Sort by", "sort", kit.Quiet, func() { kit.DropMenu(sorter, e.sortMenu()) })
	tools := kit.Pad(8, 5, kit.Row(6, e.stateBox, sorter, kit.Gap(), e.more, e.replay))
	groups := kit.Column(0, kit.Pad(8, 5, e.search), kit.Rule(), kit.Grow(e.groupList.box))
	e.body = kit.Split(kit.Left, new(float32(pickListWidth)), groups, kit.Column(0, tools, kit.Rule(), kit.Grow(e.list.Box), e.newDetail()))
	e.Tab = kit.Tab{Title: "Error data", Content: container.NewStack(e.advice, e.body)}
	return e
}

func (e *Errors) newDetail() *fyne.Container {
	link := func(label string, act func(projectstore.Reject)) *kit.Button {
		return kit.NewButton(label, "", kit.Link, func() {
			if r, arrived := e.list.at(e.list.Selected()); arrived {
				act(r)
			}
		})
	}
	d := rejectDetail{
		place: kit.NewLabel("", draw.Label), reason: kit.NewLabel("", draw.Small.In(draw.Red)), excerpt: kit.NewExcerpt(),
		editValue: link("Edit value", e.editValue), editRow: link("Edit row…", e.editRow), dismiss: link("Dismiss", e.toggleDismissed),
		open: link("Details…", func(r projectstore.Reject) { e.actions.Explain(r.Reject) }),
	}
	d.Container = kit.Column(0, kit.Rule(), kit.Pad(12, 5, kit.Column(4, kit.Row(8, d.place, kit.Grow(d.reason), d.open, d.editValue, d.editRow, d.dismiss), d.excerpt)))
	e.detail = d
	return d.Container
}

// Advise empties the tab, and says why.
func (e *Errors) Advise(advice string) {
	e.tallying.Cancel()
	e.searching.Cancel()
	e.list.clear("")
	e.advice.Advise(advice)
	e.showBody(false)
}

func (e *Errors) showBody(shown bool) {
	e.export.SetEnabled(shown)
	e.takeBack.SetEnabled(shown && e.source.Fixable)
	kit.SetVisible(e.advice, !shown)
	kit.SetVisible(e.body, shown)
}

// Show lists error data. The group, the search and the order stay while the run is the same.
func (e *Errors) Show(source RejectSource) {
	if source.Run != e.source.Run || source.Workspace != e.source.Workspace || !source.Fixable && e.query.State != "" {
		e.query = projectstore.RejectQuery{Run: source.Run}
		e.group = nil
		e.groups = nil
		e.searched = ""
		e.groupList.set([]pickItem{{title: "All rejects", note: "Counting the groups…", count: "…", color: draw.Muted}}, 0)
		e.state.Set("")
	}
	e.searching.Cancel()
	e.search.Set(e.searched)
	e.source, e.list.title, e.list.columns = source, source.Title, rejectColumns
	if source.Fixable {
		e.list.columns = append([]rejectColumn{stateColumn}, rejectColumns...)
	}
	for _, o := range []fyne.CanvasObject{e.stateBox, e.more, e.replay} {
		kit.SetVisible(o, source.Fixable)
	}
	e.showBody(true)
	e.body.Refresh()
	e.load()
}

// find narrows the error data to the rows that hold a text now. The run is searched once, and a row stays found when it is corrected.
func (e *Errors) find(text string) {
	if text == "" {
		e.query.IDs, e.searched = nil, ""
		e.load()
		return
	}
	e.list.clear("Searching…")
	e.replay.SetEnabled(false)
	e.more.SetEnabled(false)
	e.tallying.Cancel()
	store := e.source.Workspace.Project
	query := projectstore.RejectQuery{Run: e.source.Run, Search: text}
	background.Run(&e.searching, func(ctx context.Context) ([]int64, error) { return store.RejectIDs(ctx, query) }, func(ids []int64, err error) {
		if err != nil {
			e.list.clear(kit.Sentence(err.Error()))
			return
		}
		e.query.IDs, e.searched = ids, text
		e.load()
	})
}

// picked is the query for the listed rows.
func (e *Errors) picked() projectstore.RejectQuery {
	if e.group == nil {
		return e.query
	}
	return inGroup(e.query, *e.group)
}

func inGroup(q projectstore.RejectQuery, g projectstore.RejectGroup) projectstore.RejectQuery {
	q.Node = g.Node
	q.Field = &g.Field
	q.Code = g.Code
	return q
}

func sameGroup(a, b projectstore.RejectGroup) bool {
	return a.Node == b.Node && a.Field == b.Field && a.Code == b.Code
}

func (e *Errors) load() {
	e.loadRows()
	e.tally()
	e.showReplay()
}

func (e *Errors) loadRows() {
	e.list.load(e.source.Workspace.Project, e.picked(), "No reject matches. Clear the search, or pick another group or state.")
}

func (e *Errors) tally() {
	type tally struct {
		groups []projectstore.RejectGroup
		open   int
	}
	store, query := e.source.Workspace.Project, e.query
	background.Run(&e.tallying, func(context.Context) (t tally, err error) {
		t.groups, err = store.RejectGroups(query)
		if err == nil && (query.IDs != nil || query.State != "") {
			t.open, err = store.CountRejects(projectstore.RejectQuery{Run: query.Run, State: projectstore.StateOpen})
		} else {
			t.open = total(t.groups).Open
		}
		return t, err
	}, func(t tally, err error) {
		if err != nil {
			e.Advise(kit.Sentence(err.Error()))
			return
		}
		e.groups = t.groups
		if e.group != nil && !slices.ContainsFunc(e.groups, func(g projectstore.RejectGroup) bool { return sameGroup(g, *e.group) }) {
			e.group = nil
			e.loadRows()
		}
		e.counted(int64(t.open))
		e.showGroups()
	})
}

func total(groups []projectstore.RejectGroup) (all projectstore.RejectGroup) {
	for _, g := range groups {
		all.Count, all.Open = all.Count+g.Count, all.Open+g.Open
	}
	return all
}

// listed counts the rows of the picked group.
func (e *Errors) listed() projectstore.RejectGroup {
	return total(slices.DeleteFunc(slices.Clone(e.groups), func(g projectstore.RejectGroup) bool { return e.group != nil && !sameGroup(g, *e.group) }))
}

func (e *Errors) showGroups() {
	const mostGroups = 200
	item := func(title, note string, g projectstore.RejectGroup) pickItem {
		item := pickItem{title: title, note: note, count: humanize.Comma(int64(g.Count)), color: draw.Red}
		if g.Open == 0 {
			item.note, item.color = "None open · "+note, draw.Green
		} else if g.Open < g.Count {
			item.note = humanize.Comma(int64(g.Open)) + " open · " + note
		}
		return item
	}
	items := []pickItem{item("All rejects", kit.Count(len(e.groups), "group"), total(e.groups))}
	picked := 0
	for i, g := range e.groups[:min(len(e.groups), mostGroups)] {
		if e.group != nil && sameGroup(g, *e.group) {
			picked = i + 1
		}
		items = append(items, item(cmp.Or(g.Field, "Whole row"), strings.ReplaceAll(g.Code, "_", " ")+" · "+e.source.Title(g.Node), g))
	}
	e.groupList.set(items, picked)
	e.showReplay()
}

func (e *Errors) showReplay() {
	open, label := e.listed().Open, "Replay"
	if e.tallying.Busy() {
		open = 0 // not known yet
	}
	if open > 0 {
		label += " " + kit.Count(open, "row")
	}
	e.replay.SetLabel(label)
	e.replay.SetEnabled(open > 0)
	e.more.SetEnabled(!e.tallying.Busy())
	e.body.Refresh()
}

func (e *Errors) pickGroup(index int) {
	e.group = nil
	if index > 0 {
		e.group = new(e.groups[index-1])
	}
	e.showGroups()
	e.loadRows()
}

// sortBy sorts by a column, or the other way round if it does so already.
func (e *Errors) sortBy(order string) {
	e.query.SortBy, e.query.Descending = order, e.query.SortBy == order && !e.query.Descending
	e.loadRows()
}

func (e *Errors) sortMenu() (items []kit.MenuItem) {
	for _, column := range e.list.columns {
		item := kit.MenuItem{Label: column.title, Checked: column.order == e.query.SortBy, Action: func() { e.sortBy(column.order) }}
		if item.Checked {
			item.Hint = "reverse"
		}
		items = append(items, item)
	}
	return items
}

func (e *Errors) showSelected() {
	row, d := e.list.Selected(), e.detail
	r, arrived := e.list.at(row)
	if arrived {
		place := "This row has no source line"
		dismiss := "Dismiss"
		open := e.source.Fixable && r.State == projectstore.StateOpen
		if r.Line > 0 {
			place = "Line " + humanize.Comma(r.Line) + " of " + baseName(r.File)
		}
		if r.State == projectstore.StateDismissed {
			dismiss = "Reopen"
		}
		d.place.Set(place)
		d.reason.Set(kit.OneLine(r.Reason + " (" + r.Code + ")"))
		d.excerpt.Set(r.Raw, r.Mark[0], r.Mark[1])
		d.dismiss.SetLabel(dismiss)
		kit.SetVisible(d.open, e.source.Explainable(r.Reject))
		kit.SetVisible(d.editValue, open && hasValue(r))
		kit.SetVisible(d.editRow, open && (r.Row != nil || r.Layout != ""))
		kit.SetVisible(d.dismiss, e.source.Fixable && r.State != projectstore.StateReplayed)
		d.Refresh()
	}
	if shown := row >= 0; d.Visible() != shown {
		kit.SetVisible(d.Container, shown)
		e.body.Refresh()
		if shown {
			e.list.Reveal(row) // the detail may have covered it
		}
	}
}
