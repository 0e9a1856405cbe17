package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

func TestAWaitingRunGoesOnWithItsHeldRowsVariablesAndScripts(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer check (n < 5)); create table first (n integer)")
	f.Write("in.csv", "n\n1\n9\n")
	called(f, "end.json", scriptOf("", []string{say("tell", "as it was")}))
	f.Variables["who"] = "Given"
	waiting := f.Record(scriptOf(`"variables": [{"name": "who"}, {"name": "count", "type": "integer"}]`, []string{
		node("begin", "script.run", `"script": "end.json"`), read("read", "in.csv"),
		with(`"assign": {"insert_count": "count"}`, load("first", "first", "")),
		load("load", "t", `"over_limit": "ask"`), say("tell", "${who} ${count} ${first.insert_count} ${load.insert_count}"),
		mark("never"), node("end", "script.run", `"script": "end.json"`),
	}, "read > first", "read >> load", "load.success > tell", "load.failure > never"))
	require.Equal(t, runreport.Waiting, waiting.Status)
	require.Empty(t, marks(waiting.Log))
	require.Equal(t, "0", f.Exec("select count(*) from t"))

	require.NoError(t, os.Remove(f.Path("in.csv")))
	called(f, "end.json", scriptOf("", []string{say("tell", "edited since")}))
	ended := f.Resolve(waiting, history.Proceed)
	require.Nil(t, ended.Error)
	require.Contains(t, ended.Log, "tell: Given 2 2 1\n")
	require.Contains(t, ended.Log, "end/tell: as it was\n")
	require.Equal(t, runreport.Counts{Read: 2, Copied: 2, Loaded: 3, Rejected: 1}, ended.Counts)
	require.Equal(t, "2", f.Exec("select count(*) from first"))
	count, err := f.Workspace.Project.Rejects.Count(projectstore.RejectQuery{Run: *ended.Run})
	require.NoError(t, err)
	require.Equal(t, 1, count)
}

func TestAskingNeedsAProjectAndATransactionOfItsOwn(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n\n1\n")
	asking := scripttest.Loading(`"create": true, "over_limit": "ask"`)
	require.Equal(t, "project_needed", f.Run(asking).FailureType())
	require.Contains(t, f.WithProject().Record(strings.Replace(asking, "{", `{"transaction": "script", `, 1)).Error.Message,
		"script-wide transaction")
}

func TestAResumedLoopSkipsTheCallsThatCommitted(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer)")
	called(f, "one.json",
		scriptOf(`"variables": [{"name": "file"}]`, []string{read("read", "${file}"), load("load", "t", "")}, "read > load"))
	f.Write("a.csv", "n\n1\n")
	f.Write("c.csv", "n\n3\n")
	f.Write("files.csv", "name\na.csv\na.csv\nb.csv\nc.csv\n")
	failed := f.Record(scriptOf("", []string{
		node("early", "fail", ""), mark("recovered"), read("files", "files.csv"),
		node("each", "script.run", `"script": "one.json", "variables": [{"name": "file", "value": "name"}]`), mark("always"),
	}, "early.failure ~> recovered", "files > each", "each.always > always"))
	require.Equal(t, "recovered always", marks(failed.Log))

	f.Write("b.csv", "n\n2\n")
	f.Write("files.csv", "name\nb.csv\na.csv\nc.csv\na.csv\n")
	resumed := f.Resume(failed, jobs.Resumption{})
	require.Nil(t, resumed.Error)
	require.Equal(t, "always", marks(resumed.Log))
	require.EqualValues(t, 4, resumed.Loaded)
	require.Equal(t, "1 1 2 3", f.Rows("select n from t order by 1"))
	require.Equal(t, "wrong_usage", f.Resume(failed, jobs.Resumption{}).FailureType())
}

func TestResumingWithACorrectedScript(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer)")
	document := scriptOf(`"name": "s"`, []string{sql("a", "insert into t values (1)"), sql("b", "insert into typo values (2)")})
	failed := f.Record(document)
	f.Unsaved = map[string]*script.Script{"s": f.Parse(strings.Replace(document, "typo", "t", 1))}
	require.Equal(t, "table_not_found", f.Resume(failed, jobs.Resumption{}).FailureType())
	require.Nil(t, f.Resume(failed, jobs.Resumption{Latest: true}).Error)
	require.Equal(t, "1 2", f.Rows("select n from t order by 1"))
}

func TestAParallelLoadIsNotResumedOnceABatchHasCommitted(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Connections["db"] = testpg.URL(t)
	f.Write("in.csv", "n\n1\n9\n")
	failed := f.Record(scriptOf("", []string{read("read", "in.csv"),
		node("load", "parallel.load", `"connection": "db", "table": "t", "batch_size": 1, "threads": 1, "on_error": "stop"`)},
		"read > load"))
	f.Exec("create table t (n int check (n < 5))")
	require.EqualValues(t, 1, f.Resume(failed, jobs.Resumption{}).Loaded, "it had not begun")
	require.Equal(t, "not_resumable", f.Resume(failed, jobs.Resumption{}).FailureType())
	require.Equal(t, "1", f.Rows("select n from t"))
}

