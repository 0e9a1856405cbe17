package designer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/session/prefs"
	"stevedore/app/internal/session/project"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

func TestADroppedFileIsLoadedWithOneClick(t *testing.T) {
	f := newFixture(t)
	window := &dropWindow{Window: f.Window}
	var err error
	f.project, err = project.Untitled(f.toolbox)
	require.NoError(t, err)
	Fill(window, f.project, f.prefs)
	f.Expect("What would you like to load?")
	require.NoError(t, os.Rename(f.path("orders.csv"), f.path("dw.csv")))

	window.dropped(fyne.Position{}, []fyne.URI{storage.NewFileURI(f.path("dw.csv"))})
	f.Expect("2 many second")
	f.Click("Load")
	f.Expect("Succeeded 3 loaded")
	require.Equal(t, "3", f.query("select count(*) from dw"))
	require.Len(t, f.project.Documents, 1, "the blank script is gone")

	closed := false
	f.project.Close(func(error) { closed = true })
	f.Until("the project to close", func() bool { return closed })
}

func TestComponentsArePastedIntoAnotherTab(t *testing.T) {
	f := open(t, loadOrders, `"name": "Other", "nodes": []`)
	f.Click("Edit", "Add a note")
	f.Type("Mind the gap")
	f.Click("Edit", "Select all", "Edit", "Cut", "Other", "Edit", "Paste")
	f.Expect("Mind the gap")
	other := f.project.Document("Other").Script()
	require.Equal(t, []script.Link{{From: "read", To: "load"}}, other.Links)
	require.Empty(t, f.script().Nodes)

	f.Click("View", "Close the tab")
	f.Expect("loads / Load")
	f.Click("Edit", "Undo delete")
	require.Len(t, f.script().Notes, 1)
	require.Same(t, other, f.project.Document("Other").Script(), "closing a tab loses nothing")
}

func TestARenamedConnectionOrScriptIsFollowedInTheFileAtOnce(t *testing.T) {
	f := newFixture(t, loadOrders, `"name": "Caller", "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "Load"}}]`)
	environment := projectstore.Environment{Name: "test", Connections: map[string]string{"dw": "other"}}
	require.NoError(t, f.store("loads.stv").Environments.Save(environment))
	f.show()
	f.Click("Store")
	f.Fill("Table", "unsaved")
	f.Click("File", "Connections…", "Edit…")
	f.Fill("Name", "warehouse")
	f.Click("Save", "Done", "Script", "Rename script…")
	f.Fill("Name", "Nightly")
	f.Click("Rename")
	f.Expect("loads / Nightly")

	saved, err := f.project.Scripts().Get("Nightly")
	require.NoError(t, err)
	require.Contains(t, string(saved.JSON()), `"connection": "warehouse"`)
	require.NotContains(t, string(saved.JSON()), "unsaved")
	caller, err := f.project.Scripts().Get("Caller")
	require.NoError(t, err)
	require.Contains(t, string(caller.JSON()), `"script": "Nightly"`)
	require.Equal(t, map[string]string{"warehouse": "other"}, f.project.Environments[0].Connections)
	f.Click("Edit", "Undo change table")
	f.requireProperty("load", "connection", `"warehouse"`)
	f.Find("Saved")
}

func TestARenamedVariableIsFollowedByCallersAndEnvironments(t *testing.T) {
	f := newFixture(t, `"name": "Called", "variables": [{"name": "day", "type": "text"}],
		"nodes": [{"id": "if", "type": "if", "properties": {"condition": "${day} = 'x'"}}]`,
		`"name": "Caller", "nodes": [{"id": "call", "type": "script.run",
			"properties": {"script": "Called", "variables": [{"name": "day", "value": "1"}]}}]`)
	environment := projectstore.Environment{Name: "test", Variables: map[string]string{"day": "monday"}}
	require.NoError(t, f.store("loads.stv").Environments.Save(environment))
	f.show()
	passed := func() string { return string(f.project.Document("Caller").Script().Nodes[0].Properties["variables"]) }
	f.Click("Rename…")
	f.Fill("Name", "night")
	f.Click("Rename")
	f.requireProperty("if", "condition", `"${night} = 'x'"`)
	require.Contains(t, passed(), "night")
	f.Until("the environment", func() bool { return f.project.Environments[0].Variables["night"] == "monday" })
	f.Click("Edit", "Undo rename variable")
	require.Contains(t, passed(), "day")
}

