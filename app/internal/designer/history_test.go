package designer

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// runElsewhere runs a script as the command line would.
func (f *fixture) runElsewhere(text string) runreport.Report {
	s, err := script.Parse([]byte(`{"format": 1, ` + text + `}`))
	require.NoError(f.t, err)
	w := &workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")}
	job, err := jobs.Of(w).New(s, workspace.Setup{Dir: f.dir}, engine.RunOptions{})
	require.NoError(f.t, err)
	report, err := job.Execute(f.t.Context())
	require.NoError(f.t, err)
	return report
}

// changeProject runs SQL on the project's file, to make a past that a test has no time for.
func (f *fixture) changeProject(statement string) {
	db, err := sql.Open("sqlite3", f.path("loads.stv"))
	require.NoError(f.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	require.NoError(f.t, err)
}

func TestARehearsalChangesNothingAndSaysWhatARunWould(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Rehearse")
	f.Expect("Rehearsed with rejects. Nothing was changed.")
	f.Expect("3 Read 2 Would load 1 Would reject")
	f.Click("Rejects")
	f.Expect("1 Orders qty")
	f.Click("SQL")
	f.Expect("CREATE TABLE")
	f.Click("Not checked", "Close")
	f.Expect("Rehearsed with rejects 2 would load 1 would be rejected")
	f.Click("many")
	f.Expect("Line 3 of orders.csv")
	require.NotContains(t, f.Text(), "Replay")
	require.NotContains(t, f.Text(), "Edit value")
	require.Equal(t, "0", f.query("select count(*) from sqlite_master"))
}

const twoSteps = `"name": "Nightly", "nodes": [
	{"id": "one", "type": "sql", "name": "Count it", "properties": {"connection": "dw", "sql": "insert into visits values (1)"}},
	{"id": "two", "type": "sql", "name": "Sum up", "execution": "execute_only",
		"properties": {"connection": "dw", "sql": "insert into totals select count(*) from visits"}}],
	"links": [{"from": "one.success", "to": "two"}]`

func failedNight(t *testing.T) *fixture {
	f := newFixture(t, loadOrders, twoSteps)
	f.query("create table visits (n)")
	require.Equal(t, runreport.Failed, f.runElsewhere(twoSteps).Status)
	f.show()
	return f
}

func TestAFailedRunIsFoundAndResumedAsItRan(t *testing.T) {
	f := failedNight(t)
	f.Click("Script", "Past runs…")
	f.Expect("Nightly Failed")
	f.Expect("no such table: totals")
	f.query("create table totals (n)")
	f.Click("Resume…")
	f.Expect("Resume run 1")
	f.Click("Resume")
	f.Expect("Succeeded")
	require.Equal(t, "1 1", f.query("select (select count(*) from visits) || ' ' || n from totals"))
	f.expectNo("Resume…")
}

func TestARunIsResumedWithTheScriptAsItIsNow(t *testing.T) {
	f := failedNight(t)
	f.Click("Script", "Past runs…", "Run 1", "Show", "Sum up", "Edit", "Disable", "Resume…")
	f.Expect("The script has changed since this run")
	f.Click("Use the scripts as they are now, not as they ran", "Resume")
	f.Expect("Succeeded")
	require.Equal(t, "1", f.query("select count(*) from visits"))
}

func TestAnUnknowableCommitIsPutToTheUser(t *testing.T) {
	f := newFixture(t, loadOrders)
	s, err := (&workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")}).Scripts().Get("Load")
	require.NoError(t, err)
	setup := []byte(`{"Dir": ` + string(script.Text(f.dir)) + `}`)
	run := projectstore.Run{Kind: projectstore.Ordinary, Script: "Load", Document: s.JSON(), Setup: setup}
	recording, err := f.store("loads.stv").Runs.Start(run)
	require.NoError(t, err)
	// It has no transaction id that the database could be asked about.
	_, err = recording.BeginCommit([]byte(`{"tickets": [{"connection": "dw"}]}`), nil, nil)
	require.NoError(t, err)
	require.NoError(t, recording.Finish(string(runreport.Unknown), nil))
	f.show()
	f.Click("Resume…", "Resume")
	f.Expect("Did the commit take effect?")
	require.NotContains(t, f.Text(), "--assume")
	f.Click("The rows are not there")
	f.Expect("Succeeded with rejects 2 loaded")
}

func TestAReceiptIsShownAndSaved(t *testing.T) {
	f := newFixture(t, twoSteps)
	f.runElsewhere(loadOrders)
	f.show()
	f.Click("Script", "Past runs…", "Run 1", "Receipt…")
	f.Expect("Succeeded with rejects. Every row is accounted for.")
	f.Expect("Orders succeeded 3 2 0 1")
	f.Click("Files")
	f.Expect("orders.csv 46")
	f.Click("Script as it ran")
	f.Expect("2 loaded")
	f.Click("Save as HTML…", "Save")
	f.Expect("Saved as receipt-run-1.html")
	require.Contains(t, f.read("receipt-run-1.html"), "orders.csv")

	f.Click("Close", "Show")
	f.Expect("This run's script is not in the project")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	f.Find("many")
}

func TestOldRunsAreDeletedByTheRetention(t *testing.T) {
	f := newFixture(t, loadOrders)
	f.runElsewhere(loadOrders)
	f.changeProject("update runs set started = '2020-01-01 00:00:00+00:00'")
	f.show()
	f.Click("Script", "Past runs…", "Kept for ever")
	f.Fill("Days", "soon")
	f.Click("Apply")
	f.Expect("Type a whole number of days")
	f.Fill("Days", "30")
	f.Click("Apply")
	f.Expect("Kept for 30 days")
	f.Expect("No runs yet")
	f.Click("Close")
	f.expectNo("Succeeded")
}
