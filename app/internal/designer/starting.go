package designer

import (
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/views/welcome"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// This file has the ways to begin: the welcome view, a file to load, the samples and the recent projects.

const samplesFolder = "Stevedore samples"

func (d *designer) welcomeActions() welcome.Actions {
	return welcome.Actions{
		LoadFile: d.chooseFileToLoad, CopyTables: d.startCopying, Draw: func() { d.setWelcome(false) },
		Open: d.openProject, OpenRecent: d.openPath, OpenSample: d.openSample,
	}
}

func (d *designer) setWelcome(shown bool) {
	d.welcome.SetRecent(d.memory.Recent)
	kit.SetVisible(d.welcome.Container, shown)
	kit.SetVisible(d.workbench, !shown)
	d.showHeader()
}

func (d *designer) openPath(path string) { d.leave(func() { d.load(path, false) }) }

func (d *designer) askRecent() {
	var found []kit.Finding
	for _, path := range d.memory.Recent {
		found = append(found, kit.Finding{Icon: "clock", Color: draw.Blue, Label: filepath.Base(path), Detail: filepath.Dir(path), Action: func() { d.openPath(path) }})
	}
	kit.Find(d.window.Canvas(), "Open a recent project", found)
}

// openSample writes the sample project to the user's home, unless it is there already, and opens one of its scripts.
func (d *designer) openSample(name string) {
	toolbox := d.toolbox
	d.leave(func() {
		d.switchProject(func() (*project.Project, error) {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, err
			}
			path, err := workspace.WriteSample(filepath.Join(home, samplesFolder))
			if err != nil {
				return nil, err
			}
			return project.Open(toolbox, path)
		}, func() {
			if document := d.project.Document(name); document != nil {
				d.openAlone(document)
			}
			d.toast.Tell("The samples are in " + d.project.Folder())
		})
	})
}

// dropped takes files that were let go on the window.
func (d *designer) dropped(at fyne.Position, uris []fyne.URI) {
	var paths []string
	for _, uri := range uris {
		paths = append(paths, uri.Path())
	}
	switch {
	case len(paths) == 0 || d.window.Canvas().Overlays().Top() != nil:
	case strings.EqualFold(filepath.Ext(paths[0]), project.Extension):
		if d.idle() {
			d.openPath(paths[0])
		}
	case d.welcome.Visible() && len(paths) == 1:
		d.loadFile(paths[0])
	default:
		d.setWelcome(false)
		d.dropFiles(at, paths)
	}
}

func (d *designer) chooseFileToLoad() {
	d.settle(func() {
		kit.ChooseFile(d.window.Canvas(), kit.FileChoice{Title: "Load a file", Verb: "Choose", Folder: d.project.Folder(), Chosen: d.loadFile})
	})
}

// loadFile asks where a file is to go, and makes the script that takes it there.
func (d *designer) loadFile(path string) {
	var job background.Job
	reader := starters.FileReader(d.project.Portable(path))
	show, question := d.dialogs().LoadFile(path, func(to starters.Destination, run bool) {
		s := starters.LoadFile(d.project.FreeName("Load "+to.Name), reader, to)
		d.addScripts(s)
		if run {
			d.runOrContinue()
		} else {
			d.goTo(s.Nodes[0].ID)
		}
	}, job.Cancel)
	var preview func()
	preview = func() {
		d.firstRows(&job, reader, func(rows *record.Batch, err error) {
			show(rows, err)
			if err != nil {
				question.Ask(err.Error(), repliesTo(errcode.AnswersOf(err), func(answer errcode.Answer) {
					reader.Properties = withSettings(d.toolbox.Components.Spec(readerType).Properties, reader.Properties, answer.Properties)
					preview()
				}))
			}
		})
	}
	preview()
}

// addScripts adds ready-made scripts to the project, and opens the first.
func (d *designer) addScripts(scripts ...*script.Script) {
	d.project.DropBlank()
	for _, s := range scripts {
		d.project.Add(s)
	}
	d.setWelcome(false)
	d.openDocument(d.project.Document(scripts[0].Name))
}
