package designer

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// press runs the command that has these keys, unless a dialog or a menu is open.
func (d *designer) press(keys string) {
	// A key such as é has no name, and must not match the commands that have no keys.
	if keys == "" || d.window.Canvas().Overlays().Top() != nil {
		return
	}
	for _, group := range d.commandGroups() {
		for _, c := range group.commands() {
			if c.keys == keys && !c.disabled {
				c.run()
				return
			}
		}
	}
}

var directions = map[fyne.KeyName]fyne.Delta{fyne.KeyLeft: {DX: -1}, fyne.KeyRight: {DX: 1}, fyne.KeyUp: {DY: -1}, fyne.KeyDown: {DY: 1}}

// typedKey gets the keys that no field has used. The canvas has the keyboard whenever no field has it.
func (d *designer) typedKey(e *fyne.KeyEvent) {
	window := d.window.Canvas()
	dialog, inDialog := window.Overlays().Top().(*kit.Dialog)
	direction, isArrow := directions[e.Name]
	onCanvas := window.Focused() == nil && window.Overlays().Top() == nil && !d.inCode() && !d.welcome.Visible()
	switch {
	case inDialog:
		dialog.HandleKey(e)
	case e.Name == fyne.KeyEscape && window.Focused() != nil && !d.inCode():
		window.Unfocus()
	case isArrow && onCanvas:
		d.selectTowards(direction)
	case (e.Name == fyne.KeyReturn || e.Name == fyne.KeyEnter) && onCanvas:
		d.inspector.Focus()
	case e.Name == fyne.KeyBackspace:
		d.press("Delete")
	default:
		d.press(string(e.Name))
	}
}

func (d *designer) wireKeys() {
	window := d.window.Canvas()
	window.SetOnTypedKey(d.typedKey)
	bind := func(typed, keys string) {
		window.AddShortcut(shortcutFor(typed), func(fyne.Shortcut) { d.press(keys) })
	}
	bind("Ctrl+Shift+Z", "Ctrl+Y")
	bind("Ctrl+Shift+P", "Ctrl+K")
	for _, group := range d.commandGroups() {
		for _, c := range group.commands() {
			if strings.HasPrefix(c.keys, "Ctrl+") {
				bind(c.keys, c.keys)
			}
		}
	}
}

var (
	// ownShortcuts are the keys that Fyne turns into shortcuts of its own.
	ownShortcuts = map[string]fyne.Shortcut{
		"Ctrl+Z": &fyne.ShortcutUndo{}, "Ctrl+Y": &fyne.ShortcutRedo{}, "Ctrl+A": &fyne.ShortcutSelectAll{},
		"Ctrl+X": &fyne.ShortcutCut{}, "Ctrl+C": &fyne.ShortcutCopy{}, "Ctrl+V": &fyne.ShortcutPaste{},
	}
	keyNames = map[string]fyne.KeyName{"PageUp": fyne.KeyPageUp, "PageDown": fyne.KeyPageDown}
)

func shortcutFor(keys string) fyne.Shortcut {
	if shortcut, own := ownShortcuts[keys]; own {
		return shortcut
	}
	key, shifted := strings.CutPrefix(strings.TrimPrefix(keys, "Ctrl+"), "Shift+")
	shortcut := &desktop.CustomShortcut{KeyName: cmp.Or(keyNames[key], fyne.KeyName(key)), Modifier: fyne.KeyModifierShortcutDefault}
	if shifted {
		shortcut.Modifier |= fyne.KeyModifierShift
	}
	return shortcut
}

// findAnything is the command palette.
func (d *designer) findAnything() {
	var commands, places, additions []kit.Finding
	for _, group := range d.commandGroups() {
		for _, c := range group.commands() {
			if c.label != "" && !c.disabled && c.keys != "Ctrl+K" {
				commands = append(commands, kit.Finding{Icon: "right", Color: draw.Muted, Label: c.label, Detail: group.title, Hint: c.keys, Action: c.run})
			}
		}
	}
	if !d.welcome.Visible() {
		places, additions = d.placeFindings(), d.componentFindings(d.pick)
		for i := range additions {
			additions[i].Label = "Add " + additions[i].Label
			additions[i].Hint = "Component"
		}
	}
	kit.Find(d.window.Canvas(), "Find a command, a component, or something in the project", slices.Concat(places, additions, commands))
}

func (d *designer) placeFindings() (found []kit.Finding) {
	for _, node := range d.document.Script().Nodes {
		spec := d.specOf(&node)
		found = append(found, kit.Finding{
			Icon: spec.Icon, Color: diagram.Accent(spec.Category), Label: diagram.Title(node, spec), Detail: node.ID, Hint: "In this script",
			Action: func() { d.goTo(node.ID) },
		})
	}
	for _, document := range d.project.Documents {
		if document != d.document {
			found = append(found, kit.Finding{Icon: "script", Color: draw.Blue, Label: document.Name(), Hint: "Script", Action: func() { d.turnTo(document) }})
		}
	}
	for _, title := range d.panels.Titles() {
		found = append(found, kit.Finding{Icon: "eye", Color: draw.Muted, Label: "Show " + title, Hint: "Panel", Action: func() { d.panels.OpenTitled(title) }})
	}
	return found
}

func (d *designer) showShortcuts() {
	row := func(keys, action, where string) []kit.Cell {
		return []kit.Cell{{Text: keys, Style: kit.Data}, {Text: action}, {Text: where, Style: kit.Dim}}
	}
	rows := [][]kit.Cell{
		row("Arrows", "Select the next component", "Canvas"),
		row("Tab, Shift+Tab", "Go to the next field, or the one before", "Forms"),
		row("Down", "Open a field's list, or its file chooser", "Forms"),
		row("Escape", "Go back to the canvas", "Forms"),
	}
	for _, group := range d.commandGroups() {
		for _, c := range group.commands() {
			if c.keys != "" {
				rows = append(rows, row(c.keys, c.label, group.title+" menu"))
			}
		}
	}
	grid := kit.NewGrid()
	grid.SetRows(kit.Headings("Keys", "Action", "Where"), rows, "")
	kit.NewDialog(d.window.Canvas(), "Keyboard shortcuts", 640, 720, kit.Framed(grid)).Answer("Close", kit.Primary, nil).Open()
	d.window.Canvas().Focus(grid)
}
