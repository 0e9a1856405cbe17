package mapping

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/expr"
)

// commands is what the user can do in the editor. keys.go says which keys, clicks and drags do it.
type commands struct{ *Editor }

// typeInto makes an edit of the chosen outputs for a keystroke in one of their fields, which it leaves as it is.
func (c commands) typeInto(field string, edit func(rows []row) []rowKey) {
	if rows := c.outputs.selected(); len(rows) > 0 {
		c.follow(c.draft.apply(field, rows, edit))
	}
}

// change makes an edit of the chosen outputs, as a step of its own.
func (c commands) change(edit func(rows []row) []rowKey) {
	c.follow(c.draft.apply("", c.outputs.selected(), edit))
	c.showSelection()
}

// follow shows a draft that has changed.
func (c commands) follow(selected []rowKey) {
	c.show(selected)
	if len(selected) > 0 {
		c.outputs.list.reveal(c.outputs.list.cursor)
	}
	c.events.Drafted(c.draft.changes())
}

// fromButton gives the keyboard back after a click, so that Ctrl+Z and the arrows go on working.
func (c commands) fromButton(command func()) func() {
	return func() {
		command()
		c.keepKeyboard()
	}
}

func (c commands) undo() { c.goBack(c.draft.undo) }

func (c commands) redo() { c.goBack(c.draft.redo) }

func (c commands) goBack(step func([]rowKey) []rowKey) {
	c.follow(step(keysOf(c.outputs.selected())))
	c.showSelection()
	if field, isField := c.window.Focused().(fyne.Disableable); isField && field.Disabled() {
		c.outputs.list.focus()
	}
}

func (c commands) keepInput(on bool) {
	c.change(func(rows []row) []rowKey {
		c.draft.keep = on
		return keysOf(rows)
	})
	c.keepKeyboard()
}

func (c commands) matchByName() {
	matched := 0
	c.change(func(rows []row) []rowKey {
		matched = len(c.draft.matchByName())
		return keysOf(rows)
	})
	c.keepKeyboard()
	if matched == 0 {
		c.tell("Match by name", "No further input has the name of an unmapped column. Drag an input onto a column to map it.")
	}
}

func (c commands) tell(title, text string) { kit.ShowMessage(c.window, title, text) }

func (c commands) addColumn() {
	c.change(func([]row) []rowKey { return c.draft.addColumn() })
	c.detail.name.focus()
}

// useInputs makes an edit with the chosen inputs, which are then chosen no longer.
func (c commands) useInputs(edit func(inputs []int) []rowKey) {
	inputs := c.inputs.selected()
	c.inputs.show(nil)
	c.change(func([]row) []rowKey { return edit(inputs) })
	c.keepKeyboard()
}

func (c commands) addSelected() { c.useInputs(c.draft.addInputs) }

// mapSelected fills the chosen outputs from the chosen inputs. With no output chosen, it adds them.
func (c commands) mapSelected() {
	inputs, rows := len(c.inputs.list.chosen), c.outputs.selected()
	switch {
	case len(rows) == 0 && c.draft.pairsOnly():
		c.tell("Map", "Select the table field to fill, too.")
	case len(rows) == 0:
		c.addSelected()
	case len(rows) == 1:
		c.mapFrom(c.outputs.list.places()[0])
	case inputs == 1 || inputs == len(rows):
		c.useInputs(func(inputs []int) []rowKey { return c.draft.mapInputs(inputs, rows) })
	default:
		c.tell("Map", fmt.Sprintf("%d inputs cannot fill %d outputs. Select as many on each side, or one on either.", inputs, len(rows)))
	}
}

// mapFrom maps the chosen inputs, in order, to the listed outputs from some place on.
func (c commands) mapFrom(place int) {
	count, left := len(c.inputs.list.chosen), len(c.outputs.shown)-place
	if count > left {
		c.tell("Map", fmt.Sprintf("%d inputs are selected, and the list has only %s from there on.", count, kit.Count(left, "row")))
		return
	}

	var rows []row
	for _, l := range c.outputs.shown[place : place+count] {
		rows = append(rows, l.row)
	}
	c.useInputs(func(inputs []int) []rowKey { return c.draft.mapInputs(inputs, rows) })
}

// dropInputs maps the chosen inputs to the outputs at a point of the window. Below the outputs it adds them,
// and in the expression it writes their names.
func (c commands) dropInputs(at fyne.Position) {
	c.wires.endDrag()
	place, isOver := c.wires.outputAt(at)
	switch {
	case isOver && place < len(c.outputs.shown):
		c.mapFrom(place)
	case c.draft.pairsOnly():
	case isOver:
		c.addSelected()
	case areaInWindow(c.detail.expression).Contains(at):
		c.insertInputs()
	}
}

func (c commands) insertInputs() {
	var names []string
	for _, input := range c.inputs.selected() {
		names = append(names, expr.QuoteColumn(c.draft.input.schema[input].Name))
	}
	c.detail.expression.Focus()
	c.detail.expression.Insert(0, strings.Join(names, ", "))
}

func (c commands) dropOutputs(at fyne.Position) {
	c.wires.endDrag()
	if place, isOver := c.wires.outputAt(at); isOver {
		c.moveTo(c.outputs.outputsAbove(place))
	}
}

func (c commands) move(up bool) {
	c.change(func(rows []row) []rowKey { return c.draft.move(rows, up) })
}

func (c commands) moveTo(place int) {
	c.change(func(rows []row) []rowKey { return c.draft.moveTo(rows, place) })
}

func (c commands) remove() { c.change(c.draft.remove) }

// selectReaders chooses the outputs that read the chosen inputs.
func (c commands) selectReaders() {
	inputs := c.inputs.selected()
	var keys []rowKey
	for _, l := range c.draft.lines {
		if slices.ContainsFunc(l.sources, func(source int) bool { return slices.Contains(inputs, source) }) {
			keys = append(keys, l.key())
		}
	}

	c.outputs.show(keys, true)
	c.outputs.list.selectionChanged()
	c.outputs.list.focus()
}

// outputsSelected scrolls to the source of a lone output, unless the user is at work among the inputs.
func (c commands) outputsSelected() {
	lines := c.outputs.selectedLines()
	if len(lines) == 1 && len(lines[0].sources) > 0 && len(c.inputs.list.chosen) == 0 {
		if place := c.inputs.placeOf(lines[0].sources[0]); place >= 0 {
			c.inputs.list.moveCursor(place)
			c.inputs.list.reveal(place)
		}
	}
	c.showSelection()
}
