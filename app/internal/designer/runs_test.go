package designer

import (
	"os"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/internal/testkit/testpg"
)

func TestErrorDataShowsTheSourceLineAndExports(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Run")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	f.Click("many")
	f.Expect("Line 3 of orders.csv")
	f.Expect("2, many ,second")
	f.Click("Export")
	f.Fill("File", "bad.jsonl")
	f.Click("Export")
	f.Expect("Exported 1 row")
	exported, err := os.ReadFile(f.path("bad.jsonl"))
	require.NoError(t, err)
	require.Contains(t, string(exported), "2,many,second")
}

func TestAScriptWithProblemsIsNotRun(t *testing.T) {
	f := open(t, `"name": "Broken", "nodes": [{"id": "read", "type": "file.read"}]`)
	f.Click("Run")
	f.Expect("File is required")
	runs, err := f.project.Project.Runs.List("", 1)
	require.NoError(t, err)
	require.Empty(t, runs)
}

const threeStages = `"name": "Stages", "variables": [{"name": "n", "type": "integer", "default": 1}], "nodes": [
	{"id": "one", "type": "variables.set", "name": "Set it", "properties": {"variables": [{"name": "n", "value": "41"}]}},
	{"id": "two", "type": "variables.set", "name": "Raise it", "properties": {"variables": [{"name": "n", "value": "${n} + 1"}]}},
	{"id": "three", "type": "sql", "name": "Keep it", "properties": {"connection": "dw", "sql": "create table kept as select ${n} as n"}}],
	"links": [{"from": "one.success", "to": "two"}, {"from": "two.success", "to": "three"}]`

func TestABreakpointPausesStepsAndContinues(t *testing.T) {
	f := open(t, threeStages)
	f.Click("Raise it", "Pause before this stage", "Run")
	f.Expect("Paused before Raise it")
	f.Expect("n 41 integer")
	f.Click("Step")
	f.Expect("Paused before Keep it")
	f.Expect("n 42 integer")
	f.Click("Continue")
	f.Expect("Succeeded")
	require.Equal(t, "42", f.query("select n from kept"))
}

func TestCancelRollsBackWhatIsOpen(t *testing.T) {
	f := newFixture(t, `"name": "Two steps", "transaction": "script", "nodes": [
		{"id": "empty", "type": "sql", "properties": {"connection": "dw", "sql": "delete from kept"}},
		{"id": "log", "type": "log", "name": "Afterwards"}], "links": [{"from": "empty.success", "to": "log"}]`)
	f.query("create table kept as select 1 as n")
	f.show()
	f.Click("Afterwards")
	f.Key(fyne.KeyF9)
	f.Key(fyne.KeyF5)
	f.Expect("Paused before Afterwards")
	f.Expect("empty.row_count 1")
	f.Click("Cancel")
	f.Expect("The run was cancelled")
	require.Equal(t, "1", f.query("select count(*) from kept"))
}

func TestALoadIntoPostgreSQLThroughANewConnection(t *testing.T) {
	keyring.MockInit()
	url := testpg.URL(t)
	f := open(t, loadOrders)
	address, err := f.toolbox.ParseAddress(url)
	require.NoError(t, err)
	f.Click("Store")
	f.dropDown("Connection")
	f.Click("Add…", "SQLite", "PostgreSQL")
	for label, text := range map[string]string{
		"Name": "pg", "Host": address.Host, "Port": address.Port, "Database": address.Database,
		"User": address.User, "Password": address.Password,
	} {
		f.Fill(label, text)
	}

	f.Click("Check the certificate and the name (verify-full)", "Off (disable)", "Test")
	f.Expect("It works: PostgreSQL")
	f.Click("Save")
	f.Find("Unsaved")
	f.dropDown("Schema")
	f.Click("public", "Run")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	var total int
	require.NoError(t, testpg.Connect(t, url).QueryRow(t.Context(), "select sum(qty) from public.orders").Scan(&total))
	require.Equal(t, 12, total)
}

func TestADisabledNodeGreysAllThatFollowsIt(t *testing.T) {
	f := open(t, threeStages)
	f.Click("Raise it", "Edit", "Disable", "Run")
	f.Expect("Succeeded")
	require.Regexp(t, "Raise it .* Disabled .*Keep it .* Disabled", f.Text())
	require.NoFileExists(t, f.path("dw.db"))
}

const greeting = `"name": "Greet", "variables": [{"name": "day", "type": "date", "required": true}],
	"nodes": [{"id": "log", "type": "log", "properties": {"message": "loading ${day}"}}]`

func TestARequiredVariableIsAskedForAndPastRunsKeepTheirValues(t *testing.T) {
	f := open(t, greeting)
	f.Click("Run")
	f.Expect("Required variables")
	f.Fill("day", "2026-02-30")
	f.Click("Run")
	f.Expect(`"2026-02-30"`)
	f.Fill("day", "2026-02-27")
	f.Click("Run")
	f.Expect("Succeeded")
	f.Click("Run")
	f.Expect("Required variables")
	f.Fill("day", "2026-02-28")
	f.Click("Run")
	f.Expect("Run 2")
	f.Expect("Succeeded")
	f.Click("Script", "Past runs…", "Run 1", "Show")
	f.ClickAt(f.Find("Error data").AddXY(80, 0)) // the Variables tab; the inspector has that word too
	f.Expect("day 2026-02-27 date")
}

func TestAnEnvironmentGivesAVariableItsValue(t *testing.T) {
	f := open(t, greeting)
	f.Click("No environment", "Edit environments…", "Add…")
	f.Fill("Name", "production")
	f.Fill("day", "2026-03-01")
	f.Click("Save")
	f.Expect("day = 2026-03-01")
	f.Click("Done", "No environment", "production", "Run")
	f.Expect("Succeeded")
	f.ClickAt(f.Find("Error data").AddXY(148, 0)) // the Log tab
	f.Expect("loading 2026-03-01")
}
