package project

import (
	"bytes"
	"reflect"
	"slices"

	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/merge"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
)

// This file brings the window up to date after something else has changed the project's file, as an import does.

// Stored is what the file holds.
type Stored struct {
	scripts  []*script.Script
	settings Settings
}

// ReadStored may be called on any goroutine.
func ReadStored(w *workspace.Workspace) (stored Stored, err error) {
	stored.scripts, err = w.AllScripts(nil)
	if err != nil {
		return stored, err
	}
	stored.settings, err = readSettings(w)
	return stored, err
}

// AfterWrites does work off the UI thread once every earlier write has ended, and before any later one.
func (p *Project) AfterWrites(work func(*workspace.Workspace) error, done func(error)) {
	w := p.Workspace
	p.writes.Add(func() error { return work(w) }, done)
}

// Reload takes in what the file holds, and reports whether that changed anything. Edits that are not saved stay on top of it.
func (p *Project) Reload(stored Stored) (changed bool) {
	changed = !reflect.DeepEqual(p.Settings, stored.settings)
	p.Settings = stored.settings
	if !p.HasEnvironment(p.Environment) {
		p.Environment = ""
	}

	changed = p.followRenames(stored.scripts) || changed
	for _, s := range stored.scripts {
		changed = p.reloadScript(s) || changed
	}
	changed = p.dropDeleted(stored.scripts) || changed

	if len(stored.scripts) > 0 && changed {
		p.RemoveBlank()
	}
	if len(p.Documents) == 0 {
		p.addBlank()
	}
	return changed
}

func (p *Project) followRenames(scripts []*script.Script) (changed bool) {
	before, after := definition.Definition{}, definition.Definition{}
	for _, d := range p.Documents {
		if d.stored && d.Saved() != nil {
			before.Put(definition.Script, definition.OfScript(d.Saved()))
		}
	}
	for _, s := range scripts {
		after.Put(definition.Script, definition.OfScript(s))
	}

	for from, to := range definition.Renames(before, after) {
		if p.Document(to.Name) == nil {
			p.Document(from.Name).Rename(to.Name)
			changed = true
		}
	}
	return changed
}

func (p *Project) reloadScript(s *script.Script) (changed bool) {
	d := p.Document(s.Name)
	if d != nil && !d.stored && d.Dirty() { // a new script of the user's has its name, and both must stay
		d.Rename(p.FreeName(s.Name))
		d = nil
	}
	if d == nil {
		p.Documents = append(p.Documents, &Document{Editor: edit.Open(s), Breakpoints: map[string]bool{}, stored: true})
		return true
	}
	if d.stored && bytes.Equal(d.Saved().JSON(), s.JSON()) {
		return false
	}

	// Where both have changed one property, the user's stays. The other is a revision in the project.
	merged, _ := merge.Documents(definition.OfScript(d.Saved()), definition.OfScript(d.Script()), definition.OfScript(s))
	wasClean := !d.Dirty()
	d.Do(edit.Replace("changes from outside", definition.ScriptIn(merged)))
	d.MarkSaved(edit.Open(s).Script())
	if wasClean {
		d.MarkSaved(d.Script())
	}
	d.stored = true
	return true
}

// dropDeleted keeps a script with unsaved edits, as a new one.
func (p *Project) dropDeleted(scripts []*script.Script) (changed bool) {
	p.Documents = slices.DeleteFunc(p.Documents, func(d *Document) bool {
		isStored := slices.ContainsFunc(scripts, func(s *script.Script) bool { return s.Name == d.Name() })
		if isStored || !d.stored {
			return false
		}

		changed = true
		isEdited := d.Dirty()
		d.stored = false
		d.MarkSaved(nil)
		return !isEdited
	})
	return changed
}
