package staging_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/loadstate"
)

func plainly(schema, more string) string {
	return staging(fmt.Sprintf(`{"schema": %q, "target_table": %[1]q%s}`, schema, more))
}

func stops(t *testing.T, result scripttest.Result, option string) {
	t.Helper()
	require.Equal(t, "delivery_in_doubt", result.FailureType())
	require.Contains(t, result.Error.Message, option)
}

func TestAFilesRowsNeverStandTwice(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		deliver(t, f, "lines-1.csv", 1, "page\na\n")
		require.EqualValues(t, 1, f.MustRun(plainly("lines", "")).Loaded)
		require.Zero(t, f.MustRun(plainly("lines", "")).Loaded, "old files are skipped by default")
		for _, name := range []string{"lines-1.csv", "lines-done.csv"} {
			require.NoError(t, os.Rename(f.Path("in/lines-1.csv"), f.Path("in/"+name)))
			require.EqualValues(t, 1, f.MustRun(plainly("lines", `, "skip_old_files": false`)).Loaded)
			require.Equal(t, "a", f.Rows("select page from lines"))
		}
	})
}

func TestARenamedFileDoesNotLoadAgain(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		script := plainly("lines", "")
		deliver(t, f, "lines-now.csv", 1, "page\na\n")
		succeeds(t, f.Record(script))
		require.NoError(t, os.Rename(f.Path("in/lines-now.csv"), f.Path("in/lines-it's {old}.csv")))
		deliver(t, f, "lines-now.csv", 2, "page\nb\n") // as a log is rotated
		for range 2 {
			succeeds(t, f.Record(script))
			require.Equal(t, "a b", f.Rows("select page from lines order by 1"))
		}
		entries, err := loadstate.Of(f.Workspace).Ledger()
		require.NoError(t, err)
		require.Equal(t, "lines-it's {old}.csv", entries[0].Name)
	})
}

func TestTheSameContentsAsANewDeliveryIsADoubt(t *testing.T) {
	for answer, want := range map[string]string{"skip": "a", "load": "a a"} {
		for _, archived := range []bool{false, true} {
			f := scripttest.New(t)
			deliver(t, f, "lines-1.csv", 1, "page\na\n")
			deliver(t, f, "lines-empty1.csv", 1, "page\n")
			deliver(t, f, "lines-empty2.csv", 2, "page\n")
			f.MustRun(plainly("lines", ""))
			if archived {
				require.NoError(t, os.Remove(f.Path("in/lines-1.csv")))
			}

			deliver(t, f, "lines-2.csv", 2, "page\na\n")
			stopped := f.Run(plainly("lines", ""))
			stops(t, stopped, "same_contents")
			require.Equal(t, 1, stopped.Error.Answers[0].Item)
			f.MustRun(plainly("lines", `, "same_contents": "`+answer+`"`))
			f.MustRun(plainly("lines", ""))
			require.Equal(t, want, f.Rows("select page from lines"))
		}
	}
}

func TestARenamedSourceDoublesNoRow(t *testing.T) {
	f := scripttest.New(t)
	deliver(t, f, "lines-1.csv", 1, "page\na\n")
	f.MustRun(plainly("lines", ""))
	stops(t, f.Run(strings.ReplaceAll(plainly("lines", ""), `"shop"`, `"store"`)), "another activity")
	require.Equal(t, "a", f.Rows("select page from lines"))
}

func TestAnOldFileNeverOverwritesANewerOnesRows(t *testing.T) {
	for _, strategy := range []string{"file_list", "file_timestamp"} {
		scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
			script := strings.Replace(plainly("orders", `, "fields": ["id", "qty"], "bulk": true, "max_errors": 9`),
				"file_list", strategy, 1)
			holds := func(want string) scripttest.Result {
				t.Helper()
				result := succeeds(t, f.Record(script))
				require.Equal(t, want, f.Rows("select * from orders order by 1"))
				return result
			}
			deliver(t, f, "orders-2026-1-1.csv", 1, "id,qty\n1,1\n2,1\n3,1\n")
			deliver(t, f, "orders-2026-1-10.csv", 10, "id,qty\n1,10\n4,\n")
			holds("1,10 2,1 3,1")
			require.NoError(t, os.Remove(f.Path("in/orders-2026-1-10.csv")))

			deliver(t, f, "orders-2026-1-9.csv", 9, "id,qty\n1,9\n2,9\n4,9\n")
			require.EqualValues(t, 1, holds("1,10 2,9 3,1 4,9").Filtered, "the newer file's row 4 was dropped")

			for day := 20; day < 22; day++ {
				deliver(t, f, "orders-2026-1-1.csv", day, fmt.Sprintf("id,qty\n1,%d\n2,%[1]d\n3,%[1]d\n", day))
				holds(fmt.Sprintf("1,10 2,9 3,%d 4,9", day))
			}
		})
	}
}

