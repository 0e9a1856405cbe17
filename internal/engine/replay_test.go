package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

func fix(t *testing.T, f *scripttest.Folder, parent scripttest.Result, file string, line int64, change errordata.Fix) {
	t.Helper()
	changed, err := errordata.Of(
		f.Workspace,
	).Fix(
		projectstore.RejectQuery{Run: *parent.Run, At: &record.Origin{File: file, Line: line}},
		change,
	)
	require.NoError(t, err)
	require.Equal(t, 1, changed)
}

func states(t *testing.T, f *scripttest.Folder, parent scripttest.Result) (states []string) {
	require.NoError(
		t,
		f.Workspace.Project.Rejects.Each(projectstore.RejectQuery{Run: *parent.Run}, 0, -1, func(r projectstore.Reject) error {
			states = append(states, r.State+" "+r.Code)
			return nil
		}),
	)
	return states
}

func TestLoadFixAndReplayTwiceEqualsACleanLoad(t *testing.T) {
	pipeline := func(file, table string) string {
		return scriptOf("", []string{
			read("read", file), read("regions", "regions.csv"),
			node("find", "lookup", `"keys": [{"column": "region", "reference": "region"}]`),
			node("map", "mapper", `"keep_input": true, "columns": [{"name": "each", "expr": "round(amount / qty, 2)"}]`),
			node("rule", "validate", `"rules": [{"condition": "qty < 100"}]`),
			load("load", table, `"mode": "replace", "max_errors": -1, "pre_sql": "insert into audit values (1)",
				"post_sql": "insert into audit values (2)"`),
		}, "read > find", "regions > find.reference", "find > rule", "rule > map", "map >> load")
	}
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		const columns = ` (id integer primary key, region text, qty integer, amount decimal(8,2), note varchar(4),
			day date, country text, "each" decimal(8,2));`
		f.Exec("create table clean" + columns + "create table dirty" + columns + "create table audit (n integer)")
		f.Write("regions.csv", "region,country\nnorth,NO\nsouth,IT\n")
		names := []string{"id", "region", "qty", "amount", "note", "day"}
		clean := strings.Join(names, ",") + "\n"
		dirty := strings.Join(names, ",") + "\n"
		fixes := map[int64]errordata.Fix{}
		random := rand.New(rand.NewPCG(1, 0))
		for i := range 200 {
			row := []string{fmt.Sprint(i), "north", fmt.Sprint(1 + i%9), "4.50", "ok", "2026-01-31"}
			clean += strings.Join(row, ",") + "\n"
			if spoil := random.IntN(20); i > 0 && spoil < 7 {
				column := []int{0, 1, 2, 2, 4, 0, 5}[spoil]
				fixes[int64(i+2)] = errordata.Fix{Field: names[column], Text: row[column]}
				if spoil == 6 {
					fixes[int64(i+2)] = errordata.Fix{Raw: true, Text: strings.Join(row, ",")}
				}
				row[column] = []string{"0", "west", "0", "100", "too long", "", "1,2"}[spoil]
			}
			dirty += strings.Join(row, ",") + "\n"
		}

		f.Write("clean.csv", clean)
		f.Write("dirty.csv", dirty)
		require.Zero(t, f.MustRun(pipeline("clean.csv", "clean")).Rejected)

		// Rows that are rejected before the held link have no target in their stage, so that gets a file.
		parent := f.Record(
			strings.NewReplacer(`"nodes": [`, `"nodes": [`+node("all", "file.write", `"path": "all.csv", "max_errors": -1`)+", ",
				`"links": [`, `"links": [{"from": "map", "to": "all"}, `).Replace(pipeline("dirty.csv", "dirty")))
		require.Nil(t, parent.Error)
		require.EqualValues(t, len(fixes), parent.Rejected)
		written := f.Read("all.csv")
		f.Write("dirty.csv", "the file has moved on\n")

		require.Equal(t, runreport.Counts{Read: parent.Rejected, Rejected: parent.Rejected}, rowsOnly(f.Replay(parent).Counts),
			"with no fix, each fails again")
		for line, change := range fixes {
			fix(t, f, parent, "dirty.csv", line, change)
		}

		first := f.Replay(parent)
		require.Nil(t, first.Error)
		require.Empty(t, first.Rejects)
		require.Zero(t, f.Replay(parent).Read)
		require.Equal(t, f.Rows("select * from clean order by id"), f.Rows("select * from dirty order by id"))
		require.Equal(t, "4", f.Exec("select count(*) from audit"))
		require.Equal(t, written, f.Read("all.csv"))
		require.FileExists(t, f.Path(fmt.Sprintf("all-replay-%d.csv", *first.Run)))
	})
}

// rowsOnly leaves out what a reference adds.
func rowsOnly(c runreport.Counts) runreport.Counts {
	c.Copied, c.Consumed = 0, 0
	return c
}

