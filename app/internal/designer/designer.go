// Package designer is the window's one controller. It holds the state, gives it to the passive widgets,
// and turns their callbacks into edits and background work. Everything in it runs on the UI thread.
package designer

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/background"
	"stevedore/app/internal/chrome"
	"stevedore/app/internal/code"
	"stevedore/app/internal/dialogs"
	"stevedore/app/internal/inspector"
	"stevedore/app/internal/kit"
	"stevedore/app/internal/panels"
	"stevedore/app/internal/project"
	"stevedore/canvas"
	"stevedore/internal/engine"
	"stevedore/internal/workspace"
)

// designer is the window at work on one project.
type designer struct {
	operations
	window  fyne.Window
	toolbox workspace.Toolbox

	header    *chrome.Header
	sidebar   *chrome.Sidebar
	banner    *chrome.Banner
	status    *chrome.StatusBar
	board     *canvas.Board
	code      *code.View
	stage     *fyne.Container // holds the board and the code, of which one is shown
	inspector *inspector.Inspector
	panels    *panels.Panels
	toast     *kit.Toast

	project  *project.Project
	document *project.Document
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

	opening, checking, previewing, browsing, recalling, starting background.Job
}

// Fill puts a designer for an open project in a window. The designer closes the project.
func Fill(window fyne.Window, p *project.Project) {
	d := &designer{
		window: window, toolbox: p.Toolbox, sidebar: chrome.NewSidebar(p.Components.Specs()), banner: chrome.NewBanner(),
		status: chrome.NewStatusBar(), board: canvas.NewBoard(), code: code.NewView(), inspector: inspector.New(), toast: kit.NewToast(),
	}
	d.header = chrome.NewHeader(d.menus(), d.chooseEnvironment)
	d.panels = panels.New(d.panelActions())
	d.wireChrome()
	d.wireBoard()
	d.wireCode()
	d.inspector.OnEdit, d.inspector.OnBreakpoint = d.editSelected, d.setBreakpoint
	d.panels.OnChange = func() { d.preview(true) }
	window.SetCloseIntercept(d.quit)
	window.SetOnDropped(d.dropFiles)
	window.SetPadded(false)
	window.SetContent(d.layout())
	d.adopt(p)
	d.wireKeys()
}

func (d *designer) layout() fyne.CanvasObject {
	d.stage = container.NewStack(d.board, d.code.Container, d.banner, d.followUps(), d.toast)
	middle := kit.Split(kit.Bottom, new(float32(panels.Height)), d.panels.Container, d.stage)
	body := kit.Split(kit.Left, new(float32(chrome.SidebarWidth)), d.sidebar.CanvasObject, kit.Split(kit.Right, new(float32(inspector.Width)), d.inspector.Container, middle))
	const leastWidth, leastHeight = 1024, 600
	return kit.Sized(leastWidth, leastHeight, container.NewStack(kit.Column(0, d.header.CanvasObject, kit.Grow(body), d.status.CanvasObject), d.sidebar.Palette.Ghost))
}

func (d *designer) wireChrome() {
	h, scripts, connections := d.header, d.sidebar.Scripts, d.sidebar.Connections
	h.Undo.OnTap, h.Redo.OnTap, h.Cancel.OnTap = d.undo, d.redo, d.cancelRun
	h.Run.OnTap, h.Step.OnTap, h.Continue.OnTap = d.runOrContinue, d.step, d.runOrContinue
	h.Rehearse.OnTap = d.rehearse
	h.Environment.Options = d.environmentOptions
	h.Environment.Extras = []kit.MenuItem{{Label: "Edit environments…", Action: func() { d.dialogs().Environments() }}}
	d.status.OnValidity = func() { d.panels.Open(&d.panels.Problems.Tab) }

	scripts.OnAdd, scripts.OnMenu = d.addScript, d.showScriptMenu
	scripts.OnOpen = func(name string) { d.settle(func() { d.openDocument(d.project.Document(name)) }) }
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
	return dialogs.Dialogs{Window: d.window.Canvas(), Project: d.project, Tell: d.toast.Tell}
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
	d.checkSoon()
}
