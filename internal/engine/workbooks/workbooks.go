// Package workbooks knows which sheets a run has put in each workbook, so that several nodes can share one.
//
// Each node writes the workbook anew, with its own sheet and copies of the run's earlier ones.
// So a sheet commits with its stage, as any file does, and nothing of an earlier run stays.
package workbooks

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/runreport"
)

// Registry has the workbooks of one run. Any goroutine may use it.
type Registry struct {
	// Dir is the run's folder.
	Dir string
	// Saved returns the sheets that the run's earlier attempts have committed.
	// All are needed at once, since a stage that runs again may come before one that is restored.
	Saved func() ([]history.Sheet, error)

	mu     sync.Mutex
	byFile map[string]*Workbook
}

// Find returns the workbook of an output, which is at path.
func (r *Registry) Find(output *paths.Use, path string) (*Workbook, error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	if r.byFile == nil {
		saved, err := r.Saved()
		if err != nil {
			return nil, err
		}

		r.byFile = map[string]*Workbook{}
		for _, sheet := range saved {
			book := r.workbookOf(paths.RestoreUse(sheet.Workbook, r.Dir))
			book.committed = append(book.committed, sheet)
		}
	}

	book := r.workbookOf(output)
	if book.Path == "" {
		book.Path = path
	}
	return book, nil
}

func (r *Registry) workbookOf(output *paths.Use) *Workbook {
	if r.byFile[output.File.Path] == nil {
		r.byFile[output.File.Path] = &Workbook{}
	}
	return r.byFile[output.File.Path]
}

// Workbook is the sheets that a run has put in one file.
type Workbook struct {
	// Path is the first of the file's spellings. All nodes use it, since a transaction knows its outputs by their paths.
	Path string

	mu        sync.Mutex
	committed []history.Sheet
	pending   []history.Sheet     // all that it has once tx commits
	tx        *commit.Transaction // that has written it, and not ended
	isInDoubt bool                // a commit may or may not have put it in place
}

// Add has write make the workbook in a transaction, from all its sheets in order. The new one has no Checksum, and write returns that.
func (w *Workbook) Add(
	tx *commit.Transaction, sheet history.Sheet, write func(sheets []history.Sheet) (checksum string, err error),
) (history.Sheet, error) {
	defer tx.OnEnd(func() { w.settle(tx) }) // after the unlock, since it may be called at once

	w.mu.Lock()
	defer w.mu.Unlock()

	sheets, err := w.sheetsToKeep(tx, sheet)
	if err != nil {
		return history.Sheet{}, err
	}

	for _, other := range sheets {
		sheet.Sequence = max(sheet.Sequence, other.Sequence+1)
	}

	sheet.Checksum, err = write(inOrder(sheets, sheet))
	if err != nil {
		return history.Sheet{}, err
	}

	w.pending = inOrder(sheets, sheet)
	w.tx = tx
	return sheet, nil
}

// sheetsToKeep returns the sheets that go beside a new one, or says why it cannot be added.
func (w *Workbook) sheetsToKeep(tx *commit.Transaction, added history.Sheet) (kept []history.Sheet, err error) {
	sheets := w.committed
	switch {
	case w.isInDoubt:
		return nil, errcode.OutputConflict.Errorf("it is not known which sheets %s has, since an earlier commit was cut off; "+
			"resume the run", added.Workbook.Name)
	case w.tx == tx:
		sheets = w.pending
	case w.tx != nil:
		return nil, errcode.OutputConflict.Errorf("another call is writing %s at the same time, and one sheet would be lost; "+
			"make the calls one after another, or give each a workbook of its own", added.Workbook.Name)
	}

	for _, other := range sheets {
		isOfEarlierAttempt := other.Stage == added.Stage && other.Workbook.User == added.Workbook.User
		if isOfEarlierAttempt {
			continue
		}
		if strings.EqualFold(other.Workbook.Sheet, added.Workbook.Sheet) {
			return nil, errcode.OutputConflict.Errorf("%s has written the sheet %q of %s, and its rows would be lost; "+
				"set sheet to another name", runreport.NodeName(other.Workbook.User), other.Workbook.Sheet, added.Workbook.Name)
		}
		kept = append(kept, other)
	}

	return kept, nil
}

func inOrder(sheets []history.Sheet, added history.Sheet) []history.Sheet {
	all := append(slices.Clone(sheets), added)
	slices.SortFunc(all, func(a, b history.Sheet) int {
		return cmp.Or(slices.Compare(a.Position, b.Position), cmp.Compare(a.Sequence, b.Sequence))
	})
	return all
}

// settle is called when a transaction has ended.
func (w *Workbook) settle(tx *commit.Transaction) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tx != tx {
		return
	}

	if tx.Committed() {
		w.committed = w.pending
	}

	w.isInDoubt = tx.InDoubt()
	w.pending = nil
	w.tx = nil
}
