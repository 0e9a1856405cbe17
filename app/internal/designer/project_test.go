package designer

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/projectstore"
)

// addServer adds a kind of connection that refuses every login, and returns the URL that it was last given.
func (f *fixture) addServer() *atomic.Pointer[string] {
	var tried atomic.Pointer[string]
	f.toolbox.Drivers = append(f.toolbox.Drivers, connectors.Driver{
		Kind: "locked", Title: "Locked server",
		Open: func(_ context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
			tried.Store(&endpoint.URL)
			return nil, errcode.LoginFailed.Errorf("the server refused %s", endpoint.URL)
		},
	})
	return &tried
}

func TestOpeningConnectsToNothingAndAMissingPasswordIsAskedFor(t *testing.T) {
	keyring.MockInitWithError(errors.New("there is no keyring"))
	f := newFixture(t, loadOrders)
	tried := f.addServer()
	locked := projectstore.Connection{Name: "dw", URL: "locked://ann@db/sales", HasPassword: true}
	require.NoError(t, f.store("loads.stv").Connections.Save(locked))
	f.show()
	f.Click("Store")
	f.Expect("3 note text")
	require.Nil(t, tried.Load())

	f.Click("Run")
	f.Expect("Connect to dw")
	f.Fill("Password", "hunter2")
	f.Click("Connect")
	f.Expect("the server refused")
	require.Equal(t, "locked://ann:hunter2@db/sales", *tried.Load())
	require.NotContains(t, f.Text(), "hunter2")
}

func TestAConnectionIsAddedFromTheInspectorAndItsPasswordStaysOutOfTheProject(t *testing.T) {
	keyring.MockInit()
	f := newFixture(t, loadOrders)
	f.addServer()
	f.show()
	f.Click("Store")
	f.dropDown("Connection")
	f.Click("Add…", "SQLite", "Locked server")
	for label, text := range map[string]string{"Name": "sales", "Host": "db", "User": "ann", "Password": "hunter2"} {
		f.Fill(label, text)
	}

	f.Click("Test")
	f.Expect("The server refused")
	require.NotContains(t, f.Text(), "hunter2")
	f.Click("Save")
	f.Find("Unsaved")
	f.requireProperty("load", "connection", `"sales"`)
	f.requireNotStored("hunter2")

	f.Click("File", "Connections…", "sales", "Delete", "Delete")
	f.Until("the deletion", func() bool { return len(f.project.Settings.Connections) == 1 })
}

func TestTablesAreListedFromTheConnection(t *testing.T) {
	f := open(t, loadOrders)
	f.query("create table invoices (id integer)")
	f.Click("Store")
	f.dropDown("Table")
	f.Click("invoices")
	f.requireProperty("load", "table", `"invoices"`)
	f.Expect("qty integer No column takes it")
}

func TestSaveAsLeavesTheOldProjectAsItWas(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Click("File", "Save as…")
	f.Fill("File", "copy")
	f.Click("Save")
	f.Expect("copy / Load Saved")
	for file, table := range map[string]string{"loads.stv": `"table": "orders"`, "copy.stv": `"table": "sales"`} {
		revision, err := f.store(file).Scripts.Latest("Load")
		require.NoError(t, err)
		require.Contains(t, string(revision.Document), table)
	}
}

func TestLeavingAsksAboutChangesAndAForeignFileIsRefused(t *testing.T) {
	f := open(t, loadOrders)
	require.NoError(t, os.WriteFile(f.path("notes.stv"), []byte(ordersFile), 0o600))
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Click("File", "Open project…", "Don't save", "notes.stv", "Open")
	f.Expect("not a Stevedore project")
	f.Click("OK")
	f.requireProperty("load", "table", `"sales"`)

	f.Click("File", "New project…", "Save")
	f.Expect("New project Up Home")
	f.Fill("File", "fresh")
	f.Click("Create")
	f.Expect("fresh / New script")
	revision, err := f.store("loads.stv").Scripts.Latest("Load")
	require.NoError(t, err)
	require.Contains(t, string(revision.Document), "sales")
}

func TestScriptsAreRenamedDuplicatedAndDeleted(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Click("Script", "Rename script…")
	f.Fill("Name", "Nightly")
	f.Click("Rename")
	f.Expect("loads / Nightly")
	f.Click("Edit", "Undo change table")
	f.Expect("loads / Nightly Saved")
	f.Click("Script", "Duplicate script…", "Create", "File", "Save")
	f.Expect("loads / Nightly 2 Saved")
	f.Click("Nightly", "Script", "Delete script…", "Delete")
	f.Expect("loads / Nightly 2")
	names, err := f.project.Project.Scripts.Names()
	require.NoError(t, err)
	require.Equal(t, []string{"Nightly 2"}, names)
}
