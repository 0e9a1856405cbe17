// Package componenttest runs a component in a test, on the real engine.
//
// [Kit.Run] gives one component some rows, and returns what it made of them:
//
//	kit := componenttest.New(t, maskSpec)
//	result := kit.Run(componenttest.Case{
//		Type:       "example.mask",
//		Properties: `{"column": "card", "keep": 2}`,
//		Inputs:     []componenttest.Input{componenttest.Rows("id integer|card text", "1|4111", "2|NULL")},
//	})
//	require.Empty(t, result.Failure)
//	require.Equal(t, []string{"1|**11", "2|NULL"}, result.Outputs["out"].Rows)
//
// [Kit.RunScript] runs a whole script. Both have a temporary folder, and a SQLite database as the connection "db":
//
//	kit.Exec("CREATE TABLE cards (id integer, card text)")
//	kit.WriteFile("cards.csv", "id,card\n1,4111\n")
//	kit.RunScript(script)
//	require.Equal(t, []string{"1|**11"}, kit.Query("SELECT * FROM cards"))
//
// Every run fails the test unless its counts balance: each row that was read must be loaded, rejected or left out on purpose.
//
// A row is written as its values with | between them, and NULL for a null. No value can hold a | itself.
package componenttest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

// Kit is a temporary folder in which components run. It is for one goroutine.
type Kit struct {
	t      testing.TB
	folder *scripttest.Folder
	specs  []components.Spec
}

// New returns a kit that has the built-in components and connectors, and the given components.
func New(t testing.TB, specs ...components.Spec) *Kit {
	t.Helper()
	k := &Kit{t: t, folder: scripttest.New(t), specs: slices.Concat(builtin.Specs(), specs)}
	k.folder.Workspace.Components = k.registry()
	return k
}

// registry returns the kit's components, with some more.
func (k *Kit) registry(more ...components.Spec) *components.Registry {
	k.t.Helper()
	registry, err := components.NewRegistry(slices.Concat(k.specs, more)...)
	require.NoError(k.t, err)
	return registry
}

// Connect adds a connection, or replaces "db". The drivers are needed only if the URL is not for a built-in connector.
func (k *Kit) Connect(name, url string, drivers ...connectors.Driver) {
	k.folder.Connections[name] = url
	k.folder.Workspace.Drivers = append(k.folder.Workspace.Drivers, drivers...)
}

// WriteFile puts a file in the folder from which relative paths start.
func (k *Kit) WriteFile(name, contents string) {
	k.t.Helper()
	k.folder.Write(name, contents)
}

// ReadFile returns a file of that folder.
func (k *Kit) ReadFile(name string) string {
	k.t.Helper()
	return k.folder.Read(name)
}

// Exec runs SQL on "db", and fails the test if that fails.
func (k *Kit) Exec(sql string) {
	k.t.Helper()
	k.folder.Exec(sql)
}

// Query returns the rows of a SELECT on "db".
func (k *Kit) Query(query string) []string {
	k.t.Helper()
	result := k.Run(Case{Type: "table.read", Properties: fmt.Sprintf(`{"connection": "db", "query": %s}`, script.Text(query))})
	require.Empty(k.t, result.Failure)
	return result.Outputs["out"].Rows
}

// RunScript runs a script, which is given as JSON. Its "format" may be left out, and it is not retried unless it says so.
func (k *Kit) RunScript(document string) Result {
	k.t.Helper()
	return resultOf(k.folder.Run(document))
}
