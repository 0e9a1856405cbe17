// Package designer is the window's one controller. It holds the state, gives it to the passive widgets,
// and turns their callbacks into edits and background work. Everything in it runs on the UI thread.
package designer

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/codeview"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/views/inspector"
	"stevedore/app/internal/views/panels"
	"stevedore/app/internal/views/welcome"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine"
	"stevedore/internal/workspace"
)

// designer is the window at work on one project.
type designer struct {
	operations
	window  fyne.Window
	toolbox workspace.Toolbox
	memory  *prefs.Memory

	header    *frame.Header
	welcome   *welcome.View
	workbench *fyne.Container // all that the welcome view takes the place of
	tabStrip  *frame.ScriptTabs
	sidebar   *frame.Sidebar
	banner    *frame.Banner
	status    *frame.StatusBar
	board     *canvas.Board
	code      *codeview.View
	stage     *fyne.Container // holds the board and the code, of which one is shown
	inspector *inspector.Inspector
	panels    *panels.Panels
	toast     *kit.Toast

	project  *project.Project
	document *project.Document
	tabs     []tab
	draft    draft
	// design is the latest check of the document. It lags a moment behind the edits.
	design engine.Design
	// online lets checks look at tables. It is off until the user does something that needs a connection,
	// so that opening a project connects to nothing.
	online bool
	// onDesign, if set, is an open dialog that follows the design.
	onDesign func()

	active *activeRun // nil unless a run is going on
	shown  *shownRun  // nil if the document has no run to show
	// answers are the values last given to required variables.
	answers map[string]string

	opening, checking, previewing, browsing, recalling, starting, autosaving background.Job
	autosaveFails                                                            bool
}

// Fill puts a designer for an open project in a window, and sizes the window. The designer closes the project.
// An untitled project starts behind the welcome view.
// The result tells whether the check of an edit is still to come, whose notes may move the inspector's fields.
func Fill(window fyne.Window, p *project.Project, m *prefs.Memory) (checking func() bool) {
	d := &designer{
		window: window, toolbox: p.Toolbox, memory: m, sidebar: frame.NewSidebar(p.Components.Specs()), banner: frame.NewBanner(), tabStrip: frame.NewScriptTabs(),
		status: frame.NewStatusBar(), board: canvas.NewBoard(), code: codeview.NewView(), inspector: inspector.New(), toast: kit.NewToast(),
	}
	d.applyTheme()
	fyne.CurrentApp().Settings().AddListener(func(fyne.Settings) { d.applyTheme() })
	d.header = frame.NewHeader(d.menus(), d.chooseEnvironment)
	d.panels = panels.New(d.panelActions())
	d.welcome = welcome.New(d.welcomeActions())
	d.wireChrome()
	d.wireBoard()
	d.wireCode()
	d.wireDatabases()
	d.inspector.OnEdit = d.editSelected
	d.inspector.OnBreakpoint = d.setBreakpoint
	d.inspector.OnHelp = d.showReference
	d.inspector.OnChangeID = d.changeID
	d.panels.OnChange = func() { d.preview(true) }
	window.SetCloseIntercept(d.quit)
	window.SetOnDropped(d.dropped)
	window.SetPadded(false)
	window.SetContent(d.layout())
	d.adopt(p)
	d.offerDraft()
	d.wireKeys()
	window.Resize(fyne.NewSize(max(cmp.Or(m.Layout.Width, 1440), leastWidth), max(cmp.Or(m.Layout.Height, 900), leastHeight)))
	return d.checking.Busy
}

const leastWidth, leastHeight = 1024, 600

func (d *designer) layout() fyne.CanvasObject {
	l := &d.memory.Layout
	l.Sidebar, l.Inspector, l.Panels = cmp.Or(l.Sidebar, frame.SidebarWidth), cmp.Or(l.Inspector, inspector.Width), cmp.Or(l.Panels, panels.Height)
	d.stage = container.NewStack(d.board, d.code.Container, d.banner, d.followUps(), d.toast)
	middle := kit.Split(kit.Bottom, &l.Panels, d.panels.Container, kit.Column(0, d.tabStrip.Drawing, kit.Grow(d.stage)))
	body := kit.Split(kit.Left, &l.Sidebar, d.sidebar.CanvasObject, kit.Split(kit.Right, &l.Inspector, d.inspector.Container, middle))
	d.workbench = kit.Column(0, kit.Grow(body), d.status.CanvasObject)
	whole := kit.Column(0, d.header.CanvasObject, kit.Grow(container.NewStack(d.workbench, d.welcome.Container)))
	return kit.WithTips(kit.Sized(leastWidth, leastHeight, whole), d.sidebar.Palette.Ghost)
}

func (d *designer) wireChrome() {
	h := d.header
	scripts := d.sidebar.Scripts
	connections := d.sidebar.Connections
	h.Undo.OnTap, h.Redo.OnTap, h.Cancel.OnTap = d.undo, d.redo, d.cancelRun
	h.Run.OnTap, h.Step.OnTap, h.Continue.OnTap = d.runOrContinue, d.step, d.runOrContinue
	h.Rehearse.OnTap, h.Find.OnTap = d.rehearse, d.findAnything
	h.Environment.Options = d.environmentOptions
	h.Environment.Extras = []kit.MenuItem{{Label: "Edit environments…", Action: func() { d.dialogs().Environments() }}}
	d.status.OnValidity = func() { d.panels.Open(&d.panels.Problems.Tab) }

	scripts.OnAdd, scripts.OnMenu = d.addScript, d.showScriptMenu
	scripts.OnOpen = func(name string) { d.turnTo(d.project.Document(name)) }
	d.tabStrip.OnOpen, d.tabStrip.OnClose = scripts.OnOpen, func(name string) { d.closeTab(d.project.Document(name)) }
	connections.OnAdd = func() { d.dialogs().AddConnection(nil, func(string) {}) }
	connections.OnOpen = func(name string) { d.dialogs().EditConnection(name, func() {}) }
	connections.OnMenu = func(name string, at fyne.Position) {
		kit.ShowMenu(d.window.Canvas(), at, []kit.MenuItem{
			{Label: "Edit…", Action: func() { connections.OnOpen(name) }},
			{Label: "Delete…", Action: func() { d.dialogs().DeleteConnection(name, func() {}) }},
		})
	}
}

func (d *designer) dialogs() dialogs.Dialogs {
	return dialogs.Dialogs{Window: d.window.Canvas(), Project: d.project, Tell: d.toast.Tell, Repointed: func() { d.travelled(true) }}
}

// failed shows an error, if there is one, and reports whether there was.
func (d *designer) failed(title string, err error) bool {
	if err != nil {
		kit.Tell(d.window.Canvas(), title, kit.Sentence(err.Error()))
	}
	return err != nil
}

func (d *designer) environmentOptions() []kit.Option {
	options := []kit.Option{{Label: "No environment"}}
	if d.project != nil {
		for _, e := range d.project.Environments {
			options = append(options, kit.Option{Value: e.Name, Label: e.Name})
		}
	}
	return options
}

func (d *designer) chooseEnvironment(name string) {
	d.project.Environment = name
	d.showDatabases() // it may put other connections in their places
	d.checkSoon()
}
