package flow_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

const declarations = `"variables": [{"name": "n", "type": "integer", "default": "7"}, {"name": "label", "default": "before"}]`

func setNode(more ...string) string {
	return node("set", "variables.set", append(more,
		`"variables": [{"name": "n", "value": "coalesce(id, -1) * 2"}, {"name": "label", "value": "name || ${n}"}]`)...)
}

func TestSetVariablesChoosesItsRow(t *testing.T) {
	const none, one, three = "id,name\n", "id,name\n1,${n}'\n", "id,name\n1,a\n2,b\n3,c\n"
	oneOfThree := runreport.Counts{Read: 3, Consumed: 1, Filtered: 2}
	for name, c := range map[string]struct {
		csv, property, want, failure string
		counts                       runreport.Counts
	}{
		"one row":  {csv: one, want: "2 ${n}'2", counts: runreport.Counts{Read: 1, Consumed: 1}},
		"no row":   {csv: none, want: "7 before", failure: "set on_no_rows to keep or nulls"},
		"keep":     {csv: none, property: `"on_no_rows": "keep"`, want: "7 before"},
		"nulls":    {csv: none, property: `"on_no_rows": "nulls"`, want: "-2 NULL"},
		"several":  {csv: three, want: "7 before", failure: "for in.csv line 3: this is a second row"},
		"first":    {csv: three, property: `"on_many_rows": "first"`, want: "2 a2", counts: oneOfThree},
		"last":     {csv: three, property: `"on_many_rows": "last"`, want: "6 c6", counts: oneOfThree},
		"overflow": {csv: "id,name\n9223372036854775807,a\n", want: "7 before", failure: "for in.csv line 2"},
		"reject":   {csv: "id,name\nx,a\n1,b\n", want: "7 before", failure: "is not a whole number"},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t)
			f.Write("in.csv", c.csv)
			set := setNode()
			if c.property != "" {
				set = setNode(c.property)
			}

			result := f.Run(scriptOf(declarations, []string{readCSV, set}, "read > set"))
			require.Equal(t, c.want, result.Variable("n")+" "+result.Variable("label"))
			if c.failure != "" {
				require.Contains(t, result.Error.Message, c.failure)
				return
			}
			require.Nil(t, result.Error)
			require.Equal(t, c.counts, result.Counts)
		})
	}
}

func TestSetVariablesIsCheckedAgainstItsInput(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "id,title\n1,a\n")
	problems := problemsOf(t, f, scriptOf(declarations, []string{readCSV, setNode()}, "read > set"))
	require.Regexp(t, `^error in set.variables: .*there is no column "name"`, problems)
}

func TestVariablesFromARowHoldInARehearsalAndAfterResume(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table source (id integer, name varchar(9)); insert into source values (4, 'a')")
		document := scriptOf(declarations, []string{
			node("read", "table.read", `"connection": "db", "query": "select max(id) as id, max(name) as name from source"`), setNode(),
			sqlNode("use", "insert into later values (${n}, ${label})"),
		}, "read > set", "set.success > use")

		failed := f.Record(document)
		require.Equal(t, runreport.Failed, failed.Status)

		f.Exec("create table later (n integer, label varchar(9)); update source set id = 5")
		require.Contains(t, f.Rehearse(document).Rehearsal.SQL, "insert into later values (10 , 'a10' )")

		require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
		require.Equal(t, "8,a8", f.Rows("select * from later"))
	})
}

func TestSetVariablesBehindAWatermarkGetsEachRowOnce(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table source (id integer primary key, name text); insert into source values (4, 'a')")
	document := scriptOf(declarations, []string{readNewRows, setNode(`"on_no_rows": "keep"`)}, "read > set")

	require.Equal(t, "a8", f.Record(document).Variable("label"))
	require.Equal(t, "before", f.Record(document).Variable("label"))

	f.Exec("insert into source values (5, 'b')")
	require.Equal(t, "b10", f.Record(document).Variable("label"))
}

func TestRejectsAreNotReplayedIntoSetVariables(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Write("in.csv", "id,name\n1,a\nx,b\n")
	load := node("load", "table.write", `"connection": "db", "table": "t", "create": true, "max_errors": 1`)
	first := f.Record(scriptOf(declarations, []string{readCSV, load, setNode()}, "read > load", "read >> set"))
	require.Nil(t, first.Error)

	require.Equal(t, "not_replayable", f.Replay(first).FailureType())
}
