package designer

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/checks"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/runs"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/views/welcome"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/projectstore"
)

// frameController shows what surrounds the editor: the header, the sidebar, the tabs, the status bar and the welcome view.
// The controllers that act on their buttons set the callbacks.
type frameController struct {
	*shared
	code *codeController
	// onEnvironment reports that another environment was chosen.
	onEnvironment func()
	// onOperations reports that the Operations view has been shown or hidden.
	onOperations func()

	header  *frame.Header
	sidebar *frame.Sidebar
	tabs    *frame.ScriptTabs
	status  *frame.StatusBar
	welcome *welcome.View
	// operations is given by its controller.
	operations *fyne.Container
	// workbench is all that the welcome view and the Operations view take the place of.
	workbench *fyne.Container
}

func newFrameController(s *shared, code *codeController, sidebar *frame.Sidebar, menus []kit.Menu) *frameController {
	c := &frameController{
		shared: s, code: code, sidebar: sidebar, tabs: frame.NewScriptTabs(), status: frame.NewStatusBar(), welcome: welcome.New(),
	}
	c.header = frame.NewHeader(menus, c.chooseEnvironment)
	c.tabs.Toggles = s.panes.toggles()
	c.header.View.OnPick = func(int) { code.toggle() }
	c.header.Undo.OnTap = code.afterApplying(s.docs.Undo)
	c.header.Redo.OnTap = code.afterApplying(s.docs.Redo)
	c.header.Environment.Options = c.environmentOptions
	c.header.Environment.Extras = []kit.MenuItem{{Label: "Edit environments…", Action: func() { s.dialogs().Environments().List() }}}
	c.status.OnValidity = func() { s.panels.Open(&s.panels.Problems.Tab) }

	sidebar.Connections.OnAdd = func() { s.dialogs().Connections().Add(nil, func(string) {}) }
	sidebar.Connections.OnOpen = c.editConnection
	sidebar.Connections.OnMenu = c.showConnectionMenu
	return c
}

// around puts the header, the status bar and the welcome view around the rest of the window.
func (c *frameController) around(body fyne.CanvasObject) fyne.CanvasObject {
	c.workbench = kit.Column(0, kit.Grow(body), c.status.CanvasObject)
	return kit.Column(0, c.header.CanvasObject, kit.Grow(container.NewStack(c.workbench, c.operations, c.welcome.Container)))
}

func (c *frameController) setWelcome(shown bool) {
	c.welcome.SetRecent(c.prefs.Recent)
	kit.SetVisible(c.welcome.Container, shown)
	c.setOperations(false)
}

func (c *frameController) setOperations(shown bool) {
	if shown != c.operations.Visible() { // or keys would go to a field that cannot be seen
		c.window.Canvas().Unfocus()
	}
	kit.SetVisible(c.operations, shown)
	kit.SetVisible(c.workbench, !c.hidesScript())
	c.showHeader()
	c.onOperations()
}

// hidesScript reports whether another view has taken the script's place.
func (c *frameController) hidesScript() bool { return c.welcome.Visible() || c.operations.Visible() }

func (c *frameController) editConnection(name string) {
	c.dialogs().Connections().Edit(name, func() {})
}

func (c *frameController) showConnectionMenu(name string, at fyne.Position) {
	kit.ShowMenu(c.window.Canvas(), at, []kit.MenuItem{
		{Label: "Edit…", Action: func() { c.editConnection(name) }},
		{Label: "Delete…", Action: func() { c.dialogs().Connections().Delete(name, func() {}) }},
	})
}

func (c *frameController) environmentOptions() []kit.Option {
	options := []kit.Option{{Label: "No environment"}}
	if p := c.docs.Project; p != nil { // the header is first painted before there is one
		for _, e := range p.Environments {
			options = append(options, kit.Option{Value: e.Name, Label: e.Name})
		}
	}
	return options
}

