package designer

import (
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
)

// This file keeps what must outlive the window: preferences, drafts of unsaved work, and revisions.

// autosaveDelay is the most work that a crash can take.
const autosaveDelay = time.Second

func (d *designer) chooseTheme(chosen prefs.Theme) {
	d.memory.Theme = chosen
	d.applyTheme()
	d.remember()
}

func (d *designer) applyTheme() {
	systemIsDark := fyne.CurrentApp().Settings().ThemeVariant() == theme.VariantDark
	draw.SetDark(d.memory.Theme == prefs.Dark || d.memory.Theme == prefs.System && systemIsDark)
}

func (d *designer) remember() {
	d.memory.Save(func(err error) {
		if err != nil {
			d.toast.Warn("Your preferences were not saved. " + kit.Sentence(err.Error()))
		}
	})
}

func (d *designer) noteRecent() {
	if !d.project.IsUntitled() {
		d.memory.Visit(d.project.Project.Path())
		d.remember()
	}
}

// closeWindow ends a session in which nothing is left to recover.
func (d *designer) closeWindow() {
	d.autosaving.Cancel()
	size := d.window.Canvas().Size()
	d.memory.Layout.Width = size.Width
	d.memory.Layout.Height = size.Height
	d.memory.DropDraft(func(error) {})
	d.memory.Save(func(error) { d.project.Close(func(error) { d.window.Close() }) })
}

func (d *designer) autosaveSoon() {
	if !d.autosaving.Busy() { // so that steady typing cannot put it off
		d.autosaving.After(autosaveDelay, func() { d.autosave(func() {}) })
	}
}

// autosave calls done if the draft is up to date.
func (d *designer) autosave(done func()) {
	written := func(err error) {
		if err != nil && !d.autosaveFails {
			d.toast.Warn("Autosave does not work, so save often. " + kit.Sentence(err.Error()))
		}
		d.autosaveFails = err != nil
		if err == nil {
			done()
		}
	}
	if d.project.Unsaved() {
		d.memory.KeepDraft(d.project.Draft(), written)
	} else {
		d.memory.DropDraft(written)
	}
}

// offerDraft looks for work that a window which ended badly had not saved. An untitled project is offered any project's.
func (d *designer) offerDraft() {
	p, path := d.project, ""
	if !p.IsUntitled() {
		path = p.Project.Path()
	}
	d.memory.FindDraft(path, func(draft prefs.Draft) {
		if p != d.project {
			return
		}
		place := "an untitled project"
		names := make([]string, len(draft.Scripts))
		if draft.Project != "" {
			place = draft.Project
		}
		for i, s := range draft.Scripts {
			names[i] = "\n•  " + s.Name
		}
		text := "Stevedore ended on " + kit.Moment(draft.Written) + " with unsaved changes in " + place + ".\n" + strings.Join(names, "") +
			"\n\nRecovering brings them back as edits, for you to look over and save."
		kit.NewMessage(d.window.Canvas(), "Recover unsaved work?", text).Cancel("Not now").
			Answer("Discard it", kit.Secondary, func() { d.discard(draft) }).
			Answer("Recover", kit.Primary, func() { d.recoverDraft(draft) }).Open()
	})
}

func (d *designer) discard(draft prefs.Draft) {
	d.memory.Discard(draft, func(err error) { d.failed("The old draft was not removed", err) })
}

func (d *designer) recoverDraft(draft prefs.Draft) {
	restore := func() {
		d.project.Recover(draft, func(err error) {
			d.setWelcome(false)
			if len(draft.Scripts) > 0 {
				d.openAlone(d.project.Document(draft.Scripts[0].Name))
			}
			d.travelled(true)
			if !d.failed("Not all of it was recovered", err) {
				d.autosave(func() { d.discard(draft) }) // only once this window's own draft holds it
			}
		})
	}
	if toolbox := d.toolbox; draft.Project != "" && d.project.IsUntitled() {
		d.switchProject(func() (*project.Project, error) { return project.Open(toolbox, draft.Project) }, restore)
	} else {
		restore()
	}
}

func (d *designer) showRevisions() {
	d.dialogs().Revisions(d.document.Script(), func(number int, version *script.Script) {
		name := "revision " + strconv.Itoa(number)
		d.travelled(d.document.Do(edit.Replace("restore "+name, version)))
		d.toast.Tell("The script is now as in " + name + ". Save it to keep it so.")
	})
}
