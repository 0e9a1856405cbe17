// Package modeltest runs the models of package session without a window. The test's goroutine is the UI thread.
package modeltest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/builtin"
	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

const timeout = 30 * time.Second

// orders is the content of orders.csv. Its second row has no number for qty.
const orders = "id,qty,note\n1,5,first\n2,many,second\n3,7,third\n"

// LoadOrders is a script that loads orders.csv into the table orders, and allows five rejects.
const LoadOrders = `"name": "Load", "nodes": [
	{"id": "read", "type": "file.read", "properties": {"path": "orders.csv", "columns": [{"name": "qty", "type": "integer"}]}},
	{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "orders", "create": true, "max_errors": 5}}],
	"links": [{"from": "read", "to": "load"}]`

// Fixture is an open project in a folder of its own, with orders.csv and the SQLite connection dw.
type Fixture struct {
	Project *project.Project

	t     *testing.T
	queue chan func()
}

// New opens a project of these scripts. Each is the members of a JSON object, without "format".
func New(t *testing.T, scripts ...string) *Fixture {
	f := &Fixture{t: t, queue: make(chan func(), 1024)}
	background.Dispatch = func(work func()) { f.queue <- work }

	path := filepath.Join(t.TempDir(), "loads.stv")
	store, err := projectstore.OpenOrCreate(path)
	require.NoError(t, err)
	require.NoError(t, store.Connections.Save(projectstore.Connection{Name: "dw", URL: "sqlite:dw.db"}))
	for _, text := range scripts {
		s, err := script.Parse([]byte(`{"format": 1, ` + text + `}`))
		require.NoError(t, err)
		_, err = store.Scripts.Save(s.Name, s.JSON())
		require.NoError(t, err)
	}

	require.NoError(t, store.Close())

	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	f.Project, err = project.Open(workspace.Toolbox{Components: registry, Drivers: builtin.Drivers()}, path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Project.Project.Close() })

	f.WriteFile("orders.csv", orders)
	return f
}

// WriteFile writes a file beside the project.
func (f *Fixture) WriteFile(name, content string) {
	require.NoError(f.t, os.WriteFile(f.Project.Absolute(name), []byte(content), 0o600))
}

// Run runs a script as the command line would, behind the back of the models.
func (f *Fixture) Run(name string) runreport.Report {
	job, err := jobs.Of(f.Project.Workspace).New(f.Project.Document(name).Script(), f.Project.Setup(), engine.RunOptions{})
	require.NoError(f.t, err)
	report, err := job.Execute(f.t.Context())
	require.NoError(f.t, err)
	return report
}

// Until does the UI thread's work until the condition holds.
func (f *Fixture) Until(what string, condition func() bool) {
	f.t.Helper()
	deadline := time.After(timeout)
	for !condition() {
		select {
		case work := <-f.queue:
			work()
		case <-deadline:
			require.FailNow(f.t, "gave up waiting for "+what)
		}
	}
}
