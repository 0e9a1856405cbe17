package designer

import (
	"cmp"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/projectcheck"
)

// command is a menu item and its shortcut. One with no label is a separator.
type command struct {
	label    string
	keys     string // such as "Ctrl+Shift+S" or "F5"
	run      func()
	disabled bool
	whyNot   string // shown in the place of the keys, while it is disabled
}

// menu is a title of the menu bar. Its commands are made afresh each time, so their state is never stale.
type menu struct {
	title    string
	commands func() []command
}

// menuBar says which commands there are. The shortcuts, Ctrl+K and the list of shortcuts all come from it.
type menuBar struct {
	*shared
	canvas      *canvasController
	code        *codeController
	links       *linkController
	frame       *frameController
	inspector   *inspectorController
	scripts     *scriptController
	runner      *runController
	design      *designController
	results     *resultsController
	browser     *browserController
	copy        *copyController
	projects    *projectController
	start       *startController
	preferences *preferencesController
	keyboard    *keyboardController
	folder      *folderController
	files       *scriptFileController
	tests       *testController

	operationsPage *operationsController
	schedules      *scheduleController
}

func (m *menuBar) menus() []menu {
	return []menu{{"File", m.fileMenu}, {"Edit", m.editMenu}, {"View", m.viewMenu}, {"Script", m.scriptMenu}, {"Help", m.helpMenu}}
}

// headerMenus are the menus as the header takes them.
func (m *menuBar) headerMenus() (menus []kit.Menu) {
	for _, menu := range m.menus() {
		menus = append(menus, kit.Menu{Title: menu.title, Items: func() []kit.MenuItem {
			items := menuItems(menu.commands())
			for i := range items {
				items[i].Checked = items[i].Label == themeLabels[m.prefs.Theme]
			}
			return items
		}})
	}
	return menus
}

func menuItems(commands []command) []kit.MenuItem {
	items := make([]kit.MenuItem, len(commands))
	for i, c := range commands {
		items[i] = kit.MenuItem{Label: c.label, Hint: cmp.Or(c.whyNot, c.keys)}
		if !c.disabled {
			items[i].Action = c.run
		}
	}
	return items
}

// sections joins lists of commands with separators.
func sections(lists ...[]command) (all []command) {
	for i, list := range lists {
		if i > 0 {
			all = append(all, command{})
		}
		all = append(all, list...)
	}
	return all
}

// unless disables commands while something holds.
func unless(disabled bool, commands []command) []command {
	for i := range commands {
		commands[i].disabled = commands[i].disabled || disabled
	}
	return commands
}

func (m *menuBar) fileMenu() []command {
	running := m.runs.Active()
	welcomeShown := m.frame.welcome.Visible()
	save := m.code.afterApplying(func() { m.projects.save(func() {}) })
	saveAs := m.code.afterApplying(func() { m.projects.saveAs(func() {}) })

	return sections([]command{
		{label: "Load a file…", keys: "Ctrl+Shift+L", run: m.start.chooseFileToLoad, disabled: running},
		{label: "Copy tables…", run: func() { m.copy.open(nil) }},
		{label: "Compare tables…", run: func() { m.browser.compareTables(nil) }},
	}, []command{
		{label: "New project…", keys: "Ctrl+N", run: m.start.newProject, disabled: running},
		{label: "Open project…", keys: "Ctrl+O", run: m.start.openProject, disabled: running},
		{label: "Open recent…", run: m.start.askRecent, disabled: running || len(m.prefs.Recent) == 0},
		{label: "Save", keys: "Ctrl+S", run: save, disabled: welcomeShown},
		{label: "Save as…", keys: "Ctrl+Shift+S", run: saveAs, disabled: running || welcomeShown},
		{label: "Back up…", run: m.projects.backUp, disabled: m.docs.Project.IsUntitled()},
	}, append([]command{
		{label: "Import a script…", run: m.files.importFile, disabled: running},
		{label: "Export the script…", run: m.files.export, disabled: m.frame.hidesScript()},
	}, m.folder.commands()...), []command{
		{label: "Connections…", run: func() { m.dialogs().Connections().List() }},
		{label: "Environments…", run: func() { m.dialogs().Environments().List() }},
		{label: "Schedules", run: func() { m.schedules.open("") }, disabled: welcomeShown},
		{label: "Data sources…", run: func() { m.dialogs().Sources().List() }},
		{label: "Ledger of loaded files…", run: func() { m.dialogs().Incremental().Ledger() }},
		{label: "Watermarks…", run: func() { m.dialogs().Incremental().Watermarks() }},
	}, []command{
		{label: "Quit", keys: "Ctrl+Q", run: m.projects.quit},
	})
}

