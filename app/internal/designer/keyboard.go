package designer

import (
	"cmp"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// keyboardController runs the menus' commands by their shortcuts, or by name through Ctrl+K.
type keyboardController struct {
	*shared
	canvas    *canvasController
	code      *codeController
	links     *linkController
	frame     *frameController
	inspector *inspectorController
	scripts   *scriptController
	lineage   *lineageController
	menus     []menu
}

// commands yields every command, with the title of its menu.
func (c *keyboardController) commands(yield func(string, command) bool) {
	for _, menu := range c.menus {
		for _, command := range menu.commands() {
			if !yield(menu.title, command) {
				return
			}
		}
	}
}

// bind has the window send its keys here. A project must be open.
func (c *keyboardController) bind() {
	window := c.window.Canvas()
	window.SetOnTypedKey(c.typedKey)

	add := func(typed, keys string) {
		window.AddShortcut(shortcutFor(typed), func(fyne.Shortcut) { c.press(keys) })
	}
	for i, menu := range c.menus {
		altKey := &desktop.CustomShortcut{KeyName: fyne.KeyName(menu.title[:1]), Modifier: fyne.KeyModifierAlt}
		window.AddShortcut(altKey, func(fyne.Shortcut) {
			if !c.hasOverlay() {
				c.frame.header.Menus.Open(i)
			}
		})
	}

	add("Ctrl+Shift+Z", "Ctrl+Y")
	add("Ctrl+Shift+P", "Ctrl+K")
	for _, command := range c.commands {
		if strings.HasPrefix(command.keys, "Ctrl+") {
			add(command.keys, command.keys)
		}
	}
}

// press runs the command that has these keys, unless a dialog or a menu is open.
func (c *keyboardController) press(keys string) {
	// A key such as é has no name, and must not match the commands that have no keys.
	if keys == "" || c.hasOverlay() {
		return
	}
	for _, command := range c.commands {
		if command.keys == keys && !command.disabled {
			command.run()
			return
		}
	}
}

var directions = map[fyne.KeyName]fyne.Delta{fyne.KeyLeft: {DX: -1}, fyne.KeyRight: {DX: 1}, fyne.KeyUp: {DY: -1}, fyne.KeyDown: {DY: 1}}

// typedKey gets the keys that no field has used. The canvas has the keyboard whenever no field has it.
func (c *keyboardController) typedKey(e *fyne.KeyEvent) {
	window := c.window.Canvas()
	dialog, inDialog := window.Overlays().Top().(*kit.Dialog)
	direction, isArrow := directions[e.Name]
	canvasShown := !c.code.visible() && !c.frame.hidesScript()
	onCanvas := canvasShown && window.Focused() == nil && !c.hasOverlay()

	switch {
	case inDialog:
		dialog.HandleKey(e)
	case e.Name == fyne.KeyEscape && c.frame.operations.Visible() && !c.hasOverlay():
		c.frame.setOperations(false)
	case e.Name == fyne.KeyEscape && window.Focused() != nil && !c.code.visible():
		window.Unfocus()
	case e.Name == fyne.KeyEscape && c.lineage.notice.Visible():
		c.lineage.clear()
	case isArrow && onCanvas:
		c.canvas.selectTowards(direction)
	case kit.IsEnter(e.Name) && onCanvas:
		c.inspector.focus()
	case e.Name == fyne.KeyBackspace:
		c.press("Delete")
	default:
		c.press(string(e.Name))
	}
}

var (
	// fyneShortcuts are the keys that Fyne turns into shortcuts of its own.
	fyneShortcuts = map[string]fyne.Shortcut{
		"Ctrl+Z": &fyne.ShortcutUndo{}, "Ctrl+Y": &fyne.ShortcutRedo{}, "Ctrl+A": &fyne.ShortcutSelectAll{},
		"Ctrl+X": &fyne.ShortcutCut{}, "Ctrl+C": &fyne.ShortcutCopy{}, "Ctrl+V": &fyne.ShortcutPaste{},
	}
	keyNames = map[string]fyne.KeyName{"PageUp": fyne.KeyPageUp, "PageDown": fyne.KeyPageDown}
)

func shortcutFor(keys string) fyne.Shortcut {
	if shortcut, found := fyneShortcuts[keys]; found {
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
func (c *keyboardController) findAnything() {
	var items []kit.PickerItem
	if !c.frame.hidesScript() {
		items = c.placeItems()
		for _, item := range componentItems(c.links.palette, c.links.addAfterSelected) {
			item.Label = "Add " + item.Label
			item.Hint = "Component"
			items = append(items, item)
		}
	}

	for title, command := range c.commands {
		if command.label != "" && !command.disabled && command.keys != "Ctrl+K" {
			items = append(items, kit.PickerItem{
				Icon: "right", Color: draw.Muted, Label: command.label, Detail: title, Hint: command.keys, Action: command.run,
			})
		}
	}

	items = append(items, c.lineage.columnItems()...)
	kit.ShowPicker(c.window.Canvas(), "Find a command, a component, a script or a column", items)
}

// placeItems are the places to go to: the script's nodes, the other scripts, and the panels.
func (c *keyboardController) placeItems() (items []kit.PickerItem) {
	for _, node := range c.docs.Script().Nodes {
		spec := c.specOf(&node)
		items = append(items, kit.PickerItem{
			Icon: spec.Icon, Color: diagram.Accent(spec.Category), Label: diagram.Title(node, spec), Detail: node.ID,
			Hint:   "In this script",
			Action: func() { c.code.goToNode(node.ID) },
		})
	}

	for _, document := range c.docs.Project.Documents {
		if document != c.docs.Current {
			items = append(items, kit.PickerItem{
				Icon: "script", Color: draw.Blue, Label: document.Name(), Detail: document.Script().Folder, Hint: "Script",
				Action: func() { c.scripts.openTab(document) },
			})
		}
	}

	for _, title := range c.panels.Titles() {
		items = append(items, kit.PickerItem{
			Icon: "eye", Color: draw.Muted, Label: "Show " + title, Hint: "Panel",
			Action: c.panes.bottom.before(func() { c.panels.OpenTitled(title) }),
		})
	}

	return items
}

func (c *keyboardController) showShortcuts() {
	row := func(keys, action, where string) []kit.Cell {
		return []kit.Cell{{Text: keys, Style: kit.Data}, {Text: action}, {Text: where, Style: kit.Dim}}
	}
	rows := [][]kit.Cell{
		row("Arrows", "Select the next component", "Canvas"),
		row("Alt+F, E, V, S, H", "Open a menu", "Menu bar"),
		row("Letters", "Go to the item that starts with them", "Menus and lists"),
		row("Tab, Shift+Tab", "Go to the next field, or the one before", "Forms"),
		row("Down", "Open a field's list, or its file chooser", "Forms"),
		row("Escape", "Go back to the canvas", "Forms"),
	}
	for title, command := range c.commands {
		if command.keys != "" {
			rows = append(rows, row(command.keys, command.label, title+" menu"))
		}
	}

	grid := kit.NewGrid()
	grid.SetRows(kit.Headings("Keys", "Action", "Where"), rows, "")
	kit.NewDialog(c.window.Canvas(), "Keyboard shortcuts", 640, 720, kit.Framed(grid)).Answer("Close", kit.Primary, nil).Open()
	c.window.Canvas().Focus(grid)
}
