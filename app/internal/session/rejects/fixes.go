package rejects

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/connectors/record"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

// Only picks one reject of the open run.
func (m *Model) Only(r projectstore.Reject) projectstore.RejectQuery {
	return projectstore.RejectQuery{Run: m.Source.Run, IDs: []int64{r.ID}}
}

// Fix applies corrections to some rows, in order, and stops at the first that fails. changed counts the rows of each.
func (m *Model) Fix(rows projectstore.RejectQuery, fixes []errordata.Fix, done func(changed int, err error)) {
	changed := 0
	m.write(func(w *workspace.Workspace) error {
		for _, fix := range fixes {
			count, err := errordata.Of(w).Fix(rows, fix)
			if err != nil {
				return err
			}
			changed += count
		}
		return nil
	}, func(err error) { done(changed, err) })
}

// UndoFixes takes back the fixes to the fields of some rows.
func (m *Model) UndoFixes(rows projectstore.RejectQuery, done func(changed int, err error)) {
	changed := 0
	m.write(func(w *workspace.Workspace) (err error) {
		changed, err = errordata.Of(w).UndoFixes(rows)
		return err
	}, func(err error) { done(changed, err) })
}

// SetState dismisses or reopens rows. Unlike a correction, that changes the counts.
func (m *Model) SetState(rows projectstore.RejectQuery, state string, done func(changed int64, err error)) {
	var changed int64
	m.write(func(w *workspace.Workspace) (err error) {
		changed, err = w.Project.Rejects.SetState(rows, state)
		return err
	}, func(err error) {
		if !m.closed {
			m.count()
		}
		done(changed, err)
	})
}

// AfterWrites calls done once every change that was asked for so far has been written.
func (m *Model) AfterWrites(done func()) {
	m.writes.Add(func() error { return nil }, func(error) { done() })
}

// ReadColumns finds the names and types of a reject's fields.
func (m *Model) ReadColumns(r projectstore.Reject, done func(record.Schema, error)) {
	w := m.Source.Workspace
	background.Run(new(background.Job), func(context.Context) (record.Schema, error) { return errordata.Of(w).Columns(r) }, done)
}

// write changes error data off the UI thread, in the order asked, and then reads the listed rows again.
func (m *Model) write(change func(*workspace.Workspace) error, done func(error)) {
	w := m.Source.Workspace
	m.writes.Add(func() error { return change(w) }, func(err error) {
		m.List.reread()
		m.OnChange(Written)
		done(err)
	})
}

// Export writes some rejects to a file, whose extension gives its format.
func (m *Model) Export(rows projectstore.RejectQuery, path string, done func(count int, err error)) {
	w := m.Source.Workspace
	background.Run(new(background.Job), func(context.Context) (int, error) {
		if err := errordata.Of(w).Export(rows, path); err != nil {
			return 0, err
		}
		return w.Project.Rejects.Count(rows)
	}, done)
}

// ImportFixes takes the corrections from an exported file.
func (m *Model) ImportFixes(run int64, path string, done func(errordata.Imported, error)) {
	w := m.Source.Workspace
	background.Run(
		new(background.Job),
		func(ctx context.Context) (errordata.Imported, error) {
			return errordata.Of(w).ImportFixes(ctx, run, path)
		},
		done,
	)
}
