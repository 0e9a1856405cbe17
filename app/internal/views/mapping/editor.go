package mapping

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/expr"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// SampleRows is how many input rows the editor has room to show results for.
const SampleRows = 5

// Editor is the open dialog. It reports every change at once.
type Editor struct {
	model
	changed  func(form.Values)
	reported form.Values

	lookup                      template.Lookup
	samples                     *record.Batch
	noInput, noSamples, noTable string // what is said in their place

	lines    []row
	checks   []rowCheck
	selected int // a line, or -1
	dragged  int // an input, or -1
	pointer  fyne.Position

	sheet               *kit.Drawing
	tools, detail, body *fyne.Container
	keepBox             *kit.Check
	summary             *kit.Text
	name, dataType      *kit.Entry
	expression          *textedit.Editor
	notes               *form.Notes
	results             *kit.Picture
}

// Open shows the editor for a node's mapping. It passes changed the properties that an edit has changed.
func Open(
	window fyne.Canvas, title string, property components.Property, context form.Context, changed func(form.Values), closed func(),
) *Editor {
	e := &Editor{
		model: readModel(property, context.Node.Value), changed: changed, selected: -1, dragged: -1, noSamples: "Reading the first rows…",
		summary: kit.NewLabel("", draw.Small), notes: form.NewNotes(),
	}
	e.reported = e.values()
	e.sheet = kit.NewDrawing(0, 0, e.paintSheet)
	e.results = kit.NewPicture(0, 28, e.paintSamples)
	match := kit.NewButton("Match by name", "mapper", kit.Secondary, e.match)
	hint := "Drag an input onto an output to map it, or below the outputs to add it. Click an output to edit it."
	if e.pairsOnly() {
		e.tools = kit.Row(8, match, kit.Grow(e.summary))
		e.detail = e.newPairDetail()
		e.noTable = "Looking at the table…"
		hint = "Drag a stream field onto a table field to map it. Click a table field to see samples, or to unmap it."
	} else {
		e.keepBox = kit.NewCheck("Keep the input's columns", e.keep, func(on bool) {
			e.keep = on
			e.applyChange(-1)
		})
		add := kit.NewButton("Add column", "plus", kit.Secondary, e.addColumn)
		e.tools = kit.Row(8, match, add, kit.Pad(8, 0, e.keepBox), kit.Gap(), e.summary)
		e.detail = e.newDetail(context.Variables)
	}

	e.body = kit.Column(8, e.tools, kit.Pad(0, 2, kit.NewPicture(0, 16, e.paintHeadings)), kit.Grow(kit.Scroll(e.sheet)), e.detail)
	dialog := kit.NewDialog(window, title, 1220, 800, e.body)
	dialog.OnDismiss = closed
	dialog.AddLeft(kit.NewLabel(hint, draw.Small)).
		Button("Done", kit.Primary, dialog.Dismiss).Open()
	return e
}

func (e *Editor) newDetail(variables form.Variables) *fyne.Container {
	setter := func(field string) func(string) {
		return func(text string) { e.applyChange(e.set(e.lines[e.selected], field, text)) }
	}
	e.name = kit.NewEntry("", "", func(name string) { e.applyChange(e.rename(e.selected, name)) })
	e.dataType = kit.NewEntry("", "As computed", setter("type"))
	e.dataType.WithAction("down", func() { e.dataType.ShowOptions(append([]kit.Option{{Label: "As computed"}}, form.Types...), "") })
	e.expression = textedit.NewField("", textedit.Expression, 1, setter("expr"))
	e.expression.Complete = func(before string) []kit.Suggestion { return form.CompleteExpression(before, e.input, variables) }
	onOutput := func(act func(index int)) func() {
		return func() {
			if !e.lines[e.selected].unmapped {
				act(e.selected)
				e.selectRow(e.selected)
			}
		}
	}
	mover := func(by int) func() { return onOutput(func(index int) { e.applyChange(e.move(index, by)) }) }
	actions := kit.Row(6, kit.NewButton("Up", "up", kit.Secondary, mover(-1)), kit.NewButton("Down", "down", kit.Secondary, mover(1)),
		kit.NewButton("Drop", "trash", kit.Secondary, onOutput(func(index int) {
			e.remove(e.lines[index])
			e.selected = -1
			e.applyChange(-1)
		})))
	return kit.Column(8, kit.Rule(),
		kit.Row(10, kit.Sized(190, 0, kit.Labelled("Name", e.name)), kit.Sized(150, 0, kit.Labelled("Type", e.dataType)),
			kit.Grow(kit.Labelled("Expression", e.expression)), kit.Sized(actions.MinSize().Width, 0, kit.Labelled(" ", actions))),
		e.notes.Container, e.results)
}

// SetDesign gives the editor the schemas on both sides, and the variables.
func (e *Editor) SetDesign(node engine.NodeDesign, lookup template.Lookup) {
	e.input = node.Inputs[script.In]
	e.lookup = lookup
	if !e.pairsOnly() {
		e.target = node.Wanted
	}
	e.noInput = "Finding the input's columns…"
	if lookup != nil {
		e.noInput = "No input columns are known. Link an input that can be read."
	}
	e.show(e.selectedItem())
}

