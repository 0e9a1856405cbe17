package designer

import (
	"context"
	"time"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors"
	"stevedore/internal/workspace"
)

// projectController switches, saves and closes the project.
type projectController struct {
	*shared
	code        *codeController
	frame       *frameController
	preferences *preferencesController
	keys        *typedKeyController
	// onSavedAs reports that the project is now another file, from which its runs must be read.
	onSavedAs func()

	opening background.Job
}

func newProjectController(
	s *shared, code *codeController, frame *frameController, scripts *scriptController, preferences *preferencesController,
) *projectController {
	c := &projectController{shared: s, code: code, frame: frame, preferences: preferences}
	c.keys = &typedKeyController{shared: s, code: code, scripts: scripts, save: c.save}
	s.window.SetCloseIntercept(c.quit)
	return c
}

// show switches to another project, and closes the last.
func (c *projectController) show(p *project.Project) {
	if last := c.docs.Project; last != nil {
		c.server.Stop(func() {
			last.Close(func(err error) { c.failed("The last project did not close well", err) })
		})
	}

	window := c.window.Canvas()
	p.SetPasswordPrompt(func(ctx context.Context, connection string) (string, bool) {
		return dialogs.AskPassword(ctx, window, connection)
	})
	p.SetHostKeyPrompt(func(ctx context.Context, key connectors.HostKey) bool { return dialogs.AskHostKey(ctx, window, key) })
	c.docs.ReopenProject(p, c.prefs.Tabs[p.Project.Path()])
	c.preferences.addRecent()
	c.frame.setWelcome(p.IsUntitled())
	c.failed("Some scripts cannot be shown, and are left as they are", p.Unreadable)
}

// switchTo opens another project off the UI thread, and calls done once it is shown.
func (c *projectController) switchTo(open func(workspace.Toolbox) (*project.Project, error), done func()) {
	toolbox := c.toolbox
	background.Run(&c.opening, func(context.Context) (*project.Project, error) {
		return open(toolbox)
	}, func(p *project.Project, err error) {
		switch {
		case c.failed("The project was not opened", err):
			c.frame.welcome.SetRecent(c.prefs.Recent)
		case c.requireIdle():
			c.show(p)
			done()
		default:
			p.Close(func(error) {})
		}
	})
}

// chooseFile asks for a project file, starting in the open project's folder.
func (c *projectController) chooseFile(choice kit.FileChoice) {
	choice.Folder = c.docs.Project.Folder()
	choice.Extension = project.Extension
	kit.ChooseFile(c.window.Canvas(), choice)
}

// save calls done only if everything was saved.
func (c *projectController) save(done func()) {
	if c.docs.Project.IsUntitled() {
		c.saveAs(done)
		return
	}
	p := c.docs.Project
	c.kept.Refresh(func() {
		p.Save(func(err error) {
			c.docs.Notify(documents.Updated)
			if !c.failed("The project was not saved", err) {
				c.keys.check(done)
			}
		})
	})
}

func (c *projectController) saveAs(done func()) {
	if c.requireIdle() {
		chosen := func(path string) {
			// Saving as another file closes this one.
			c.confirmEndOfScheduledRuns("Cancel and save", func() { c.server.Stop(func() { c.saveTo(path, done) }) })
		}
		c.chooseFile(kit.FileChoice{Title: "Save the project as", Verb: "Save", New: true, Replaces: true, Chosen: chosen})
	}
}

func (c *projectController) saveTo(path string, done func()) {
	p := c.docs.Project
	oldFolder := p.Folder()
	p.SaveAs(path, func(err error) {
		if c.failed("The project was not saved", err) {
			return
		}
		switch {
		case p.Folder() == oldFolder:
		case c.kept.Dir != "":
			c.toast.Warn("Saved. This copy keeps no folder in step, and its relative paths start from " + p.Folder())
		default:
			c.toast.Info("Saved. Relative paths now start from " + p.Folder())
		}

		c.docs.Notify(documents.Updated)
		c.preferences.addRecent()
		c.onSavedAs()
		c.checks.Schedule()
		c.keys.check(done)
	})
}

// backUp copies the project as it is saved. Unlike Save as, it works during a run, and stays with the same file.
func (c *projectController) backUp() {
	p := c.docs.Project
	w := p.Workspace
	unsaved := p.Unsaved()

	write := func(path string) {
		background.Do(new(background.Job), func(ctx context.Context) error {
			return w.Backup(ctx, workspace.Setup{}, path)
		}, func(err error) {
			switch {
			case c.failed("The project was not backed up", err):
			case unsaved:
				c.toast.Warn("Backed up to " + p.Portable(path) + ", without the changes that are not yet saved.")
			default:
				c.toast.Info("Backed up to " + p.Portable(path))
			}
		})
	}
	name := p.Title() + "-" + time.Now().Format(time.DateOnly) + project.Extension
	c.chooseFile(kit.FileChoice{Title: "Back up the project", Verb: "Back up", Name: name, New: true, Replaces: true, Chosen: write})
}

// confirmLeaving calls proceed once the user has saved the project's changes or given them up, and given up its scheduled runs.
func (c *projectController) confirmLeaving(proceed func()) {
	c.confirmUnsaved(func() { c.confirmEndOfScheduledRuns("Cancel and leave", proceed) })
}

func (c *projectController) confirmUnsaved(proceed func()) {
	c.code.applyThen(func() {
		p := c.docs.Project
		if !p.Unsaved() {
			proceed()
			return
		}
		kit.NewMessage(c.window.Canvas(), "Save the changes?", p.Title()+" has changes that are lost unless it is saved.").
			Cancel("Cancel").
			Answer("Don't save", kit.Secondary, proceed).
			Answer("Save", kit.Primary, func() { c.save(proceed) }).
			Open()
	})
}

func (c *projectController) quit() {
	if !c.runs.Active() {
		c.confirmLeaving(c.closeWindow)
		return
	}
	kit.NewMessage(c.window.Canvas(), "A run is going on", "Quitting cancels it. Whatever it has not committed is rolled back.").
		Cancel("Keep running").
		Answer("Cancel it and quit", kit.Danger, func() { c.runs.CancelThen(c.quit) }).
		Open()
}

// closeWindow ends a session in which nothing is left to recover.
func (c *projectController) closeWindow() {
	size := c.window.Canvas().Size()
	c.prefs.Layout.Width = size.Width
	c.prefs.Layout.Height = size.Height

	c.autosave.Stop()
	c.kept.Close()
	c.server.Stop(func() {
		c.operations.Close()
		c.prefs.Save(func(error) {
			c.docs.Project.Close(func(error) { c.window.Close() })
		})
	})
}
