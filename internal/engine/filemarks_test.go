package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var readNewRows = node("read", "table.read", `"connection": "db", "table": "t", "watermark": "k"`)

func newFolderWithRows(t *testing.T) outputFolder {
	f := newOutputFolder(t, false)
	f.Exec("create table t (k integer primary key); insert into t values (1)")
	f.Variables["today"] = "2026-01-31"
	return f
}

func TestOneRunsNewRowsAreNotMixedWithAnothersSplitFiles(t *testing.T) {
	f := newFolderWithRows(t)
	splitting := func(path string) string {
		return scriptOf("", []string{readNewRows, f.writer("split", path, byKey)}, "read > split")
	}
	require.Contains(t, f.Record(splitting("x.csv")).Error.Message, "put ${run_id} in its path")

	require.Nil(t, f.Record(splitting("${today}.csv")).Error)
	f.Exec("insert into t values (2)")
	require.Contains(t, f.Record(splitting("${today}.csv")).Error.Message, "has the rows of an earlier run")

	f.Variables["today"] = "2026-02-01"
	require.Nil(t, f.Record(splitting("${today}.csv")).Error)
	require.Equal(t, map[string]string{"2026-01-31_1.csv": "1\n", "2026-02-01_2.csv": "2\n"}, f.outputs())
}

func TestAnEarlierStageCannotReplaceADatedWorkbookOfNewRows(t *testing.T) {
	f := newFolderWithRows(t)
	report := func(settings string) string {
		return scriptOf(settings, []string{
			read("b", "b.csv"), f.writer("toB", "${today}.xlsx", `"sheet": "B"`),
			readNewRows, f.writer("new", "${today}.xlsx", `"sheet": "New"`),
		}, "b > toB", "read > new")
	}
	require.Contains(t, f.Record(report("")).Error.Message, "set transaction to script")

	require.Nil(t, f.Record(report(`"transaction": "script"`)).Error)
	f.Exec("insert into t values (2)")
	require.Contains(t, f.Record(report(`"transaction": "script"`)).Error.Message, "has the rows of an earlier run")
	require.Equal(t, []string{sheetB, "New [[k] [1]]"}, f.sheetsOf("2026-01-31.xlsx"))
}
