package designer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/loadfile"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/canvas/draw"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace"
)

const samplesFolder = "Stevedore samples"

// startController has the ways to begin: a new, existing or sample project, and a file that is chosen or dropped.
type startController struct {
	*shared
	code     *codeController
	frame    *frameController
	scripts  *scriptController
	runner   *runController
	projects *projectController
	recovery *recoveryController
}

func newStartController(s *shared, runner *runController, recovery *recoveryController) *startController {
	c := &startController{
		shared: s, code: runner.code, frame: recovery.frame, scripts: runner.scripts, runner: runner,
		projects: recovery.projects, recovery: recovery,
	}
	view := c.frame.welcome
	view.OnLoadFile = c.chooseFileToLoad
	view.OnDraw = func() { c.frame.setWelcome(false) }
	view.OnOpen = c.openProject
	view.OnOpenRecent = c.openPath
	view.OnOpenSample = c.openSample
	s.window.SetOnDropped(c.dropped)
	return c
}

func (c *startController) newProject() {
	choice := kit.FileChoice{Title: "New project", Verb: "Create", New: true, Chosen: func(path string) { c.load(path, true) }}
	c.projects.confirmLeaving(func() { c.projects.chooseFile(choice) })
}

func (c *startController) openProject() {
	choice := kit.FileChoice{Title: "Open a project", Verb: "Open", Chosen: func(path string) { c.load(path, false) }}
	c.projects.confirmLeaving(func() { c.projects.chooseFile(choice) })
}

func (c *startController) openPath(path string) {
	c.projects.confirmLeaving(func() { c.load(path, false) })
}

func (c *startController) load(path string, isNew bool) {
	c.prefs.RemoveRecent(path) // it is listed again once it has opened
	c.projects.switchTo(func(toolbox workspace.Toolbox) (*project.Project, error) {
		_, err := os.Stat(path)
		missing := errors.Is(err, fs.ErrNotExist)
		switch {
		case isNew && !missing:
			return nil, errors.New(path + " already exists; open it, or choose another name")
		case !isNew && missing:
			return nil, errors.New(path + " is no longer there; if it was moved, find it with File > Open project")
		}
		return project.Open(toolbox, path)
	}, c.recovery.offerDraft)
}

func (c *startController) askRecent() {
	var items []kit.PickerItem
	for _, path := range c.prefs.Recent {
		items = append(items, kit.PickerItem{
			Icon: "clock", Color: draw.Blue, Label: filepath.Base(path), Detail: filepath.Dir(path), Action: func() { c.openPath(path) },
		})
	}
	kit.ShowPicker(c.window.Canvas(), "Open a recent project", items)
}

// openSample opens the sample project, and in it the script of this name if there is one.
func (c *startController) openSample(name string) {
	opened := func() {
		if document := c.docs.Project.Document(name); document != nil {
			c.scripts.openAlone(document)
		}
		c.toast.Info("The samples are in " + c.docs.Project.Folder())
	}
	c.projects.confirmLeaving(func() { c.projects.switchTo(openSampleProject, opened) })
}

// openSampleProject first writes it to the user's home, unless it is there already.
func openSampleProject(toolbox workspace.Toolbox) (*project.Project, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	path, err := workspace.WriteSample(filepath.Join(home, samplesFolder))
	if err != nil {
		return nil, err
	}
	return project.Open(toolbox, path)
}

// dropped takes files that were let go on the window.
func (c *startController) dropped(at fyne.Position, uris []fyne.URI) {
	var paths []string
	for _, uri := range uris {
		paths = append(paths, uri.Path())
	}

	switch {
	case len(paths) == 0 || c.hasOverlay():
	case strings.EqualFold(filepath.Ext(paths[0]), project.Extension):
		if c.requireIdle() {
			c.openPath(paths[0])
		}
	case c.frame.welcome.Visible() && len(paths) == 1:
		c.loadFile(paths[0])
	default:
		c.frame.setWelcome(false)
		c.code.onCanvas(func() { c.addReaders(at, paths) })
	}
}

// addReaders adds a reader for each file, at a point of the window, and previews the last.
func (c *startController) addReaders(pointer fyne.Position, paths []string) {
	board := c.code.canvas.board
	at, inside := board.DropPosition(pointer)
	if !inside {
		at = board.FreeSpot()
	}

	for _, path := range paths {
		node := script.Node{ID: edit.FreeID(c.docs.Script(), fileReader), Type: fileReader}
		node.Name, _, _ = strings.Cut(filepath.Base(path), ".")
		node.Set("path", script.Text(template.Escape(c.docs.Project.Portable(path))))
		c.docs.Do(edit.AddNode(node, position(at)))
		c.code.goToNode(node.ID)
		at.Y += canvas.CardHeight + 24
	}

	c.panels.Open(&c.panels.Preview.Tab)
}

func (c *startController) chooseFileToLoad() {
	c.code.applyThen(func() {
		choice := kit.FileChoice{Title: "Load a file", Verb: "Choose", Folder: c.docs.Project.Folder(), Chosen: c.loadFile}
		kit.ChooseFile(c.window.Canvas(), choice)
	})
}

// loadFile asks where a file is to go, and makes the script that takes it there.
func (c *startController) loadFile(path string) {
	loadfile.Open(c.dialogs().Loading(), fileload.New(c.docs.Project, path), func(s *script.Script, run bool) {
		c.scripts.addStarters(s)
		if run {
			c.runner.runOrContinue()
		} else {
			c.code.goToNode(s.Nodes[0].ID)
		}
	})
}
