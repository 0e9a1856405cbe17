package table_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

// These tests hand new rows on through the table dst. A node fails while its table gate is missing.

func statement(id, sql string) string {
	return `{"id": "` + id + `", "type": "sql", "properties": {"connection": "db", "sql": "` + sql + `"}}`
}

const (
	merging     = "select * from gate; insert into final select id from dst"
	onlyNewRows = `"only_new_rows": true`
	replacing   = `"mode": "replace", ` + onlyNewRows
)

func withGate(t *testing.T, target *scripttest.Folder) *feed {
	f := newFeed(t, scripttest.New(t), "create table src (id integer)")
	f.Connections["db"] = target.Connections["db"]
	f.Exec("create table final (id integer); create table gate (n integer); create table dst (id integer)")
	return f
}

// night adds a row unless its id is 0, and runs a script.
func (f *feed) night(script string, id int, isGateOpen bool) scripttest.Result {
	f.t.Helper()
	if id != 0 {
		f.source.Exec(fmt.Sprintf("insert into src values (%d)", id))
	}
	if !isGateOpen {
		f.Exec("drop table gate")
		defer f.Exec("create table gate (n integer)")
	}
	return f.Record(script)
}

func TestNewRowsReachTheirMergeOnceWhateverFails(t *testing.T) {
	const merged = "read>dst dst.success>merge"
	merge := statement("merge", merging)
	for name, script := range map[string]string{
		"replace": graph(merged, reading("id"), writing("dst", replacing), merge),
		"pre_sql": graph(merged, reading("id"), writing("dst", onlyNewRows, `"pre_sql": "delete from dst"`), merge),
		"emptied first": graph("first.success>read "+merged, statement("first", "delete from dst"), reading("id"),
			writing("dst", onlyNewRows), merge),
		"dropped first": graph("first.success>read "+merged, statement("first", "drop table if exists dst"), reading("id"),
			writing("dst", onlyNewRows), merge),
		"dropped after":  graph(merged, reading("id"), writing("dst"), statement("merge", merging+"; drop table dst")),
		"always dropped": graph(merged+" merge.always>last", reading("id"), writing("dst"), merge, statement("last", "drop table dst")),
		"two feeds": graph("read>dst dst.success>other other>copy copy.success>merge", reading("id"), writing("dst", replacing),
			strings.Replace(reading("id"), `"read"`, `"other"`, 1), writing("copy"), merge),
		"a read table": graph(merged+" merge>final", reading("id"), writing("dst", replacing),
			`{"id": "merge", "type": "table.read", "properties": {"connection": "db", "table": "dst"}}`,
			writing("final", `"pre_sql": "select * from gate"`)),
		"a recovered failure": strings.Replace(graph(merged+" merge.failure>last",
			reading("id"), writing("dst", replacing), merge, statement("last", "select 1")),
			`"to": "last"`, `"to": "last", "recover": true`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			scripttest.OnBoth(t, func(t *testing.T, target *scripttest.Folder) {
				f := withGate(t, target)
				f.night(script, 1, false)
				require.Nil(t, f.night(script, 2, true).Error)
				for _, id := range []int{3, 0, 4} {
					f.night(script, id, false)
				}
				for _, id := range []int{0, 5, 0} {
					require.Nil(t, f.night(script, id, true).Error)
				}
				f.holds("final", "1 2 3 4 5")
			})
		})
	}
}

func TestNewRowsThatAResumedRunHasMergedAreNotReadAgain(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	script := graph("read>dst dst.success>merge", reading("id"), writing("dst", replacing), statement("merge", merging))
	require.Nil(t, f.Resume(f.night(script, 1, false), jobs.Resumption{}).Error)
	failed := f.night(script, 2, false)
	require.Nil(t, f.night(script, 3, true).Error)
	require.Equal(t, "not_resumable", f.Resume(failed, jobs.Resumption{}).FailureType())
	f.holds("final", "1 2 3")
}

func TestACallerMayMergeTheNewRowsOfTheScriptThatItCalls(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	f.Write("load.json", `{"format": 1, `+graph("read>dst", reading("id"), writing("dst", onlyNewRows))[1:])
	script := graph("first.success>call call.success>merge", statement("first", "delete from dst"),
		`{"id": "call", "type": "script.run", "properties": {"script": "load.json"}}`, statement("merge", merging))
	for id, isGateOpen := range []bool{true, false, true} {
		f.night(script, id+1, isGateOpen)
	}
	f.holds("final", "1 2 3")
}

func TestNewRowsThatOnlySomeStagesHaveUsedAreADoubt(t *testing.T) {
	for answer, want := range map[string]string{"read_again": "1 2", "go_on": "2"} {
		f := withGate(t, scripttest.New(t))
		script := func(members ...string) string {
			return graph("read>dst dst.success>count count.success>merge", reading("id", members...), writing("dst", replacing),
				statement("count", "select count(*) from dst"), statement("merge", merging))
		}
		require.Equal(t, runreport.Failed, f.night(script(), 1, false).Status)
		f.stops(script(), "after_failure")
		require.Nil(t, f.night(script(`"after_failure": "`+answer+`"`), 2, true).Error)
		f.holds("final", want)
	}
}

