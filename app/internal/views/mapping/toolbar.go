package mapping

import (
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// toolbar has the editor's buttons: those at the foot of the dialog, and those that stand beside each list.
type toolbar struct {
	*fyne.Container
	forInputs  []fyne.CanvasObject
	forOutputs *fyne.Container

	draft      *draft
	undo, redo *kit.Button
	keep       *kit.Check
	summary    *kit.Text
}

func newToolbar(d *draft, c commands) *toolbar {
	t := &toolbar{
		draft:   d,
		undo:    kit.NewButton("Undo", "undo", kit.Quiet, c.fromButton(c.undo)),
		redo:    kit.NewButton("Redo", "redo", kit.Quiet, c.fromButton(c.redo)),
		keep:    kit.NewCheck("Keep the input's columns", d.keep, c.keepInput),
		summary: kit.NewLabel("", draw.Small),
	}

	match := kit.NewButton("Match by name", "mapper", kit.Secondary, c.matchByName)
	t.forInputs = []fyne.CanvasObject{kit.NewButton("Map", "right", kit.Link, c.mapSelected)}
	if d.pairsOnly() {
		t.forOutputs = kit.Row(0, kit.NewButton("Unmap", "trash", kit.Quiet, c.fromButton(c.remove)))
		t.Container = kit.Row(8, match, kit.Row(0, t.undo, t.redo), t.summary)
		return t
	}

	t.forInputs = append(t.forInputs, kit.NewButton("Add", "plus", kit.Link, c.addSelected))
	t.forOutputs = kit.Row(8,
		kit.NewButton("Up", "up", kit.Link, c.fromButton(func() { c.move(true) })),
		kit.NewButton("Down", "down", kit.Link, c.fromButton(func() { c.move(false) })),
		kit.NewButton("Drop", "trash", kit.Link, c.fromButton(c.remove)))
	add := kit.NewButton("Add column", "plus", kit.Secondary, c.addColumn)
	t.Container = kit.Row(8, match, add, kit.Row(0, t.undo, t.redo), kit.Pad(6, 0, t.keep), t.summary)
	return t
}

func (t *toolbar) showSelection(inputs int, outputs []row) {
	for _, button := range t.forInputs {
		kit.SetAllEnabled(button, inputs > 0)
	}
	kit.SetAllEnabled(t.forOutputs, slices.ContainsFunc(outputs, func(r row) bool { return !r.unmapped }))
}

// showDraft takes the reason why a FieldMap has no table.
func (t *toolbar) showDraft(noTable string) {
	const longest = 600
	d := t.draft
	t.undo.SetEnabled(len(d.done) > 0)
	t.redo.SetEnabled(len(d.undone) > 0)
	t.keep.Set(d.keep)

	var required, wrong int
	for _, l := range d.lines {
		if l.isError() && l.unmapped {
			required++
		} else if l.isError() {
			wrong++
		}
	}

	switch {
	case required > 0:
		t.summary.SetStyled(kit.Count(required, "required column")+" not mapped", draw.Label.In(draw.Red))
	case wrong > 0:
		t.summary.SetStyled(kit.Count(wrong, "column")+" with an error", draw.Label.In(draw.Red))
	case len(d.target) > 0:
		t.summary.SetStyled("Every required column of the table is mapped", draw.Small.In(draw.Green))
	case d.pairsOnly() && len(d.lines) > 0:
		t.summary.SetStyled(draw.Small.Fit(noTable, longest), draw.Small.In(draw.Amber))
	default:
		t.summary.SetStyled(kit.Count(len(d.lines), "output column"), draw.Small)
	}
}
