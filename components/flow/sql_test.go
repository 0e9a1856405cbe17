package flow_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	_ "stevedore/internal/testkit/testseed"
	"stevedore/internal/workspace/jobs"
)

const (
	createTarget = "create table t (id integer check (id <> 13), name varchar(20))"
	insertRow    = "insert into t values (${row.id}, ${row.name})"
)

var readNewRows = node("read", "table.read", `"connection": "db", "table": "source", "watermark": "id"`)

func forEachRow(source, sql string, more ...string) string {
	return scriptOf("", []string{source, sqlNode("each", sql, more...)}, "read > each")
}

func numberedRows(count int) string {
	var csv strings.Builder
	csv.WriteString("id,name\n")
	for i := range count {
		fmt.Fprintf(&csv, "%d,row %[1]d\n", 100+i)
	}
	return csv.String()
}

func TestSQLRunsForEachRowWithTypedValues(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id bigint, price decimal(8,2), day date, ok boolean, name varchar(20))")
		rows := node("read", "rows", `"columns": [{"name": "id", "type": "integer"}, {"name": "Unit Price", "type": "decimal(8,2)"},
			{"name": "day", "type": "date"}, {"name": "ok", "type": "boolean"}, {"name": "raw"}],
			"rows": [[-9007199254740993, 1.25, "2026-01-31", true, "a"], [2, null, null, null, null]]`)

		result := f.MustRun(forEachRow(rows, "insert into t values (0-${row.id}, ${row.Unit Price}, ${row.day}, ${row.ok}, ${row.raw});"+
			"select count(*) from t"))
		require.Equal(t, runreport.Counts{Read: 2, Consumed: 2}, result.Counts)
		require.Equal(t, "4", result.Variable("each.row_count"))
		require.Equal(t, "2", result.Variable("each.result"))

		require.Equal(t, "9007199254740993,1.25,2026-01-31,a", f.Rows("select id, price, day, name from t where ok"))
		require.Equal(t, "-2,NULL,NULL,NULL,NULL", f.Rows("select * from t where id < 0"))
	})
}

func TestARowsTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"'", `"`, `\`, "`", ";", "--", "/*", "*/", "#", "$$", "${row.id}", "${today}", "${",
		"?", "$1", ":a", "\n", "\r", " ", "é", "😀", "NULL",
	})
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.MustRun(scriptOf("", []string{
			node("read", "rows", `"columns": [{"name": "id", "type": "integer"}, {"name": "bare"}, {"name": "quoted"}],
				"rows": [[0, "", ""]]`),
			node("load", "table.write", `"connection": "db", "table": "t", "create": true`),
		}, "read > load"))

		rapid.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")
			line, err := json.Marshal(map[string]any{"id": 1, "name": text})
			require.NoError(t, err)
			f.Write("in.jsonl", string(line))

			f.MustRun(forEachRow(node("read", "file.read", `"path": "in.jsonl", "columns": [{"name": "name", "type": "text"}]`),
				"delete from t; insert into t values (${row.id}, ${row.name}, '<${row.name}>') -- ${row.name}"))
			require.Equal(t, text+",<"+text+">", f.Rows("select bare, quoted from t"))
		})
	})
}

func TestAFailedRowIsNamedCommitsNothingAndCanBeResumed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(createTarget)
		f.Write("in.csv", "id,name\n1,a\n13,b\n3,c\n")

		failed := f.Record(forEachRow(readCSV, insertRow))
		require.Contains(t, failed.Error.Message, "for in.csv line 3: ")
		require.Equal(t, runreport.Counts{Read: 3, RolledBack: 1, Unattempted: 2}, failed.Counts)
		require.Empty(t, f.Rows("select * from t"))

		f.Write("in.csv", "id,name\n1,a\n2,b\n3,c\n")
		require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
		require.Equal(t, "1,a 2,b 3,c", f.Rows("select * from t order by id"))
	})
}

func TestNoRowsRunNothing(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "id,name\n")
	result := f.MustRun(forEachRow(readCSV, "this is no SQL ${row.id}"))
	require.Equal(t, "0", result.Variable("each.row_count"))
	require.Equal(t, "NULL", result.Variable("each.result"))
}

func TestSQLMayChangeTheTableThatItsRowsComeFrom(t *testing.T) {
	const count = 3000
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		require.Nil(t, f.Load(numberedRows(count), `"create": true`).Error)

		// The wide rows pass the memory budget, and fill every queue between the source and the SQL.
		read := node("read", "table.read", `"connection": "db", "query": "select id, '`+strings.Repeat("x", 4000)+`' as wide from t"`)
		for i, transaction := range []string{"stage", "script"} {
			result := f.MustRun(scriptOf(`"memory_mb": 1, "transaction": "`+transaction+`"`,
				[]string{read, sqlNode("each", "insert into t (id) values (-${row.id})")}, "read > each"))
			require.Equal(t, runreport.Counts{Read: count << i, Consumed: count << i}, result.Counts)
		}
		require.Equal(t, "12000,0", f.Rows("select count(*), sum(id) from t"))
	})
}

