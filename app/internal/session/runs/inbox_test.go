package runs

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const replaceTotals = `"name": "Totals", "nodes": [
	{"id": "create", "type": "sql", "properties": {"connection": "dw",
		"sql": "create table if not exists totals (n integer check (n > 0))"}},
	{"id": "read", "type": "file.read", "properties": {"path": "totals.csv"}},
	{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "totals", "mode": "replace", "max_errors": 5}}],
	"links": [{"from": "create.success", "to": "read"}, {"from": "read", "to": "load"}]`

func TestReplayGoesOffOnceAnotherProgramHasReplacedTheTable(t *testing.T) {
	f := open(t, replaceTotals)
	f.WriteFile("totals.csv", "n\n1\n-1\n")
	f.complete(f.run)
	f.Until("the check", f.runs.CanReplay)

	f.Run("Totals")
	inbox := NewInbox(f.runs)
	inbox.OnChange = func() {}
	t.Cleanup(inbox.job.Cancel)
	inbox.Poll()
	f.Until("the new check", func() bool { return !f.runs.CanReplay() })
	require.Contains(t, f.runs.WhyNoReplay(), "run 2 has since replaced")
}
