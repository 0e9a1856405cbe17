// Package errordata fixes a recorded run's rejects for their replay, and writes rejects to files.
package errordata

import (
	"stevedore/connectors/record"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// Manager is the error data in a workspace's project.
type Manager struct {
	workspace *workspace.Workspace
	project   *projectstore.Store
}

// Of returns the Manager of a workspace that has a project.
func Of(w *workspace.Workspace) Manager { return Manager{workspace: w, project: w.Project} }

// Columns returns the columns of a reject's Row.
func (m Manager) Columns(reject projectstore.Reject) (record.Schema, error) {
	return m.newFixer(0).columnsOf(reject)
}