func TestNamesThatDoNotTellWhichFileIsNewerAreADoubt(t *testing.T) {
	for _, names := range [][2]string{
		{"nov", "dec"}, {"31-01-2026", "01-02-2026"}, {"1231", "0101"},
		{"30.01.26", "01.02.26"}, {"300126", "010226"}, {"shop2-20260101", "shop1-20260102"}, {"wk52", "wk01"}, {"999", "001"},
	} {
		for answer, want := range map[string]string{"name": "1", "arrival": "2"} {
			f := scripttest.New(t)
			deliver(t, f, "orders-"+names[0]+".csv", 1, "id,qty,note\n1,1,\n")
			f.MustRun(plainly("orders", ""))
			deliver(t, f, "orders-"+names[1]+".csv", 2, "id,qty,note\n1,2,\n")
			stops(t, f.Run(plainly("orders", "")), "file_order")
			f.MustRun(plainly("orders", `, "file_order": "`+answer+`"`))
			require.Equal(t, want, f.Rows("select qty from orders"))
		}
	}
}

func TestAFileThatIsOverwrittenEachNight(t *testing.T) {
	script := func(more string) string {
		return strings.Replace(plainly("orders", more), "file_list", "file_timestamp", 1)
	}
	f := scripttest.New(t)
	deliver(t, f, "orders-store1001.csv", 1, "id,qty,note\n1,1,\n")
	deliver(t, f, "orders-store1002.csv", 2, "id,qty,note\n1,2,\n")
	f.MustRun(script(""))
	deliver(t, f, "orders-store1001.csv", 3, "id,qty,note\n1,3,\n")
	stops(t, f.Run(script("")), "when_changed")
	f.MustRun(script(`, "when_changed": "add"`))
	require.Equal(t, "3", f.Rows("select qty from orders"))
}

func TestAFileLoadedBeforeKeysWereKeptIsLoadedAgainAfterALateOne(t *testing.T) {
	f, script := scripttest.New(t), plainly("orders", "")
	deliver(t, f, "orders-3.csv", 3, "id,qty,note\n1,3,\n")
	f.MustRun(script)
	f.Exec("delete from stevedore_ledger where part < 0")
	deliver(t, f, "orders-2.csv", 4, "id,qty,note\n1,2,\n2,2,\n")
	require.NoError(t, os.Rename(f.Path("in/orders-3.csv"), f.Path("archived.csv")))
	stops(t, f.Run(script), "Put that file back")
	require.NoError(t, os.Rename(f.Path("archived.csv"), f.Path("in/orders-3.csv")))
	f.MustRun(script)
	require.Equal(t, "1,3 2,2", f.Rows("select id, qty from orders order by 1"))
}

func TestAChangedFileOfTheStrategyFull(t *testing.T) {
	for answer, want := range map[string]string{"replace": "1 3", "add": "1 1 2 3"} {
		f := scripttest.New(t)
		deliver(t, f, "prices.csv", 1, "price\n1\n2\n")
		f.MustRun(plainly("prices", ""))
		f.MustRun(plainly("prices", ""))
		deliver(t, f, "prices.csv", 2, "price\n1\n3\n")
		stops(t, f.Run(plainly("prices", "")), "when_changed")
		f.MustRun(plainly("prices", `, "when_changed": "`+answer+`"`))
		require.Equal(t, want, f.Rows("select cast(price as integer) as n from prices order by 1"))
	}
}

