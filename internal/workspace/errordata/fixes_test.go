package errordata_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

// loadWithRejects records a run that rejects the quantities of lines 3 and 4.
func loadWithRejects(t *testing.T) (*scripttest.Folder, scripttest.Result) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, qty integer)")
	f.Write("in.csv", "id,qty\n1,10\n2,20kg\n3,=30\n")
	run := f.Record(scripttest.Loading(`"max_errors": -1`))
	require.Equal(t, []int64{3, 4}, run.RejectLines())
	return f, run
}

func TestAFixChangesOnlyTheRejectsThatHoldItsText(t *testing.T) {
	f, run := loadWithRejects(t)
	all := projectstore.RejectQuery{Run: *run.Run}
	_, err := errordata.Of(f.Workspace).Fix(all, errordata.Fix{Field: "weight", Text: "1"})
	require.ErrorContains(t, err, `in.csv line 3 has no field "weight"; it has id, qty`)

	changed, err := errordata.Of(f.Workspace).Fix(all, errordata.Fix{Find: "kg"})
	require.NoError(t, err)
	require.Equal(t, 1, changed)
	require.Equal(t, []int64{4}, f.Replay(run).RejectLines())
	require.Equal(t, "1,10 2,20", f.Rows("select * from t order by id"))
}

func TestAnExportIsCorrectedWholeOrNotAtAll(t *testing.T) {
	f, run := loadWithRejects(t)
	manager := errordata.Of(f.Workspace)
	all := projectstore.RejectQuery{Run: *run.Run}
	require.NoError(t, manager.Export(all, f.Path("bad.csv")))
	require.Error(t, manager.Export(all, f.Path("in.csv")), "it is the run's input")
	corrected := strings.Replace(f.Read("bad.csv"), ",qty,20kg,", ",qty,20,", 1)
	fixedLines := func() (lines []int64) {
		require.NoError(t, f.Workspace.Project.Rejects.Each(all, 0, -1, func(r projectstore.Reject) error {
			if r.Fixed {
				lines = append(lines, r.Line)
			}
			return nil
		}))
		return lines
	}

	f.Write("bad.csv", corrected+strings.Split(corrected, "\n")[1]+"\n")
	_, err := manager.ImportFixes(t.Context(), *run.Run, f.Path("bad.csv"))
	require.ErrorContains(t, err, "line 3 is listed twice")
	require.Empty(t, fixedLines())

	f.Write("bad.csv", corrected)
	imported, err := manager.ImportFixes(t.Context(), *run.Run, f.Path("bad.csv"))
	require.NoError(t, err)
	require.Len(t, imported.IDs, 2)
	require.Equal(t, []int64{3}, fixedLines(), "the apostrophe that guards line 4's formula is no correction")
}
