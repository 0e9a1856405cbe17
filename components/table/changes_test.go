package table_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/loadstate"
)

// These tests change a feed between two runs: its source, its condition, its target or its mark.

const regions = "create table src (id integer, region text); insert into src values (1, 'n'), (2, 's'), (3, 'n'), (4, 's')"

func filtering(condition string) string {
	return `{"id": "f", "type": "filter", "properties": {"condition": "` + condition + `"}}`
}

func TestTiesSurviveAWiderType(t *testing.T) {
	for _, c := range []struct{ from, to, value string }{
		{"timestamp", "timestamptz using changed at time zone 'UTC'", "timestamp '2025-01-01' + id * interval '12 hours'"},
		{"date", "timestamp", "date '2025-01-01' + id"},
		{"integer", "numeric(12, 2)", "id * 10"},
	} {
		f := newFeed(t, onPostgres(t, "select 1"), fmt.Sprintf(
			"create table src (id integer primary key, changed %s); insert into src select id, %s from generate_series(1, 3) id",
			c.from, c.value))
		script := byColumn("changed", `"columns": ["id"]`)
		f.loads(script, "1 2 3")
		f.source.Exec("alter table src alter changed type " + c.to)
		f.loads(script, "1 2 3")
	}
}

func TestATypeThatMovesTheValuesIsADoubt(t *testing.T) {
	for _, change := range []string{"timestamptz using changed at time zone 'America/Lima'", "text"} {
		f := newFeed(t, onPostgres(t, "select 1"),
			"create table src (id integer primary key, changed timestamp); insert into src values (1, '2025-01-01 10:00')")
		script := byColumn("changed", `"columns": ["id"]`)
		f.loads(script, "1")
		f.source.Exec("alter table src alter changed type " + change)
		f.stops(script, "watermarks reset")
	}
}

func TestAnEqualityThatComesOrGoes(t *testing.T) {
	byRegion := byColumn("id", `"where": "region = ${v}"`)
	onBothSources(t, regions, func(f *feed) {
		f.loads(byColumn("id"), "1 2 3 4")
		f.source.Exec("insert into src values (5, 'n'), (6, 's')")
		for _, night := range [][2]string{{"n", "1 2 3 4 5"}, {"s", "1 2 3 4 5 6"}, {"n", "1 2 3 4 5 6"}} {
			f.Variables["v"] = night[0]
			f.loads(byRegion, night[1])
		}

		f.stops(byColumn("id"), "empty the table")
		f.stops(byColumn("id", `"on_change": "same_mark"`), "empty the table")
		f.Exec("delete from dst")
		f.loads(byColumn("id"), "1 2 3 4 5 6")
		f.source.Exec("insert into src values (7, 'n')")
		f.loads(byColumn("id"), "1 2 3 4 5 6 7")
		f.loads(byRegion, "1 2 3 4 5 6 7")
	})
}

func TestAVariableInAFilter(t *testing.T) {
	f := newFeed(t, scripttest.New(t), regions)
	script := func(members ...string) string {
		return graph("read>f f>dst", reading("id", members...), filtering("region = ${v}"), writing("dst"))
	}
	f.Variables["v"] = "n"
	f.loads(script(), "1 3")
	f.Variables["v"] = "s"
	f.stops(script(), "new_mark")
	f.loads(script(`"on_change": "new_mark"`), "1 2 3 4")
	f.Variables["v"] = "n"
	f.loads(script(), "1 2 3 4")

	dated := graph("read>f f>other", reading("id"), filtering("${today} is not null"), writing("other"))
	for _, today := range []string{"2026-01-01", "2026-01-02"} {
		f.Variables["today"] = today
		require.Nil(t, f.Record(dated).Error)
		f.holds("other", "1 2 3 4")
	}
}