func stagingTable(strategy, more string) string {
	return `{"sources": [{"name": "erp", "connection": "erp", "schemas": [{"name": "events", "table": "src", "strategy": "` + strategy +
		`", "watermark": "id", "fields": [{"name": "id", "type": "integer"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "erp", "connection": "db",
		"schemas": [{"schema": "events", "target_table": "events"` + more + `}]}}]}`
}

func withTable(t *testing.T, f *scripttest.Folder) *scripttest.Folder {
	source := scripttest.New(t)
	source.Exec("create table src (id integer); insert into src values (1)")
	f.Connections["erp"] = source.Connections["db"]
	return source
}

func TestForgettingATableDoublesNoRow(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		source, script := withTable(t, f), stagingTable("watermark", "")
		succeeds(t, f.Record(script))
		source.Exec("insert into src values (2)")
		succeeds(t, f.Record(script))
		entries, err := loadstate.Of(f.Workspace).Ledger()
		require.NoError(t, err)
		require.NoError(t, loadstate.Of(f.Workspace).Forget(t.Context(), f.Setup, entries[1]))
		require.EqualValues(t, 2, succeeds(t, f.Record(script)).Loaded)
		require.Zero(t, succeeds(t, f.Record(script)).Loaded)
		require.Equal(t, "1 2", f.Rows("select id from events order by 1"))

		withTable(t, f)
		require.Equal(t, "watermark_in_doubt", f.Record(script).FailureType(), "the mark is of another database")
	})
}

func TestAWholeTableIsNotAddedToItself(t *testing.T) {
	f := scripttest.New(t)
	withTable(t, f)
	f.MustRun(stagingTable("full", ""))
	stops(t, f.Run(stagingTable("full", "")), "when_changed")
	f.MustRun(stagingTable("full", `, "when_changed": "replace"`))
	require.Equal(t, "1", f.Rows("select id from events"))
}

func TestAnS3PrefixThatHasNeverHeldAFileIsAnError(t *testing.T) {
	store, f := fakes3.Start(t), scripttest.New(t)
	f.Connections["lake"] = store.URL("")
	script := strings.Replace(plainly("lines", ""), `"location": "in"`, `"connection": "lake", "location": "s3://`+fakes3.Bucket+`/in"`, 1)
	require.Equal(t, "file_not_found", f.Run(script).FailureType())
	store.Put("in/lines-1.csv", []byte("page\na\n"))
	f.MustRun(script)
	store.Delete("in/lines-1.csv")
	require.Zero(t, f.MustRun(script).Read, "its files have been archived")
}

func TestAHeaderThatIsTurnedOffInTextStillNamesEveryColumn(t *testing.T) {
	for _, header := range []string{`"false"`, `"${has_header}"`} {
		f := scripttest.New(t)
		deliver(t, f, "a.csv", 1, "1,Ann,Oakby\n")
		f.MustRun(`{"variables": [{"name": "has_header", "type": "boolean", "default": false}],
			"sources": [{"name": "s", "location": "in", "schemas": [{"name": "people", "files": "*.csv", "options": {"header": ` + header +
			`},
				"fields": [{"name": "id", "type": "integer"}, {"name": "name", "type": "text"}, {"name": "city", "type": "text"}]}]}],
			"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "s", "connection": "db",
			"schemas": [{"schema": "people", "target_table": "people", "fields": ["id", "city"]}]}}]}`)
		require.Equal(t, "1,Oakby", f.Rows("select id, city from people"))
	}
}

// The ledger is a second guard, for a run that has lost the session which held its lock.
func TestALedgerEntryCannotBeWrittenOverAnotherRuns(t *testing.T) {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	deliver(t, f, "lines-1.csv", 1, "page\na\n")
	f.MustRun(plainly("lines", ""))
	deliver(t, f, "lines-2.csv", 2, "page\nb\n")
	f.Exec(`create function rival() returns trigger language plpgsql as $$ begin
			insert into stevedore_ledger (activity, entry, part, attempt)
			select activity, 2, 0, 'RIVAL' from stevedore_ledger where entry = 1; return new; end $$;
		create trigger rival before insert on lines for each row execute function rival()`)
	require.Equal(t, "activity_busy", f.Run(plainly("lines", "")).FailureType())
	require.Equal(t, "a", f.Rows("select page from lines"))
}
