package designer

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
)

func TestAnIncompleteRunSaysHowManyRowsWereNeverAttempted(t *testing.T) {
	address := testpg.URL(t)
	f := open(t, `"name": "Load", "nodes": [
		{"id": "read", "type": "file.read", "name": "Orders",
			"properties": {"path": "orders.csv", "columns": [{"name": "qty", "type": "integer"}]}},
		{"id": "load", "type": "parallel.load", "name": "Store",
			"properties": {"connection": "pg", "table": "orders", "create": true, "threads": 1, "max_errors": 0}}],
		"links": [{"from": "read", "to": "load"}]`)
	require.NoError(t, os.WriteFile(f.path("orders.csv"), []byte(ordersFile+strings.Repeat("4,1,more\n", 41)), 0o600))
	f.connect("pg", address)
	f.Click("Run")
	f.Expect("Incomplete")
	f.Expect("42 never attempted")
	f.Expect("Stopped early")
	require.NotContains(t, f.Text(), "Succeeded")

	f.Click("Script", "Past runs…")
	f.Expect("Incomplete: 42 not attempted")
	f.Click("Receipt…")
	f.Expect("Incomplete. Every row is accounted for. 42 rows were never attempted")
}

func TestAfterSaveACopyOfTheFileHasTheChange(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Click("File", "Save")
	f.Expect("loads / Load Saved")
	require.NoError(t, exec.CommandContext(t.Context(), "cp", f.path("loads.stv"), f.path("copy.stv")).Run())
	revision, err := f.store("copy.stv").Scripts.Latest("Load")
	require.NoError(t, err)
	require.Contains(t, string(revision.Document), `"table": "sales"`)
}

func TestBackUpCopiesTheProjectAndStaysWithIt(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("File", "Back up…")
	f.Fill("File", "loads")
	f.Click("Back up", "Replace")
	f.Expect("is the open project")
	f.Click("OK", "File", "Back up…")
	f.Fill("File", "monday")
	f.Click("Back up")
	f.Expect("Backed up to monday.stv")
	f.Expect("loads / Load")
	_, err := f.store("monday.stv").Scripts.Latest("Load")
	require.NoError(t, err)
}

func TestNoDialogReplacesADatabaseOrAnInput(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Run")
	f.Expect("Succeeded")
	for _, name := range []string{"dw.html", "dw.stv"} {
		require.NoError(t, os.Symlink("dw.db", f.path(name)))
	}

	f.Click("File", "Save as…")
	f.Fill("File", "dw.stv")
	f.Click("Save", "Replace")
	f.Expect("the database of the connection dw")

	f.Click("OK", "Export")
	f.Fill("File", "orders.csv")
	f.Click("Export", "Replace")
	f.Expect("which “Orders” reads")

	f.Click("OK", "Script", "Receipt…", "Save as HTML…")
	f.Fill("File", "dw.html")
	f.Click("Save", "Replace")
	f.Expect("the database of the connection dw")
	require.Equal(t, "2", f.query("select count(*) from orders"))
	require.Equal(t, ordersFile, f.read("orders.csv"))
}

func TestRunScriptOffersTodayAndShowsTheProblemsOfItsScript(t *testing.T) {
	f := open(t, `"name": "Nightly", "nodes": [{"id": "call", "type": "script.run", "name": "Each day",
		"properties": {"script": "Day", "variables": [{"value": "'2026-01-31'"}]}}]`,
		`"name": "Day", "nodes": [{"id": "say", "type": "log", "properties": {"message": "${nothing}"}}]`)
	f.Click("Each day")
	f.dropDown("Variable")
	f.Click("today")
	f.requireProperty("call", "variables", `[{"name": "today", "value": "'2026-01-31'"}]`)
	f.Expect("Day: Log: Message: ${nothing} is not declared")
}