func TestResumingRepeatsNoStageThatCommittedAfterTheFailure(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table notes (what text)")
	note := func(id string) string { return sql(id, "insert into notes values ('"+id+"')") }
	failed := f.Record(scriptOf("", []string{sql("a", "insert into t values (1)"), note("always"), note("failure")},
		"a.always > always", "a.failure > failure"))
	require.NotNil(t, f.Resume(failed, jobs.Resumption{}).Error)
	f.Exec("create table t (n integer)")
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	require.Equal(t, "always failure failure", f.Rows("select * from notes order by 1"))
}

func TestAChangedScriptNeverRepeatsAStageThatCommitted(t *testing.T) {
	for old, changed := range map[string]string{`"first"`: `"renamed"`, `"value": "n"`: `"value": "n + 0"`} {
		f := scripttest.New(t).WithProject()
		f.Exec("create table t (n integer check (n < 3))")
		called(f, "add.json",
			scriptOf(`"variables": [{"name": "n", "type": "integer"}]`, []string{sql("add", "insert into t values (${n})")}))
		f.Write("in.csv", "n\n2\n3\n")
		document := scriptOf(`"name": "s"`, []string{sql("first", "insert into t values (1)"), read("read", "in.csv"),
			node("each", "script.run", `"script": "add.json", "variables": [{"name": "n", "value": "n"}]`)}, "read > each")
		failed := f.Record(document)
		f.Unsaved = map[string]*script.Script{"s": f.Parse(strings.Replace(document, old, changed, 1))}
		require.Equal(t, "not_resumable", f.Resume(failed, jobs.Resumption{Latest: true}).FailureType())
		require.Equal(t, "1 2", f.Rows("select n from t order by 1"))
	}
}

func TestASecretIsNeitherKeptWithARunNorSilentlyLeftOut(t *testing.T) {
	const password = `p&ss"<word`
	t.Setenv("API_TOKEN", password)
	f := scripttest.New(t).WithProject()
	f.Write("in.csv", "a,b\n1\n1,2\n")
	called(f, "one.json", scriptOf("",
		[]string{read("read", "in.csv"), load("load", "t", `"create": true, "max_errors": 1`), say("tell", "")}, "read > load"))
	failed := f.Record(scriptOf(`"variables": [{"name": "key"}]`, []string{
		node("set", "variables.set", `"variables": [{"name": "key", "value": "${env:API_TOKEN}"}]`),
		node("call", "script.run", `"script": "one.json", "inject": [{"node": "tell", "property": "message", "value": "${key}"}]`),
		sql("use", "select ${key} from missing"),
	}))
	require.Contains(t, f.Resume(failed, jobs.Resumption{}).Error.Message, "${key} held a secret")
	require.Zero(t, strings.Count(f.Read(scripttest.ProjectName)+f.Read(scripttest.ProjectName+"-wal"),
		"cword")+strings.Count(f.Read(scripttest.ProjectName+"-wal"), "<word"))
}

func TestResumeLeavesNoResultThatWasMadeWithoutTheFailedRows(t *testing.T) {
	const count = "insert into counts select count(*) from t"
	for name, test := range map[string]struct {
		nodes, links []string
		isRefused    bool
	}{
		"SQL on an always link": {[]string{sql("use", count)}, []string{"load.always > use"}, true},
		"SQL further on":        {[]string{mark("a"), sql("use", count)}, []string{"load.always > a", "a.success > use"}, true},
		"a copy of the table": {
			[]string{node("use", "table.read", `"connection": "db", "table": "t"`), write("out", "out.csv")},
			[]string{"load.always > use", "use > out"}, true,
		},
		"SQL on a failure link":  {[]string{sql("use", count)}, []string{"load.failure > use"}, false},
		"SQL on a success link":  {[]string{sql("use", count)}, []string{"load.success > use"}, false},
		"SQL about other tables": {[]string{sql("use", "insert into counts values (7)")}, []string{"load.always > use"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (id integer); create table counts (n integer)")
			f.Write("in.csv", "id\n1\nx\n")
			nodes := append([]string{read("read", "in.csv"), load("load", "t", "")}, test.nodes...)
			document := scriptOf(`"name": "Load"`, nodes, append(test.links, "read > load")...)
			failed := f.Record(document)
			require.Equal(t, "too_many_errors", failed.FailureType())

			f.Write("in.csv", "id\n1\n2\n")
			resumed := f.Resume(failed, jobs.Resumption{})
			if test.isRefused {
				require.Contains(t, resumed.Error.Message, "node \"use\" read t after the failure")
				require.Empty(t, f.Rows("select id from t"))

				disabled := f.Parse(strings.Replace(document, `"id": "use",`, `"id": "use", "execution": "disabled",`, 1))
				_, err := f.Workspace.Project.Scripts.Save(disabled.Name, disabled.JSON())
				require.NoError(t, err)
				resumed = f.Resume(failed, jobs.Resumption{Latest: true})
			}
			require.Nil(t, resumed.Error)
			require.Equal(t, "2", f.Exec("select count(*) from t"))
		})
	}
}
