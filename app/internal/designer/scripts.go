package designer

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine"
	"stevedore/internal/script"
)

// openDocument shows a script, with its latest run.
func (d *designer) openDocument(document *project.Document) {
	if document == d.document {
		d.goTo("")
		return
	}
	if !d.idle() {
		return
	}
	d.starting.Cancel()
	if left := d.tabOf(d.document); left >= 0 {
		d.tabs[left].viewpoint, d.tabs[left].selection = d.board.Viewpoint(), d.board.Selection()
	}
	wasOpen := d.tabOf(document) >= 0
	if !wasOpen {
		d.tabs = append(d.tabs, tab{document: document})
	}
	d.document = document
	d.design = engine.Design{}
	d.shown = nil
	d.board.Select(canvas.Selection{})
	d.writeCode()
	d.showScript()
	if t := d.tabs[d.tabOf(document)]; wasOpen {
		d.board.Look(t.viewpoint)
		d.board.Select(t.selection)
	} else {
		d.board.Fit()
	}
	d.showSelection()
	d.showDesign()
	d.showRun()
	d.check(false, func() {})
	d.recall(0, func() {})
}

// openAlone shows a script, and closes the other tabs.
func (d *designer) openAlone(document *project.Document) {
	d.openDocument(document)
	d.tabs = slices.DeleteFunc(d.tabs, func(t tab) bool { return t.document != d.document })
	d.showTabs()
}

func (d *designer) showScriptMenu(name string, at fyne.Position) {
	kit.ShowMenu(d.window.Canvas(), at, menuItems(d.documentCommands(d.project.Document(name))))
}

func (d *designer) documentCommands(document *project.Document) []command {
	running := d.active != nil
	return []command{
		{"Rename script…", "", func() { d.settle(func() { d.renameScript(document) }) }, running},
		{"Duplicate script…", "", func() { d.settle(func() { d.addCopy("Duplicate the script", document.Script()) }) }, running},
		{"Delete script…", "", func() { d.deleteScript(document) }, running},
	}
}

func (d *designer) addScript() {
	if d.idle() {
		d.settle(func() { d.addCopy("New script", script.New("New script")) })
	}
}

func (d *designer) addCopy(title string, original *script.Script) {
	kit.AskText(d.window.Canvas(), title, "Name", d.project.FreeName(original.Name), "Create", func(name string) error {
		s := original.Clone()
		s.Name = strings.TrimSpace(name)
		if err := d.project.CheckName(s.Name); err != nil {
			return err
		}
		d.openDocument(d.project.Add(s))
		return nil
	})
}

func (d *designer) renameScript(document *project.Document) {
	kit.AskText(d.window.Canvas(), "Rename the script", "Name", document.Name(), "Rename", func(name string) error {
		name = strings.TrimSpace(name)
		if name == document.Name() {
			return nil
		}
		if err := d.project.CheckName(name); err != nil {
			return err
		}
		d.project.Rename(document, name, func(err error) {
			d.writeCode()
			d.showScript()
			d.showSelection()
			d.failed("The script was not renamed", err)
		})
		return nil
	})
}

func (d *designer) deleteScript(document *project.Document) {
	kit.NewMessage(d.window.Canvas(), "Delete the script?", document.Name()+" and its revisions are removed from the project. This cannot be undone.").
		Cancel("Cancel").Answer("Delete", kit.Danger, func() {
		d.project.Delete(document, func(err error) {
			if !d.failed("The script was not deleted", err) && document == d.document {
				d.openDocument(d.project.Documents[0])
			}
			d.showScript()
		})
	}).Open()
}
