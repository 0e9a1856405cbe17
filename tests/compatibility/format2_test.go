package compatibility

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
)

// The project has one run of totals.json. Its reader rejected one row, and its table another. rejects.csv is their export.
func TestTheRejectsOfFormat2AreReplayedOrRefused(t *testing.T) {
	f := scripttest.New(t)
	require.NoError(t, os.CopyFS(f.Dir, os.DirFS("testdata/format2")))
	f.Connections["db"] = "sqlite:" + f.Path("warehouse.db")
	f.WithProject()
	run := scripttest.Result{Report: runreport.Report{Run: new(int64(1))}}

	script := f.Read("totals.json")
	f.Write("totals.json", strings.Replace(script, "qty * 10", "abs(qty) * 10", 1))
	require.Contains(t, f.Replay(run).Error.Message, "run 1 did not keep them as they were read")

	f.Write("totals.json", script)
	f.Write("rejects.csv", strings.Replace(f.Read("rejects.csv"), ",qty,four,", ",qty,4,", 1))
	require.Equal(t, 1, must(errordata.Of(f.Workspace).ImportFixes(t.Context(), 1, f.Path("rejects.csv"))).Fixed)
	require.EqualValues(t, 1, f.Replay(run).Rejected)
	require.Equal(t, "1,2,20 3,4,40", f.Rows("select * from orders order by id"))
}
