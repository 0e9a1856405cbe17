package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	scriptfile "stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/loadstate"
	"stevedore/projectstore"
)

const upserting = `"mode": "upsert", "key": ["id"], "max_errors": -1`

func recordLoad(f *scripttest.Folder, csv string, members ...string) scripttest.Result {
	f.Write("in.csv", csv)
	return f.Record(scripttest.Loading(members...))
}

// replayAs gives every reject of a run one value, and replays them.
func replayAs(t *testing.T, f *scripttest.Folder, run scripttest.Result, value string) scripttest.Result {
	_, err := errordata.Of(f.Workspace).Fix(projectstore.RejectQuery{Run: *run.Run}, errordata.Fix{Field: "qty", Text: value})
	require.NoError(t, err)
	return f.Replay(run)
}

func TestAReplayLeavesNewerRowsAlone(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id integer primary key, qty integer check (qty < 100)); " +
			"insert into t values (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)")
		monday := recordLoad(f, "id,qty\n1,x\n2,x\n3,x\n4,x\n4,40\n5,50\n5,x\n", upserting)
		tuesday := recordLoad(f, "id,qty\n1,99\n3,500\n", upserting)
		require.Equal(t, "superseded superseded", replayAs(t, f, monday, "7").RejectCodes())
		require.Equal(t, "1,99 2,7 3,7 4,40 5,7", f.Rows("select * from t order by 1"))

		require.EqualValues(t, 1, replayAs(t, f, tuesday, "8").Loaded, "Monday's replay is older, although it came later")
		require.Equal(t, "8", f.Rows("select qty from t where id = 3"))
	})
}

func TestAReplayLeavesAloneTheRowsOfALaterRunWhoseKeysAreNotKnown(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id integer primary key, qty integer)")
		monday := recordLoad(f, "id,qty\n1,x\n2,x\n", upserting)
		require.Nil(t, recordLoad(f, "id,qty\n1,99\n").Error)
		require.Equal(t, "superseded", replayAs(t, f, monday, "7").RejectCodes())
		require.Equal(t, "1,99 2,7", f.Rows("select * from t order by 1"))
	})
}

func TestAReplayIsRefusedAfterAReplaceHoweverThatIsWritten(t *testing.T) {
	for _, mode := range []string{"Replace", "${env:STEVEDORE_TEST_MODE}"} {
		t.Setenv("STEVEDORE_TEST_MODE", "replace")
		f := scripttest.New(t).WithProject()
		f.Exec(`create table "t$hist" (id integer, qty integer)`)
		load := func(csv string) scripttest.Result {
			f.Write("in.csv", csv)
			return f.Record(strings.Replace(scripttest.Loading(`"max_errors": 1, "mode": "`+mode+`"`), `"table": "t"`,
				`"table": "t$hist"`, 1))
		}
		monday := load("id,qty\n1,1\n2,x\n")
		require.Nil(t, load("id,qty\n3,3\n").Error)
		require.Equal(t, "not_replayable", replayAs(t, f, monday, "7").FailureType())
		require.Equal(t, "3,3", f.Rows(`select * from "t$hist"`))
	}
}

func TestResumeAfterALaterRun(t *testing.T) {
	for name, c := range map[string]struct{ laterFile, laterRows, mode, failure, want string }{
		"of the same file":      {"mon.csv", "1,1\n", "append", "not_resumable", "1,1"},
		"of the same contents":  {"copy.csv", "1,1\n", "append", "not_resumable", "1,1"},
		"of another day's file": {"tue.csv", "2,2\n", "append", "", "1,1 2,2"},
		"that upserts":          {"tue.csv", "1,2\n", "upsert", "not_resumable", "1,2"},
		"that replaces":         {"tue.csv", "2,2\n", "replace", "not_resumable", "2,2"},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (id integer, qty integer)")
			if c.mode == "upsert" {
				f.Exec("create unique index id on t (id)")
			}

			script := graph("read>t", `{"id": "read", "type": "file.read", "properties": {"path": "${v}"}}`,
				writing("t", `"key": ["id"], "mode": "`+c.mode+`"`))
			f.Write("mon.csv", "id,qty\n1,x\n")
			f.Variables["v"] = "mon.csv"
			failed := f.Record(script)
			f.Write("mon.csv", "id,qty\n1,1\n")
			f.Write(c.laterFile, "id,qty\n"+c.laterRows)
			f.Variables["v"] = c.laterFile
			require.Nil(t, f.Record(script).Error)
			require.Equal(t, c.failure, f.Resume(failed, jobs.Resumption{}).FailureType())
			require.Equal(t, c.want, f.Rows("select * from t order by 1"))
		})
	}
}