func TestTwoNodesThatShareAMarkAreEnabledTogether(t *testing.T) {
	f := newFeed(t, scripttest.New(t), regions)
	f.Exec("create table dst (id integer, region text)")
	second := strings.Replace(writing("dst"), `"id": "dst",`, `"id": "rest", "execution": "disabled",`, 1)
	script := graph("read>f f>dst f.unmatched>rest", reading("id"), filtering("region = 'n'"), writing("dst"), second)
	f.stops(script, "node \"rest\" is disabled")
	f.loads(strings.Replace(script, `"execution": "disabled",`, "", 1), "1 2 3 4")
	f.loads(strings.Replace(script, "f.unmatched", "f", 1), "1 2 3 4")
}

func TestAQueryInPlaceOfItsTableIsADoubt(t *testing.T) {
	f := newFeed(t, scripttest.New(t), fourIDs)
	f.loads(byColumn("id"), "1 2 3 4")
	f.source.Exec("insert into src values (5)")
	query := func(members ...string) string {
		return strings.Replace(byColumn("id", members...), `"table": "src"`, `"query": "select id from src"`, 1)
	}
	f.stops(query(), "on_change")
	f.loads(query(`"on_change": "same_mark"`), "1 2 3 4 5")
	f.loads(query(), "1 2 3 4 5")
}

func TestAQueryOfAnotherTable(t *testing.T) {
	f := newFeed(t, scripttest.New(t), "create table a (id integer, v text); create table b (id integer, v text); "+
		"insert into a values (1, 'a'); insert into b values (1, 'b')")
	from := func(table string) string {
		return strings.Replace(byColumn("id"), `"table": "src"`, `"query": "select * from `+table+`"`, 1)
	}
	f.loads(from("a"), "1")
	f.stops(from("b"), "on_change")
	f.Exec("drop table dst")
	for _, night := range [][2]string{{"a", "1"}, {"b", "1 1"}, {"a", "1 1"}} {
		f.Variables["v"] = night[0]
		f.loads(from("${v:raw}"), night[1])
	}
}

func TestATargetUnderANewNameIsADoubt(t *testing.T) {
	f := newFeed(t, scripttest.New(t), fourIDs)
	f.loads(byColumn("id"), "1 2 3 4")
	require.NoError(t, os.Rename(f.Path("db.sqlite"), f.Path("moved.db")))
	f.Connections["db"] = "sqlite:" + f.Path("moved.db")
	f.stops(byColumn("id"), "which is gone")
	f.loads(byColumn("id", `"on_change": "same_mark"`), "1 2 3 4")

	f.Exec("alter table dst rename to renamed")
	f.stops(graph("read>renamed", reading("id"), writing("renamed")), "which is gone")
	f.source.Exec("insert into src values (5)")
	require.Nil(t, f.Record(graph("read>renamed", reading("id", `"on_change": "same_mark"`), writing("renamed"))).Error)
	require.Nil(t, f.Record(graph("read>renamed", reading("id"), writing("renamed"))).Error)
	f.holds("renamed", "1 2 3 4 5")
}

func TestATargetThatIsSwappedForACopyIsADoubt(t *testing.T) {
	f := onPostgres(t, fourIDs).WithProject()
	f.Connections["from"] = f.Connections["db"]
	require.Nil(t, f.Record(byColumn("id")).Error)
	f.Exec("create table copy as select * from dst where id < 3; drop table dst; alter table copy rename to dst")
	require.Equal(t, "watermark_in_doubt", f.Record(byColumn("id")).FailureType())
}

func TestASourceWhoseValuesStartAgainIsADoubt(t *testing.T) {
	for _, margin := range []string{"2", "100"} {
		onBothSources(t, "create table src (id integer primary key, v text); insert into src values (1, 'a'), (2, 'a'), (3, 'a'), (4, 'a')",
			func(f *feed) {
				script := strings.Replace(byColumn("id"), `"look_back_rows": 2`, `"look_back_rows": `+margin, 1)
				f.loads(script, "1 2 3 4")
				f.source.Exec("delete from src where id = 4")
				f.loads(script, "1 2 3 4")
				f.source.Exec("delete from src")
				f.loads(script, "1 2 3 4")
				f.source.Exec("insert into src values (1, 'new')")
				f.stops(script, "watermarks reset")
			})
	}
}

