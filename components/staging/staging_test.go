package staging_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/loadstate"
)

const shop = `{"name": "shop", "location": "in", "schemas": [
	{"name": "orders", "files": "orders-*.csv", "strategy": "file_list", "key": ["id"],
	 "fields": [{"name": "id", "type": "integer"}, {"name": "qty", "type": "integer", "required": true}, {"name": "note", "type": "text"}]},
	{"name": "visits", "files": "visits-*.csv", "strategy": "file_timestamp", "fields": [{"name": "page", "type": "text"}]},
	{"name": "lines", "files": "lines-*.csv", "strategy": "file_list", "fields": [{"name": "page", "type": "text"}]},
	{"name": "prices", "files": "prices.csv", "fields": [{"name": "price", "type": "decimal(8,2)"}]}]}`

// staging returns a script whose Staging node has these schemas, and is followed by SQL that fails while the variable is "broken".
func staging(schemas ...string) string {
	return `{"name": "Night", "variables": [{"name": "then", "default": "select 1"}], "sources": [` + shop +
		`, {"name": "other", "schemas": []}], "nodes": [
		{"id": "stage", "type": "staging", "properties": {"source": "shop", "connection": "db", "schemas": [` + strings.Join(schemas,
		", ") + `]}},
		{"id": "later", "type": "sql", "properties": {"connection": "db", "sql": "${then:raw}"}}],
		"links": [{"from": "stage.success", "to": "later"}]}`
}

func into(schema, more string) string {
	return fmt.Sprintf(`{"schema": %q, "target_table": %[1]q, "skip_old_files": true%s}`, schema, more)
}

// deliver puts a file in the source's folder, stamped with a day of March.
func deliver(t *testing.T, f *scripttest.Folder, name string, day int, contents string) {
	require.NoError(t, os.MkdirAll(f.Path("in"), 0o700))
	f.Write("in/"+name, contents)
	stamp := time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC)
	require.NoError(t, os.Chtimes(f.Path("in/"+name), stamp, stamp))
}

func succeeds(t *testing.T, result scripttest.Result) scripttest.Result {
	t.Helper()
	require.Nil(t, result.Error)
	return result
}

func TestThreeNightsUnderEachAnswer(t *testing.T) {
	const twoNights, threeNights = "1,5 2,9 3,1", "1,5 2,9 3,1 4,4"
	script := staging(into("visits", ""), into("orders", `, "fields": ["qty", "id"], "bulk": true, "over_limit": "ask"`))
	for answer, want := range map[string]struct{ orders, visits string }{
		history.Abort: {twoNights, "a b"}, history.Proceed: {threeNights, "a b c"}, history.Retry: {threeNights + " 5,2", "a b c"},
	} {
		t.Run(answer, func(t *testing.T) {
			scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
				deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,5,x\n2,6,y\n")
				deliver(t, f, "visits-1.csv", 1, "page\na\n")
				require.EqualValues(t, 3, succeeds(t, f.Record(script)).Loaded)

				deliver(t, f, "orders-2.csv", 2, "QTY;ID\n9;2\n1;3\n")
				deliver(t, f, "visits-2.csv", 2, "page\nb\n")
				second := succeeds(t, f.Record(script))
				require.Equal(t, "2 2 3",
					second.Variable("stage.file_count")+" "+second.Variable("stage.skipped_count")+" "+second.Variable(
						"stage.insert_count"))

				deliver(t, f, "orders-3.csv", 3, "id,qty\n4,4\n5,\n")
				deliver(t, f, "visits-3.csv", 3, "page\nc\n")
				third := f.Record(script)
				require.Equal(t, runreport.Waiting, third.Status)
				require.Equal(t, "null_not_allowed", third.RejectCodes())
				require.Equal(t, runreport.Skipped, third.Nodes["later"].Status)
				require.Equal(t, "a b", f.Rows("select page from visits order by 1"), "every schema is rolled back")
				require.Equal(t, "activity_busy", f.Record(script).FailureType())

				if answer == history.Retry {
					third = f.Resolve(third, answer)
					require.Equal(t, runreport.Waiting, third.Status, "the limit is the same")
					deliver(t, f, "orders-3.csv", 4, "id,qty\n4,4\n5,2\n")
				}

				ended := f.Resolve(third, answer)
				require.Equal(t, answer == history.Abort, ended.Status == runreport.Failed, ended.Error)
				require.Equal(t, third.Run, ended.Run)
				require.Equal(t, want.orders, f.Rows("select * from orders order by 1"))
				require.Equal(t, want.visits, f.Rows("select page from visits order by 1"))
				require.Equal(t, "task_not_found", f.Resolve(third, answer).FailureType())
				next := f.Record(script)
				if answer == history.Abort {
					require.Equal(t, runreport.Waiting, next.Status)
				} else {
					require.Zero(t, succeeds(t, next).Read, "an empty night")
				}
			})
		})
	}
}

