package designer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/uitest"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/schedule"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

const serveSwitch = "Run schedules while this window is open"

// schedules are the project's, as another program sees them.
func (f *fixture) schedules() scheduler.Manager {
	return scheduler.Of(&workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")})
}

// openScheduled shows the schedule "yearly" of a script, with its slot of 2020 queued.
func openScheduled(t *testing.T, script, name string, variables map[string]string) *fixture {
	f := newFixture(t, script)
	yearly := schedule.Schedule{Name: "yearly", Script: name, Cron: "0 0 1 1 *", Variables: variables}
	require.NoError(t, f.schedules().Save(yearly))
	f.show()

	f.Click("File", "Schedules", "yearly", "Backfill…")
	f.Fill("From", "2020-01-01")
	f.Fill("Until", "2020-12-31")
	f.Expect("1 run, for the slot of 2020-01-01")
	f.Click("Queue them")
	f.Expect("1 queued")
	f.Expect("Nothing is running the schedules, so none will start")
	return f
}

func (f *fixture) quit(answers ...string) {
	isClosed := false
	f.SetOnClosed(func() { isClosed = true })
	f.Click(append([]string{"File", "Quit"}, answers...)...)
	f.Until("the window to close", func() bool { return isClosed })
}

func (f *fixture) untilServers(count int) {
	f.t.Helper()
	manager := f.schedules()
	f.Until("the number of servers", func() bool {
		servers, err := manager.Servers()
		return err == nil && len(servers) == count
	})
}

func TestAScheduleIsAddedEditedPausedAndDeleted(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Script", "Add a schedule…")
	f.Fill("Name", "nightly")
	f.Fill("At", "25:00")
	f.Expect("24-hour clock")
	f.Fill("At", "3:15")
	f.Fill("Time zone", "Asia/Tokyo")
	f.Expect("03:15 JST")
	f.Click("Every day", "Monday to Friday", "Save")
	f.Expect("History of nightly")
	saved, err := f.schedules().Get("nightly")
	require.NoError(t, err)
	require.Equal(t, schedule.Schedule{Name: "nightly", Script: "Load", Cron: "15 3 * * 1-5", TimeZone: "Asia/Tokyo"}, saved)

	f.Click("Add…")
	f.Fill("Name", "nightly")
	f.Click("Save")
	f.Expect("already has a schedule")
	f.Click("Cancel", "Edit…", "For each new file")
	f.Fill("Name", "arrivals")
	f.Fill("Files", "in/*.csv")
	f.Click("Save")
	f.Expect("arrivals Load For each new file in in/*.csv")

	f.Click("Pause")
	f.Expect("End the pause")
	f.Click("Overview")
	f.Expect("Paused Load")

	f.Click("Back to the script", "Script", "Delete script…")
	f.Expect("These schedules need it, and will stop working: arrivals.")
	f.Click("Cancel", "File", "Schedules", "arrivals", "Delete…", "Delete")
	f.Expect("Add a schedule to run a script")
}

func TestTheWindowRunsSchedulesOnlyUntilTheProjectIsClosed(t *testing.T) {
	f := openScheduled(t, loadOrders, "Load", nil)
	f.untilServers(0)
	f.Click(serveSwitch)
	f.Expect("2020-01-01 (backfill) Succeeded with rejects Run 1")
	require.Equal(t, "2", f.query("select count(*) from orders"))

	f.Click(serveSwitch)
	f.untilServers(0)
	f.Click(serveSwitch)
	f.untilServers(1)

	f.quit()
	f.UI = uitest.New(t)
	f.show()
	f.untilServers(0)
	f.Click("File", "Schedules")
	f.Expect("Nothing is running the schedules")
}

func TestQuittingRollsBackAScheduledRunAfterAsking(t *testing.T) {
	f := openScheduled(t, endlessLoad, "Endless", nil)
	f.query("create table t (n integer)")
	f.Click(serveSwitch)
	f.Expect("Running Run 1")

	f.quit("Cancel and leave")

	runs, err := f.store("loads.stv").Runs.Summaries(projectstore.RunQuery{}, 0, 0)
	require.NoError(t, err)
	require.EqualValues(t, runreport.Cancelled, runs[0].Status)
	require.Equal(t, "0", f.query("select count(*) from t"))
}

func TestAKeptFolderIsGivenSchedulesAndOffersItsOwn(t *testing.T) {
	const file = "text/schedules/nightly.json"
	f := openKept(t)
	f.Click("Script", "Add a schedule…")
	f.Fill("Name", "nightly")
	f.Click("Save")
	f.untilFileHas(file, "0 2 * * *")

	f.replaceIn(file, "0 2 * * *", "45 4 * * *")
	f.Click("Back to the script", "Review…", "Take the changes")
	f.Expect("are in step")
	f.Click("File", "Schedules")
	f.Expect("Every day at 04:45")
}
