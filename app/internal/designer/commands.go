package designer

import (
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/internal/script/edit"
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
	return []commandGroup{{"File", d.fileCommands}, {"Edit", d.editCommands}, {"View", d.viewCommands}, {"Script", d.scriptCommands}, {"Help", d.helpCommands}}
}

// sections joins lists of commands with separators.
func sections(lists ...[]command) (all []command) {
	for _, list := range lists {
		all = append(append(all, command{}), list...)
	}
	return all[1:]
}

// unless disables commands while something holds.
func unless(disabled bool, commands []command) []command {
	for i := range commands {
		commands[i].disabled = commands[i].disabled || disabled
	}
	return commands
}

func (d *designer) fileCommands() []command {
	running, welcoming := d.active != nil, d.welcome.Visible()
	return sections([]command{
		{"Load a file…", "Ctrl+Shift+L", d.chooseFileToLoad, running},
		{"Copy tables…", "", d.startCopying, false},
	}, []command{
		{"New project…", "Ctrl+N", d.newProject, running},
		{"Open project…", "Ctrl+O", d.openProject, running},
		{"Open recent…", "", d.askRecent, running || len(d.memory.Recent) == 0},
		{"Save", "Ctrl+S", func() { d.settle(func() { d.save(func() {}) }) }, welcoming},
		{"Save as…", "Ctrl+Shift+S", func() { d.settle(func() { d.saveAs(func() {}) }) }, running || welcoming},
		{"Back up…", "", d.backUp, d.project.IsUntitled()},
	}, append([]command{
		{"Connections…", "", func() { d.dialogs().Connections() }, false},
		{"Environments…", "", func() { d.dialogs().Environments() }, false},
	}, d.dataCommands()...), []command{
		{"Quit", "Ctrl+Q", d.quit, false},
	})
}

func (d *designer) editCommands() []command {
	undo, redo := d.document.UndoLabel(), d.document.RedoLabel()
	find := command{"Find a component", "Ctrl+F", d.sidebar.FindComponent, false}
	if d.inCode() {
		find.label, find.run = "Find in the code", d.code.Search
	}
	return unless(d.welcome.Visible(), sections([]command{
		{"Undo " + undo, "Ctrl+Z", d.undo, undo == ""},
		{"Redo " + redo, "Ctrl+Y", d.redo, redo == ""},
	}, unless(d.inCode(), append(d.clipboardCommands(),
		command{"Paste", "Ctrl+V", func() { d.paste(d.board.FreeSpot()) }, false},
		command{"Select all", "Ctrl+A", d.selectAll, false},
	)), []command{
		find,
		{"Add a note", "Ctrl+M", func() { d.addNote(d.board.FreeSpot()) }, d.inCode()},
	}, d.nodeCommands()))
}

func (d *designer) clipboardCommands() []command {
	none := len(d.board.Selection().Cards) == 0
	return []command{{"Cut", "Ctrl+X", d.cutSelection, none}, {"Copy", "Ctrl+C", d.copySelection, none}, {"Duplicate", "Ctrl+D", d.duplicate, none}, d.deleteCommand()}
}

func (d *designer) deleteCommand() command {
	selection := d.board.Selection()
	return command{"Delete", "Delete", d.deleteSelection, len(selection.Cards) == 0 && selection.Link == nil}
}

func (d *designer) nodeCommands() []command {
	node := d.selectedNode()
	breakpoint := "Pause before this stage"
	execution := "Disable"
	if node != nil && d.document.Breakpoints[node.ID] {
		breakpoint = "Remove the breakpoint"
	}
	if node != nil && isDisabled(node) {
		execution = "Enable"
	}
	return unless(node == nil, []command{
		{"Edit properties", "Enter", d.inspector.Focus, false},
		{"Rename", "F2", d.inspector.FocusName, false},
		{"Change the id…", "", d.changeID, false},
		{"Link to…", "Ctrl+L", d.askLink, false},
		{"Select a link…", "", d.askUnlink, false},
		{"Preview", "F4", func() { d.panels.Open(&d.panels.Preview.Tab) }, false},
		{breakpoint, "F9", d.toggleBreakpoint, false},
		{execution, "", d.toggleDisabled, false},
	})
}

