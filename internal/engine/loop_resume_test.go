package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
)

func statusesOfCalls(t *testing.T, f *scripttest.Folder, run scripttest.Result) map[string]runreport.Status {
	calls, err := receipt.Calls(f.Workspace.Project, *run.Run, false, -1)
	require.NoError(t, err)
	statuses := map[string]runreport.Status{}
	for _, call := range calls {
		statuses[call.Item] = call.Status
	}
	return statuses
}

func TestResumeFinishesAndCountsTheCallsThatHaveMovedTheirOwnFilesOutOfTheList(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer)")
	require.NoError(t, os.Mkdir(f.Path("in"), 0o700))
	f.Write("in/a.csv", "n\n1\n")
	f.Write("in/b.csv", "n\nbad\n")
	called(f, "one.json", scriptOf(nameVariable, []string{
		node("take", "files.move", `"path": "in/${name}", "to": "work/"`), read("read", "work/${name}"), load("load", "t", ""),
	}, "take.success > read", "read > load"))

	first := f.Record(scriptOf("", []string{
		node("list", "files.list", `"path": "in/*.csv"`),
		node("each", "script.run", `"script": "one.json", "item": "name", "keep_going": true`,
			`"variables": [{"name": "name", "value": "name"}]`),
	}, "list > each"))
	require.Equal(t, "too_many_errors", first.FailureType())
	require.Contains(t, f.Resume(first, jobs.Resumption{}).Error.Message, "for b.csv, which an earlier attempt began")

	f.Write("work/b.csv", "n\n2\n")
	last := f.Resume(first, jobs.Resumption{})
	require.Nil(t, last.Error)
	require.EqualValues(t, 2, last.Loaded)
	require.Equal(t, "1 2", f.Rows("select n from t order by n"))
}

func TestResumeDropsACallThatChangedNothingOnceItsRowIsTakenOut(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer)")
	writeParts(f, 1)
	f.Write("names.csv", "name\npart0\nmisspelt\n")
	loadsItsPart(f, nil)
	first := f.Record(eachName(`"keep_going": true`, nil))

	f.Write("names.csv", "name\npart0\n")
	require.Nil(t, f.Resume(first, jobs.Resumption{}).Error)
	require.Equal(t, map[string]runreport.Status{"part0": runreport.Succeeded, "misspelt": runreport.Skipped}, statusesOfCalls(t, f, first))
}

func TestResumeRefusesACallThatHasCommittedAndWouldNowGetOtherValues(t *testing.T) {
	const variables = `"variables": [{"name": "name"}, {"name": "n", "type": "integer"}]`
	const passing = `"variables": [{"name": "name", "value": "'a'"}, {"name": "n", "value": "length(${env:TRIES})"}]`
	callers := map[string]string{
		"in a loop": scriptOf("", []string{
			node("control", "table.read", `"connection": "db", "table": "control"`),
			node("each", "script.run", `"script": "one.json"`,
				`"variables": [{"name": "name", "value": "name"}, {"name": "n", "value": "n"}]`),
		}, "control > each"),
		"alone": scriptOf("", []string{node("each", "script.run", `"script": "one.json"`, passing)}),
	}

	for name, caller := range callers {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec("create table t (name text); create table control (name text, n integer); insert into control values ('a', 0)")
			called(f, "one.json", scriptOf(variables, []string{
				sql("add", "insert into t values (${name}); update control set n = ${n} + 1"), sql("later", "select * from gate"),
			}, "add.success > later"))

			t.Setenv("TRIES", "x")
			first := f.Record(caller)
			f.Exec("create table gate (n integer)")
			t.Setenv("TRIES", "xx")
			require.Contains(t, f.Resume(first, jobs.Resumption{}).Error.Message, "has committed with other values")
			require.Equal(t, "a", f.Rows("select name from t"))
		})
	}
}

func TestATableThatTheCallsOutletFeedsGetsEachSuccessOnce(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer); create table done (item text)")
	writeParts(f, 3)
	require.NoError(t, os.Remove(f.Path("part1.csv")))
	loadsItsPart(f, nil)

	first := f.Record(eachName(`"keep_going": true`,
		[]string{sql("note", "insert into done select ${row.item} where ${row.status} = 'succeeded'"), write("all", "all.csv")},
		"each.calls > note", "each.calls > all"))
	require.NotNil(t, f.Resume(first, jobs.Resumption{}).Error)

	writeParts(f, 3)
	require.Nil(t, f.Resume(first, jobs.Resumption{}).Error)
	require.Equal(t, "part0 part1 part2", f.Rows("select item from done order by item"))
	require.Equal(t, 3, strings.Count(f.Read("all.csv"), "succeeded"))
}

func TestResumeKnowsAnItemWhoseNumberIsNowSpeltWithDecimals(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n); create table gate (n check (n <> 2))")
	called(f, "one.json", scriptOf(nameVariable,
		[]string{sql("add", "insert into gate select 0 + ${name}; insert into t values (${name})")}))
	f.Write("names.csv", "name\n1\n2\n")
	first := f.Record(eachName(`"keep_going": true`, nil))

	f.Write("names.csv", "name\n1\n2.5\n")
	require.Contains(t, f.Resume(first, jobs.Resumption{}).Error.Message, "has committed with other values")
	require.Equal(t, "1", f.Rows("select count(*) from t where 0 + n = 1"))
}

func TestAResumedCallNeverTakesAnotherCallsRowsFromTheirWorkTable(t *testing.T) {
	source := read("read", "${name}.csv")
	replace := load("load", "work", `"mode": "replace"`)
	merge := sql("merge", "insert into t select n from work")
	cases := map[string]struct {
		nodes, links []string
		message      string
		want         string
	}{
		"replaced": {
			nodes: []string{source, replace, merge}, links: []string{"read > load", "load.success > merge"}, want: "1 2 3",
		},
		"emptied by SQL": {
			nodes: []string{sql("clear", "delete from work"), source, load("load", "work", ""), merge},
			links: []string{"clear.success > read", "read > load", "load.success > merge"}, want: "1 2 3",
		},
		"merged already": {
			nodes: []string{source, replace, sql("merge", "insert into kept select n from work"),
				sql("late", "insert into t select max(n) from kept where 'part' || (n - 1) = ${name}")},
			links: []string{"read > load", "load.success > merge", "merge.success > late"}, want: "1 2 3",
		},
		"with other work committed": {
			nodes:   []string{sql("note", "insert into kept values (0)"), source, replace, merge},
			links:   []string{"note.success > read", "read > load", "load.success > merge"},
			message: "another call has emptied work", want: "1 3",
		},
	}

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Exec(`create table t (n integer); create table work (n integer); create table kept (n integer);
				create trigger gate before insert on t when new.n = 2 begin select raise(abort, 'not yet'); end`)
			f.Write("names.csv", "name\npart0\npart1\npart2\n")
			for i := range 3 {
				f.Write(fmt.Sprintf("part%d.csv", i), fmt.Sprintf("n\n%d\n", i+1))
			}
			called(f, "one.json", scriptOf(nameVariable, c.nodes, c.links...))
			first := f.Record(eachName(`"keep_going": true`, nil))
			require.Equal(t, "1 3", f.Rows("select n from t order by n"))

			f.Exec("drop trigger gate")
			last := f.Resume(first, jobs.Resumption{})
			require.Equal(t, c.want, f.Rows("select n from t order by n"))
			if c.message != "" {
				require.Contains(t, last.Error.Message, c.message)
				return
			}
			require.Nil(t, last.Error)
			require.EqualValues(t, 3, last.Loaded)
		})
	}
}