func TestAFileIsWrittenAgainWithTheRowsOfARunThatFailed(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	script := graph("read>out out.success>send", reading("id"),
		`{"id": "out", "type": "file.write", "properties": {"header": false, "path": "out.csv"}}`,
		statement("send", "select * from gate"))
	f.night(script, 1, false)
	require.Nil(t, f.night(script, 2, true).Error)
	require.Equal(t, "1\n2\n", f.Read("out.csv"))

	f.night(script, 3, false)
	require.NoError(t, os.Remove(f.Path("out.csv")))
	f.stops(script, "after_failure")
}

func TestNewRowsThatMayHaveBeenUsedStopTheNextRunUntilTheirOwnIsResumed(t *testing.T) {
	const (
		merged = "read>dst dst.success>merge "
		gate   = "select * from gate; "
	)
	merge := statement("merge", "insert into final select id from dst")
	replace := writing("dst", replacing)
	for name, script := range map[string]string{
		"a later failure": graph(merged+"merge.success>last", reading("id"), replace, merge, statement("last", gate)),
		"not yet cleared": graph(merged+"merge.success>last",
			reading("id"), writing("dst"), merge, statement("last", gate+"delete from dst")),
		"a partial delete": graph(merged, reading("id"), writing("dst", `"pre_sql": "delete from dst where id > 0"`),
			statement("merge", merging)),
		"a second table": graph(merged+"merge.success>last", reading("id"), replace,
			statement("merge", "drop table if exists cleaned; create table cleaned as select id from dst"),
			statement("last", gate+"insert into final select id from cleaned")),
		"a view": graph(merged+"merge.success>last", reading("id"), replace,
			statement("merge", "insert into final select id from seen"), statement("last", gate+"select count(*) from dst")),
		"a file for each run": graph("read>out out.success>in in>final", reading("id"),
			`{"id": "out", "type": "file.write", "properties": {"path": "${run_id}.csv"}}`,
			`{"id": "in", "type": "file.read", "properties": {"path": "${run_id}.csv"}}`,
			writing("final", `"pre_sql": "select * from gate"`)),
	} {
		t.Run(name, func(t *testing.T) {
			f := withGate(t, scripttest.New(t))
			f.Exec("create view seen as select id from dst")
			require.Nil(t, f.night(script, 1, true).Error)
			failed := f.night(script, 2, false)
			f.stops(script, "after_failure")
			require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
			require.Nil(t, f.night(script, 3, true).Error)
			f.holds("final", "1 2 3")
		})
	}
}

func TestATargetWithNoSourceOrWithSQLOfItsOwnMayHaveUsedTheNewRows(t *testing.T) {
	last := statement("last", "select * from gate")
	staged := graph("read>out out.success>stage stage.success>last", reading("id"),
		`{"id": "out", "type": "file.write", "properties": {"path": "out.csv"}}`,
		`{"id": "stage", "type": "staging", "properties": {"source": "s", "connection": "db", "schemas": [{"schema": "ids"}]}}`, last)
	for name, script := range map[string]string{
		"staging": `{"sources": [{"name": "s", "location": ".", "schemas": [{"name": "ids", "files": "out.csv", ` +
			`"fields": [{"name": "id", "type": "integer"}]}]}], ` + staged[1:],
		"pre_sql": graph("read>dst dst.success>other other>copy copy.success>last", reading("id"), writing("dst", replacing),
			strings.Replace(reading("id"), `"read"`, `"other"`, 1),
			writing("copy", `"pre_sql": "insert into final select id from seen"`), last),
	} {
		t.Run(name, func(t *testing.T) {
			f := withGate(t, scripttest.New(t))
			f.Exec("create view seen as select id from dst")
			require.Equal(t, "last", f.night(script, 1, false).Error.Node)
			f.stops(script, "after_failure")
		})
	}
}

func TestNewRowsThatSomeoneHasTakenOutOfTheTableAreADoubt(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	script := func(members ...string) string {
		return graph("read>dst dst.success>merge", reading("id", members...), writing("dst"),
			statement("merge", merging+"; delete from dst"))
	}
	f.night(script(), 1, false)
	f.Exec("insert into final select id from dst; delete from dst")
	f.stops(script(), "after_failure")
	require.Nil(t, f.night(script(`"after_failure": "go_on"`), 2, true).Error)
	f.holds("final", "1 2")
}

func TestNewRowsWhoseMergeWasLeftOutAreADoubt(t *testing.T) {
	script := func(members ...string) string {
		return graph("read>dst dst.success>if if.true>merge", reading("id", members...), writing("dst", replacing),
			`{"id": "if", "type": "if", "properties": {"condition": "true"}}`, statement("merge", merging))
	}
	for old, leftOut := range map[string]string{
		`"condition": "true"`: `"condition": "false"`, `"id": "merge"`: `"id": "merge", "execution": "disabled"`,
	} {
		f := withGate(t, scripttest.New(t))
		require.Nil(t, f.night(strings.Replace(script(), old, leftOut, 1), 1, true).Error)
		f.stops(script(), "not done: merge")
		require.Nil(t, f.night(script(`"after_failure": "read_again"`), 2, true).Error)
		require.Nil(t, f.night(script(), 3, true).Error)
		f.holds("final", "1 2 3")
	}
}