func (m *menuBar) editMenu() []command {
	board := m.canvas.board
	undo := m.docs.Current.UndoLabel()
	redo := m.docs.Current.RedoLabel()
	history := []command{
		{label: "Undo " + undo, keys: "Ctrl+Z", run: m.code.afterApplying(m.docs.Undo), disabled: undo == ""},
		{label: "Redo " + redo, keys: "Ctrl+Y", run: m.code.afterApplying(m.docs.Redo), disabled: redo == ""},
	}
	clipboard := append(m.clipboardCommands(),
		command{label: "Paste", keys: "Ctrl+V", run: func() { m.canvas.paste(board.FreeSpot()) }},
		command{label: "Select all", keys: "Ctrl+A", run: m.canvas.selectAll},
	)

	find := command{label: "Find a component", keys: "Ctrl+F", run: m.panes.left.before(m.frame.sidebar.FindComponent)}
	if m.code.visible() {
		find = command{label: "Find in the code", keys: "Ctrl+F", run: m.code.view.Search}
	}

	addNote := command{
		label: "Add a note", keys: "Ctrl+M", run: func() { m.inspector.addNote(board.FreeSpot()) }, disabled: m.code.visible(),
	}

	all := sections(history, unless(m.code.visible(), clipboard), []command{find, addNote}, m.nodeCommands())
	return unless(m.frame.hidesScript(), all)
}

func (m *menuBar) clipboardCommands() []command {
	noCards := len(m.canvas.board.Selection().Cards) == 0
	return []command{
		{label: "Cut", keys: "Ctrl+X", run: m.canvas.cutSelection, disabled: noCards},
		{label: "Copy", keys: "Ctrl+C", run: m.canvas.copySelection, disabled: noCards},
		{label: "Duplicate", keys: "Ctrl+D", run: m.canvas.duplicate, disabled: noCards},
		m.deleteCommand(),
	}
}

func (m *menuBar) deleteCommand() command {
	selection := m.canvas.board.Selection()
	nothingSelected := len(selection.Cards) == 0 && selection.Link == nil
	return command{label: "Delete", keys: "Delete", run: m.canvas.deleteSelection, disabled: nothingSelected}
}

func (m *menuBar) nodeCommands() []command {
	node := m.canvas.selectedNode()
	breakpoint := "Pause before this stage"
	if node != nil && m.docs.Current.Breakpoints[node.ID] {
		breakpoint = "Remove the breakpoint"
	}

	execution := "Disable"
	if node != nil && node.Execution == script.Disabled {
		execution = "Enable"
	}

	return unless(node == nil, []command{
		{label: "Edit properties", keys: "Enter", run: m.inspector.focus},
		{label: "Rename", keys: "F2", run: m.panes.right.before(m.inspector.view.FocusName)},
		{label: "Change the id…", run: m.inspector.changeID},
		{label: "Link to…", keys: "Ctrl+L", run: m.links.askLink},
		{label: "Select a link…", run: m.links.askSelectLink},
		{label: "Preview", keys: "F4", run: func() { m.panels.Open(&m.panels.Preview.Tab) }},
		{label: breakpoint, keys: "F9", run: m.canvas.toggleBreakpoint},
		{label: execution, run: m.canvas.toggleDisabled},
	})
}

