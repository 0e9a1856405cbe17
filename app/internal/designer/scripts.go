package designer

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/definition"
)

// scriptController opens, closes, adds, renames and deletes the project's scripts.
type scriptController struct {
	*shared
	code  *codeController
	frame *frameController
}

func newScriptController(s *shared, code *codeController, frame *frameController) *scriptController {
	c := &scriptController{shared: s, code: code, frame: frame}
	openNamed := func(name string) { c.openTab(s.docs.Project.Document(name)) }
	frame.sidebar.Scripts.OnAdd = c.addBlank
	frame.sidebar.Scripts.OnOpen = openNamed
	frame.sidebar.Scripts.OnMenu = func(name string, at fyne.Position) {
		kit.ShowMenu(s.window.Canvas(), at, menuItems(c.commands(s.docs.Project.Document(name))))
	}
	frame.tabs.OnOpen = openNamed
	frame.tabs.OnClose = func(name string) { c.closeTab(s.docs.Project.Document(name)) }
	return c
}

// commands are what can be done to one script.
func (c *scriptController) commands(document *project.Document) []command {
	return unless(c.runs.Active(), []command{
		{label: "Rename script…", run: c.code.afterApplying(func() { c.rename(document) })},
		{label: "Move to a folder…", run: c.code.afterApplying(func() { c.askFolder(document) })},
		{label: "Duplicate script…", run: c.code.afterApplying(func() { c.addCopy("Duplicate the script", document.Script()) })},
		{label: "Delete script…", run: func() { c.delete(document) }},
	})
}

// open makes a script current, unless a run is going on. If it is current already, its own settings are shown.
func (c *scriptController) open(document *project.Document) {
	if document == c.docs.Current {
		c.code.goToNode("")
		return
	}
	if c.requireIdle() {
		c.docs.Open(document)
	}
}

// openTab is open, once what was typed in the code view has been applied.
func (c *scriptController) openTab(document *project.Document) {
	c.code.applyThen(func() { c.open(document) })
}

// openAlone opens a script, and closes the other tabs.
func (c *scriptController) openAlone(document *project.Document) {
	c.open(document)
	c.docs.CloseOtherTabs()
}

func (c *scriptController) closeTab(document *project.Document) {
	c.code.applyThen(func() {
		if document == c.docs.Current {
			c.open(c.docs.TabAfterClosing())
		}
		c.docs.CloseTab(document)
	})
}

func (c *scriptController) addBlank() {
	if c.requireIdle() {
		c.code.applyThen(func() { c.addCopy("New script", script.New("New script")) })
	}
}

func (c *scriptController) addCopy(title string, original *script.Script) {
	kit.AskText(c.window.Canvas(), title, "Name", c.docs.Project.FreeName(original.Name), "Create", func(name string) error {
		s := original.Clone()
		s.Name = strings.TrimSpace(name)
		if err := c.docs.Project.CheckName(s.Name); err != nil {
			return err
		}
		c.open(c.docs.Project.Add(s))
		return nil
	})
}

// addStarters adds ready-made scripts to the project, and opens the first.
func (c *scriptController) addStarters(scripts ...*script.Script) {
	p := c.docs.Project
	p.RemoveBlank()
	for _, s := range scripts {
		p.Add(s)
	}
	c.frame.setWelcome(false)
	c.open(p.Document(scripts[0].Name))
}

func (c *scriptController) rename(document *project.Document) {
	kit.AskText(c.window.Canvas(), "Rename the script", "Name", document.Name(), "Rename", func(name string) error {
		name = strings.TrimSpace(name)
		if name == document.Name() {
			return nil
		}
		if err := c.docs.Project.CheckName(name); err != nil {
			return err
		}

		c.docs.Project.Rename(document, name, func(err error) {
			c.code.reload()
			c.docs.Notify(documents.Updated)
			c.code.canvas.showSelection()
			c.failed("The script was not renamed", err)
		})
		return nil
	})
}

// askFolder offers the project's folders, and a new one. A folder exists for as long as a script is in it.
func (c *scriptController) askFolder(document *project.Document) {
	move := func(folder string) {
		document.Do(edit.ChangeScript("folder", func(s *script.Script) { s.Folder = folder }))
		c.docs.Notify(documents.Replaced)
	}
	askName := func() {
		kit.AskText(c.window.Canvas(), "New folder", "Name", "", "Move", func(name string) error {
			if strings.TrimSpace(name) == "" {
				return errors.New("a folder needs a name")
			}
			move(strings.TrimSpace(name))
			return nil
		})
	}
	item := func(icon, label string, action func()) kit.PickerItem {
		return kit.PickerItem{Icon: icon, Color: draw.Blue, Label: label, Action: action}
	}

	items := []kit.PickerItem{item("plus", "New folder…", askName)}
	folders := map[string]bool{"": true}
	for _, other := range c.docs.Project.Documents {
		folders[other.Script().Folder] = true
	}
	delete(folders, document.Script().Folder)
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		items = append(items, item("folder", cmp.Or(folder, "No folder"), func() { move(folder) }))
	}
	kit.ShowPicker(c.window.Canvas(), "Move "+document.Name()+" to…", items)
}

func (c *scriptController) delete(document *project.Document) {
	deleted := func(err error) {
		if !c.failed("The script was not deleted", err) && document == c.docs.Current {
			c.open(c.docs.Project.Documents[0])
		}
		c.docs.Notify(documents.Updated)
	}
	text := document.Name() + " and its revisions are removed from the project. This cannot be undone."
	thing := definition.Key{Kind: definition.Script, Name: document.Name()}
	c.dialogs().ConfirmDelete(thing, text, func() { c.docs.Project.Delete(document, deleted) })
}

func (c *scriptController) showRevisions() {
	c.dialogs().Revisions(c.docs.Script(), func(number int, version *script.Script) {
		name := "revision " + strconv.Itoa(number)
		c.docs.Restore("restore "+name, version)
		c.toast.Info("The script is now as in " + name + ". Save it to keep it so.")
	})
}
