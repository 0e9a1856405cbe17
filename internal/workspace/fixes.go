package workspace

import (
	"cmp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/projectstore"
)

// Fix is a change to rejects, for their replay.
type Fix struct {
	Field string // empty is each reject's own bad field
	Raw   bool   // change the row's source text, not a field
	Find  string // if set, only this part of the text is replaced
	Text  string // an empty value is NULL
}

// RejectColumns returns the columns of a reject's Row.
func (w *Workspace) RejectColumns(reject projectstore.Reject) (record.Schema, error) {
	scene, err := w.Project.Scene(reject.Scene)
	if err != nil {
		return nil, err
	}
	return engine.RejectSchema(scene)
}

// fixer changes rejects, and remembers their columns.
type fixer struct {
	workspace *Workspace
	columns   map[int64]record.Schema
	changed   int
}

func (w *Workspace) newFixer() *fixer {
	return &fixer{workspace: w, columns: map[int64]record.Schema{}}
}

// FixRejects changes the open rejects that a query picks, all or none, and returns how many changed.
func (w *Workspace) FixRejects(rejects projectstore.RejectQuery, fix Fix) (changed int, err error) {
	if run, err := w.Project.Run(rejects.Run); err != nil {
		return 0, err
	} else if run.Parent != 0 {
		return 0, errcode.WrongUsage.Errorf("run %d is a replay, and what failed in it is still open in run %d; fix it there", run.ID, run.Parent)
	}
	f := w.newFixer()
	rejects.State = projectstore.StateOpen
	err = w.Project.EditRejects(func(edit rejectEditor) error {
		return edit(rejects, func(reject *projectstore.Reject) (bool, error) { return f.apply(reject, fix) })
	})
	return f.changed, err
}

type rejectEditor = func(projectstore.RejectQuery, func(*projectstore.Reject) (bool, error)) error

func (f *fixer) apply(reject *projectstore.Reject, fix Fix) (changed bool, err error) {
	replaced := func(old string) (string, bool) {
		if fix.Find != "" {
			return strings.ReplaceAll(old, fix.Find, fix.Text), strings.Contains(old, fix.Find)
		}
		return fix.Text, true
	}
	refuse := func(text string, args ...any) (bool, error) {
		return false, errcode.WrongUsage.Errorf("%s line %d "+text, append([]any{reject.File, reject.Line}, args...)...)
	}
	if fix.Raw {
		if reject.Layout == "" {
			return refuse("was rejected by %s, after its source text had been read; fix a field instead", reject.Node)
		}
		reject.Raw, changed = replaced(reject.Raw)
		if changed {
			reject.Row = nil
			reject.AsWritten = nil
			reject.Mark = [2]int{}
			f.changed++
		}
		return changed, nil
	}
	if f.columns[reject.Scene] == nil {
		f.columns[reject.Scene], err = f.workspace.RejectColumns(*reject)
		if err != nil {
			return false, err
		}
	}
	columns := f.columns[reject.Scene]
	field := cmp.Or(fix.Field, reject.Field)
	at := columns.Index(field)
	switch {
	case reject.Row == nil:
		return refuse("has no separate fields; fix its raw text instead")
	case field == "":
		return refuse("has no one bad field; name the field to fix, from %s", strings.Join(columns.Names(), ", "))
	case at < 0:
		return refuse("has no field %q; it has %s", field, strings.Join(columns.Names(), ", "))
	}
	text, changed := replaced(*cmp.Or(reject.Row[at], new("")))
	if !changed {
		return false, nil
	}
	reject.Row[at] = &text
	if text == "" {
		reject.Row[at] = nil
	}
	reject.Unset = slices.DeleteFunc(reject.Unset, func(column int) bool { return column == at })
	if !slices.Contains(reject.AsWritten, at) {
		reject.AsWritten = append(reject.AsWritten, at)
	}
	if at == columns.Index(reject.Field) {
		reject.Value = text
	}
	f.changed++
	return true, nil
}
