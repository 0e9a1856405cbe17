package designer

import (
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/kit"
	"stevedore/app/internal/project"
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
	d.document, d.design, d.shown = document, engine.Design{}, nil
	d.board.Select(canvas.Selection{})
	d.writeCode()
	d.showScript()
	d.board.Fit()
	d.showSelection()
	d.showDesign()
	d.showRun()
	d.check(false, func() {})
	d.recall(0, func() {})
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
		if name = strings.TrimSpace(name); name == document.Name() {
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