func TestARejectStaysOpenUntilItLoadsOrIsDismissed(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer primary key, day date)")
	f.Write("in.csv", "id,day\n1,2026-01-31\nx,2026-01-31\ny,2026-01-31\n4,01/02/2026\n")
	document := strings.Replace(scripttest.Loading(`"max_errors": 5`), "{", `{"name": "s", `, 1)
	parent := f.Record(document)
	fix(t, f, parent, "in.csv", 3, errordata.Fix{Text: "1"})
	_, err := f.Workspace.Project.Rejects.SetState(projectstore.RejectQuery{Run: *parent.Run, Value: new("y")}, projectstore.StateDismissed)
	require.NoError(t, err)
	require.EqualValues(t, 2, f.Replay(parent).Rejected)
	require.Equal(t, []string{"open duplicate_key", "dismissed invalid_integer", "open ambiguous_value"}, states(t, f, parent))

	fix(t, f, parent, "in.csv", 3, errordata.Fix{Find: "1", Text: "2"})
	f.Unsaved = map[string]*script.Script{"s": f.Parse(strings.Replace(document, `"in.csv"`, `"in.csv", "date_order": "dmy"`, 1))}
	require.EqualValues(t, 2, f.Replay(parent).Loaded)
	require.Equal(t, "1,2026-01-31 2,2026-01-31 4,2026-02-01", f.Rows("select * from t order by 1"))
	require.Equal(t, []string{"replayed duplicate_key", "dismissed invalid_integer", "replayed ambiguous_value"}, states(t, f, parent))
}

func TestAReplayThatWouldBeWrongIsRefused(t *testing.T) {
	through := func(middle string, links ...string) string {
		return scriptOf("", []string{read("read", "in.csv"), read("other", "other.csv"), middle,
			load("load", "t", `"create": true, "max_errors": 5`)}, append(links, "it > load")...)
	}
	for reason, document := range map[string]string{
		"was rolled back": scripttest.Loading(`"create": true`),
		"Aggregate":       through(node("it", "aggregate", `"aggregates": [{"name": "n", "function": "count"}]`), "read > it"),
		"Deduplicate":     through(node("it", "deduplicate", `"key": ["a"]`), "read > it"),
		"to the reference": through(node("it", "lookup", `"keys": [{"column": "a", "reference": "a"}]`),
			"other > it", "read > it.reference"),
		"needs all the row": through(node("it", "lookup", `"keys": [{"column": "a", "reference": "a"}],
			"columns": [{"column": "b", "as": "c"}]`), "read > it", "read > it.reference"),
	} {
		f := scripttest.New(t).WithProject()
		f.Write("in.csv", "a,b\n1,2\n3\n")
		f.Write("other.csv", "a\n1\n")
		refused := f.Replay(f.Record(document))
		require.Equal(t, "not_replayable", refused.FailureType(), reason)
		if reason != "needs all the row" {
			require.Contains(t, refused.Error.Message, reason)
		}
	}
}

func TestRejectsOfALoopGoBackToTheirOwnTables(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table a (n integer); create table b (n integer)")
	called(f, "one.json", scriptOf(`"variables": [{"name": "table"}]`,
		[]string{read("read", "none"), load("load", "${table}", `"max_errors": 1`)}, "read > load"))
	f.Write("a.csv", "n\n1\nten\n")
	f.Write("b.csv", "n\n2\nten\n")
	f.Write("tables.csv", "name\na\nb\n")
	parent := f.Record(scriptOf("", []string{read("tables", "tables.csv"), node("each", "script.run", `"script": "one.json",
		"variables": [{"name": "table", "value": "name"}],
			"inject": [{"node": "read", "property": "path", "value": "name || '.csv'"}]`)}, "tables > each"))
	require.EqualValues(t, 2, parent.Called["each/read"].Rejected)
	changed, err := errordata.Of(f.Workspace).Fix(projectstore.RejectQuery{Run: *parent.Run, Value: new("ten")}, errordata.Fix{Text: "10"})
	require.NoError(t, err)
	require.Equal(t, 2, changed)
	require.EqualValues(t, 2, f.Replay(parent).Loaded)
	require.Equal(t, "11,12", f.Rows("select (select sum(n) from a) as a, (select sum(n) from b) as b"))
}

func TestAParallelLoadIsReplayedWithoutItsTruncate(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Connections["db"] = testpg.URL(t)
	f.Exec("create table t (n int check (n < 5))")
	f.Write("in.csv", "n\n1\n9\n")
	parent := f.Record(scriptOf("", []string{read("read", "in.csv"),
		node("load", "parallel.load", `"connection": "db", "table": "t", "truncate": true`)}, "read > load"))
	f.Exec("alter table t drop constraint t_n_check")
	require.Equal(t, "1", f.Replay(parent).Variable("load.insert_count"))
	require.Equal(t, "1 9", f.Rows("select n from t order by 1"))
}

func TestAFixThatCouldBeMeantTwoWaysIsNotGuessed(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, price decimal(10,3))")
	f.Write("in.csv", "id;price\n1;1.234,5\n2;tbd\n")
	parent := f.Record(scripttest.Loading(`"max_errors": 1`))
	fix(t, f, parent, "in.csv", 3, errordata.Fix{Text: "2.375"})
	require.Equal(t, "ambiguous_value", f.Replay(parent).RejectCodes())
	fix(t, f, parent, "in.csv", 3, errordata.Fix{Text: "2,375"})
	require.Empty(t, f.Replay(parent).Rejects)
	require.Equal(t, "1234.500 2.375", f.Rows("select price from t order by id"))
}

func TestRejectsAreNotReplayedIntoATableThatHasBeenReplacedSince(t *testing.T) {
	f := scripttest.New(t).WithProject()
	document := scripttest.Loading(`"create": true, "mode": "replace", "max_errors": 1`)
	f.Write("in.csv", "a,b\n1,2\n3\n")
	parent := f.Record(document)
	f.Write("in.csv", "a,b\n1,2\n3,4\n")
	require.Nil(t, f.Record(document).Error)
	require.Contains(t, f.Replay(parent).Error.Message, "run 2 has since replaced")
}