func (c *frameController) chooseEnvironment(name string) {
	c.docs.Project.Environment = name
	c.onEnvironment()
}

func (c *frameController) phase() frame.Phase {
	switch {
	case c.runs.IsPaused():
		return frame.Paused
	case c.runs.Active():
		return frame.Running
	}
	return frame.Idle
}

func (c *frameController) showHeader() {
	p := c.docs.Project
	document := c.docs.Current
	c.header.Set(frame.HeaderState{
		Project:      p.Title(),
		Script:       document.Name(),
		Unsaved:      p.Unsaved() || c.code.text.Unapplied(),
		Phase:        c.phase(),
		InCode:       c.code.visible(),
		ScriptHidden: c.hidesScript(),
		CanUndo:      document.UndoLabel() != "",
		CanRedo:      document.RedoLabel() != "",
		CanRun:       len(document.Script().Nodes) > 0,
	})
	c.header.Environment.Set(p.Environment)

	if title := p.Title() + " - Stevedore"; c.window.Title() != title {
		c.window.SetTitle(title)
	}
}

// showLists fills the sidebar's lists and the strip of tabs.
func (c *frameController) showLists() {
	var connections []frame.Entry
	for _, connection := range c.docs.Project.Settings.Connections {
		connections = append(connections, frame.Entry{Name: connection.Name, Note: connection.Title})
	}
	c.sidebar.Set(c.scriptEntries(c.docs.Project.Documents), connections)
	c.tabs.Set(c.scriptEntries(c.docs.Tabs()))
}

func (c *frameController) scriptEntries(scripts []*project.Document) []frame.Script {
	entries := make([]frame.Script, len(scripts))
	for i, document := range scripts {
		entries[i] = frame.Script{
			Name: document.Name(), Folder: document.Script().Folder, Current: document == c.docs.Current, Edited: document.Dirty(),
		}
		if result, hasRun := c.lastResults.ByScript[document.Name()]; hasRun {
			entries[i].Result = describeResult(result)
		}
	}
	return entries
}

func describeResult(result runs.Result) frame.Indicator {
	outcome := diagram.OutcomeOf(projectstore.Ordinary, result.Report)
	text := outcome.Word + " on " + kit.Timestamp(result.Started) + "."
	if result.Rejected > 0 {
		text += " " + humanize.Comma(result.Rejected) + " rejected, " + humanize.Comma(result.OpenRejects) + " still open."
	}
	return frame.Indicator{Icon: outcome.Icon, Color: outcome.Color, Text: text}
}

func (c *frameController) showStatus() {
	s := c.docs.Script()
	status := frame.Status{
		Validity: c.validity(),
		Size:     kit.Count(len(s.Nodes), "component") + "  ·  " + kit.Count(len(s.Links), "link"),
	}
	if run := c.runs.Shown; run != nil && run.Run != nil {
		parts := []string{fmt.Sprintf("Run %d", run.ID()), kit.Timestamp(run.Started), kit.Elapsed(run.Seconds), speedOf(run)}
		status.LatestRun = strings.Join(parts, "  ·  ")
	}
	c.status.Set(status)
}

func (c *frameController) validity() frame.Indicator {
	problems := c.checks.Design.Problems
	errorCount := checks.CountErrors(problems)
	switch {
	case c.code.text.Error != nil:
		return frame.Indicator{Icon: "fail", Color: draw.Red, Text: "The code cannot be read"}
	case !c.checks.Checked():
		return frame.Indicator{}
	case errorCount > 0:
		return frame.Indicator{Icon: "fail", Color: draw.Red, Text: kit.Count(errorCount, "problem")}
	case len(problems) > 0:
		return frame.Indicator{Icon: "warning", Color: draw.Amber, Text: "Valid, with " + kit.Count(len(problems), "warning")}
	}

	return frame.Indicator{Icon: "done", Color: draw.Green, Text: "Script is valid"}
}