func TestProceedingTakesTheSameFilesOrAsksAgain(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := staging(into("orders", `, "bulk": true, "over_limit": "ask"`))
	deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,1,\n2,x,\n")
	waiting := f.Record(script)
	deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,7,\n2,x,\n")
	waiting = f.Resolve(waiting, history.Proceed)
	require.Contains(t, waiting.Error.Message, "the input has changed")

	deliver(t, f, "orders-2.csv", 2, "id,qty,note\n3,3,\n")
	succeeds(t, f.Resolve(waiting, history.Proceed))
	require.Equal(t, "1,7", f.Rows("select id, qty from orders"))
	require.EqualValues(t, 1, succeeds(t, f.Record(script)).Loaded)
}

func TestTheActionOnDroppedRecords(t *testing.T) {
	for settings, want := range map[string]runreport.Status{
		`"max_errors": 5, "over_limit": "proceed"`: runreport.Failed, // without bulk load they do not apply
		`"bulk": true`:                                      runreport.Failed,
		`"bulk": true, "max_errors": 1`:                     runreport.Succeeded,
		`"bulk": true, "over_limit": "proceed"`:             runreport.Succeeded,
		`"bulk": true, "over_limit": "ask_strict"`:          runreport.Waiting,
		`"bulk": true, "over_limit": "ask", "max_errors":1`: runreport.Succeeded,
	} {
		f := scripttest.New(t).WithProject()
		deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,1,\n,2,\n")
		result := f.Record(staging(`{"schema": "orders", ` + settings + `}`))
		require.Equal(t, want, result.Status, settings)
		require.Equal(t, []int64{3}, result.RejectLines())
		require.Equal(t, want == runreport.Waiting, result.Task != nil)
		if want == runreport.Waiting {
			require.Equal(t, "wrong_usage", f.Resolve(result, history.Proceed).FailureType())
		}
	}
}

func TestAFileCountsOnlyOnceItsRunHasSucceeded(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		script := staging(into("visits", ""))
		deliver(t, f, "visits-1.csv", 1, "page\na\na\n")
		f.Variables["then"] = "select broken"
		failed := f.Record(script)
		require.EqualValues(t, 2, failed.Loaded)
		entries, err := loadstate.Of(f.Workspace).Ledger()
		require.NoError(t, err)
		require.Empty(t, entries)

		delete(f.Variables, "then")
		require.EqualValues(t, 2, succeeds(t, f.Record(script)).Loaded)
		require.Equal(t, "a a", f.Rows("select page from visits"))
		require.Equal(t, "not_resumable", f.Resume(failed, jobs.Resumption{}).FailureType())

		entries, err = loadstate.Of(f.Workspace).Ledger()
		require.NoError(t, err)
		require.Len(t, entries, 1)
		require.NoError(t, loadstate.Of(f.Workspace).Forget(t.Context(), f.Setup, entries[0]))
		require.EqualValues(t, 2, succeeds(t, f.Record(script)).Loaded)
		require.Equal(t, "a a", f.Rows("select page from visits"))
	})
}