func TestTextThatIsNoTimeDoesNotStopAFeedOfTimes(t *testing.T) {
	f := newFeed(t, scripttest.New(t), "create table src (id integer, changed text); insert into src values (1, '2025-01-01 10:00:00')")
	want := "1"
	f.loads(byColumn("changed"), want)
	for i, changed := range []string{
		"n/a", "none", "2206-01-01", "2207-01-01", "2025-01-02", "2025-01-03", "2025-01-04", "", "2025-01-05",
	} {
		f.source.Exec(fmt.Sprintf("insert into src values (%d, '%s')", i+2, changed))
		want += fmt.Sprint(" ", i+2)
		f.loads(byColumn("changed"), want)
	}
}

func TestTheNewestRowOfAKeyWinsAnUpsert(t *testing.T) {
	onBothSources(t, "create table src (n integer primary key, id integer, step integer); insert into src values (1, 7, 9), (2, 7, 2)",
		func(f *feed) {
			script := graph("read>dst", reading("step"), writing("dst", `"mode": "upsert", "key": ["id"]`))
			for _, late := range []string{"select 1", "insert into src values (3, 7, 7)"} {
				f.source.Exec(late)
				f.loads(script, "7")
				require.Equal(f.t, "9", f.Rows("select step from dst"))
			}
			require.Zero(f.t, f.Record(script).Read)
		})
}

func TestResettingAMarkToAValue(t *testing.T) {
	f := newFeed(t, scripttest.New(t), "create table src (id integer, step integer); insert into src values (1, 1), (2, 2), (3, null)")
	f.loads(byColumn("step"), "1 2 3")
	marks, err := loadstate.Of(f.Workspace).Watermarks()
	require.NoError(t, err)
	require.ErrorContains(t, loadstate.Of(f.Workspace).SetWatermark(marks[0], "abc"), "whole number")
	require.NoError(t, loadstate.Of(f.Workspace).SetWatermark(marks[0], "2"))
	f.loads(byColumn("step"), "1 2 2 3")
}

func TestSQLThatEmptiesAWatermarksTableNeedsTheUsersWord(t *testing.T) {
	f := newFeed(t, scripttest.New(t), fourIDs)
	earlier := `{"id": "first", "type": "sql", "properties": {"connection": "db", "sql": "select 1; ` +
		`TRUNCATE TABLE other, public.\"dst\" -- why"}}`
	for script, problems := range map[string]int{
		graph("read>dst", reading("id"), writing("dst", `"pre_sql": "delete from dst"`)):              1,
		graph("read>dst", reading("id"), writing("dst", `"pre_sql": "delete from dst where id < 0"`)): 0,
		graph("first.success>read read>dst", earlier, reading("id"), writing("dst")):                  1,
		graph("read>dst dst.success>first", earlier, reading("id"), writing("dst")):                   0,
	} {
		require.Len(t, f.Engine().Validate(f.Parse(script)), problems, script)
	}
}

func TestHeldRowsDoNotOverwriteThoseThatWereReadLater(t *testing.T) {
	f := newFeed(t, scripttest.New(t), "create table src (id integer, v text); insert into src values (1, 'old')")
	script := graph("read>>dst", `{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "src"}}`,
		writing("dst", `"mode": "upsert", "key": ["id"]`))
	overtaken := f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		options.BeforeStage = func(_ context.Context, nodes []string) {
			if nodes[0] == "dst" {
				f.source.Exec("update src set v = 'new'")
				require.Nil(t, f.Record(script).Error)
			}
		}
		return jobs.Of(f.Workspace).New(f.Parse(script), f.Setup, options)
	})
	require.Equal(t, "activity_busy", overtaken.FailureType())
	require.Equal(t, "new", f.Rows("select v from dst"))
}