func TestASecondSourceOfATableOfNewRowsLosesNone(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	f.source.Exec("create view negated as select -id as id from src")
	script := graph("read>dst dst.success>other other>more more.success>merge", reading("id"), writing("dst", replacing),
		`{"id": "other", "type": "table.read", "properties": {"connection": "from", "table": "negated", "watermark": "id"}}`,
		strings.Replace(writing("dst"), `"id": "dst"`, `"id": "more"`, 1), statement("merge", merging))
	for id, isGateOpen := range []bool{true, false, true} {
		f.night(script, id+1, isGateOpen)
	}
	f.holds("final", "-3 -2 -1 1 2 3")
}

func TestResumeDoesNotMergeATableThatTheFailedRunHasCleared(t *testing.T) {
	for _, port := range []string{"always", "failure"} {
		f := withGate(t, scripttest.New(t))
		script := graph("read>dst dst.success>merge merge."+port+">clear", reading("id"), writing("dst", replacing),
			statement("merge", merging), statement("clear", "delete from dst"))
		require.Equal(t, "not_resumable", f.Resume(f.night(script, 1, false), jobs.Resumption{}).FailureType())
		require.Nil(t, f.night(script, 2, true).Error)
		f.holds("final", "1 2")
	}
}

func TestARenamedTableOfNewRowsIsADoubt(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	script := func(table string, members ...string) string {
		return graph("read>"+table+" "+table+".success>merge",
			reading("id", members...), writing(table, replacing), statement("merge", "insert into final select id from "+table))
	}
	require.Nil(t, f.night(script("dst"), 1, true).Error)
	f.Exec("alter table dst rename to renamed")
	f.stops(script("renamed"), "on_change")
	require.Nil(t, f.night(script("renamed", `"on_change": "same_mark"`), 2, true).Error)
	f.holds("final", "1 2")
}

func TestATableWhoseNameHoldsTheDate(t *testing.T) {
	f := withGate(t, scripttest.New(t))
	script := func(members ...string) string {
		return strings.Replace(graph("read>dst", reading("id"), writing("dst", members...)), `"table": "dst"`, `"table": "t_${bizdate}"`, 1)
	}
	f.stops(script(), "only_new_rows")
	for day := 1; day <= 3; day++ {
		f.Variables["today"] = fmt.Sprint("2026-01-0", day+1)
		require.Nil(t, f.night(script(onlyNewRows), day, true).Error)
		f.holds(fmt.Sprint("t_2026010", day), fmt.Sprint(day))
	}
}

func TestASecondRunOfADayDoesNotOverwriteThatDaysFile(t *testing.T) {
	f := newFeed(t, scripttest.New(t), fourIDs)
	into := func(path string) string {
		return graph("read>out", reading("id"), `{"id": "out", "type": "file.write", "properties": {"header": false, "path": "`+path+`"}}`)
	}
	f.Variables["today"] = "2026-01-01"
	require.Nil(t, f.Record(into("${today}.csv")).Error)
	f.source.Exec("insert into src values (5)")
	f.stops(into("${today}.csv"), "Move it away")
	require.NoError(t, os.Remove(f.Path("2026-01-01.csv")))
	require.Nil(t, f.Record(into("${today}.csv")).Error)
	require.Equal(t, "5\n", f.Read("2026-01-01.csv"))

	f.Variables["today"] = "2026-01-02"
	for range 2 { // a file with no rows may be overwritten
		require.Nil(t, f.Record(into("${today}.csv")).Error)
	}

	f.Variables["today"] = "2026-01-01"
	f.stops(into("${today}.csv"), "Move it away")

	for range 2 {
		require.Nil(t, f.Record(into("always.csv")).Error)
	}
}

func TestARunForAnEarlierDayDoesNotOverwriteThatDaysObject(t *testing.T) {
	store, f := fakes3.Start(t), newFeed(t, scripttest.New(t), fourIDs)
	f.Connections["lake"] = store.URL("")
	script := graph("read>out", reading("id"),
		`{"id": "out", "type": "file.write", "properties": {"connection": "lake", "header": false, "path": "s3://`+fakes3.Bucket+
			`/${today}.csv"}}`)
	for _, day := range []string{"2026-01-01", "2026-01-02"} {
		f.Variables["today"] = day
		require.Nil(t, f.Record(script).Error)
	}

	f.source.Exec("insert into src values (5)")
	f.Variables["today"] = "2026-01-01"
	f.stops(script, "Move it away")

	store.Delete("2026-01-01.csv")
	require.EqualValues(t, 1, f.Record(script).Loaded)
}
