package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

const nameVariable = `"variables": [{"name": "name"}]`

// eachName calls one.json for each row of names.csv.
func eachName(properties string, more []string, links ...string) string {
	each := node("each", "script.run", `"script": "one.json", "variables": [{"name": "name", "value": "name"}]`, properties)
	return scriptOf("", append(more, read("names", "names.csv"), each), append(links, "names > each")...)
}

// writeParts writes so many files of two good rows and a bad one, and names.csv.
func writeParts(f *scripttest.Folder, count int) {
	names := "name\n"
	for i := range count {
		f.Write(fmt.Sprintf("part%d.csv", i), fmt.Sprintf("n\n%d\n%d\nbad\n", 2*i, 2*i+1))
		names += fmt.Sprintf("part%d\n", i)
	}
	f.Write("names.csv", names)
}

func loadsItsPart(f *scripttest.Folder, nodes []string, links ...string) {
	nodes = append(nodes, read("read", "${name}.csv"), load("load", "t", `"max_errors": 1`))
	called(f, "one.json", scriptOf(nameVariable, nodes, append(links, "read > load")...))
}

func TestALoopThatKeepsGoingFailsAtTheEndAndResumeRepeatsOnlyTheFailedCalls(t *testing.T) {
	for _, parallel := range []int{1, 4} {
		t.Run(fmt.Sprint(parallel), func(t *testing.T) {
			scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
				f.Exec("create table t (n integer)")
				writeParts(f, 12)
				f.Write("part3.csv", "n\n6\nworse\nbad\n")
				require.NoError(t, os.Remove(f.Path("part7.csv")))
				loadsItsPart(f, []string{write("keep", "out-${name}.csv")}, "read >> keep")

				first := f.Record(eachName(fmt.Sprintf(`"keep_going": true, "parallel": %d`, parallel),
					[]string{write("outcomes", "outcomes.csv")}, "each.calls > outcomes"))
				require.Equal(t, runreport.Failed, first.Status)
				require.Regexp(t, `2 of 12 calls failed \(part[37], part[37]\)`, first.Error.Message)
				require.Equal(t, runreport.CallCounts{Succeeded: 10, Failed: 2}, first.Nodes["each"].Calls)
				require.Equal(t, "20", f.Exec("select count(*) from t"))
				require.Contains(t, first.Log, "each/load: [part11] wrote 2 rows, with 1 rejected")
				require.Equal(t, 13, strings.Count(f.Read("outcomes.csv"), "\n"))
				require.Regexp(t, `\npart5,succeeded,3,4,1,[0-9.]+,,,\n`, f.Read("outcomes.csv"))
				require.Regexp(t, `\npart7,failed,0,0,0,[0-9.]+,,file_not_found,`, f.Read("outcomes.csv"))

				writeParts(f, 12)
				second := f.Resume(first, jobs.Resumption{})
				require.Nil(t, second.Error)
				require.Equal(t, "24 24", f.Exec("select count(*) || ' ' || count(distinct n) from t"))
				require.Equal(t, 2, strings.Count(second.Log, "each/load: [part3] wrote")+strings.Count(second.Log,
					"each/load: [part7] wrote"))
				require.Equal(t, 2, strings.Count(second.Log, "with 1 rejected"))

				var items []string
				ofRun := projectstore.RejectQuery{Run: *first.Run}
				err := f.Workspace.Project.Rejects.Each(ofRun, 0, -1, func(r projectstore.Reject) error {
					require.Equal(t, r.Item+".csv", r.File)
					items = append(items, r.Item)
					return nil
				})
				require.NoError(t, err)
				require.Len(t, items, 12)

				calls, err := receipt.Calls(f.Workspace.Project, *first.Run, false, -1)
				require.NoError(t, err)
				require.Len(t, calls, 12)
				for _, call := range calls {
					require.Equal(t, runreport.Succeeded, call.Status)
					require.EqualValues(t, 1, call.Rejected)
				}
			})
		})
	}
}

func TestParallelCallsGoOnAtTheSameTime(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	f.Exec(`create sequence arrivals; create function meet() returns void language plpgsql as $$ begin
		perform nextval('arrivals');
		for i in 1..3000 loop
			if (select last_value from arrivals) >= 3 then return; end if;
			perform pg_sleep(0.01);
		end loop;
		raise 'the others never came';
		end $$`)
	writeParts(f, 3)
	called(f, "one.json", scriptOf(nameVariable, []string{sql("wait", "select meet()")}))
	require.Equal(t, "3", f.MustRun(eachName(`"parallel": 3`, nil)).Variable("each.call_count"))
}