// SetSamples gives the editor the input's first rows, or the reason why there are none.
func (e *Editor) SetSamples(rows *record.Batch, err error) {
	e.samples = rows
	e.noSamples = "None."
	if err != nil {
		e.noSamples = "None. " + kit.Sentence(err.Error())
	}
	e.show(e.selectedItem())
}

func (e *Editor) selectedItem() int {
	if e.selected < 0 {
		return -1
	}
	return e.lines[e.selected].item
}

// applyChange reports what has changed, and selects the line of an item unless that is -1.
func (e *Editor) applyChange(item int) {
	values := e.values()
	changes := maps.Clone(values)
	maps.DeleteFunc(changes, func(name string, _ json.RawMessage) bool { return bytes.Equal(values[name], e.reported[name]) })
	e.reported = values
	e.changed(changes)
	e.show(item)
}

func (e *Editor) show(item int) {
	previous := ""
	if e.selected >= 0 {
		previous = e.lines[e.selected].name
	}

	e.lines = e.rows()
	e.checks = nil
	e.selected = slices.IndexFunc(e.lines, func(r row) bool {
		if item >= 0 {
			return r.item == item
		}
		return previous != "" && r.name == previous
	})
	samples := e.samples
	if samples != nil && !slices.Equal(samples.Schema, e.input) {
		samples = nil
	}

	for _, r := range e.lines {
		var v rowCheck
		if e.lookup != nil && len(e.input) > 0 {
			v = checkRow(r, e.input, e.lookup, samples)
			if v.label == "" && r.target == nil && len(e.target) > 0 {
				v = v.with("Not in the table", true, "the target table has no column %s.", r.name)
			}
		}
		e.checks = append(e.checks, v)
	}

	if !e.pairsOnly() {
		e.keepBox.Set(e.keep)
	}

	e.showSummary()
	e.sheet.Minimum.Height = rowPitch * float32(max(len(e.input), len(e.lines)+1, 5))
	e.showDetail()
}

func (e *Editor) showSummary() {
	required := 0
	for _, r := range e.lines {
		if r.unmapped && r.target.Required() {
			required++
		}
	}

	switch {
	case required > 0:
		e.summary.SetStyled(kit.Count(required, "required column")+" not mapped", draw.Label.In(draw.Red))
	case len(e.target) > 0:
		e.summary.SetStyled("Every required column of the table is mapped", draw.Small.In(draw.Green))
	case e.pairsOnly() && len(e.lines) > 0:
		e.summary.SetStyled(e.noTable, draw.Small.In(draw.Amber))
	default:
		e.summary.SetStyled(kit.Count(len(e.lines), "output column"), draw.Small)
	}
}

func (e *Editor) showDetail() {
	var problems []form.Problem
	if e.selected >= 0 && e.checks[e.selected].label != "" {
		problems = append(problems, e.checks[e.selected].problem)
	}
	e.notes.Set(problems)
	if e.selected < 0 && e.detail.Visible() {
		kit.CanvasOf(e.detail).Unfocus()
	}
	kit.SetVisible(e.detail, e.selected >= 0)
	e.body.Refresh()
}

// selectRow selects a line, or none if the index is -1, and puts it in the fields.
func (e *Editor) selectRow(index int) {
	e.selected = index
	if index >= 0 && !e.pairsOnly() {
		r := e.lines[index]
		e.name.Set(r.name)
		e.dataType.Set(r.declaredType)
		e.expression.Set(r.source)
		e.expression.Placeholder = r.expression()
		if r.unmapped {
			e.expression.Placeholder = "Such as upper(name)"
		}
	}
	e.showDetail()
}

func (e *Editor) match() {
	if e.matchByName() == 0 {
		const text = "No further input has the name of an unmapped column. Drag an input onto a column to map it."
		kit.ShowMessage(kit.CanvasOf(e.sheet), "Match by name", text)
	}
	e.applyChange(-1)
	e.selectRow(e.selected)
}

func (e *Editor) addColumn() {
	e.applyChange(e.add(e.freeName("column"), ""))
	e.selectRow(e.selected)
	e.name.Focus()
	e.name.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// dropInput maps an input to the output at a point of the sheet or, below the outputs, to a new one.
func (e *Editor) dropInput(input int, at fyne.Position) {
	e.dragged = -1
	name := e.input[input].Name
	index := int(at.Y / rowPitch)
	switch {
	case at.X < inputWidth+linesWidth/2 || at.Y < 0:
	case index < len(e.lines):
		e.applyChange(e.set(e.lines[index], "expr", expr.QuoteColumn(name)))
	case !e.pairsOnly():
		e.applyChange(e.add(e.freeName(name), expr.QuoteColumn(name)))
	}
	e.selectRow(e.selected)
}
