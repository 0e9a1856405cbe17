package e2e

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testtemporal"
)

const (
	// The last three calls wait for a lock that the test holds.
	oneDepot = `{"format": 1, "name": "One depot", "variables": [{"name": "depot"}], "nodes": [
		{"id": "wait", "type": "sql", "properties": {"connection": "dw",
			"sql": "select pg_sleep(0.1); select pg_advisory_xact_lock_shared(1) where nextval('calls') > 20"}},
		{"id": "read", "type": "file.read", "properties": {"path": "${depot}.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "stock", "max_errors": 1}}],
		"links": [{"from": "wait.success", "to": "read"}, {"from": "read", "to": "load"}]}`
	allDepots = `{"format": 1, "name": "All depots", "nodes": [
		{"id": "depots", "name": "Depots", "type": "file.read", "properties": {"path": "depots.csv"}},
		{"id": "each", "name": "Load each depot", "type": "script.run", "properties": {
			"script": "One depot", "variables": [{"name": "depot", "value": "depot"}], "workers": "pool", "keep_going": true}},
		{"id": "report", "name": "Outcomes", "type": "file.write", "properties": {"path": "outcomes.csv"}}],
		"links": [{"from": "depots", "to": "each"}, {"from": "each.calls", "to": "report"}],
		"layout": {"depots": [40, 40], "each": [300, 40], "report": [640, 40]}}`
)

func TestScreenshotsOfALoopOnWorkers(t *testing.T) {
	d := tutorial{desktop: newDesktop(t)}
	target := testpg.URL(t)
	database := testpg.Connect(t, target)
	_, err := database.Exec(t.Context(), "create table stock (qty integer); create sequence calls; select pg_advisory_lock(1)")
	require.NoError(t, err)

	address, err := url.Parse(target)
	require.NoError(t, err)
	password, _ := address.User.Password()
	d.env = append(d.env, "DW_PASSWORD="+password)
	target = strings.Replace(target, password, "${env:DW_PASSWORD}", 1)
	d.command("connections", "add", "dw="+target, "pool="+testtemporal.URL(t), "--project", "stock.stv")

	depots := "depot\n"
	for i := 10; i < 33; i++ {
		depots += fmt.Sprintf("depot-%d\n", i)
		d.write(fmt.Sprintf("depot-%d.csv", i), "qty\n"+strings.Repeat("5\n", 100))
	}
	d.write("depot-12.csv", "qty\n5\nmany\n")
	d.write("depots.csv", depots)
	d.write("one.json", oneDepot)
	d.write("all.json", allDepots)
	d.command("import", "all.json", "one.json", "--project", "stock.stv")

	for _, name := range []string{"etl-1", "etl-2", "etl-3"} {
		worker := exec.CommandContext(t.Context(), d.program, "worker", "pool", "--project", "stock.stv", "--folder", ".", "--name", name)
		worker.Dir = d.dir
		worker.Env = d.env
		worker.Cancel = func() error { return worker.Process.Signal(syscall.SIGTERM) }
		require.NoError(t, worker.Start())
		t.Cleanup(func() { _ = worker.Wait() }) // it is stopped, so its error says nothing
	}

	d.start("stock.stv")
	d.expect("Load each depot")
	d.pick("Load each depot")
	d.keys("F5")
	d.expect("20 done", "etl-", "rows")
	d.picture("workers", wholeScreen)

	_, err = database.Exec(t.Context(), "select pg_advisory_unlock(1)")
	require.NoError(t, err)
	d.expect("Succeeded with rejects", "Item", "depot-12")
	d.pick("receipt")
	d.click("Calls")
	d.expect("Worker", "Load each depot")
	d.keys("Escape")
	d.quit()
}