func TestSQLIsCompletedWithTheTablesColumns(t *testing.T) {
	f := newFixture(t, `"name": "Read", "nodes": [{"id": "read", "type": "table.read", "name": "Stock",
		"properties": {"connection": "dw", "table": "stock"}}]`)
	f.query("create table stock (quantity integer)")
	f.show()
	f.Click("Stock", "Script", "Validate")
	f.Expect("quantity integer")
	f.Fill("Where", "qua")
	f.Key(fyne.KeyReturn)
	f.Type(" > 0")
	f.requireProperty("read", "where", `"quantity > 0"`)
}

func TestARevisionIsComparedAndRestored(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Click("File", "Save")
	f.Find("Saved")
	f.Click("Script", "Revision history…", "Revision 1")
	f.Expect("Store › Table: changed")
	f.Click("Text")
	f.Expect("1 line added, 1 removed")
	f.Click("Restore")
	f.requireProperty("load", "table", `"orders"`)
	f.Click("Edit", "Undo restore revision 1")
	f.requireProperty("load", "table", `"sales"`)
}

func TestADraftHoldsNoKeyAndPreferencesOutliveTheWindow(t *testing.T) {
	f := newFixture(t, loadOrders)
	dir := t.TempDir()
	f.prefs = prefs.Open(dir)
	t.Cleanup(func() { draw.SetDark(false) })
	f.show()
	f.Click("View", "Dark theme", "Store")
	red, _, _, _ := draw.Surface.RGBA()
	require.Less(t, red, uint32(0x4000))
	f.Fill("Comment", "SECRET_ACCESS_KEY 'hunter2' the end")
	var draft []byte
	f.Until("the autosave", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "drafts", "[A-Z0-9]*.json"))
		for _, file := range files {
			draft, _ = os.ReadFile(file)
		}
		return strings.Contains(string(draft), "the end")
	})
	require.NotContains(t, string(draft), "hunter2")

	f.Drag(fyne.NewPos(222, 1500), fyne.NewPos(300, 1500))
	closed := false
	f.SetOnClosed(func() { closed = true })
	f.Click("File", "Quit", "Don't save")
	f.Until("the window to close", func() bool { return closed })
	next := prefs.Open(dir).Preferences
	require.Equal(t, prefs.Dark, next.Theme)
	require.Equal(t, []string{f.path("loads.stv")}, next.Recent)
	require.InDeltaSlice(t, []float32{1440, 300}, []float32{next.Layout.Width, next.Layout.Sidebar}, 2) // the test driver insets its canvas
	left, err := os.ReadDir(filepath.Join(dir, "drafts"))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestTablesAreNotCopiedOntoThemselves(t *testing.T) {
	f := open(t, loadOrders)
	f.query(`create table "odd ${name}" (id integer); insert into "odd ${name}" values (7)`)
	f.connect("copy", "sqlite:copy.db")
	f.Click("Databases")
	f.ClickAt(f.Find("Find a table").AddXY(0, 66)) // dw, under copy
	f.Click("odd ${name}")
	f.Expect("Sample rows… integer id")
	f.ClickAt(fyne.NewPos(53, f.Find("odd ${name}").Y))
	f.Click("Copy 1 table…", "copy", "dw")
	f.Expect("1 of 1 ticked")
	f.Click("Show the plan")
	f.Expect("Both sides are the same tables")
	f.ClickAt(f.Find("To").AddXY(40, 28))
	f.Click("copy", "Show the plan")
	f.Expect("1 table to copy")
	f.Click("Run")
	f.Expect("Succeeded 1 loaded")
}

func TestAComponentsReferenceOpens(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store", "Help", "Component reference…")
	f.Expect("Reference: Write table")
	f.Expect("append | insert | replace | upsert")
}
