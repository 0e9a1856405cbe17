package designer

import (
	"path/filepath"

	"stevedore/app/internal/views/changeview"
	"stevedore/app/internal/views/frame"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/definition"
)

// folderController keeps the project in step with a folder, and offers what has changed there.
type folderController struct {
	*shared
	projects *projectController
	notice   *frame.Notice
	// shown is the notice's text. One that the user has closed comes back only when it has something else to say.
	shown string
}

func newFolderController(s *shared, projects *projectController) *folderController {
	c := &folderController{shared: s, projects: projects, notice: frame.NewNotice("folder", draw.Blue)}
	s.kept.OnChange = c.show
	s.kept.IsBusy = func() bool { return s.runs.Active() || projects.code.text.Unapplied() }
	return c
}

func (c *folderController) commands() []command {
	if c.kept.Dir == "" {
		return []command{{label: "Keep in step with a folder…", run: c.choose, disabled: c.runs.Active()}}
	}
	return []command{
		{label: "Review the folder's changes…", run: c.review, disabled: c.runs.Active()},
		{label: "Stop keeping the folder in step", run: c.stop},
	}
}

func (c *folderController) folderName() string { return "“" + filepath.Base(c.kept.Dir) + "”" }

func (c *folderController) show() {
	var text string
	var replies []kit.Reply
	switch state := c.kept.State; {
	case state.Problem != nil:
		text = "Save writes only the project, and not its folder, for now. " + kit.Sentence(state.Problem.Error())
	case len(state.Incoming) > 0:
		text = "The folder " + c.folderName() + " has changes to " + state.Incoming[0].Name
		if more := len(state.Incoming) - 1; more > 0 {
			text += " and " + kit.Count(more, "other")
		}
		text += "."
		replies = []kit.Reply{{Label: "Review…", Choose: c.review}}
	case state.Outgoing > 0:
		text = "The folder " + c.folderName() + " lacks " + kit.Count(state.Outgoing, "saved change") + "."
		replies = []kit.Reply{{Label: "Write to the folder", Choose: func() { c.kept.Write(func() {}) }}}
	}

	if text == c.shown {
		return
	}
	c.shown = text
	if text == "" {
		c.notice.Clear()
	} else {
		c.notice.Show(text, replies...)
	}
}

// choose saves first, since the folder gets what is saved.
func (c *folderController) choose() {
	c.projects.code.applyThen(func() {
		c.projects.save(func() {
			kit.ChooseFile(c.window.Canvas(), kit.FileChoice{
				Title: "Keep the project in step with a folder", Verb: "Choose", Folder: c.docs.Project.Folder(),
				OnlyFolder: true, New: true, Chosen: c.keep,
			})
		})
	})
}

func (c *folderController) keep(dir string) {
	c.kept.Keep(filepath.Clean(dir), func(err error) {
		switch {
		case c.failed("The folder was not written", err):
		case len(c.kept.Incoming) > 0:
			c.openReview()
		default:
			c.toast.Info("The project is in " + c.kept.Dir + " as text. Each Save writes it there.")
		}
	})
}

func (c *folderController) stop() {
	c.kept.Stop(func(err error) {
		if !c.failed("The project was not changed", err) {
			c.toast.Info("Save no longer writes the folder. Its files stay as they are.")
		}
	})
}

// review saves first, so that the user's own edits are merged, and are a revision whatever is chosen.
func (c *folderController) review() {
	if c.requireIdle() {
		c.projects.code.applyThen(func() { c.projects.save(func() { c.kept.Refresh(c.openReview) }) })
	}
}

func (c *folderController) openReview() {
	if c.failed("The folder cannot be used", c.kept.Problem) {
		return
	}
	if len(c.kept.Incoming) == 0 {
		c.toast.Info("The folder has no changes that the project lacks.")
		return
	}

	review := c.kept.Review()
	changeview.Review{
		Title: "Changes in the folder " + c.folderName(), Hint: "Your other changes stay. Runs, watermarks and ledgers are left alone.",
		Registry: c.toolbox.Components, Things: review.Changes, Conflicts: review.Conflicts, Verb: "Take the changes",
		Take: func(prefersFolder map[definition.Key]bool) {
			c.kept.Take(review, prefersFolder, c.taken)
		},
	}.Open(c.window.Canvas())
}

func (c *folderController) taken(err error) {
	switch {
	case c.failed("The changes were not taken", err):
	case c.kept.Problem != nil || len(c.kept.Incoming) > 0:
		c.toast.Info("The changes were taken. The folder has changed again meanwhile.")
	default:
		c.toast.Info("The project and its folder are in step.")
	}
}