func TestRowSQLIsCheckedBeforeItRuns(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "id,name\n1,a\n")
	missingFile := node("read", "file.read", `"path": "later.csv"`)

	for want, document := range map[string]string{
		`error in each.sql: ${row.title}: the input has no column "title"`: forEachRow(readCSV, "select ${row.title}"),

		"error in each.sql: ${row.name:raw} would run":        forEachRow(missingFile, "select ${row.name:raw}"),
		"error in each.sql: ${nobody} is not declared":        forEachRow(readCSV, "select ${row.id}, ${nobody}"),
		"error in each.sql: ${row.id} is a column only in":    scriptOf("", []string{sqlNode("each", "select ${row.id}")}),
		"error in each.autocommit: cannot be on with input r": forEachRow(readCSV, insertRow, `"autocommit": true`),
	} {
		assert.Contains(t, problemsOf(t, f, document), want)
		assert.Equal(t, runreport.Failed, f.Run(document).Status, want)
	}

	require.Empty(t, problemsOf(t, f, forEachRow(readCSV, insertRow)))
	require.Contains(t, problemsOf(t, f, forEachRow(readCSV, "select 1")), "warning in each.: it runs once for each input row")
}

func TestANodeNamedRowKeepsItsVariablesWhereNoRowsAreLinked(t *testing.T) {
	result := scripttest.New(t).MustRun(
		scriptOf("", []string{sqlNode("row", "select '1 + 1'"), sqlNode("next", "select ${row.result:raw}")}, "row.success > next"))
	require.Equal(t, "2", result.Variable("next.result"))
}

func TestANullInsideQuotesIsNotMadeEmpty(t *testing.T) {
	f := scripttest.New(t)
	rows := node("read", "rows", `"columns": [{"name": "name"}], "rows": [["a"], [null]]`)
	require.Contains(t, f.Run(forEachRow(rows, "select '${row.name}'")).Error.Message, "line 2: ${row.name} is NULL")
}

func TestDDLRunsForEachRowOnlyWhereItCanBeUndone(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(createTarget)
		f.Write("in.csv", "id,name\n1,a; b\n")

		result := f.Run(forEachRow(readCSV, insertRow+"; create table ${row.name:ident} (n integer)"))
		if strings.HasPrefix(f.Connections["db"], "mysql") {
			require.Contains(t, result.Error.Message, "CREATE commits at once")
			require.Empty(t, f.Rows("select * from t"))
			return
		}
		require.Nil(t, result.Error)
		require.Equal(t, "0", f.Exec(`select count(*) from "a; b"`))
	})
}

func TestARehearsalListsOnlyTheFirstRowsStatements(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(createTarget)
		f.Write("in.csv", numberedRows(500))

		result := f.Rehearse(forEachRow(readCSV, insertRow))
		require.Nil(t, result.Error)
		require.Len(t, result.Rehearsal.SQL, 4)
		require.Equal(t, "-- and so on, for 500 rows in all", result.Rehearsal.SQL[3])
		require.LessOrEqual(t, len(result.Rehearsal.Unchecked), 1)
		require.Empty(t, f.Rows("select * from t"))

		// The statements that are not listed are still run.
		require.Equal(t, "599", f.Rehearse(forEachRow(readCSV, "select ${row.id}")).Variable("each.result"))
	})
}

func TestARejectUpstreamStopsTheSQL(t *testing.T) {
	f := scripttest.New(t)
	f.Exec(createTarget)
	f.Write("in.csv", "id,name\n1,a\nx,b\n")

	for _, link := range []string{"read > each", "read >> each"} {
		result := f.Run(scriptOf("", []string{readCSV, sqlNode("each", insertRow)}, link))
		require.Equal(t, "too_many_errors", result.FailureType())
		require.Empty(t, f.Rows("select * from t"))
	}
}

