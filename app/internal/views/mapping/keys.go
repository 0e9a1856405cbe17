package mapping

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
)

// This file joins what the editor's parts report to its commands.

func (c commands) inputEvents() listEvents {
	return listEvents{
		selected:  c.repaint,
		scrolled:  func() { c.wires.Refresh() },
		activated: c.mapSelected,
		key:       c.typedInInputs,
		shortcut:  c.typedShortcut,
		menu:      c.showInputMenu,
		dragged:   func(to fyne.Position) { c.wires.drag(c.inputs.list, to) },
		dropped:   c.dropInputs,
	}
}

func (c commands) outputEvents() listEvents {
	events := listEvents{
		selected: c.outputsSelected,
		scrolled: func() { c.wires.Refresh() },
		key:      c.typedInOutputs,
		shortcut: c.typedShortcut,
		menu:     c.showOutputMenu,
	}
	if !c.draft.pairsOnly() {
		events.activated = func() { c.detail.expression.Focus() }
		events.dragged = func(to fyne.Position) { c.wires.drag(c.outputs.list, to) }
		events.dropped = c.dropOutputs
	}
	return events
}

func (c commands) detailEvents(variables form.Variables) detailEvents {
	d := c.draft
	return detailEvents{
		renamed: func(name string) {
			c.typeInto(nameField, func(rows []row) []rowKey { return d.rename(rows[0], name) })
		},
		retyped: func(dataType string) {
			c.typeInto(typeField, func(rows []row) []rowKey { return d.setType(rows, dataType) })
		},
		rewritten: func(source string) {
			c.typeInto(expressionField, func(rows []row) []rowKey { return []rowKey{d.set(rows[0], expressionField, source)} })
		},
		patternApplied: func(pattern string) {
			c.change(func(rows []row) []rowKey { return d.applyPattern(rows, pattern) })
			c.outputs.list.focus()
		},
		left: func() {
			d.endTyping()
			c.outputs.list.focus()
		},
		shortcut: c.typedShortcut,
		complete: func(before string) []kit.Suggestion {
			return form.CompleteExpression(before, d.input.schema, variables)
		},
	}
}

func (c commands) typedInInputs(key *fyne.KeyEvent) bool {
	switch {
	case key.Name == fyne.KeyRight:
		c.outputs.list.enter()
	case key.Name == fyne.KeyInsert && !c.draft.pairsOnly():
		c.inputs.list.enter()
		c.addSelected()
	default:
		return false
	}
	return true
}

func (c commands) typedInOutputs(key *fyne.KeyEvent) bool {
	switch {
	case key.Name == fyne.KeyLeft:
		c.inputs.list.enter()
	case key.Name == fyne.KeyDelete:
		c.remove()
	case c.draft.pairsOnly():
		return false
	case key.Name == fyne.KeyInsert:
		c.addColumn()
	case key.Name == fyne.KeyF2 && len(c.outputs.list.chosen) == 1:
		c.detail.name.focus()
	default:
		return false
	}
	return true
}

// typedShortcut gets the shortcuts that the part with the keyboard has no use for.
func (c commands) typedShortcut(shortcut fyne.Shortcut) {
	const control = fyne.KeyModifierShortcutDefault
	_, isUndo := shortcut.(*fyne.ShortcutUndo)
	_, isRedo := shortcut.(*fyne.ShortcutRedo)
	withAlt := keyWith(fyne.KeyModifierAlt, shortcut)

	switch {
	case isUndo:
		c.undo()
	case isRedo, keyWith(control|fyne.KeyModifierShift, shortcut) == fyne.KeyZ:
		c.redo()
	case kit.IsEnter(keyWith(control, shortcut)):
		c.accept()
	case keyWith(control, shortcut) == fyne.KeyF && c.inputs.list.focused:
		c.inputs.search.focus()
	case keyWith(control, shortcut) == fyne.KeyF:
		c.outputs.search.focus()
	case c.draft.pairsOnly():
	case withAlt == fyne.KeyUp, withAlt == fyne.KeyDown:
		c.move(withAlt == fyne.KeyUp)
	case withAlt == fyne.KeyHome:
		c.moveTo(0)
	case withAlt == fyne.KeyEnd:
		c.moveTo(len(c.draft.lines))
	}
}

func (c commands) showInputMenu(at fyne.Position) {
	items := []kit.MenuItem{{Label: "Map to the selected", Hint: "Enter", Action: c.mapSelected}}
	if !c.draft.pairsOnly() {
		items = append(items,
			kit.MenuItem{Label: "Add as outputs", Hint: "Insert", Action: c.addSelected},
			kit.MenuItem{Label: "Put in the expression", Action: c.insertInputs})
	}
	kit.ShowMenu(c.window, at, append(items, kit.MenuItem{Label: "Select what it fills", Action: c.selectReaders}))
}

func (c commands) showOutputMenu(at fyne.Position) {
	if c.draft.pairsOnly() {
		kit.ShowMenu(c.window, at, []kit.MenuItem{{Label: "Unmap", Hint: "Delete", Action: c.remove}})
		return
	}

	rename := kit.MenuItem{Label: "Rename", Hint: "F2"}
	if len(c.outputs.list.chosen) == 1 {
		rename.Action = c.detail.name.focus
	}
	kit.ShowMenu(c.window, at, []kit.MenuItem{
		{Label: "Edit the expression", Hint: "Enter", Action: c.detail.expression.Focus},
		rename,
		kit.Separator,
		{Label: "Move to the top", Hint: "Alt+Home", Action: func() { c.moveTo(0) }},
		{Label: "Move up", Hint: "Alt+Up", Action: func() { c.move(true) }},
		{Label: "Move down", Hint: "Alt+Down", Action: func() { c.move(false) }},
		{Label: "Move to the end", Hint: "Alt+End", Action: func() { c.moveTo(len(c.draft.lines)) }},
		kit.Separator,
		{Label: "Drop", Hint: "Delete", Action: c.remove},
	})
}
