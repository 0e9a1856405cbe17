package e2e

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testorders"
)

// BenchmarkRunWithTheWindowOpen sets a run that the designer shows beside the same run from the command line.
func BenchmarkRunWithTheWindowOpen(b *testing.B) {
	onEachDriver(b, func(b *testing.B, d *desktop) {
		const rounds, maxRatio = 3, 2
		testorders.Write(b, filepath.Join(d.dir, "orders.csv"), 1_000_000, 0)
		db := d.newDatabase("CREATE TABLE orders (" + testorders.Columns + ")")
		d.write("script.json", `{"format": 1, "name": "Orders", "links": [{"from": "read", "to": "load"}], "nodes": [
			{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "orders"}}]}`)
		d.command("import", "script.json", "--project", "speed.stv")
		d.command("connections", "add", "db="+db.url, "--project", "speed.stv")
		d.start("speed.stv")
		d.expect("Script is valid")
		timed := func(run func()) float64 {
			db.exec("TRUNCATE orders; CHECKPOINT")
			began := time.Now()
			run()
			return time.Since(began).Seconds()
		}
		var shown, unseen []float64
		for range rounds {
			unseen = append(unseen, timed(func() {
				d.command("run", "Orders", "--project", "speed.stv", "--connection", "db="+db.conn.Config().ConnString())
			}))
			shown = append(shown, timed(func() {
				d.xdotool("key", "F5")
				// Asking the window would make it paint. The table's first row shows at the commit.
				require.Eventually(b, func() bool { return db.text(committed) == "1" }, waitTimeout, 50*time.Millisecond)
			}))
			d.expect("Succeeded 1,000,000 loaded")
		}

		ours := slices.Sorted(slices.Values(shown))[rounds/2]
		peer := slices.Sorted(slices.Values(unseen))[rounds/2]
		for unit, value := range map[string]float64{"ns/op": 0, "s": ours, "command-s": peer, "x-command": ours / peer} {
			b.ReportMetric(value, unit)
		}

		require.Less(b, ours/peer, float64(maxRatio))
	})
}

const committed = "SELECT count(*)::text FROM orders WHERE ctid = '(0,1)'"