func TestARejectThatATargetAllowedIsReplayedIntoTheSQL(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec(createTarget + "; create table copy (id integer, name text)")
	f.Write("in.csv", "id,name\n1,a\n2,b\n")
	f.Exec("create table known (id integer); insert into known values (1)")
	first := f.Record(scriptOf("", []string{
		readCSV, node("known", "table.read", `"connection": "db", "table": "known"`),
		node("check", "lookup", `"keys": [{"column": "id", "reference": "id"}]`),
		node("load", "table.write", `"connection": "db", "table": "copy", "max_errors": 1`), sqlNode("each", insertRow),
	}, "read > check", "known > check.reference", "check > load", "check >> each"))
	require.Nil(t, first.Error)
	require.Equal(t, "1,a", f.Rows("select * from t"))

	f.Exec("insert into known values (2)")
	require.Nil(t, f.Replay(first).Error)
	require.Equal(t, "1,a 2,b", f.Rows("select * from t order by id"))
}

func TestAWatermarkMovesWithTheCommitOfTheSQL(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(createTarget)
		f.Exec("create table source (id integer primary key, name varchar(9)); insert into source values (1, 'a')")
		document := forEachRow(readNewRows, insertRow)
		require.Nil(t, f.Record(document).Error)
		require.Equal(t, "0", f.Record(document).Variable("each.row_count"))

		f.Exec("insert into source values (2, 'b'), (13, 'c')")
		require.Equal(t, runreport.Failed, f.Record(document).Status)

		f.Exec("update source set id = 14 where id = 13")
		require.Nil(t, f.Rehearse(document).Error)
		require.Nil(t, f.Record(document).Error)
		require.Equal(t, "1 2 14", f.Rows("select id from t order by id"))
	})
}

func TestEditedSQLDoesNotGetAWatermarksRowsAgainUnasked(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec(createTarget + "; create table source (id integer primary key, name text); insert into source values (1, 'a')")
	edited := "insert into t values (${row.id}, upper(${row.name}))"
	goOn := strings.Replace(readNewRows, `"watermark"`, `"on_change": "same_mark", "watermark"`, 1)
	require.Nil(t, f.Record(forEachRow(readNewRows, insertRow)).Error)
	require.Nil(t, f.Record(forEachRow(readNewRows, strings.ReplaceAll(insertRow, " ", "\n  "))).Error)

	for i, sql := range []string{edited, insertRow} {
		f.Exec(fmt.Sprintf("insert into source values (%d, 'b')", i+2))
		require.Equal(t, "watermark_in_doubt", f.Record(forEachRow(readNewRows, sql)).FailureType())
		require.Nil(t, f.Record(forEachRow(goOn, sql)).Error)
		require.Nil(t, f.Record(forEachRow(readNewRows, sql)).Error)
	}
	require.Equal(t, "1,a 2,B 3,b", f.Rows("select * from t order by id"))
}

// behindRelay gives "db" two source rows, and cuts its connection once cut says so.
func behindRelay(t *testing.T, cut func(toServer bool, data []byte) bool) *scripttest.Folder {
	f := scripttest.New(t).WithProject()
	f.Connections["db"] = testpg.URL(t)
	f.Exec(createTarget + "; create table source (id integer primary key, name text); insert into source values (1, 'a'), (2, 'b')")
	f.Connections["db"] = testpg.Relay(t, f.Connections["db"], cut)
	return f
}

func TestARetryRunsEachRowOnce(t *testing.T) {
	for _, link := range []string{"read > each", "read >> each"} {
		var hasCut atomic.Bool
		f := behindRelay(t, func(toServer bool, data []byte) bool {
			return toServer && bytes.Contains(data, []byte("insert into t values (2")) && !hasCut.Swap(true)
		})

		result := f.Record(scriptOf(`"retries": 2`, []string{readNewRows, sqlNode("each", insertRow)}, link))
		require.Nil(t, result.Error)
		require.Contains(t, result.Log, "trying again")
		require.Equal(t, runreport.Counts{Read: 2, Consumed: 2}, result.Counts)
		require.Equal(t, "1,a 2,b", f.Rows("select * from t order by id"))
	}
}

func TestTheRunAfterALostCommitFindsOutWhetherTheWatermarkMoved(t *testing.T) {
	for _, isRequestLost := range []bool{true, false} {
		f := behindRelay(t, testpg.AtCommit(1, isRequestLost))
		require.Equal(t, "commit_unknown", f.Record(forEachRow(readNewRows, insertRow)).FailureType())

		require.Nil(t, f.Record(forEachRow(readNewRows, insertRow)).Error)
		require.Equal(t, "1,a 2,b", f.Rows("select * from t order by id"))
	}
}

func TestAnInfiniteDateMattersOnlyInAColumnThatIsUsed(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	read := node("read", "table.read", `"connection": "db", "query": "select 1 as id, 'infinity'::date as day"`)

	require.Equal(t, "1", f.MustRun(forEachRow(read, "select ${row.id}")).Variable("each.result"))
	require.Equal(t, "too_many_errors", f.Run(forEachRow(read, "select ${row.day}")).FailureType())
}
