// Package loadstate shows how far incremental loads have got, and takes them back:
// the ledger of the files that staging has loaded, and the watermarks of tables.
package loadstate

import (
	"errors"
	"strings"

	"stevedore/internal/incremental/watermark"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// Manager is the load state in a workspace's project.
type Manager struct {
	workspace *workspace.Workspace
	project   *projectstore.Store
}

// Of returns the Manager of a workspace that has a project.
func Of(w *workspace.Workspace) Manager { return Manager{workspace: w, project: w.Project} }

// RenameConnection gives a connection's new name to the watermarks of project format 1, the ledger's mirror and the data sources.
// After an error it goes on with the rest.
func (m Manager) RenameConnection(from, to string) error {
	marksErr := m.renameInFormat1Marks(from, to)
	ledgerErr := m.renameInLedger(from, to)
	sourcesErr := m.renameInSources(from, to)
	return errors.Join(marksErr, ledgerErr, sourcesErr)
}

func (m Manager) renameInFormat1Marks(from, to string) error {
	prefix := watermark.Format1Prefix + from + "/"
	marks, err := m.project.States.Under(prefix)
	for _, mark := range marks {
		rest := strings.TrimPrefix(mark.Key, prefix)
		if strings.Contains(rest, "/") { // it belongs to a connection with a longer name
			continue
		}
		renamed := mark
		renamed.Key = watermark.Format1Prefix + to + "/" + rest
		err = errors.Join(err, m.replaceState(mark, renamed))
	}
	return err
}

func (m Manager) renameInLedger(from, to string) error {
	entries, err := m.Ledger()
	for _, entry := range entries {
		if entry.Connection != from {
			continue
		}
		renamed := entry
		renamed.Connection = to
		err = errors.Join(err, m.replaceState(entry.state(), renamed.state()))
	}
	return err
}

func (m Manager) renameInSources(from, to string) error {
	sources := m.workspace.DataSources()
	all, err := sources.All()
	for _, source := range all {
		if source.Connection == from {
			source.Connection = to
			err = errors.Join(err, sources.Save(source))
		}
	}
	return err
}

// replaceState stores the new value first, so that a failure loses nothing.
func (m Manager) replaceState(old, next projectstore.State) error {
	if err := m.project.States.Set(next); err != nil {
		return err
	}
	old.Value = nil
	return m.project.States.Set(old)
}
