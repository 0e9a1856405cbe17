package designer

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/uitest"
	"stevedore/builtin"
	"stevedore/components"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

const ordersFile = "id,qty,note\n1,5,first\n2,many,second\n3,7,third\n"

var validity = regexp.MustCompile(`Script is valid|Valid, with|\d problem`)

// fixture is a project in a folder of its own, with orders.csv and the SQLite connection dw.
type fixture struct {
	*uitest.UI
	t       *testing.T
	dir     string
	toolbox workspace.Toolbox
	project *project.Project
	prefs   *prefs.Store
}

func newFixture(t *testing.T, scripts ...string) *fixture {
	registry, err := components.NewRegistry(builtin.Specs()...)
	require.NoError(t, err)
	toolbox := workspace.Toolbox{Components: registry, Drivers: builtin.Drivers()}
	f := &fixture{UI: uitest.New(t), t: t, prefs: &prefs.Store{}, dir: t.TempDir(), toolbox: toolbox}
	require.NoError(t, os.WriteFile(f.path("orders.csv"), []byte(ordersFile), 0o600))
	store := f.store("loads.stv")
	require.NoError(t, store.Connections.Save(projectstore.Connection{Name: "dw", URL: "sqlite:dw.db"}))
	for _, text := range scripts {
		s, err := script.Parse([]byte(`{"format": 1, ` + text + `}`))
		require.NoError(t, err)
		_, err = store.Scripts.Save(s.Name, s.JSON())
		require.NoError(t, err)
	}

	return f
}

// open shows a project of these scripts, and waits for the first check.
func open(t *testing.T, scripts ...string) *fixture {
	f := newFixture(t, scripts...)
	f.show()
	return f
}

func (f *fixture) show() {
	var err error
	f.project, err = project.Open(f.toolbox, f.path("loads.stv"))
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = f.project.Project.Close() })
	Fill(f.Window, f.project, f.prefs)
	f.Show(f.Content())
	f.Until("the first check", func() bool {
		return validity.MatchString(f.Text())
	})
}

// reopen shows the project in a new window with the same preferences, as on another day.
func (f *fixture) reopen() {
	require.NoError(f.t, f.project.Project.Close())
	f.UI = uitest.New(f.t)
	f.show()
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) store(name string) *projectstore.Store {
	store, err := projectstore.OpenOrCreate(f.path(name))
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = store.Close() })
	return store
}

func (f *fixture) script() *script.Script { return f.project.Documents[0].Script() }

func (f *fixture) requireProperty(node, property, want string) {
	f.t.Helper()
	require.JSONEq(f.t, want, string(f.script().Node(node).Properties[property]))
}

// query runs SQL on dw, and returns its one value if it gives one.
func (f *fixture) query(statement string) (value string) {
	db, err := sql.Open("sqlite3", f.path("dw.db"))
	require.NoError(f.t, err)
	defer db.Close()
	if strings.HasPrefix(statement, "select") {
		err = db.QueryRow(statement).Scan(&value)
	} else {
		_, err = db.Exec(statement)
	}
	require.NoError(f.t, err)
	return value
}

func (f *fixture) expectNo(text string) {
	f.t.Helper()
	f.Until("no "+text, func() bool { return !strings.Contains(f.Text(), text) })
}

// dropDown opens the list of the field under a label of the inspector.
func (f *fixture) dropDown(label string) {
	f.ClickAt(fyne.NewPos(f.Canvas().Size().Width-36, f.Find(label).Y+28))
}

const loadOrders = `"name": "Load", "nodes": [
	{"id": "read", "type": "file.read", "name": "Orders",
		"properties": {"path": "orders.csv", "columns": [{"name": "qty", "type": "integer"}]}},
	{"id": "load", "type": "table.write", "name": "Store",
		"properties": {"connection": "dw", "table": "orders", "create": true, "max_errors": 5}}],
	"links": [{"from": "read", "to": "load"}]`

// connect saves a connection as the form would, with its password in a keyring of the test's own. The window must be open.
func (f *fixture) connect(name, url string) {
	keyring.MockInit()
	f.Click("File", "Connections…", "Add…")
	f.Fill("Name", name)
	f.Fill("URL", "")
	f.Paste(url)
	f.Click("Save")
	f.expectNo("Add a connection Name")
	f.Click("Done")
}

// requireNotStored fails if any of the project's files holds a text.
func (f *fixture) requireNotStored(text string) {
	f.t.Helper()
	files, err := filepath.Glob(f.path("loads.stv*"))
	require.NoError(f.t, err)
	require.NotEmpty(f.t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(f.t, err)
		require.NotContains(f.t, string(content), text)
	}
}

func clipboard() string { return fyne.CurrentApp().Clipboard().Content() }

func (f *fixture) read(name string) string {
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(content)
}
