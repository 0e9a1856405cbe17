package mapping

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/background"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
)

// SampleRows is how many input rows the editor has room to show results for.
const SampleRows = 5

// The dialog takes the whole window, up to this size.
const dialogWidth, dialogHeight = 1800, 1100

// Events are what the editor reports. The values are the properties that differ from the script's, with nil for one to remove.
type Events struct {
	// Drafted follows each edit. The script is not to be changed yet.
	Drafted func(form.Values)
	// Closed has no values if the user has cancelled.
	Closed func(form.Values)
}

// Editor is the open dialog.
type Editor struct {
	draft    *draft
	events   Events
	window   fyne.Canvas
	commands commands

	inputs  *inputPane
	outputs *outputPane
	wires   *wires
	status  *status
	toolbar *toolbar
	detail  *detail // nil for a FieldMap

	dialog   *kit.Dialog
	body     *fyne.Container
	sides    []*fyne.Container // those whose layout depends on the input's names
	focusing background.Job
}

// Open shows the editor for a node's mapping.
func Open(window fyne.Canvas, title string, property components.Property, context form.Context, events Events) *Editor {
	e := &Editor{draft: newDraft(readModel(property, context.Node.Value)), events: events, window: window}
	e.commands = commands{e}
	e.toolbar = newToolbar(e.draft, e.commands)
	e.inputs = newInputPane(e.draft, e.commands.inputEvents(), e.toolbar.forInputs...)
	e.outputs = newOutputPane(e.draft, e.commands.outputEvents())
	e.wires = newWires(e.inputs, e.outputs)
	e.markPartners()

	e.body = kit.Column(0, kit.Grow(e.sideBySide(e.inputs.Container, e.outputs.Container, e.wires.Picture)))
	if e.draft.pairsOnly() {
		e.addPairDetail()
	} else {
		e.addDetail(context.Variables)
	}

	// Fyne takes the keyboard away on a click between the parts, and Ctrl+Z would then reach nothing.
	backdrop := kit.NewDrawing(0, 0, func(f *kit.Frame) { f.Zone(kit.Zone{Area: f.Area(), Tap: e.keepKeyboard}) })
	e.dialog = kit.NewDialog(window, title, dialogWidth, dialogHeight, container.NewStack(backdrop, e.body))
	e.dialog.OnDismiss = e.cancel
	e.dialog.AddLeft(e.toolbar.Container).Cancel("Cancel").Add(kit.NewButton("Done", "", kit.Primary, e.accept)).Open()

	e.show(nil)
	e.showSelection()
	window.Focus(e.outputs.list)
	e.focusing.After(0, e.keepKeyboard) // if a mouse button's release opened it, Fyne takes the keyboard away again
	return e
}

func (e *Editor) keepKeyboard() {
	if e.window.Overlays().Top() == e.dialog && e.window.Focused() == nil {
		e.window.Focus(e.outputs.list)
	}
}

func (e *Editor) sideBySide(objects ...fyne.CanvasObject) *fyne.Container {
	sides := container.New(sidesLayout{e.inputs}, objects...)
	e.sides = append(e.sides, sides)
	return sides
}

// markPartners tints, on each side, the rows that are joined to those chosen on the other.
func (e *Editor) markPartners() {
	e.inputs.list.isMarked = func(place int) bool {
		for chosen := range e.outputs.list.chosen {
			if slices.Contains(e.outputs.shown[chosen].sources, e.inputs.shown[place]) {
				return true
			}
		}
		return false
	}
	e.outputs.list.isMarked = func(place int) bool {
		isChosen := func(source int) bool { return e.inputs.list.chosen[e.inputs.placeOf(source)] }
		return slices.ContainsFunc(e.outputs.shown[place].sources, isChosen)
	}
}

func (e *Editor) addPairDetail() {
	e.outputs.noTable = "Looking at the table…"
	e.status = newStatus("Drag a stream field onto a table field to map it. Shift and Ctrl select several. " +
		"The arrow keys move in the lists and between them, and typing searches.")
	unmap := kit.Column(0, e.toolbar.forOutputs) // level with the samples
	e.body.Add(kit.Sized(0, 10, kit.Gap()))
	e.body.Add(kit.Row(16, kit.Grow(e.status.Picture), kit.Sized(e.toolbar.forOutputs.MinSize().Width, statusHeight, unmap)))
}