func TestNoChangedOrLateFileIsSkippedWithoutAWord(t *testing.T) {
	for name, c := range map[string]struct {
		file           string
		day            int
		contents       string
		word, schema   string
		want           string
		secondHasCount int64
	}{
		"touched":               {"visits-5.csv", 9, "page\na\n", "the same contents, so it is skipped", "visits", "a", 0},
		"grown":                 {"visits-5.csv", 9, "page\na\nb\n", "in place of its earlier rows", "visits", "a b", 2},
		"delivered again":       {"visits-5.csv", 9, "page\nb\n", "as a new delivery", "visits", "a b", 1},
		"corrected":             {"lines-5.csv", 9, "page\nb\n", "in place of its earlier rows", "lines", "b", 1},
		"changed, with no sign": {"lines-5.csv", 5, "page\nbb\n", "has changed", "lines", "bb", 1},
		"late":                  {"visits-0.csv", 1, "page\nb\n", "arrived late", "visits", "a b", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f, script := scripttest.New(t), staging(into(c.schema, ""))
			deliver(t, f, c.schema+"-5.csv", 5, "page\na\n")
			f.MustRun(script)
			deliver(t, f, c.file, c.day, c.contents)
			second := f.MustRun(script)
			require.Contains(t, second.Log, c.word)
			require.Equal(t, c.secondHasCount, second.Loaded)
			require.NotContains(t, f.MustRun(script).Log, c.word)
			require.Equal(t, c.want, f.Rows("select page from "+c.schema+" order by 1"))
		})
	}
}

func TestTheStagingTableHoldsThisRunsRowsAndTheChosenFields(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,5,it's\n1,6,\"\"\n")
		table := f.MustRun(staging(`{"schema": "orders", "skip_old_files": true}`)).Variable("stage.orders_table")
		require.Equal(t, "1,5,it's 1,6,", f.Rows("select * from "+table+" order by qty"))

		deliver(t, f, "orders-2.csv", 2, "id,qty,note\n2,7,x\n")
		narrower := strings.NewReplacer(`"stage"`, `"renamed"`, `"stage.`, `"renamed.`, "Night",
			"Day").Replace(staging(`{"schema": "orders", "skip_old_files": true, "fields": ["qty"]}`))
		require.Equal(t, table, f.MustRun(narrower).Variable("renamed.orders_table"))
		require.Equal(t, "7", f.Rows("select * from "+table))
		f.MustRun(narrower)
		require.Empty(t, f.Rows("select * from "+table))
	})
}

func TestARunThatFindsNothingNewReadsNoFile(t *testing.T) {
	const files = 300
	f := scripttest.New(t).WithProject()
	script := staging(into("lines", ""))
	for i := range files {
		deliver(t, f, fmt.Sprintf("lines-%d.csv", i), 1, fmt.Sprintf("page,n\nold,%d\n", i))
	}

	require.EqualValues(t, files, succeeds(t, f.Record(script)).Loaded)
	for i := range files { // with the same size and time, so that only reading them would tell
		deliver(t, f, fmt.Sprintf("lines-%d.csv", i), 1, fmt.Sprintf("page,n\nnew,%d\n", i))
	}

	again := succeeds(t, f.Record(script))
	require.Empty(t, again.Files)
	require.NotContains(t, again.Log, ".csv")
	require.Equal(t, "old", f.Rows("select distinct page from lines"))
}

func TestChoicesThatCannotWorkAreInvalid(t *testing.T) {
	for want, schemas := range map[string]string{
		"one node stages only one source":   `{"schema": "orders"}, {"schema": "other.things"}`,
		"needs a Staging node of its own":   `{"schema": "things"}`,
		"needs the strategy file_timestamp": `{"schema": "prices", "skip_old_files": true}`,
		`"id" must be among the fields`:     into("orders", `, "fields": ["qty"]`),
		`has no field "colour"`:             `{"schema": "orders", "fields": ["colour"]}`,
		"is listed twice":                   `{"schema": "orders"}, {"schema": "shop.orders"}`,
	} {
		f := scripttest.New(t)
		problems := f.Engine().Describe(t.Context(), f.Parse(staging(schemas)), false).Problems
		require.Len(t, problems, 1, want)
		require.Contains(t, problems[0].Message, want)
		require.False(t, problems[0].Warning)
	}

	result := scripttest.New(t).Run(staging(`{"schema": "orders", "bulk": true, "over_limit": "ask"}`))
	require.Equal(t, "project_needed", result.FailureType())
	require.Equal(t, "file_not_found", scripttest.New(t).Run(staging(`{"schema": "orders"}`)).FailureType(),
		"a missing folder is no empty night")
}

