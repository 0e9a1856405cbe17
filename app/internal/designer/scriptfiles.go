package designer

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/changeview"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectdir"
)

// scriptFileController exports a script to a file, imports one, and compares the current script with one.
type scriptFileController struct {
	*shared
	scripts *scriptController
	job     background.Job
}

func (c *scriptFileController) choose(choice kit.FileChoice) {
	choice.Folder = c.docs.Project.Folder()
	choice.Extension = ".json"
	c.scripts.code.applyThen(func() { kit.ChooseFile(c.window.Canvas(), choice) })
}

func (c *scriptFileController) export() {
	name := projectdir.FileStem(c.docs.Current.Name()) + ".json"
	c.choose(kit.FileChoice{Title: "Export the script", Verb: "Export", Name: name, New: true, Replaces: true, Chosen: c.exportTo})
}

func (c *scriptFileController) exportTo(path string) {
	p := c.docs.Project
	w, s, dir := p.Workspace, c.docs.Script(), p.Folder()
	background.Do(&c.job, func(context.Context) error {
		document, err := w.ExportScript(s, dir)
		if err != nil {
			return err
		}
		return w.WriteFile(workspace.Setup{}, path, document)
	}, func(err error) {
		if !c.failed("The script was not exported", err) {
			c.toast.Info("Exported to " + p.Portable(path))
		}
	})
}

// read asks for a file, and passes on its script, followed by those that it calls.
func (c *scriptFileController) read(title, verb string, use func(path string, scripts []library.Imported)) {
	w, dir := c.docs.Project.Workspace, c.docs.Project.Folder()
	c.choose(kit.FileChoice{Title: title, Verb: verb, Chosen: func(path string) {
		background.Run(&c.job, func(context.Context) ([]library.Imported, error) {
			return library.ReadForImport(w.Components, []string{path}, dir)
		}, func(scripts []library.Imported, err error) {
			if !c.failed("The file was not read", err) && c.requireIdle() {
				use(path, scripts)
			}
		})
	}})
}

// changeTo compares a script of the window, or nil, with one from a file. The latter carries its data sources, so both do.
func (c *scriptFileController) changeTo(document *project.Document, s *script.Script) changes.Thing {
	if document == nil {
		return changes.OfThing(c.toolbox.Components, definition.Script, nil, definition.OfScript(s))
	}

	own := document.Script().Clone()
	own.Name = s.Name
	for _, source := range c.docs.Project.Sources {
		isNamed := func(other script.Source) bool { return other.Name == source.Name }
		if slices.ContainsFunc(s.Sources, isNamed) && !slices.ContainsFunc(own.Sources, isNamed) {
			own.Sources = append(own.Sources, source)
		}
	}
	return changes.OfThing(c.toolbox.Components, definition.Script,
		definition.OfScript(sqlfile.Detach(own)), definition.OfScript(sqlfile.Detach(s)))
}

func (c *scriptFileController) compare() {
	c.read("Compare with a script's file", "Compare", func(path string, scripts []library.Imported) {
		changeview.Review{
			Title: "From " + c.docs.Current.Name() + " to " + filepath.Base(path), Registry: c.toolbox.Components,
			Things: []changes.Thing{c.changeTo(c.docs.Current, scripts[0].Script)},
		}.Open(c.window.Canvas())
	})
}

// importFile shows the differences first, if a script would take the place of one of the project's.
func (c *scriptFileController) importFile() {
	c.read("Import a script", "Import", func(path string, scripts []library.Imported) {
		var things []changes.Thing
		replaces := false
		for _, s := range scripts {
			document := c.docs.Project.Document(s.Name)
			things = append(things, c.changeTo(document, s.Script))
			replaces = replaces || document != nil
		}
		if !replaces {
			c.add(scripts)
			return
		}

		changeview.Review{
			Title: "Import " + filepath.Base(path), Hint: "A script of the same name is replaced, and Undo takes that back.",
			Registry: c.toolbox.Components, Things: things, Verb: "Import", Take: func(map[definition.Key]bool) { c.add(scripts) },
		}.Open(c.window.Canvas())
	})
}

func (c *scriptFileController) add(scripts []library.Imported) {
	p := c.docs.Project
	warnings := scripts[0].Warnings
	p.RemoveBlank()
	for _, s := range scripts {
		s.Path, s.Includes, s.Warnings = "", nil, nil // it is the project's from here on
		if document := p.Document(s.Name); document != nil {
			document.Do(edit.Replace("import", s.Script))
		} else {
			p.Add(s.Script)
		}
	}

	c.scripts.frame.setWelcome(false)
	c.scripts.open(p.Document(scripts[0].Name))
	c.docs.Notify(documents.Replaced)
	c.toast.Info("Imported " + kit.Count(len(scripts), "script") + ". Save the project to keep that.")
	if len(warnings) > 0 {
		kit.ShowMessage(c.window.Canvas(), "It was imported with warnings", strings.Join(warnings, "\n"))
	}
}
