package panels

import (
	"context"
	"path/filepath"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/app/internal/kit"
	"stevedore/canvas/sketch"
	"stevedore/connectors/record"
)

// Errors pages through a run's error data, and shows the source line of the selected row.
type Errors struct {
	kit.Tab
	grid            *kit.Grid
	export, details *kit.Button
	explainable     func(record.Reject) bool
	pager           *background.Pager[record.Reject]
	detail          *fyne.Container
	place           *kit.Text
	reason          *kit.Text
	excerpt         *kit.Excerpt
}

// RejectSource is one run's error data.
type RejectSource struct {
	Count int
	// Fetch reads a page, off the UI thread.
	Fetch func(ctx context.Context, offset, limit int) ([]record.Reject, error)
	// Title names a node.
	Title func(node string) string
	// Explainable tells whether there are details to open.
	Explainable func(record.Reject) bool
}

func newErrors(export func(), explain func(record.Reject)) *Errors {
	e := &Errors{
		grid: kit.NewGrid(), export: kit.NewButton("Export", "file-out", kit.Quiet, export), pager: &background.Pager[record.Reject]{},
		place: kit.NewLabel("", sketch.Label), reason: kit.NewLabel("", sketch.Small.In(sketch.Red)), excerpt: kit.NewExcerpt(),
	}
	e.grid.OnOpen = func(row int) {
		if r, arrived := e.pager.At(row); arrived && e.explainable(r) {
			explain(r)
		}
	}
	e.details = kit.NewButton("Details…", "eye", kit.Link, func() { e.grid.OnOpen(e.grid.Selected()) })
	e.detail = kit.Column(0, kit.Rule(), kit.Pad(14, 8, kit.Column(5, kit.Row(10, e.place, kit.Grow(e.reason), e.details), e.excerpt)))
	e.Tab = kit.Tab{Title: "Error data", Content: kit.Column(0, kit.Grow(e.grid), e.detail)}
	e.grid.OnSelect = func(int) { e.showSelected() }
	return e
}

// Advise empties the tab, and says why.
func (e *Errors) Advise(advice string) {
	e.pager.Close()
	e.export.SetEnabled(false)
	e.grid.Advise(advice)
	e.showSelected()
}

// Show lists error data.
func (e *Errors) Show(source RejectSource) {
	e.Advise("")
	e.export.SetEnabled(true)
	e.explainable = source.Explainable
	e.pager = &background.Pager[record.Reject]{Fetch: source.Fetch, Arrived: func(err error) {
		if err != nil {
			e.Advise(kit.Sentence(err.Error()))
		}
		e.grid.Refresh()
		e.showSelected()
	}}
	e.grid.SetSource(kit.Headings("Line", "File", "Component", "Field", "Value", "Reason"), source.Count, func(row int) []kit.Cell {
		r, arrived := e.pager.At(row)
		if !arrived {
			return nil
		}
		value := kit.Cell{Text: r.Value, Style: kit.Bad}
		if r.Field == "" && r.Value == "" {
			value = kit.Cell{}
		}
		return []kit.Cell{line(r.Line), dim(baseName(r.File)), plain(source.Title(r.Node)), plain(r.Field), value, plain(r.Reason)}
	})
}

func (e *Errors) showSelected() {
	row, shown := e.grid.Selected(), false
	if row >= 0 {
		var r record.Reject
		if r, shown = e.pager.At(row); shown {
			place := "This row has no source line"
			if r.Line > 0 {
				place = "Line " + humanize.Comma(r.Line) + " of " + baseName(r.File)
			}
			e.place.Set(place)
			kit.SetVisible(e.details, e.explainable(r))
			e.reason.Set(kit.OneLine(r.Reason + " (" + r.Code + ")"))
			e.excerpt.Set(r.Raw, r.Mark[0], r.Mark[1])
		}
	}
	kit.SetVisible(e.detail, shown)
	e.Content.Refresh()
	if shown {
		e.grid.Reveal(row) // the detail may have covered it
	}
}

func baseName(path string) string {
	if path == "" {
		return ""
	}
	return filepath.Base(path)
}
