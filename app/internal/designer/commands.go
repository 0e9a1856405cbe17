package designer

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/chrome"
	"stevedore/app/internal/kit"
	"stevedore/canvas"
	"stevedore/internal/edit"
)

// command is a menu item and its shortcut. One with no label is a separator.
type command struct {
	label    string
	keys     string // such as "Ctrl+Shift+S" or "F5"
	run      func()
	disabled bool
}

type commandGroup struct {
	title    string
	commands func() []command
}

func (d *designer) commandGroups() []commandGroup {
	return []commandGroup{{"File", d.fileCommands}, {"Edit", d.editCommands}, {"View", d.viewCommands}, {"Script", d.scriptCommands}}
}

func (d *designer) fileCommands() []command {
	running := d.active != nil
	return []command{
		{"New project…", "Ctrl+N", d.newProject, running},
		{"Open project…", "Ctrl+O", d.openProject, running},
		{},
		{"Save", "Ctrl+S", func() { d.settle(func() { d.save(func() {}) }) }, false},
		{"Save as…", "Ctrl+Shift+S", func() { d.settle(func() { d.saveAs(func() {}) }) }, running},
		{},
		{"Connections…", "", func() { d.dialogs().Connections() }, false},
		{"Environments…", "", func() { d.dialogs().Environments() }, false},
		{"Data sources…", "", d.showSources, false},
		{"Ledger of loaded files…", "", d.showLedger, false},
		{"Watermarks…", "", d.showWatermarks, false},
		{},
		{"Quit", "Ctrl+Q", d.quit, false},
	}
}

func (d *designer) editCommands() []command {
	undo, redo := d.document.UndoLabel(), d.document.RedoLabel()
	return append([]command{
		{"Undo " + undo, "Ctrl+Z", d.undo, undo == ""},
		{"Redo " + redo, "Ctrl+Y", d.redo, redo == ""},
		{},
		{"Find a component", "Ctrl+F", d.sidebar.Palette.Search.Focus, false},
		{"Select all", "Ctrl+A", d.selectAll, d.inCode()},
		{"Arrange automatically", "", d.arrange, d.inCode()},
		{},
	}, d.selectionCommands()...)
}

func (d *designer) selectionCommands() []command {
	selection, node := d.board.Selection(), d.selectedNode()
	breakpoint, execution := "Pause before this stage", "Disable"
	if node != nil && d.document.Breakpoints[node.ID] {
		breakpoint = "Remove the breakpoint"
	}
	if node != nil && isDisabled(node) {
		execution = "Enable"
	}
	return []command{
		{"Preview", "", func() { d.panels.Open(&d.panels.Preview.Tab) }, node == nil},
		{breakpoint, "F9", d.toggleBreakpoint, node == nil},
		{execution, "", d.toggleDisabled, node == nil},
		{"Delete", "Delete", d.deleteSelection, len(selection.Cards) == 0 && selection.Link == nil},
	}
}

func (d *designer) viewCommands() []command {
	inCode, other := d.inCode(), "Edit as code"
	if inCode {
		other = "Edit on the canvas"
	}
	return []command{
		{other, "Ctrl+E", d.switchView, false},
		{},
		{"Zoom in", "Ctrl+=", func() { d.board.Zoom(1) }, inCode},
		{"Zoom out", "Ctrl+-", func() { d.board.Zoom(-1) }, inCode},
		{"Actual size", "Ctrl+0", d.board.ResetZoom, inCode},
		{"Fit to view", "Ctrl+1", d.board.Fit, inCode},
	}
}

func (d *designer) scriptCommands() []command {
	running, busy, start := d.active != nil, d.phase() == chrome.Running, "Run"
	if running {
		start = "Continue"
	}
	return append([]command{
		{start, "F5", d.runOrContinue, busy},
		{"Rehearse", "F7", d.rehearse, running},
		{"Step one stage", "F10", d.step, busy},
		{"Cancel the run", "", d.cancelRun, !running},
		{"Validate", "F6", d.validate, false},
		{},
		{"Past runs…", "", d.chooseRun, running},
		{"Resume the run…", "", d.resumeRun, !d.canResume()},
		{"Replay the rejects", "", d.replayAll, !d.canReplay()},
		{"Receipt…", "", d.showReceipt, !d.hasReceipt()},
		{"Tasks", "", d.openTasks, false},
		{},
		{"Variables and settings", "Escape", d.editVariables, d.inCode()},
		{"New script…", "", d.addScript, running},
	}, d.documentCommands(d.document)...)
}

func menuItems(commands []command) []kit.MenuItem {
	items := make([]kit.MenuItem, len(commands))
	for i, c := range commands {
		if items[i] = (kit.MenuItem{Label: c.label, Hint: c.keys}); !c.disabled {
			items[i].Action = c.run
		}
	}
	return items
}

func (d *designer) menus() (menus []chrome.Menu) {
	for _, group := range d.commandGroups() {
		menus = append(menus, chrome.Menu{Title: group.title, Items: func() []kit.MenuItem { return menuItems(group.commands()) }})
	}
	return menus
}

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

func (d *designer) wireKeys() {
	window := d.window.Canvas()
	window.SetOnTypedKey(func(e *fyne.KeyEvent) {
		switch dialog, open := window.Overlays().Top().(*kit.Dialog); {
		case open:
			dialog.HandleKey(e)
		case e.Name == fyne.KeyBackspace:
			d.press("Delete")
		default:
			d.press(string(e.Name))
		}
	})
	bind := func(shortcut fyne.Shortcut, keys string) {
		window.AddShortcut(shortcut, func(fyne.Shortcut) { d.press(keys) })
	}
	bind(shortcutFor("Ctrl+Shift+Z"), "Ctrl+Y")
	for _, group := range d.commandGroups() {
		for _, c := range group.commands() {
			if strings.HasPrefix(c.keys, "Ctrl+") {
				bind(shortcutFor(c.keys), c.keys)
			}
		}
	}
}

// shortcutFor knows the keys that Fyne turns into shortcuts of its own.
func shortcutFor(keys string) fyne.Shortcut {
	switch keys {
	case "Ctrl+Z":
		return &fyne.ShortcutUndo{}
	case "Ctrl+Y":
		return &fyne.ShortcutRedo{}
	case "Ctrl+A":
		return &fyne.ShortcutSelectAll{}
	}
	key, shifted := strings.CutPrefix(strings.TrimPrefix(keys, "Ctrl+"), "Shift+")
	shortcut := &desktop.CustomShortcut{KeyName: fyne.KeyName(key), Modifier: fyne.KeyModifierShortcutDefault}
	if shifted {
		shortcut.Modifier |= fyne.KeyModifierShift
	}
	return shortcut
}

func (d *designer) selectAll() {
	var all canvas.Selection
	for _, node := range d.document.Script().Nodes {
		all.Cards = append(all.Cards, node.ID)
	}
	d.board.Select(all)
	d.showSelection()
}

func (d *designer) arrange() {
	d.do(edit.Arrange())
	d.board.Fit()
}