func (e *Editor) addDetail(variables form.Variables) {
	const least, leastAbove = 180, 160
	e.status = newStatus("Drag an input onto an output to map it, or select an output to edit it. Shift and Ctrl select several. " +
		"The arrow keys move in the lists and between them, and typing searches.")
	e.detail = newDetail(e.commands.detailEvents(variables), e.toolbar.forOutputs, e.status.Picture)
	functions := newFunctionPane(e.detail.insertFunction, e.commands.typedShortcut)

	height := &heightLayout{height: max(least, draw.Round(min(e.window.Size().Height, dialogHeight)/4))}
	grip := kit.NewDrawing(0, 12, func(f *kit.Frame) {
		f.Box(draw.Rect{X: f.Area().W/2 - 20, Y: 5, W: 40, H: 3}, draw.BorderStrong, 2)
		f.Zone(kit.Zone{Area: f.Area(), Cursor: desktop.VResizeCursor, Drag: func(to fyne.Position) {
			body := areaInWindow(e.body)
			height.height = max(min(body.Bottom()-to.Y-6, body.H-leastAbove), least)
			e.body.Refresh()
		}, Drop: func(fyne.Position) { e.keepKeyboard() }})
	})

	e.body.Add(grip)
	e.body.Add(container.New(height, e.sideBySide(functions.Container, e.detail.Container)))
}

// SetDesign gives the editor the schemas on both sides, and the variables.
func (e *Editor) SetDesign(node engine.NodeDesign, lookup template.Lookup) {
	target := node.Wanted
	if e.draft.pairsOnly() {
		target = e.draft.target
	}
	e.draft.setSchemas(node.Inputs[script.In], target, lookup)

	e.inputs.noColumns = "Finding the input's columns…"
	if lookup != nil {
		e.inputs.noColumns = "No input columns are known. Link an input that can be read."
	}
	e.show(keysOf(e.outputs.selected()))
}

// SetTable gives the editor of a FieldMap the table's columns, or the reason why there are none.
func (e *Editor) SetTable(columns []connectors.Column, missing string) {
	e.draft.setSchemas(e.draft.input.schema, columns, e.draft.lookup)
	e.outputs.noTable = missing
	e.show(keysOf(e.outputs.selected()))
}

// SetSamples gives the editor the input's first rows, or the reason why there are none.
func (e *Editor) SetSamples(rows *record.Batch, err error) {
	e.draft.setSamples(rows)
	e.status.noSamples = "None."
	if err != nil {
		e.status.noSamples = "None. " + kit.Sentence(err.Error())
	}
	e.show(keysOf(e.outputs.selected()))
}

// show lists the draft's rows, with some outputs chosen.
func (e *Editor) show(selected []rowKey) {
	widestInput, wasChosen := e.inputs.names.widest, len(e.outputs.list.chosen)
	e.inputs.show(e.inputs.selected())
	e.outputs.show(selected, true)
	if e.inputs.names.widest != widestInput {
		for _, sides := range e.sides {
			sides.Refresh()
		}
	}

	e.toolbar.showDraft(e.outputs.noTable)
	if len(e.outputs.list.chosen) != wasChosen {
		e.showSelection()
		return
	}
	if e.detail != nil {
		e.detail.show(e.outputs.selectedLines())
	}
	e.repaint()
}

// showSelection puts the chosen outputs in the fields.
func (e *Editor) showSelection() {
	e.draft.endTyping()
	if e.detail != nil {
		e.detail.fill(e.outputs.selectedLines())
	}
	e.repaint()
}

func (e *Editor) repaint() {
	e.toolbar.showSelection(len(e.inputs.list.chosen), e.outputs.selected())
	e.status.show(e.outputs.selectedLines())
	e.inputs.refresh()
	e.outputs.refresh()
	e.wires.Refresh()
}

func (e *Editor) accept() {
	if e.detail != nil && len(e.detail.lines) > 1 {
		e.detail.applyPattern() // what was typed for several columns would be lost
	}
	e.dialog.Close()
	e.close(e.draft.changes())
}

// cancel asks first, since one Escape too many would lose all the edits. The dialog has closed itself by now.
func (e *Editor) cancel() {
	if len(e.draft.changes()) == 0 {
		e.close(nil)
		return
	}

	e.dialog.Open()
	question := kit.NewMessage(e.window, "Discard the changes?", "The mapping will be as it was when you opened it.")
	question.OnDismiss = e.keepKeyboard
	question.Cancel("Keep editing").Answer("Discard", kit.Danger, func() {
		e.dialog.Close()
		e.close(nil)
	}).Open()
}

func (e *Editor) close(changes form.Values) {
	e.focusing.Cancel()
	e.wires.endDrag()
	e.events.Closed(changes)
}
