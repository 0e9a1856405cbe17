package designer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/workspace"
)

// adopt goes on with another project, and closes the last.
func (d *designer) adopt(p *project.Project) {
	if d.project != nil {
		d.project.Close(func(err error) { d.failed("The last project did not close well", err) })
	}
	d.project = p
	d.online = false
	d.answers = map[string]string{}
	p.AskPassword = d.passwordAsker()
	p.OnSettings = func() {
		d.showScript()
		d.showDatabases()
		d.checkSoon()
	}
	d.panels.Open(&d.panels.Schema.Tab) // an open Preview would read at the first click
	d.openDocument(p.Documents[0])
	d.showDatabases()
	d.noteRecent()
	d.setWelcome(p.IsUntitled())
	d.failed("Some scripts cannot be shown, and are left as they are", p.Unreadable)
}

func (d *designer) chooseProject(title, verb string, isNew bool, chosen func(path string)) {
	kit.ChooseFile(d.window.Canvas(), kit.FileChoice{
		Title: title, Verb: verb, Folder: d.project.Folder(), Extension: project.Extension, New: isNew, Replaces: verb == "Save", Chosen: chosen,
	})
}

func (d *designer) newProject() {
	d.leave(func() { d.chooseProject("New project", "Create", true, func(path string) { d.load(path, true) }) })
}

func (d *designer) openProject() {
	d.leave(func() { d.chooseProject("Open a project", "Open", false, func(path string) { d.load(path, false) }) })
}

func (d *designer) load(path string, isNew bool) {
	toolbox := d.toolbox
	d.memory.Forget(path) // it is listed again once it has opened
	d.switchProject(func() (*project.Project, error) {
		switch _, err := os.Stat(path); {
		case isNew && !errors.Is(err, fs.ErrNotExist):
			return nil, errors.New(path + " already exists; open it, or choose another name")
		case !isNew && errors.Is(err, fs.ErrNotExist):
			return nil, errors.New(path + " is no longer there; if it was moved, find it with File > Open project")
		}
		return project.Open(toolbox, path)
	}, d.offerDraft)
}

// switchProject opens another project off the UI thread, and calls done once it is shown.
func (d *designer) switchProject(open func() (*project.Project, error), done func()) {
	background.Run(&d.opening, func(context.Context) (*project.Project, error) { return open() }, func(p *project.Project, err error) {
		switch {
		case d.failed("The project was not opened", err):
			d.welcome.SetRecent(d.memory.Recent)
		case d.idle():
			d.adopt(p)
			done()
		default:
			p.Close(func(error) {})
		}
	})
}

// save calls done only if everything was saved.
func (d *designer) save(done func()) {
	if d.project.IsUntitled() {
		d.saveAs(done)
		return
	}
	d.project.Save(func(err error) {
		d.showScript()
		if !d.failed("The project was not saved", err) {
			d.withoutKeys(done)
		}
	})
}

func (d *designer) saveAs(done func()) {
	if !d.idle() {
		return
	}
	d.chooseProject("Save the project as", "Save", true, func(path string) {
		folder := d.project.Folder()
		d.project.SaveAs(path, func(err error) {
			if d.failed("The project was not saved", err) {
				return
			}
			if d.project.Folder() != folder {
				d.toast.Tell("Saved. Relative paths now start from " + d.project.Folder())
			}
			d.showScript()
			d.noteRecent()
			d.showRun()
			d.checkSoon()
			d.withoutKeys(done)
		})
	})
}

// backUp copies the project as it is saved. Unlike Save as, it works during a run, and goes on with the same file.
func (d *designer) backUp() {
	w, unsaved := d.project.Workspace, d.project.Unsaved()
	kit.ChooseFile(d.window.Canvas(), kit.FileChoice{
		Title: "Back up the project", Verb: "Back up", Folder: d.project.Folder(), Extension: project.Extension, New: true, Replaces: true,
		Name: d.project.Title() + "-" + time.Now().Format(time.DateOnly) + project.Extension,
		Chosen: func(path string) {
			background.Do(new(background.Job), func(ctx context.Context) error { return w.Backup(ctx, workspace.Setup{}, path) }, func(err error) {
				switch {
				case d.failed("The project was not backed up", err):
				case unsaved:
					d.toast.Warn("Backed up to " + d.project.Portable(path) + ", without the changes that are not yet saved.")
				default:
					d.toast.Tell("Backed up to " + d.project.Portable(path))
				}
			})
		},
	})
}

// leave goes on once the user has saved the project's changes, or given them up.
func (d *designer) leave(proceed func()) {
	d.settle(func() {
		if !d.project.Unsaved() {
			proceed()
			return
		}
		kit.NewMessage(d.window.Canvas(), "Save the changes?", d.project.Title()+" has changes that are lost unless it is saved.").
			Cancel("Cancel").Answer("Don't save", kit.Secondary, proceed).Answer("Save", kit.Primary, func() { d.save(proceed) }).Open()
	})
}

func (d *designer) quit() {
	if d.active == nil {
		d.leave(d.closeWindow)
		return
	}
	kit.NewMessage(d.window.Canvas(), "A run is going on", "Quitting cancels it. Whatever it has not committed is rolled back.").
		Cancel("Keep running").Answer("Cancel it and quit", kit.Danger, func() {
		if d.active == nil {
			d.quit()
			return
		}
		d.active.afterwards = d.quit
		d.active.Cancel()
	}).Open()
}
