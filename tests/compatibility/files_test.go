package compatibility

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/loadstate"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

func TestScriptsOfFormat1OpenWhole(t *testing.T) {
	paths, err := filepath.Glob("testdata/format1/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		s, err := scriptfile.Read(path)
		require.NoError(t, err)
		require.JSONEq(t, string(written), string(s.JSON()), path)
	}
}

// format1 opens a copy of the project, whose runs are:
// 1, a load with three rejects; 2, its replay of one; 3, a staging; 4, a rehearsal; 5, which waits; and 6, a parallel load that failed.
func format1(t *testing.T) *scripttest.Folder {
	f := scripttest.New(t)
	require.NoError(t, os.CopyFS(f.Dir, os.DirFS("testdata/format1")))
	f.Connections["db"] = "sqlite:" + f.Path(scripttest.ProjectName)
	for table := range strings.FieldsSeq(f.Rows("select name from sqlite_schema where type = 'table'")) {
		require.NotEqual(t, "0", f.Rows("select count(*) from "+table), "the project has nothing in %s", table)
	}
	f.Connections["db"] = "sqlite:" + f.Path("warehouse.db")
	return f.WithProject()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAProjectOfFormat1OpensWhole(t *testing.T) {
	f := format1(t)
	w, project := f.Workspace, f.Workspace.Project
	require.Equal(t, []string{"Ask", "Load", "Say", "Stage"}, must(project.Scripts.Names()))
	require.Len(t, must(project.Scripts.Revisions("Say", -1)), 2)
	for _, name := range []string{"Load", "Stage"} {
		require.JSONEq(t, f.Read(strings.ToLower(name)+".json"), string(w.DataSources().EmbedIn(must(w.Scripts().Get(name))).JSON()))
	}

	require.Equal(t, []projectstore.Connection{
		{Name: "dw", URL: "sqlite:warehouse.db"}, {Name: "server", URL: "postgres://loader@127.0.0.1/shop", HasPassword: true},
	}, must(project.Connections.All()))
	require.Equal(t, []projectstore.Environment{
		{Name: "production", Variables: map[string]string{"limit": "0"}, Connections: map[string]string{"dw": "server"}},
	}, must(project.Environments.All()))
	require.Equal(t, 36500, must(project.Runs.KeepDays()))
	require.Equal(t, "1", *must(loadstate.Of(w).Watermarks())[0].Value)
	require.Equal(t, "orders-1.csv", must(loadstate.Of(w).Ledger())[0].Name)

	var runs []string
	for _, run := range must(project.Runs.List("", -1)) {
		runs = append(runs, run.Kind+" "+run.Status)
		require.True(t, must(receipt.Of(project, run)).Balanced)
		require.NotEmpty(t, must(project.Runs.Log(run.ID)))
	}

	require.Equal(t, []string{
		"run failed", "run waiting", "rehearsal succeeded", "run succeeded", "replay succeeded", "run succeeded",
	}, runs)
	first := must(receipt.ReportOf(must(project.Runs.Get(1))))
	require.Equal(t, "1", first.Variables["loaded"].Text)
	require.Len(t, first.Files, 1)

	var rejects []string
	require.NoError(t, project.Rejects.Each(projectstore.RejectQuery{Run: 1}, 0, -1, func(r projectstore.Reject) error {
		rejects = append(rejects, r.Raw+" "+r.Value+" "+r.State)
		return nil
	}))
	require.Equal(t, []string{"2,six 6 replayed", "3,seven 7 open", "4,eight eight dismissed"}, rejects)
}

func TestItsUnfinishedWorkGoesOn(t *testing.T) {
	f := format1(t)
	run := func(id int64) scripttest.Result { return scripttest.Result{Report: runreport.Report{Run: &id}} }
	require.Nil(t, f.Replay(run(1)).Error)
	require.Equal(t, "1,5 2,6 3,7", f.Rows("select * from orders order by 1"))

	require.Nil(
		t,
		f.Resolve(scripttest.Result{Report: runreport.Report{Task: &must(jobs.Of(f.Workspace).Tasks())[0].ID}}, history.Proceed).Error,
	)
	require.Equal(t, "1,1.50,2026-01-31,0.25, 2,NULL,NULL,NULL,é", f.Rows("select * from asked order by 1"))
	require.Equal(t, "not_resumable", f.Resume(run(6), jobs.Resumption{}).FailureType())

	require.Zero(t, f.Record(f.Read("stage.json")).Read, "the ledger still counts")
	f.Write("none.csv", "id,qty\n")
	f.Variables["file"] = "none.csv"
	require.Nil(t, f.Record(f.Read("load.json")).Error)
	require.Equal(t, "1 2 3", f.Rows("select id from copies order by 1"), "and so does the watermark")
}

// loadingNoFile returns the project's script Load with one text replaced. Its mark is at the first of two orders.
func loadingNoFile(f *scripttest.Folder, old, replacement string) string {
	f.Write("none.csv", "id,qty\n")
	f.Variables["file"] = "none.csv"
	return strings.Replace(f.Read("load.json"), old, replacement, 1)
}

func TestARowThatHasChangedAtAMarkOfFormat1IsADoubt(t *testing.T) {
	const column = `"watermark": "id"`
	for answer, want := range map[string]string{`"on_change": "same_mark"`: "1,5 2,6", `"take_changed_rows": true`: "1,5 1,50 2,6"} {
		f := format1(t)
		f.Exec("update orders set qty = 50 where id = 1")
		require.Equal(t, "watermark_in_doubt", f.Record(loadingNoFile(f, column, column)).FailureType())
		require.Nil(t, f.Record(loadingNoFile(f, column, column+", "+answer)).Error)
		require.Equal(t, want, f.Rows("select id, qty from copies order by 1, 2"))
	}
}

func TestTheFirstRunAfterAnUpgradeDoesNotOverwriteThatDaysFile(t *testing.T) {
	f := format1(t)
	s := must(script.Parse([]byte(loadingNoFile(f, "", ""))))
	copier := s.Node("copy")
	copier.Type = "file.write"
	copier.Properties = map[string]json.RawMessage{"path": json.RawMessage(`"${today}.csv"`)}
	f.Variables["today"] = "2026-01-01"
	f.Write("2026-01-01.csv", "id,qty\n1,5\n")
	require.Equal(t, "watermark_in_doubt", f.Record(string(s.JSON())).FailureType())

	f.Variables["today"] = "2026-01-02"
	require.Nil(t, f.Record(string(s.JSON())).Error)
	require.Equal(t, "id,qty\n2,6\n", f.Read("2026-01-02.csv"))
}
