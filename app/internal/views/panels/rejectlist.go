package panels

import (
	"context"
	"path/filepath"
	"slices"

	"stevedore/app/internal/background"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/projectstore"
)

// rejectList is a grid of the rejects that a query picks. It holds their ids, and only a few pages of the rejects themselves.
type rejectList struct {
	*kit.EditableGrid
	columns []rejectColumn
	title   func(node string) string
	// changed reports that other rows are at hand.
	changed func()

	store   *projectstore.Store
	query   projectstore.RejectQuery
	ids     []int64
	listing background.Job
	pager   *background.Pager[projectstore.Reject]
}

type rejectColumn struct {
	title string
	order string // one of projectstore.RejectOrders
	cell  func(l *rejectList, r projectstore.Reject) kit.Cell
}

var (
	stateColumn   = rejectColumn{"State", "state", func(_ *rejectList, r projectstore.Reject) kit.Cell { return stateCell(r) }}
	rejectColumns = []rejectColumn{
		{"Line", "line", func(_ *rejectList, r projectstore.Reject) kit.Cell { return line(r.Line) }},
		{"Field", "field", func(_ *rejectList, r projectstore.Reject) kit.Cell { return plain(r.Field) }},
		{"Value", "value", func(_ *rejectList, r projectstore.Reject) kit.Cell { return valueCell(r) }},
		{"Reason", "reason", func(_ *rejectList, r projectstore.Reject) kit.Cell { return plain(r.Reason) }},
		{"File", "file", func(_ *rejectList, r projectstore.Reject) kit.Cell { return dim(baseName(r.File)) }},
		{"Component", "node", func(l *rejectList, r projectstore.Reject) kit.Cell { return dim(l.title(r.Node)) }},
	}
)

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
	switch mended := r.Fixed || r.State == projectstore.StateReplayed; {
	case r.Field == "" && r.Value == "":
		return kit.Cell{}
	case mended && r.Value == "":
		return kit.Value(nil)
	case mended:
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

func newRejectList(changed func()) *rejectList {
	return &rejectList{EditableGrid: kit.NewEditableGrid(), columns: rejectColumns, changed: changed, pager: &background.Pager[projectstore.Reject]{}}
}

// clear empties the list, and says why.
func (l *rejectList) clear(advice string) {
	l.StopEditing()
	l.listing.Cancel()
	l.pager.Close()
	l.ids = nil
	l.Advise(advice)
	l.changed()
}

// load lists what a query picks, or shows the advice if that is nothing.
func (l *rejectList) load(store *projectstore.Store, query projectstore.RejectQuery, advice string) {
	l.clear("Reading the error data…")
	l.store, l.query = store, query
	background.Run(&l.listing, func(ctx context.Context) ([]int64, error) { return store.RejectIDs(ctx, query) }, func(ids []int64, err error) {
		switch {
		case err != nil:
			l.clear(kit.Sentence(err.Error()))
		case len(ids) == 0:
			l.clear(advice)
		default:
			l.ids = ids
			l.reread()
			l.Select(0)
			l.changed()
		}
	})
}

// reread fetches the listed rows again. They keep their places, so that one does not slip away as it is edited.
func (l *rejectList) reread() {
	if len(l.ids) == 0 {
		return
	}
	store := l.store
	run := l.query.Run
	ids := l.ids
	l.pager.Close()
	l.pager = &background.Pager[projectstore.Reject]{
		Fetch: func(_ context.Context, offset, limit int) ([]projectstore.Reject, error) {
			return readRejects(store, run, ids[offset:min(offset+limit, len(ids))])
		},
		Arrived: func(err error) {
			if err != nil {
				l.clear(kit.Sentence(err.Error()))
			}
			l.Refresh()
			l.changed()
		},
	}
	l.SetSource(l.headings(), len(ids), l.cells)
}

func readRejects(store *projectstore.Store, run int64, ids []int64) ([]projectstore.Reject, error) {
	page := make([]projectstore.Reject, len(ids))
	return page, store.EachReject(projectstore.RejectQuery{Run: run, IDs: ids}, 0, -1, func(r projectstore.Reject) error {
		page[slices.Index(ids, r.ID)] = r
		return nil
	})
}

func (l *rejectList) headings() []kit.Heading {
	headings := make([]kit.Heading, len(l.columns))
	for i, column := range l.columns {
		headings[i].Title = column.title
		if column.order == l.query.SortBy {
			headings[i].Title += map[bool]string{false: " ↑", true: " ↓"}[l.query.Descending]
		}
	}
	return headings
}

func (l *rejectList) cells(row int) []kit.Cell {
	r, arrived := l.at(row)
	if !arrived {
		return nil
	}
	cells := make([]kit.Cell, len(l.columns))
	for i, column := range l.columns {
		cells[i] = column.cell(l, r)
	}
	return cells
}

func (l *rejectList) at(row int) (r projectstore.Reject, arrived bool) {
	if row < 0 || row >= len(l.ids) {
		return r, false
	}
	return l.pager.At(row)
}