func (d *designer) alignCommands() []command {
	cards := d.board.Selection().Cards
	apply := func(spread func([]string, edit.Axis) edit.Command, axis edit.Axis) func() {
		return func() { d.do(spread(cards, axis)) }
	}
	return []command{
		{"Align in a row", "", apply(edit.Align, edit.Y), len(cards) < 2},
		{"Align in a column", "", apply(edit.Align, edit.X), len(cards) < 2},
		{"Space evenly across", "", apply(edit.Distribute, edit.X), len(cards) < 3},
		{"Space evenly down", "", apply(edit.Distribute, edit.Y), len(cards) < 3},
	}
}

var themeLabels = map[prefs.Theme]string{prefs.System: "Follow the system's theme", prefs.Light: "Light theme", prefs.Dark: "Dark theme"}

func (d *designer) viewCommands() []command {
	welcoming, other := d.welcome.Visible(), "Edit as code"
	if d.inCode() {
		other = "Edit on the canvas"
	}
	var themes []command
	for _, theme := range []prefs.Theme{prefs.System, prefs.Light, prefs.Dark} {
		themes = append(themes, command{themeLabels[theme], "", func() { d.chooseTheme(theme) }, false})
	}
	return sections([]command{
		{"Find anything…", "Ctrl+K", d.findAnything, false},
		{"Database browser", "Ctrl+B", d.sidebar.ShowDatabases, welcoming},
		{other, "Ctrl+E", d.switchView, welcoming},
	}, unless(len(d.tabs) < 2, []command{
		{"Next tab", "Ctrl+PageDown", func() { d.turnTab(1) }, false},
		{"Previous tab", "Ctrl+PageUp", func() { d.turnTab(-1) }, false},
		{"Close the tab", "Ctrl+W", func() { d.closeTab(d.document) }, false},
	}), unless(welcoming || d.inCode(), sections([]command{
		{"Zoom in", "Ctrl+=", func() { d.board.Zoom(1) }, false},
		{"Zoom out", "Ctrl+-", func() { d.board.Zoom(-1) }, false},
		{"Actual size", "Ctrl+0", d.board.ResetZoom, false},
		{"Fit to view", "Ctrl+1", d.board.Fit, false},
	}, append(d.alignCommands(), command{"Arrange automatically", "", d.arrange, false}))), themes)
}

func (d *designer) scriptCommands() []command {
	running := d.active != nil
	busy := d.phase() == frame.Running
	start := "Run"
	if running {
		start = "Continue"
	}
	return unless(d.welcome.Visible(), sections([]command{
		{start, "F5", d.runOrContinue, busy},
		{"Step one stage", "F10", d.step, busy},
		{"Cancel the run", "Ctrl+.", d.cancelRun, !running},
		{"Validate", "F6", d.validate, false},
	}, append([]command{{"Past runs…", "Ctrl+R", d.chooseRun, running}}, d.runCommands()...), append([]command{
		{"Variables and settings", "Escape", d.editVariables, d.inCode()},
		{"Revision history…", "Ctrl+H", func() { d.settle(d.showRevisions) }, false},
		{"New script…", "Ctrl+T", d.addScript, running},
	}, d.documentCommands(d.document)...)))
}

func (d *designer) helpCommands() []command {
	return []command{
		{"Component reference…", "F1", d.showReference, false},
		{"Keyboard shortcuts…", "", d.showShortcuts, false},
		{"Open the samples", "", func() { d.openSample("") }, d.active != nil},
	}
}

func (d *designer) showReference() {
	if node := d.selectedNode(); node != nil {
		d.dialogs().Reference(d.specOf(node))
		return
	}
	kit.Find(d.window.Canvas(), "Read about a component", d.componentFindings(func(spec *components.Spec) { d.dialogs().Reference(spec) }))
}

func menuItems(commands []command) []kit.MenuItem {
	items := make([]kit.MenuItem, len(commands))
	for i, c := range commands {
		items[i] = (kit.MenuItem{Label: c.label, Hint: c.keys})
		if !c.disabled {
			items[i].Action = c.run
		}
	}
	return items
}

func (d *designer) menus() (menus []frame.Menu) {
	for _, group := range d.commandGroups() {
		menus = append(menus, frame.Menu{Title: group.title, Items: func() []kit.MenuItem {
			items := menuItems(group.commands())
			for i := range items {
				items[i].Checked = items[i].Label == themeLabels[d.memory.Theme]
			}
			return items
		}})
	}
	return menus
}