func TestResumeDoesNotRepeatALaterRunsSQL(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := graph("", `{"id": "add", "type": "sql", "properties": {"connection": "db", "sql": "insert into t values (${v})"}}`)
	var failed []scripttest.Result
	for _, day := range []string{"mon", "tue"} {
		f.Variables["v"] = day
		failed = append(failed, f.Record(script))
	}
	f.Exec("create table t (day text)")
	require.Nil(t, f.Record(script).Error)
	require.Nil(t, f.Resume(failed[0], jobs.Resumption{}).Error)
	require.Equal(t, "not_resumable", f.Resume(failed[1], jobs.Resumption{}).FailureType())
	require.Equal(t, "mon tue", f.Rows("select day from t order by 1"))
}

func TestARehearsalDoesNotCheckATableThatEarlierSQLCreates(t *testing.T) {
	f := onPostgres(t, "select 1").WithProject()
	f.Write("in.csv", "id\n1\n")
	create := `{"id": "make", "type": "sql", "properties": {"connection": "db", "sql": "create table if not exists public.t (id int)"}}`
	load := strings.Replace(writing("t"), `"create": true, `, "", 1)
	nodes := []string{create, `{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}}`, load}
	rehearsal := f.Rehearse(graph("read>t", nodes...))
	require.Nil(t, rehearsal.Error)
	require.EqualValues(t, 1, rehearsal.Loaded)
	require.Contains(t, strings.Join(rehearsal.Rehearsal.Unchecked, "\n"), "the table t, which earlier SQL would create")

	rehearsal = f.Rehearse(graph("", create,
		`{"id": "count", "type": "sql", "properties": {"connection": "db", "sql": "select count(*) from t"}}`))
	require.Nil(t, rehearsal.Error)
	require.Contains(t, strings.Join(rehearsal.Rehearsal.Unchecked, "\n"), "the stage of count")

	require.Equal(t, "table_not_found", f.Rehearse(strings.Replace(graph("read>t", nodes...), "public.t", "other", 1)).FailureType())
}

func TestAReplayIsRefusedAfterSQLHasEmptiedTheTable(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, qty integer)")
	const emptying = `"max_errors": 1, "pre_sql": "delete from t"`
	monday := recordLoad(f, "id,qty\n1,x\n2,2\n", emptying)
	require.Nil(t, recordLoad(f, "id,qty\n1,5\n", emptying).Error)
	require.Equal(t, "not_replayable", replayAs(t, f, monday, "7").FailureType())
}

const oneBadQuantity = "create table src (id integer, qty text); insert into src values (1, 'x'), (2, '2')"

func TestAReplayIsRefusedAfterItsRowsHaveBeenReadAgain(t *testing.T) {
	for _, restart := range []func(*feed){
		func(f *feed) { f.Exec("drop table dst") },
		func(f *feed) {
			f.Exec("delete from dst")
			marks, err := loadstate.Of(f.Workspace).Watermarks()
			require.NoError(t, err)
			require.NoError(t, loadstate.Of(f.Workspace).SetWatermark(marks[0], "1"))
		},
	} {
		f := newFeed(t, scripttest.New(t), oneBadQuantity)
		f.Exec("create table dst (id integer, qty integer)")
		script := graph("read>dst", reading("id"), writing("dst", `"max_errors": 1`))
		monday := f.Record(script)
		f.source.Exec("update src set qty = '1'")
		restart(f)
		f.loads(script, "1 2")
		require.Equal(t, "not_replayable", replayAs(t, f.Folder, monday, "1").FailureType())
	}
}

func TestAReplayGoesOnlyToTheTargetsThatItsRowsWereReadFor(t *testing.T) {
	f := newFeed(t, scripttest.New(t), oneBadQuantity)
	check := `{"id": "check", "type": "validate", "properties": {"rules": [{"condition": "qty <> 'x'"}]}}`
	script := graph("read>check check>dst check>other", reading("id"), check, writing("dst", `"max_errors": 1`),
		writing("other", `"max_errors": 1`))
	monday := f.Record(strings.Replace(script, `"id": "other",`, `"id": "other", "execution": "disabled",`, 1))
	tuesday := f.Record(script)
	f.Unsaved = map[string]*scriptfile.Script{f.Parse(script).Name: f.Parse(script)}
	for _, run := range []scripttest.Result{monday, tuesday} {
		require.EqualValues(t, 1, replayAs(t, f.Folder, run, "1").Loaded)
	}
	f.holds("dst", "1 2")
	f.holds("other", "1 2")
}

func TestAReplayUsesAVariableAsItWasWhenItsRowFailed(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table given (id integer, qty integer); create table t (id integer, qty integer)")
	f.Write("in.csv", "id,qty\n1,x\n")
	f.Variables["v"] = "given"
	failed := f.Record(graph("set.success>read read>t",
		`{"id": "set", "type": "variables.set", "properties": {"variables": [{"name": "v", "value": "'t'"}]}}`,
		`{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}}`,
		strings.Replace(writing("t", `"max_errors": 1`), `"table": "t"`, `"table": "${v}"`, 1)))
	delete(f.Variables, "v")
	require.Nil(t, replayAs(t, f, failed, "7").Error)
	require.Equal(t, "1,7", f.Rows("select * from t"))
}
