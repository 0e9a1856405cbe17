package designer

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
)

const endlessLoad = `"name": "Endless", "links": [{"from": "count", "to": "load"}], "nodes": [
	{"id": "count", "type": "series", "properties": {"from": "1", "to": "9000000000", "as": "n"}},
	{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "t"}}]`

// startElsewhere runs a script through a second opening of the project, as another program would.
func (f *fixture) startElsewhere(name string) <-chan runreport.Report {
	w := &workspace.Workspace{Toolbox: f.toolbox, Project: f.store("loads.stv")}
	s, err := w.Scripts().Get(name)
	require.NoError(f.t, err)
	job, err := jobs.Of(w).New(s, workspace.Setup{}, engine.RunOptions{})
	require.NoError(f.t, err)

	ended := make(chan runreport.Report, 1)
	go func() {
		report, _ := job.Execute(f.t.Context())
		ended <- report
	}()
	return ended
}

func TestOperationsLeadsToARunItsRejectsAndItsTask(t *testing.T) {
	asks := strings.NewReplacer(`"Load"`, `"Asks"`, `"max_errors": 5`, `"over_limit": "ask"`).Replace(loadOrders)
	broken := strings.NewReplacer(`"Load"`, `"Broken"`, "orders.csv", "gone.csv").Replace(loadOrders)
	f := open(t, loadOrders, asks, broken)
	for _, name := range []string{"Load", "Asks", "Broken"} {
		<-f.startElsewhere(name)
	}

	f.Click("Operations")
	f.Expect("Last 24 hours: 1 succeeded, 1 did not")
	f.Expect("gone.csv")
	f.Click("1 open reject")
	f.Expect("Replay 1 row")

	f.Click("Operations", "Decide")
	f.Expect("Abort")

	f.Click("Operations", "Runs")
	f.Expect("3 runs")
	f.Click("Any status", "Did not succeed")
	f.expectNo("Run 1")
	f.Click("Open the run")
	f.Expect("Resume…")

	f.Click("Operations", "Any time", "Between two dates…")
	f.Fill("Until", "soon")
	f.Click("Apply")
	f.Expect("is not a time")
	f.Fill("Until", "2001-01-01")
	f.Click("Apply")
	f.Expect("No run matches the filter.")
	f.Key(fyne.KeyEscape)
	f.Expect("Output schema")
}

func TestOperationsFollowsAndCancelsAnotherProgramsRun(t *testing.T) {
	f := open(t, endlessLoad)
	f.query("create table t (n integer)")
	f.Click("Operations")
	f.Expect("No runs yet.")

	ended := f.startElsewhere("Endless")
	f.Expect("so far")
	f.expectNo(" 0 read")
	f.Click("Cancel…", "Cancel the run")
	f.Expect("cancelled from the Operations view")
	require.Equal(t, runreport.Cancelled, (<-ended).Status)
	require.Equal(t, "0", f.query("select count(*) from t"))
}
