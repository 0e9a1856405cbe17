package panels

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/projectstore"
)

// rejectDetail is the strip under the error data, about the selected row.
type rejectDetail struct {
	*fyne.Container
	panel  *Errors
	editor *rejectEditor

	place, reason                                 *kit.Text
	excerpt                                       *kit.Excerpt
	explain, columns, editValue, editRow, dismiss *kit.Button
	// header stays in view, and body scrolls if the panel is too low for it.
	header, body fyne.CanvasObject
}

func newRejectDetail(panel *Errors, editor *rejectEditor) *rejectDetail {
	link := func(label string, act func(projectstore.Reject)) *kit.Button {
		return kit.NewButton(label, "", kit.Link, func() {
			if r, arrived := panel.grid.selectedReject(); arrived {
				act(r)
			}
		})
	}
	d := &rejectDetail{
		panel:     panel,
		editor:    editor,
		place:     kit.NewLabel("", draw.Label),
		reason:    kit.NewProblemNote(),
		excerpt:   kit.NewExcerpt(),
		explain:   link("Details…", func(r projectstore.Reject) { panel.OnExplain(r.Reject) }),
		editValue: link("Edit value", editor.editValue),
		editRow:   link("Edit row…", editor.editRow),
		dismiss:   link("Dismiss", editor.toggleDismissed),
	}
	d.columns = link("Trace…", d.offerColumns)
	d.columns.Tip = "Show on the canvas where one of this row's columns comes from"

	top := kit.Row(6, kit.Grow(d.place), d.explain, d.columns, d.editValue, d.editRow, d.dismiss)
	d.header = kit.Column(0, kit.Rule(), kit.Pad(12, 3, top))
	d.body = container.New(layout.NewCustomPaddedLayout(0, 5, 12, 12), kit.Column(4, d.reason, d.excerpt))
	d.Container = kit.Column(0, d.header, kit.Grow(kit.Scroll(d.body)))
	return d
}

func (d *rejectDetail) show(r projectstore.Reject) {
	dismiss := "Dismiss"
	if r.State == projectstore.StateDismissed {
		dismiss = "Reopen"
	}

	d.place.Set(placeOf(r.Reject))
	reason := kit.OneLine(d.panel.Reworded(r.Reason))
	if r.Field != "" {
		reason = kit.OneLine(r.Field) + ": " + reason
	}
	d.reason.Set(d.panel.NodeTitle(r.Node) + " › " + reason)
	d.excerpt.Set(r.Raw, r.Mark[0], r.Mark[1])
	d.dismiss.SetLabel(dismiss)

	fixable := d.panel.model.Source.Fixable
	editable := fixable && r.State == projectstore.StateOpen
	kit.SetVisible(d.explain, d.panel.CanExplain(r.Reject))
	kit.SetVisible(d.columns, d.panel.OnColumn != nil && r.Row != nil)
	kit.SetVisible(d.editValue, editable && hasValue(r))
	kit.SetVisible(d.editRow, editable && (r.Row != nil || r.Layout != ""))
	kit.SetVisible(d.dismiss, fixable && r.State != projectstore.StateReplayed)
	d.Refresh()
}

func placeOf(r record.Reject) string {
	switch {
	case r.Key != "":
		return "Row " + kit.OneLine(r.Key) + " of " + r.File
	case r.Line > 0:
		return "Line " + humanize.Comma(r.Line) + " of " + baseName(r.File)
	}
	return "This row has no source line"
}

// offerColumns lists the row's columns with their values, for the user to pick one.
func (d *rejectDetail) offerColumns(r projectstore.Reject) {
	const hintWidth = 200
	d.panel.model.ReadColumns(r, func(columns record.Schema, err error) {
		if err != nil {
			d.panel.OnInfo(kit.Sentence(err.Error()))
			return
		}

		var items []kit.MenuItem
		for i, field := range columns[:min(len(columns), len(r.Row))] {
			hint := draw.Small.Fit(kit.OneLine(*cmp.Or(r.Row[i], new("NULL"))), hintWidth)
			items = append(items, kit.MenuItem{Label: field.Name, Hint: hint, Action: func() { d.panel.pickColumn(r, field.Name) }})
		}
		kit.DropMenu(d.columns, items)
	})
}

// openSelected does what the first of the strip's buttons would, for a double click on the row.
func (d *rejectDetail) openSelected() {
	switch r, arrived := d.panel.grid.selectedReject(); {
	case !arrived:
	case d.panel.CanExplain(r.Reject):
		d.panel.OnExplain(r.Reject)
	case d.editValue.Visible():
		d.editor.editValue(r)
	case d.editRow.Visible():
		d.editor.editRow(r)
	}
}

// listAndDetail lays out the list of rejects above their detail. That gets the height it needs, as far as the list can spare it.
type listAndDetail struct{ detail *rejectDetail }

func (listAndDetail) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

func (l listAndDetail) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	const listHeight = 92 // its headings, and two rows
	const roomToWrap = 300
	l.detail.panel.grid.CutsLast = size.Height < roomToWrap

	var height float32
	if d := l.detail; d.Visible() {
		d.body.Resize(fyne.NewSize(size.Width, d.body.Size().Height)) // its text wraps at that width
		header := d.header.MinSize().Height
		height = min(header+d.body.MinSize().Height, max(size.Height-listHeight, header), size.Height)
	}

	draw.Rect{W: size.Width, H: size.Height - height}.Place(objects[0])
	draw.Rect{Y: size.Height - height, W: size.Width, H: height}.Place(objects[1])
}
