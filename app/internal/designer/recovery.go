package designer

import (
	"cmp"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/workspace"
)

// recoveryController offers the work that a crashed window had not saved.
type recoveryController struct {
	*shared
	frame    *frameController
	scripts  *scriptController
	projects *projectController
}

// offerDraft looks for a draft of the open project. An untitled project is offered any project's.
func (c *recoveryController) offerDraft() {
	p := c.docs.Project
	path := ""
	if !p.IsUntitled() {
		path = p.Project.Path()
	}

	c.prefs.FindDraft(path, func(draft prefs.Draft) {
		if p != c.docs.Project {
			return
		}
		kit.NewMessage(c.window.Canvas(), "Recover unsaved work?", describeDraft(draft)).
			Cancel("Not now").
			Answer("Discard it", kit.Secondary, func() { c.discard(draft) }).
			Answer("Recover", kit.Primary, func() { c.openAndRestore(draft) }).
			Open()
	})
}

func describeDraft(draft prefs.Draft) string {
	place := cmp.Or(draft.Project, "an untitled project")
	text := "Stevedore ended on " + kit.Timestamp(draft.Written) + " with unsaved changes in " + place + ".\n"
	for _, s := range draft.Scripts {
		text += "\n•  " + s.Name
	}
	return text + "\n\nRecovering brings them back as edits, for you to look over and save."
}

func (c *recoveryController) discard(draft prefs.Draft) {
	c.prefs.RemoveDraft(draft, func(err error) { c.failed("The old draft was not removed", err) })
}

// openAndRestore first opens the draft's project, if that is not the open one.
func (c *recoveryController) openAndRestore(draft prefs.Draft) {
	if draft.Project == "" || !c.docs.Project.IsUntitled() {
		c.restore(draft)
		return
	}
	open := func(toolbox workspace.Toolbox) (*project.Project, error) { return project.Open(toolbox, draft.Project) }
	c.projects.switchTo(open, func() { c.restore(draft) })
}

func (c *recoveryController) restore(draft prefs.Draft) {
	c.docs.Project.Recover(draft, func(err error) {
		c.frame.setWelcome(false)
		if len(draft.Scripts) > 0 {
			c.scripts.openAlone(c.docs.Project.Document(draft.Scripts[0].Name))
		}
		c.docs.Notify(documents.Replaced)

		if !c.failed("Not all of it was recovered", err) {
			c.autosave.Write(func() { c.discard(draft) }) // only once this window's own draft holds it
		}
	})
}