func TestParallelCallsMayCreateTheSameTable(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		writeParts(f, 8)
		called(f, "one.json", scriptOf(nameVariable, []string{read("read", "${name}.csv"), load("load", "t", `"create": true`)},
			"read > load"))
		require.Nil(t, f.Record(eachName(`"parallel": 8`, nil)).Error)
		require.Equal(t, "24", f.Exec("select count(*) from t"))
	})
}

func TestParallelCallsThatWouldShareWorkAreStoppedAndCanBeResumedInTurn(t *testing.T) {
	useRows := sql("use", "insert into t select n from work")
	cases := map[string]string{
		"a table that is replaced": scriptOf(nameVariable,
			[]string{read("read", "${name}.csv"), load("load", "work", `"mode": "replace", "max_errors": 1`), useRows},
			"read > load", "load.success > use"),
		"a table that SQL empties": scriptOf(nameVariable,
			[]string{sql("clear", "delete from work"), read("read", "${name}.csv"), load("load", "work", `"max_errors": 1`), useRows},
			"clear.success > read", "read > load", "load.success > use"),
		"a table that the same DELETE empties": scriptOf(nameVariable,
			[]string{sql("clear", "delete from work where 1 = 1"), read("read", "${name}.csv"), load("load", "work", `"max_errors": 1`),
				useRows},
			"clear.success > read", "read > load", "load.success > use"),
		"a watermark": scriptOf(nameVariable,
			[]string{node("read", "table.read", `"connection": "db", "table": "source", "watermark": "n"`), load("load", "t", "")},
			"read > load"),
	}

	for name, callee := range cases {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t).WithProject()
			f.Connections["db"] = testpg.URL(t)
			f.Exec("create table t (n integer); create table work (n integer); create table source as select generate_series(0, 7) n")
			writeParts(f, 4)
			called(f, "one.json", callee)
			called(f, "all.json", eachName(`"parallel": 4`, nil))

			first := f.Job(fromFile(f, "all.json"))
			require.Equal(t, "calls_collide", first.FailureType(), "%+v", first.Error)
			require.Contains(t, first.Error.Message, "set parallel to 1")

			called(f, "all.json", eachName(`"parallel": 1`, nil))
			require.Nil(t, f.Resume(first, jobs.Resumption{Latest: true}).Error)
			require.Equal(t, "0 1 2 3 4 5 6 7", f.Rows("select n from t order by n"))
		})
	}
}

func TestParallelCallsLoadAndArchiveEachFileOnce(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (n integer)")
		writeParts(f, 16)
		loadsItsPart(f, []string{node("archive", "files.move", `"to": "done/"`)}, "read.files > archive")
		require.Nil(t, f.Record(eachName(`"parallel": 4`, nil)).Error)
		require.Equal(t, "32 32", f.Exec("select count(*) || ' ' || count(distinct n) from t"))

		archived, err := os.ReadDir(f.Path("done"))
		require.NoError(t, err)
		require.Len(t, archived, 16)
	})
}

func TestCallsThatShareATransactionCannotGoOnSideBySideOrAfterAFailure(t *testing.T) {
	f := scripttest.New(t)
	writeParts(f, 2)
	called(f, "one.json", scriptOf(nameVariable, []string{mark("step")}))
	for _, property := range []string{`"parallel": 2`, `"keep_going": true`} {
		result := f.Run(strings.Replace(eachName(property, nil), "{", `{"transaction": "script", `, 1))
		require.Contains(t, result.Error.Message, "the calls share the script's transaction")
		require.Empty(t, marks(result.Log))
	}
}

func TestTheRejectsOfALoopKeepTheirItemsThroughAReplay(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (n integer)")
	f.Write("names.csv", "kind,name\nx,part0\ny,part1\n")
	f.Write("part0.csv", "n\n1\nbad\n")
	f.Write("part1.csv", "n\n2\nworse\n")
	loadsItsPart(f, nil)
	run := f.Record(eachName(`"parallel": 2, "item": "name"`, nil))
	f.Fix(run, "bad", "n", "3")

	replay := f.Replay(run)
	require.Len(t, replay.Rejects, 1)
	require.Equal(t, "part1", replay.Rejects[0].Item)
	require.Equal(t, "1 2 3", f.Rows("select n from t order by n"))
}

// fromFile runs a script that Resume can read again.
func fromFile(f *scripttest.Folder, name string) func(engine.RunOptions) (*jobs.Job, error) {
	return func(options engine.RunOptions) (*jobs.Job, error) {
		s, err := scriptfile.Read(f.Path(name))
		if err != nil {
			return nil, err
		}
		return jobs.Of(f.Workspace).New(s, f.Setup, options)
	}
}
