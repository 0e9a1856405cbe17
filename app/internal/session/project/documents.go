package project

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/app/internal/session/labels"
	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/workspace/renaming"
)

// Document is one script that is being edited.
type Document struct {
	*edit.Editor
	// Breakpoints are the nodes before whose stage a run pauses. They are not saved.
	Breakpoints map[string]bool
	stored      bool // the file has a script of this name
}

// Name is the script's name.
func (d *Document) Name() string { return d.Script().Name }

// Document returns the script of that name, or nil.
func (p *Project) Document(name string) *Document {
	if i := slices.IndexFunc(p.Documents, func(d *Document) bool { return d.Name() == name }); i >= 0 {
		return p.Documents[i]
	}
	return nil
}

// CheckName says why a script cannot be given this name.
func (p *Project) CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a script needs a name")
	case p.Document(name) != nil || slices.Contains(p.unreadableNames, name):
		return fmt.Errorf("the project already has a script named %q", name)
	}
	return nil
}

// FreeName returns the name, with a number after it if it is taken.
func (p *Project) FreeName(base string) string {
	name := base
	for n := 2; p.CheckName(name) != nil; n++ {
		name = base + " " + strconv.Itoa(n)
	}
	return name
}

// Add adds a script, whose name must be free. It is written by the next Save.
func (p *Project) Add(s *script.Script) *Document {
	d := &Document{Editor: edit.Open(s), Breakpoints: map[string]bool{}}
	d.MarkSaved(nil)
	p.Documents = append(p.Documents, d)
	return d
}

const blankName = "New script"

// addBlank gives an empty project a script to start on. It is no loss until it is edited.
func (p *Project) addBlank() {
	d := p.Add(script.New(p.FreeName(blankName)))
	d.MarkSaved(d.Script())
}

// RemoveBlank removes the script that an empty project starts with, if it is untouched. The caller must add another.
func (p *Project) RemoveBlank() {
	p.Documents = slices.DeleteFunc(p.Documents, func(d *Document) bool { return !d.stored && !d.Dirty() && d.RedoLabel() == "" })
}

// Rename renames a script in the file at once, together with its revisions and runs, and in the scripts that call it.
func (p *Project) Rename(d *Document, name string, done func(error)) {
	w := p.Workspace
	old := d.Name()
	renamed := false
	rename := edit.RenameReferences(p.Components, components.ScriptName, old, name)
	p.change(func() (err error) {
		renamed, err = renaming.Script(w, old, name)
		return err
	}, func(err error) {
		if renamed {
			d.Rename(name)
			p.renameInOpen(rename)
		}
		done(err)
	})
}

// wasWritten tells whether a change is in the project, even if a copy of its file would still lack it.
func wasWritten(err error) bool { return err == nil || errcode.SaveIncomplete.Is(err) }

// Delete removes a script from the file at once. The project is never left without one.
func (p *Project) Delete(d *Document, done func(error)) {
	store := p.Project
	name := d.Name()
	p.change(func() error { return store.Scripts.Delete(name) }, func(err error) {
		if wasWritten(err) {
			p.Documents = slices.DeleteFunc(p.Documents, func(other *Document) bool { return other == d })
		}
		if len(p.Documents) == 0 {
			p.addBlank()
		}
		done(err)
	})
}

// Names returns what the window calls the parts of a script, and of those that it calls.
func (p *Project) Names(s *script.Script) labels.Names {
	return labels.Names{Script: s, Registry: p.Components, Called: func(name string) *script.Script {
		if document := p.Document(name); document != nil {
			return document.Script()
		}
		return nil
	}}
}
