// Package designer joins the models of package session to the passive views. Everything in it runs on the UI thread.
//
// Each file holds one controller, which owns a part of the window. Changes go one way round:
//
//	a view's OnX callback -> its controller -> a model -> the model's OnChange -> refresh.go -> the controllers' show methods
//
// A controller calls only the controllers that newDesigner makes before it. To add a panel under the canvas, see package
// views/panels; designController is a small example of a panel's controller. To add a menu item or a shortcut, see menus.go.
package designer

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
)

// The window's sizes.
const (
	minWidth, minHeight = 1024, 600
	defaultWidth        = 1440
	defaultHeight       = 900
)

// designer passes each change of a model on to the controllers that show it.
type designer struct {
	*shared

	canvas      *canvasController
	code        *codeController
	frame       *frameController
	inspector   *inspectorController
	design      *designController
	preview     *previewController
	results     *resultsController
	errorData   *errorDataController
	browser     *browserController
	copy        *copyController
	projects    *projectController
	folder      *folderController
	tests       *testController
	recovery    *recoveryController
	banner      *bannerController
	lineage     *lineageController
	errorLinks  *errorLinkController
	preferences *preferencesController
	keyboard    *keyboardController

	operationsPage *operationsController
	schedules      *scheduleController
}

// Fill puts a designer for an open project in a window, and sizes the window. The designer closes the project.
// An untitled project starts behind the welcome view.
// The result tells whether the check of an edit is still to come, whose notes may move the inspector's fields.
func Fill(window fyne.Window, p *project.Project, store *prefs.Store) (checking func() bool) {
	d := newDesigner(newShared(window, p.Toolbox, store))
	d.followModels()

	window.SetPadded(false)
	window.SetContent(d.layout())
	d.projects.show(p)
	d.recovery.offerDraft()
	d.keyboard.bind()

	width := max(cmp.Or(store.Layout.Width, defaultWidth), minWidth)
	height := max(cmp.Or(store.Layout.Height, defaultHeight), minHeight)
	window.Resize(fyne.NewSize(width, height))
	return d.checks.Busy
}

// newDesigner makes the controllers, each after those that it calls.
func newDesigner(s *shared) *designer {
	d := &designer{shared: s}
	menus := &menuBar{shared: s} // the header needs its titles now, and its commands only when a menu opens
	d.preferences = newPreferencesController(s)
	sidebar := frame.NewSidebar(s.toolbox.Components.Specs(), &s.prefs.Layout.Scripts)

	d.canvas = newCanvasController(s, d.showSelection)
	d.code = newCodeController(s, d.canvas)
	d.frame = newFrameController(s, d.code, sidebar, menus.headerMenus())
	answers := &answerController{shared: s, canvas: d.canvas, code: d.code}
	d.inspector = newInspectorController(s, answers, sidebar.Palette)
	links := newLinkController(s, d.canvas, d.code, sidebar.Palette)
	d.errorLinks = newErrorLinkController(s, answers)
	scripts := newScriptController(s, d.code, d.frame)
	runner := newRunController(s, d.code, d.frame, scripts)

	// The controllers of the panels under the canvas.
	d.design = newDesignController(s, d.inspector)
	d.preview = newPreviewController(s, d.canvas, d.code, answers)
	d.results = newResultsController(s, runner)
	d.banner = newBannerController(s, d.results, d.inspector)
	d.lineage = newLineageController(s, d.canvas, d.code)
	d.errorData = newErrorDataController(s, runner)

	d.operationsPage = newOperationsController(s, d.frame, d.results)
	d.schedules = newScheduleController(s, d.operationsPage)
	d.browser = newBrowserController(s, links, d.frame, scripts)
	d.copy = newCopyController(s, runner, d.browser)
	d.tests = newTestController(s, d.code, d.results)
	d.projects = newProjectController(s, d.code, d.frame, scripts, d.preferences)
	d.folder = newFolderController(s, d.projects)
	d.recovery = &recoveryController{shared: s, frame: d.frame, scripts: scripts, projects: d.projects}
	start := newStartController(s, runner, d.recovery)

	d.keyboard = &keyboardController{
		shared: s, canvas: d.canvas, code: d.code, links: links, frame: d.frame, inspector: d.inspector, scripts: scripts,
		lineage: d.lineage, menus: menus.menus(),
	}
	*menus = menuBar{
		shared: s, canvas: d.canvas, code: d.code, links: links, frame: d.frame, inspector: d.inspector, scripts: scripts,
		runner: runner, design: d.design, results: d.results, browser: d.browser, projects: d.projects, start: start,
		copy: d.copy, preferences: d.preferences, keyboard: d.keyboard, folder: d.folder, tests: d.tests,
		files: &scriptFileController{shared: s, scripts: scripts}, operationsPage: d.operationsPage, schedules: d.schedules,
	}
	d.canvas.board.OnMenu = menus.showCanvasMenu
	d.frame.header.Find.OnTap = d.keyboard.findAnything
	return d
}

func (d *designer) layout() fyne.CanvasObject {
	editor := d.code.editorArea
	editor.Objects = append(editor.Objects, d.toast)
	canvasArea := kit.Column(0,
		d.frame.tabs.Drawing, d.banner.view.Container, kit.Grow(editor),
		d.folder.notice.Container, d.errorLinks.notice.Container, d.lineage.notice.Container)
	// Fyne misses a change of height when something further down has changed in the same frame.
	layOut := func() { canvasArea.Layout.Layout(canvasArea.Objects, canvasArea.Size()) }
	d.banner.view.OnResize = layOut
	d.folder.notice.OnResize = layOut
	d.errorLinks.notice.OnResize = layOut
	d.lineage.notice.OnResize = layOut

	middle := d.panes.bottom.dock(d.panels.Container, container.NewClip(canvasArea))
	right := d.panes.right.dock(d.inspector.view.Container, middle)
	body := d.panes.left.dock(d.frame.sidebar.CanvasObject, right)
	return kit.WithTips(kit.Sized(minWidth, minHeight, d.frame.around(body)), d.frame.sidebar.Palette.DragImage)
}