func (m *menuBar) alignCommands() []command {
	cards := m.canvas.board.Selection().Cards
	apply := func(spread func([]string, edit.Axis) edit.Command, axis edit.Axis) func() {
		return func() { m.docs.Do(spread(cards, axis)) }
	}
	return []command{
		{label: "Align in a row", run: apply(edit.Align, edit.Y), disabled: len(cards) < 2},
		{label: "Align in a column", run: apply(edit.Align, edit.X), disabled: len(cards) < 2},
		{label: "Space evenly across", run: apply(edit.Distribute, edit.X), disabled: len(cards) < 3},
		{label: "Space evenly down", run: apply(edit.Distribute, edit.Y), disabled: len(cards) < 3},
	}
}

func (m *menuBar) askAlignment() {
	var items []kit.PickerItem
	for _, c := range m.alignCommands() {
		if !c.disabled {
			items = append(items, kit.PickerItem{Icon: "layers", Color: draw.Muted, Label: c.label, Action: c.run})
		}
	}
	kit.ShowPicker(m.window.Canvas(), "Align or space the selection", items)
}

var themeLabels = map[prefs.Theme]string{prefs.System: "Follow the system's theme", prefs.Light: "Light theme", prefs.Dark: "Dark theme"}

func (m *menuBar) viewMenu() []command {
	board := m.canvas.board
	noScript := m.frame.hidesScript()
	otherView := "Edit as code"
	if m.code.visible() {
		otherView = "Edit on the canvas"
	}

	views := []command{
		{label: "Find anything…", keys: "Ctrl+K", run: m.keyboard.findAnything},
		m.operationsPage.command(),
		{label: "Database browser", keys: "Ctrl+B", run: m.panes.left.before(m.frame.sidebar.ShowDatabases), disabled: noScript},
		{label: otherView, keys: "Ctrl+E", run: m.code.toggle, disabled: noScript},
	}
	tabs := unless(len(m.docs.Tabs()) < 2 || noScript, []command{
		{label: "Next tab", keys: "Ctrl+PageDown", run: func() { m.scripts.openTab(m.docs.TabAt(1)) }},
		{label: "Previous tab", keys: "Ctrl+PageUp", run: func() { m.scripts.openTab(m.docs.TabAt(-1)) }},
		{label: "Close the tab", keys: "Ctrl+W", run: func() { m.scripts.closeTab(m.docs.Current) }},
	})
	zoom := []command{
		{label: "Zoom in", keys: "Ctrl+=", run: func() { board.Zoom(1) }},
		{label: "Zoom out", keys: "Ctrl+-", run: func() { board.Zoom(-1) }},
		{label: "Actual size", keys: "Ctrl+0", run: board.ResetZoom},
		{label: "Fit to view", keys: "Ctrl+1", run: board.Fit},
	}
	layout := []command{
		{label: "Align or space the selection…", run: m.askAlignment, disabled: len(board.Selection().Cards) < 2},
		{label: "Arrange automatically", run: m.canvas.arrange},
	}

	var themes []command
	for _, theme := range []prefs.Theme{prefs.System, prefs.Light, prefs.Dark} {
		themes = append(themes, command{label: themeLabels[theme], run: func() { m.preferences.chooseTheme(theme) }})
	}

	return sections(views, unless(noScript, m.panes.commands()), tabs,
		unless(noScript || m.code.visible(), sections(zoom, layout)), themes)
}

