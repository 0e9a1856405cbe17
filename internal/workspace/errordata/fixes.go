package errordata

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/script"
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
	f := m.newFixer(rejects.Run)
	return m.edit(rejects, func(reject *projectstore.Reject) (bool, error) { return f.apply(reject, fix) })
}

// UndoFixes takes back the fixes to the fields of the open rejects that a query picks, and returns how many changed.
// Those with which a row has got past its source stay.
func (m Manager) UndoFixes(rejects projectstore.RejectQuery) (changed int, err error) {
	rejects.HasFixes = true
	return m.edit(rejects, m.newFixer(rejects.Run).undoAll)
}

func (m Manager) edit(rejects projectstore.RejectQuery, change func(*projectstore.Reject) (bool, error)) (changed int, err error) {
	run, err := m.project.Runs.Get(rejects.Run)
	if err != nil {
		return 0, err
	}

	if run.Parent != 0 {
		const text = "run %d is a replay, and what failed in it is still open in run %d; fix it there"
		return 0, errcode.WrongUsage.Errorf(text, run.ID, run.Parent)
	}

	rejects.State = projectstore.StateOpen
	err = m.project.Rejects.Edit(func(edit projectstore.EditFunc) error {
		return edit(rejects, func(reject *projectstore.Reject) (bool, error) {
			applied, err := change(reject)
			if applied {
				changed++
			}
			return applied, err
		})
	})
	return changed, err
}

// fixer applies fixes, with a cache of what the run has kept about its rejects.
type fixer struct {
	manager  Manager
	runID    int64
	contexts map[int64]history.RejectContext
	files    map[sourceFileKey]*sourceFile
	script   *script.Script // as it ran; nil until it is needed
}

func (m Manager) newFixer(runID int64) *fixer {
	return &fixer{manager: m, runID: runID, contexts: map[int64]history.RejectContext{}, files: map[sourceFileKey]*sourceFile{}}
}

func (f *fixer) contextOf(reject projectstore.Reject) (shared history.RejectContext, err error) {
	shared, isKnown := f.contexts[reject.ContextID]
	if isKnown {
		return shared, nil
	}

	document, err := f.manager.project.Rejects.Context(reject.ContextID)
	if err != nil {
		return shared, err
	}
	if err := json.Unmarshal(document, &shared); err != nil {
		return shared, err
	}

	f.contexts[reject.ContextID] = shared
	return shared, nil
}

func (f *fixer) columnsOf(reject projectstore.Reject) (record.Schema, error) {
	shared, err := f.contextOf(reject)
	return shared.Schema, err
}

func (f *fixer) apply(reject *projectstore.Reject, fix Fix) (changed bool, err error) {
	if fix.Raw {
		return fixRawText(reject, fix)
	}

	columns, err := f.columnsOf(*reject)
	if err != nil {
		return false, err
	}

	if reject.Layout != "" { // the source reads the fix, as it reads its file
		return fixField(reject, fix, columns, nil)
	}

	reader, err := f.readerOf(*reject, cmp.Or(fix.Field, reject.Field))
	if err != nil {
		return false, err
	}

	return fixField(reject, fix, columns, &reader)
}

// readerOf returns the reader of the fixes to a field. For one that the reject lacks, it takes any text.
func (f *fixer) readerOf(reject projectstore.Reject, field string) (reader fixReader, err error) {
	columns, err := f.columnsOf(reject)
	at := columns.Index(field)
	if at < 0 {
		return fixReader{field: record.Field{Name: field}}, err
	}

	reader.field = columns[at]
	if kind := reader.field.Type.Kind; kind.IsNumeric() || kind.HasDate() {
		reader.source, err = f.spellingOf(reject, field)
	}

	return reader, err
}

func (f *fixer) undoAll(reject *projectstore.Reject) (changed bool, err error) {
	shared, err := f.contextOf(*reject)
	if err != nil {
		return false, err
	}

	for _, fix := range slices.Backward(reject.Fixes) {
		undo(&reject.Reject, fix, shared.Schema)
	}

	before := len(reject.Fixes)
	reject.Fixes = slices.DeleteFunc(reject.Fixes, func(fix record.FieldFix) bool {
		return fix.Node == reject.Node || fix.Node != shared.NodePrefix+shared.Source
	})
	reject.Fixed = false
	return len(reject.Fixes) < before, nil
}

// undo puts back the value before a fix, if the row is still at the node where that was made.
func undo(reject *record.Reject, fix record.FieldFix, columns record.Schema) {
	at := columns.Index(fix.Field)
	if fix.Node != reject.Node || at < 0 || at >= len(reject.Row) {
		return
	}

	reject.Row[at] = fix.Was
	reject.AsWritten = slices.DeleteFunc(slices.Clone(reject.AsWritten), func(column int) bool { return column == at })
	if fix.WasAsWritten {
		reject.AsWritten = append(reject.AsWritten, at)
	}
	if fix.WasUnset {
		reject.Unset = append(slices.Clip(reject.Unset), at)
	}
	if at == columns.Index(reject.Field) {
		reject.Value = textOf(fix.Was)
	}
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
	reject.Fixes = slices.DeleteFunc(reject.Fixes, func(fix record.FieldFix) bool { return fix.Node == reject.Node })
	reject.Fixed = true
	return true, nil
}

// fixField keeps the text as it is written if reader is nil.
func fixField(reject *projectstore.Reject, fix Fix, columns record.Schema, reader *fixReader) (changed bool, err error) {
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

	text, applies := fix.replace(textOf(reject.Row[at]))
	if !applies {
		return false, nil
	}

	if reader != nil {
		text, err = reader.settle(text)
		if err != nil {
			return false, fmt.Errorf("%s: %w", reject.Place(), err)
		}
	}

	reject.Fixes = append(reject.Fixes, record.FieldFix{
		Node: reject.Node, Field: columns[at].Name, Text: text,
		Was: reject.Row[at], WasAsWritten: slices.Contains(reject.AsWritten, at), WasUnset: slices.Contains(reject.Unset, at),
	})
	reject.SetWritten(at, text)
	reject.Fixed = true
	if at == columns.Index(reject.Field) {
		reject.Value = text
	}

	return true, nil
}

func errCannotFix(reject *projectstore.Reject, format string, args ...any) error {
	return errcode.WrongUsage.Errorf("%s %s", reject.Place(), fmt.Sprintf(format, args...))
}
