package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

const monthsProject = "shop/sample.stv"

// addLoad adds a script that loads the file named after a table into it.
func (t tour) addLoad(name, table, settings string) {
	t.write("shop/load.json", fmt.Sprintf(`{"format": 1, "name": %q, "links": [{"from": "read", "to": "load"}], "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "%s.csv", "columns": [{"name": "qty", "type": "integer"}]}},
		{"id": "load", "type": "table.write", "properties": {"connection": "warehouse", "table": %[2]q, "create": true, %s}}]}`,
		name, table, settings))
	t.command("import", "shop/load.json", "--project", monthsProject)
}

// runAMonth runs three scripts for each of 30 nights, of which some have bad rows.
func (t tour) runAMonth() {
	const nights = 30
	t.command("demo", "shop")
	t.addLoad("Stock levels", "stock", `"max_errors": 50`)
	t.addLoad("Supplier prices", "prices", `"over_limit": "ask"`)
	t.addLoad("Web visits", "visits", `"mode": "replace"`)

	badRows := map[string]map[int]int{"stock": {6: 4, 17: 31, 22: 60, 28: 12}, "prices": {nights: 2}, "visits": {11: 1, nights: 1}}
	load := func(night int, name, table string, rows, exitCodeIfBad int) {
		bad := badRows[table][night]
		t.write("shop/"+table+".csv", "qty\n"+strings.Repeat("5\n", rows)+strings.Repeat("n/a\n", bad))
		t.commandEnding(min(bad, 1)*exitCodeIfBad, "run", name, "--project", monthsProject)
	}
	for night := 1; night <= nights; night++ {
		exitCode := 3
		if badRows["stock"][night] > 50 {
			exitCode = 1
		}
		load(night, "Stock levels", "stock", 30_000+500*night+3_000*min(night%7, 4), exitCode)
		load(night, "Supplier prices", "prices", 800, 4)
		load(night, "Web visits", "visits", 5_000, 1)
	}

	db, err := sql.Open("sqlite3", filepath.Join(t.dir, monthsProject))
	require.NoError(t.t, err)
	defer db.Close()
	_, err = db.ExecContext(t.t.Context(), `UPDATE runs SET started =
		datetime('now', '-150 minutes', 'start of day', '150 minutes', -((? - id) / 3) || ' days') || '+00:00'`, 3*nights+1)
	require.NoError(t.t, err)
}

// reviewAMonth looks at a month of runs, and adds a schedule.
func (t tour) reviewAMonth() {
	t.runAMonth()
	for name, flags := range map[string][]string{
		"stock":  {"--script", "Stock levels", "--cron", "30 2 * * *"},
		"prices": {"--script", "Supplier prices", "--cron", "0 6 * * 1-5"},
		"visits": {"--script", "Web visits", "--after-script", "Stock levels"},
	} {
		t.command(append([]string{"schedules", "add", name, "--project", monthsProject}, flags...)...)
	}

	t.start(monthsProject)
	t.pick("add a schedule")
	t.expect("WHEN IT RUNS")
	t.fill(t.find("Name"), "nightly orders")
	t.fill(t.find("Time zone"), "Europe/Oslo")
	t.expect("(Europe/Oslo)")
	t.shoot("schedule")

	t.click("Save")
	t.expect("History of nightly orders")
	t.click("Run schedules while this window is open")
	t.expect("This window is running the schedules")
	t.click("Overview")
	t.expect("30 runs", "After a script")
	t.shoot("operations")
}