func (m *menuBar) scriptMenu() []command {
	running := m.runs.Active()
	isEmpty := !running && len(m.docs.Script().Nodes) == 0 && !m.code.text.Unapplied()
	cannotRun := isEmpty || running && !m.runs.IsPaused()
	start := "Run"
	if running {
		start = "Continue"
	}

	return unless(m.frame.hidesScript(), sections([]command{
		{label: start, keys: "F5", run: m.runner.runOrContinue, disabled: cannotRun},
		{label: "Step one stage", keys: "F10", run: m.runner.step, disabled: cannotRun},
		{label: "Cancel the run", keys: "Ctrl+.", run: m.runs.Cancel, disabled: !running},
		{label: "Validate", keys: "F6", run: m.design.validate},
		{label: "Validate the whole project…", run: m.code.afterApplying(m.validateProject)},
		{label: "Run the tests", keys: "F8", run: m.tests.runOrStop},
	}, []command{
		{label: "Past runs…", keys: "Ctrl+R", run: m.results.chooseRun, disabled: running},
		{label: "Rehearse", keys: "F7", run: m.runner.rehearse, disabled: running || isEmpty},
		{label: "Resume the run…", run: m.runner.resume, disabled: !m.runs.CanResume()},
		{label: "Replay the rejects", run: m.runner.replayAll, disabled: !m.runs.CanReplay(), whyNot: m.runs.WhyNoReplay()},
		{label: "Receipt…", run: m.results.showReceipt, disabled: !m.runs.HasReceipt()},
		{label: "Tasks", run: m.results.openTasks},
	}, append([]command{
		{label: "Variables and settings", keys: "Escape", run: m.code.editVariables, disabled: m.code.visible()},
		{label: "Revision history…", keys: "Ctrl+H", run: m.code.afterApplying(m.scripts.showRevisions)},
		{label: "Add a schedule…", run: m.code.afterApplying(m.schedules.add)},
		{label: "Compare with a file…", run: m.files.compare, disabled: running},
		{label: "New script…", keys: "Ctrl+T", run: m.scripts.addBlank, disabled: running},
	}, m.scripts.commands(m.docs.Current)...)))
}

func (m *menuBar) validateProject() {
	m.dialogs().ValidateProject(func(problem projectcheck.Problem) {
		m.scripts.open(m.docs.Project.Document(problem.Script))
		m.inspector.goTo(problem.Problem)
	})
}

func (m *menuBar) helpMenu() []command {
	return []command{
		{label: "Component reference…", keys: "F1", run: m.inspector.showReference},
		{label: "Keyboard shortcuts…", run: m.keyboard.showShortcuts},
		{label: "Open the samples", run: func() { m.start.openSample("") }, disabled: m.runs.Active()},
		{},
		{label: "About Stevedore…", run: func() { m.dialogs().About() }},
	}
}

// showCanvasMenu offers what can be done to the selection or, with none, at that point.
func (m *menuBar) showCanvasMenu(pointer fyne.Position) {
	board := m.canvas.board
	selection := board.Selection()
	at, _ := board.DropPosition(pointer)

	var commands []command
	switch {
	case selection.Link != nil:
		link := *selection.Link
		commands = []command{
			{label: "Insert a component…", run: func() { m.links.askInsertion(link, at) }, disabled: !m.links.carriesRows(link)},
			m.deleteCommand(),
		}
	case len(selection.Cards) > 1:
		commands = sections(m.clipboardCommands(), m.alignCommands())
	case m.canvas.selectedNode() != nil:
		commands = sections(m.nodeCommands(), m.clipboardCommands())
	case len(selection.Cards) == 1:
		commands = m.clipboardCommands()
	default:
		commands = sections([]command{
			{label: "Add a component…", run: func() { m.links.askComponent(at) }},
			{label: "Add a note", run: func() { m.inspector.addNote(at) }},
			{label: "Paste", keys: "Ctrl+V", run: func() { m.canvas.paste(at) }},
		}, []command{
			{label: "Select all", keys: "Ctrl+A", run: m.canvas.selectAll},
			{label: "Arrange automatically", run: m.canvas.arrange},
			{label: "Fit to view", keys: "Ctrl+1", run: board.Fit},
		})
	}

	kit.ShowMenu(m.window.Canvas(), pointer, menuItems(commands))
}
