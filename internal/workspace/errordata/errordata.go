// Package errordata fixes a recorded run's rejects for their replay, and writes rejects to files.
package errordata

import (
	"context"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/history"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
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
	document, err := m.project.Rejects.Context(reject.ContextID)
	if err != nil {
		return nil, err
	}
	return history.RejectSchema(document)
}

// Export writes the error data that a query picks to a file, with each reject's id in a last column.
func (m Manager) Export(rejects projectstore.RejectQuery, path string) error {
	if err := m.workspace.CheckOutput(workspace.Setup{}, path); err != nil {
		return err
	}
	if err := jobs.Of(m.workspace).CheckNotInput(rejects.Run, path); err != nil {
		return err
	}

	schema := append(engine.ErrorSchema(), record.Field{Name: "id", Type: record.Type{Kind: record.Integer}})
	file, err := newFile(path, schema)
	if err != nil {
		return err
	}
	defer file.Discard()

	err = m.project.Rejects.Each(rejects, 0, -1, func(r projectstore.Reject) error {
		file.pending.Columns[len(schema)-1].AppendInt(r.ID)
		return file.Add(r.Reject)
	})
	if err != nil {
		return err
	}

	return file.Close(context.Background())
}
