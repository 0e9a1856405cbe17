package panels

import (
	"path/filepath"

	"stevedore/app/internal/session/rejects"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/projectstore"
)

// rejectGrid shows a rejects.List.
type rejectGrid struct {
	*kit.EditableGrid
	list       *rejects.List
	columns    []rejectColumn
	noMatch    string // what is said when the list's query picks nothing
	title      func(node string) string
	reword     func(text string) string
	showsState bool
	// hasDetail says that a strip below has the selected row's file and its whole reason.
	hasDetail bool
	// onRows reports that other rows are at hand.
	onRows func()
}

type rejectColumn struct {
	title string
	order string // one of projectstore.RejectOrders
	cell  func(g *rejectGrid, r projectstore.Reject) kit.Cell
}

var (
	stateColumn  = rejectColumn{"State", "state", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return stateCell(r) }}
	itemColumn   = rejectColumn{"Item", "item", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return dim(baseName(r.Item)) }}
	fileColumn   = rejectColumn{"File", "file", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return dim(baseName(r.File)) }}
	lineColumn   = rejectColumn{"Line", "line", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return line(r.Line) }}
	keyColumn    = rejectColumn{"Row", "line", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return keyCell(r) }}
	fieldColumn  = rejectColumn{"Field", "field", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return plain(r.Field) }}
	valueColumn  = rejectColumn{"Value", "value", func(_ *rejectGrid, r projectstore.Reject) kit.Cell { return valueCell(r) }}
	reasonColumn = rejectColumn{"Reason", "reason", (*rejectGrid).reasonCell}
	nodeColumn   = rejectColumn{"Component", "node", func(g *rejectGrid, r projectstore.Reject) kit.Cell { return dim(g.title(r.Node)) }}
)

// chooseColumns leaves as much room as it can to the reason, which comes last and wraps.
func (g *rejectGrid) chooseColumns() {
	g.columns = nil
	if g.showsState {
		g.columns = append(g.columns, stateColumn)
	}
	if g.list.Origins.HaveItems {
		g.columns = append(g.columns, itemColumn)
	}
	if g.list.Origins.SeveralFiles || !g.hasDetail {
		g.columns = append(g.columns, fileColumn)
	}

	place := lineColumn
	if g.list.Origins.HaveKeys {
		place = keyColumn
	}

	g.columns = append(g.columns, place, fieldColumn, valueColumn, reasonColumn)
}

func (g *rejectGrid) reasonCell(r projectstore.Reject) kit.Cell { return plain(g.reword(r.Reason)) }

func keyCell(r projectstore.Reject) kit.Cell {
	if r.Key == "" {
		return line(r.Line)
	}
	return dim(r.Key)
}

func stateCell(r projectstore.Reject) kit.Cell {
	switch {
	case r.State == projectstore.StateReplayed:
		return kit.Cell{Text: "Replayed", Icon: "done", Color: draw.Green}
	case r.State == projectstore.StateDismissed:
		return kit.Cell{Text: "Dismissed", Style: kit.Dim, Icon: "skip", Color: draw.Muted}
	case r.Fixed:
		return kit.Cell{Text: "Fixed", Icon: "edit", Color: draw.Blue}
	}
	return kit.Cell{Text: "Open", Icon: "fail", Color: draw.Red}
}

func valueCell(r projectstore.Reject) kit.Cell {
	switch corrected := r.Fixed || r.State == projectstore.StateReplayed; {
	case r.Field == "" && r.Value == "":
		return kit.Cell{}
	case corrected && r.Value == "":
		return kit.Value(nil)
	case corrected:
		return code(r.Value)
	}
	return kit.Cell{Text: r.Value, Style: kit.Bad}
}

func baseName(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Base(path)
}

func newRejectGrid(list *rejects.List, noMatch string) *rejectGrid {
	g := &rejectGrid{EditableGrid: kit.NewEditableGrid(), list: list, noMatch: noMatch, onRows: func() {}}
	g.reword = func(text string) string { return text }
	g.WrapsLast = true
	g.chooseColumns()
	list.OnChange = g.listChanged
	return g
}

func (g *rejectGrid) listChanged(change rejects.ListChange) {
	switch change {
	case rejects.Cleared:
		g.clear("")
	case rejects.Reading:
		g.clear("Reading the error data…")
	case rejects.SearchingText:
		g.clear("Searching…")
	case rejects.NoMatch:
		g.clear(g.noMatch)
	case rejects.ReadFailed:
		g.clear(kit.Sentence(g.list.Err.Error()))
	case rejects.Listed:
		g.chooseColumns()
		g.SetSource(g.headings(), g.list.Len(), g.cells)
		g.Select(0)
	case rejects.Reread:
		g.SetSource(g.headings(), g.list.Len(), g.cells)
	case rejects.PageArrived:
		g.Refresh()
	}

	g.onRows()
}

func (g *rejectGrid) clear(why string) {
	g.StopEditing()
	g.ShowEmpty(why)
}

func (g *rejectGrid) selectedReject() (r projectstore.Reject, arrived bool) {
	return g.list.At(g.Selected())
}

func (g *rejectGrid) headings() []kit.Heading {
	headings := make([]kit.Heading, len(g.columns))
	for i, column := range g.columns {
		headings[i].Title = column.title
		switch {
		case column.order != g.list.Query.SortBy:
		case g.list.Query.Descending:
			headings[i].Title += " ↓"
		default:
			headings[i].Title += " ↑"
		}
	}
	return headings
}

func (g *rejectGrid) cells(row int) []kit.Cell {
	r, arrived := g.list.At(row)
	if !arrived {
		return nil
	}
	cells := make([]kit.Cell, len(g.columns))
	for i, column := range g.columns {
		cells[i] = column.cell(g, r)
	}

	return cells
}
