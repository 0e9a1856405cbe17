package panels

import (
	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/projectstore"
)

// rejectDetail is the strip under the error data, about the selected row.
type rejectDetail struct {
	*fyne.Container
	panel  *Errors
	editor *rejectEditor

	place, reason                        *kit.Text
	excerpt                              *kit.Excerpt
	explain, editValue, editRow, dismiss *kit.Button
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
		reason:    kit.NewLabel("", draw.Small.In(draw.Red)),
		excerpt:   kit.NewExcerpt(),
		explain:   link("Details…", func(r projectstore.Reject) { panel.OnExplain(r.Reject) }),
		editValue: link("Edit value", editor.editValue),
		editRow:   link("Edit row…", editor.editRow),
		dismiss:   link("Dismiss", editor.toggleDismissed),
	}
	top := kit.Row(8, d.place, kit.Grow(d.reason), d.explain, d.editValue, d.editRow, d.dismiss)
	d.Container = kit.Column(0, kit.Rule(), kit.Pad(12, 5, kit.Column(4, top, d.excerpt)))
	return d
}

func (d *rejectDetail) show(r projectstore.Reject) {
	place := "This row has no source line"
	if r.Line > 0 {
		place = "Line " + humanize.Comma(r.Line) + " of " + baseName(r.File)
	}

	dismiss := "Dismiss"
	if r.State == projectstore.StateDismissed {
		dismiss = "Reopen"
	}

	d.place.Set(place)
	d.reason.Set(kit.OneLine(r.Reason + " (" + r.Code + ")"))
	d.excerpt.Set(r.Raw, r.Mark[0], r.Mark[1])
	d.dismiss.SetLabel(dismiss)

	fixable := d.panel.model.Source.Fixable
	editable := fixable && r.State == projectstore.StateOpen
	kit.SetVisible(d.explain, d.panel.CanExplain(r.Reject))
	kit.SetVisible(d.editValue, editable && hasValue(r))
	kit.SetVisible(d.editRow, editable && (r.Row != nil || r.Layout != ""))
	kit.SetVisible(d.dismiss, fixable && r.State != projectstore.StateReplayed)
	d.Refresh()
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
