package errordata

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/projectstore"
)

// Fix is a change to rejects, for their replay.
type Fix struct {
	Field string // empty is each reject's own bad field
	Raw   bool   // change the row's source text, not a field
	Find  string // if set, only this part of the text is replaced
	Text  string // an empty value is NULL
}

func (f Fix) replace(old string) (text string, applies bool) {
	if f.Find == "" {
		return f.Text, true
	}
	return strings.ReplaceAll(old, f.Find, f.Text), strings.Contains(old, f.Find)
}

// Fix changes the open rejects that a query picks, all or none, and returns how many changed.
func (m Manager) Fix(rejects projectstore.RejectQuery, fix Fix) (changed int, err error) {
	run, err := m.project.Runs.Get(rejects.Run)
	if err != nil {
		return 0, err
	}

	if run.Parent != 0 {
		const text = "run %d is a replay, and what failed in it is still open in run %d; fix it there"
		return 0, errcode.WrongUsage.Errorf(text, run.ID, run.Parent)
	}

	f := m.newFixer()
	rejects.State = projectstore.StateOpen
	err = m.project.Rejects.Edit(func(edit projectstore.EditFunc) error {
		return edit(rejects, func(reject *projectstore.Reject) (bool, error) {
			applied, err := f.apply(reject, fix)
			if applied {
				changed++
			}
			return applied, err
		})
	})
	return changed, err
}

// fixer applies fixes, with a cache of the rejects' columns.
type fixer struct {
	manager Manager
	columns map[int64]record.Schema // by the id of the rejects' context
}

func (m Manager) newFixer() *fixer {
	return &fixer{manager: m, columns: map[int64]record.Schema{}}
}

func (f *fixer) apply(reject *projectstore.Reject, fix Fix) (changed bool, err error) {
	if fix.Raw {
		return fixRawText(reject, fix)
	}

	columns := f.columns[reject.ContextID]
	if columns == nil {
		columns, err = f.manager.Columns(*reject)
		if err != nil {
			return false, err
		}
		f.columns[reject.ContextID] = columns
	}

	return fixField(reject, fix, columns)
}

func fixRawText(reject *projectstore.Reject, fix Fix) (changed bool, err error) {
	if reject.Layout == "" {
		return false, errCannotFix(reject, "was rejected by %s, after its source text had been read; fix a field instead", reject.Node)
	}

	text, applies := fix.replace(reject.Raw)
	if !applies {
		return false, nil
	}

	// The replay will split the new text into fields.
	reject.Raw = text
	reject.Row = nil
	reject.AsWritten = nil
	reject.Mark = [2]int{}
	return true, nil
}

func fixField(reject *projectstore.Reject, fix Fix, columns record.Schema) (changed bool, err error) {
	field := cmp.Or(fix.Field, reject.Field)
	at := columns.Index(field)
	switch {
	case reject.Row == nil:
		return false, errCannotFix(reject, "has no separate fields; fix its raw text instead")
	case field == "":
		return false, errCannotFix(reject, "has no one bad field; name the field to fix, from %s", strings.Join(columns.Names(), ", "))
	case at < 0:
		return false, errCannotFix(reject, "has no field %q; it has %s", field, strings.Join(columns.Names(), ", "))
	}

	old := ""
	if reject.Row[at] != nil {
		old = *reject.Row[at]
	}

	text, applies := fix.replace(old)
	if !applies {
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

	return true, nil
}

func errCannotFix(reject *projectstore.Reject, format string, args ...any) error {
	return errcode.WrongUsage.Errorf("%s line %d %s", reject.File, reject.Line, fmt.Sprintf(format, args...))
}