func TestARehearsalLeavesNoTableAndNoLedger(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		for night, orders := range []string{
			`{"schema": "orders", "skip_old_files": true, "bulk": true, "max_errors": 1}`,
			`{"schema": "orders", "skip_old_files": true, "bulk": true, "max_errors": 1, "fields": ["qty"]}`,
			into("orders", `, "bulk": true, "max_errors": 9, "fields": ["id", "qty"]`), into("orders", `, "bulk": true, "max_errors": 1`),
		} {
			script := staging(into("visits", ""), orders)
			deliver(t, f, fmt.Sprintf("visits-%d.csv", night), night, fmt.Sprintf("page\np%d\n", night))
			deliver(t, f, fmt.Sprintf("orders-%d.csv", night), night, fmt.Sprintf("id,qty,note\n1,%d,\n2,x,\n", night))
			rehearsal := succeeds(t, f.Rehearse(script))
			require.NotZero(t, rehearsal.Rejected)
			require.Equal(t, rehearsal.Counts, succeeds(t, f.Record(script)).Counts)
		}
	})
}

func TestMishapsWithFilesDoubleAndLoseNoRow(t *testing.T) {
	f := scripttest.New(t)
	script := staging(into("visits", `, "bulk": true, "max_errors": 1`))
	holds := func(want, word string) {
		t.Helper()
		require.Contains(t, f.MustRun(script).Log, word)
		require.Equal(t, want, f.Rows("select page from visits order by 1"))
	}
	deliver(t, f, "visits-20260101.csv", 1, "page,n\na,1\nb\n")
	holds("a", "dropped: 1")
	deliver(t, f, "visits-20260101.csv", 2, "page,n\na,2\nb,2\n")
	holds("a b", "in place of its earlier rows")
	deliver(t, f, "visits-20260101.csv", 3, "")
	holds("a b", "is empty")
	deliver(t, f, "visits-20260101.csv", 4, "page,n\na,2\nb,2\n")
	holds("a b", "the same contents")

	deliver(t, f, "visits-20260102.csv", 5, "page\nc\n")
	f.Variables["then"] = "select broken"
	require.NotNil(t, f.Run(script).Error)
	delete(f.Variables, "then")
	require.NoError(t, os.Rename(f.Path("in/visits-20260102.csv"), f.Path("in/visits-20260103.csv")))
	holds("a b c", "rows removed")

	f.Exec("drop table visits")
	holds("a b c", "is gone")
}

func TestPartitionFoldersAndANewColumn(t *testing.T) {
	const script = `{"sources": [{"name": "lake", "location": "in", "schemas": [{"name": "sales", "files": "**/*.csv",
		"strategy": "file_list",
		"fields": [{"name": "year", "type": "integer"}, {"name": "item", "type": "text"}, {"name": "qty", "type": "integer"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "lake", "connection": "db",
		"schemas": [{"schema": "sales", "target_table": "sales", "skip_old_files": true}]}}]}`
	f := scripttest.New(t)
	for _, folder := range []string{"in/year=2030", "in/year=2031/late"} {
		require.NoError(t, os.MkdirAll(f.Path(folder), 0o700))
	}

	deliver(t, f, "year=2030/a.csv", 1, "Sales\n\nitem,qty\nhook,3\nrope,2\nTotal,5\n")
	require.Empty(t, f.MustRun(script).Nodes["stage"].Remarks)

	deliver(t, f, "year=2031/late/a.csv", 2, "item,qty,colour\nsaw,1,red\n")
	require.Regexp(t, "year=2031/late/a.csv .* left out: colour", f.MustRun(script).Nodes["stage"].Remarks)
	require.Equal(t, "2030,hook,3 2030,rope,2 2031,saw,1", f.Rows("select year, item, qty from sales order by item"))

	deliver(t, f, "year=2031/b.csv", 3, "item,qty\nawl,1\nadze,2\nTotal,4\n")
	answer := f.Run(script).Error.Answers[0]
	require.Equal(t, "lake sales skip", answer.Source+" "+answer.Schema+" "+answer.Properties["extra_rows"])
}

func TestAJSONFileWithNoValueForAFieldKeepsTheStoredOnes(t *testing.T) {
	script := strings.Replace(staging(into("orders", "")), "orders-*.csv", "orders-*.jsonl", 1)
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		deliver(t, f, "orders-1.jsonl", 1, `{"id":1,"qty":5,"note":"first"}`)
		succeeds(t, f.Record(script))
		deliver(t, f, "orders-2.jsonl", 2, `{"id":1,"qty":6}`)
		require.Regexp(t, "orders-2.jsonl has these keys: note", succeeds(t, f.Record(script)).Nodes["stage"].Remarks)
		require.Equal(t, "1,6,first", f.Rows("select * from orders"))
	})
}
