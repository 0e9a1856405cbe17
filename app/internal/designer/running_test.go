package designer

import (
	"os"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

func TestErrorDataShowsTheSourceLineAndExports(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Run")
	f.Expect("Succeeded 2 loaded 1 rejected")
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
	runs, err := f.project.Project.Runs("", 1)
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

func TestCancellingAPausedRunStartsNothingMore(t *testing.T) {
	f := open(t, threeStages)
	f.Click("Keep it")
	f.Key(fyne.KeyF9)
	f.Key(fyne.KeyF5)
	f.Expect("Paused before Keep it")
	f.Click("Cancel")
	f.Expect("Cancelled")
	require.Equal(t, "0", f.query("select count(*) from sqlite_schema"))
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
