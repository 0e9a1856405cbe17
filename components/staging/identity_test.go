package staging_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func TestNamesThatTellWhichFileIsNewer(t *testing.T) {
	for _, names := range [][2]string{
		{"20260201", "20260131"}, {"2026-02-01_0900", "2026-01-31_2300"}, {"2026-W01", "2025-W52"}, {"s7-20260201", "s7-20260131"},
		{"0103", "0102"}, {"10", "9"}, {"3", "1"}, {"004000", "000001"},
	} {
		f := scripttest.New(t)
		deliver(t, f, "orders-"+names[0]+".csv", 1, "id,qty,note\n1,1,\n")
		f.MustRun(plainly("orders", ""))
		deliver(t, f, "orders-"+names[1]+".csv", 2, "id,qty,note\n1,2,\n")
		f.MustRun(plainly("orders", ""))
		require.Equal(t, "1", f.Rows("select qty from orders"), names)
	}
}

func TestADroppedRecordDoesNotMakeTheNextDeliveryACorrection(t *testing.T) {
	for answer, want := range map[string]string{"add": "a c", "replace": "c"} {
		f, dropping := scripttest.New(t), `, "bulk": true, "max_errors": 1`
		deliver(t, f, "visits-export.csv", 1, "page,n\na,1\nb\n")
		f.MustRun(plainly("visits", dropping))
		deliver(t, f, "visits-export.csv", 2, "page,n\nc,1\n")
		stops(t, f.Run(plainly("visits", dropping)), "when_changed")
		f.MustRun(plainly("visits", dropping+`, "when_changed": "`+answer+`"`))
		require.Equal(t, want, f.Rows("select page from visits order by 1"))
	}
}

func TestAFileThatGrowsAndIsRotatedLoadsEachRowOnce(t *testing.T) {
	f := scripttest.New(t)
	deliver(t, f, "visits-now.csv", 1, "page\na\n")
	f.MustRun(plainly("visits", ""))
	deliver(t, f, "visits-now-1.csv", 2, "page\na\nb\n")
	deliver(t, f, "visits-now.csv", 3, "page\nc\n")
	for range 2 {
		f.MustRun(plainly("visits", ""))
		require.Equal(t, "a b c", f.Rows("select page from visits order by 1"))
	}
}

func TestAFileThatIsCompressedDoesNotLoadAgain(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := packer.Write([]byte("page\na\n"))
	require.NoError(t, err)
	require.NoError(t, packer.Close())

	f := scripttest.New(t)
	script := func(more string) string { return strings.ReplaceAll(plainly("lines", more), "*.csv", "*.csv*") }
	deliver(t, f, "lines-1.csv", 1, "page\na\n")
	f.MustRun(script(""))
	require.NoError(t, os.Remove(f.Path("in/lines-1.csv")))
	deliver(t, f, "lines-1.csv.gz", 1, packed.String())
	for _, more := range []string{"", "", `, "skip_old_files": false`} {
		f.MustRun(script(more))
		require.Equal(t, "a", f.Rows("select page from lines"))
	}

	f.Exec("drop table lines")
	f.MustRun(script(""))
	require.Equal(t, "a", f.Rows("select page from lines"))
}

func TestARenamedSourceDoesNotBringBackAnOldFilesValues(t *testing.T) {
	f := scripttest.New(t)
	deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,1,\n")
	deliver(t, f, "orders-2.csv", 2, "id,qty,note\n1,2,\n")
	f.MustRun(plainly("orders", ""))
	require.NoError(t, os.Remove(f.Path("in/orders-2.csv")))
	stops(t, f.Run(strings.ReplaceAll(plainly("orders", ""), `"shop"`, `"store"`)), "another activity")
	require.Equal(t, "2", f.Rows("select qty from orders"))
}

func TestEveryActivityFillsATableThatIsGone(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		lines := `{"schema": "lines", "target_table": "pages"}`
		visits := `{"schema": "visits", "target_table": "pages"}`
		deliver(t, f, "lines-1.csv", 1, "page\na\n")
		deliver(t, f, "visits-1.csv", 1, "page\nb\n")
		for _, scripts := range [][]string{{staging(lines), staging(visits)}, {staging(visits), staging(lines)}, {staging(lines, visits)}} {
			f.Exec("drop table if exists pages")
			for _, script := range scripts {
				f.MustRun(script)
			}
			require.Equal(t, "a b", f.Rows("select page from pages order by 1"))
		}
	})
}

func TestAWatermarksTableThatIsCreatedAgainIsFilledAgain(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		withTable(t, f)
		script := stagingTable("watermark", "")
		f.MustRun(script)
		f.Exec("delete from events")
		require.Zero(t, f.MustRun(script).Loaded, "it was only emptied")
		f.Exec("drop table events; create table events (id integer)")
		if strings.HasPrefix(f.Connections["db"], "sqlite") {
			require.Equal(t, "watermark_in_doubt", f.Run(script).FailureType())
			script = strings.Replace(script, `"strategy"`, `"options": {"on_change": "same_mark"}, "strategy"`, 1)
			require.Zero(t, f.MustRun(script).Loaded)
			return
		}

		require.EqualValues(t, 1, f.MustRun(script).Loaded)
	})
}

func TestAChangedFileGoesIntoATableThatHasBeenEmptied(t *testing.T) {
	f := scripttest.New(t)
	deliver(t, f, "prices.csv", 1, "price\n1\n")
	f.MustRun(plainly("prices", ""))
	f.Exec("delete from prices")
	deliver(t, f, "prices.csv", 2, "price\n2\n")
	f.MustRun(plainly("prices", ""))
	require.Equal(t, "2", f.Rows("select cast(price as integer) as n from prices"))
}

func TestTwoSchemasOfOneNodeCannotBothLoadAFileIntoATable(t *testing.T) {
	script := strings.Replace(staging(into("visits", ""), `{"schema": "lines", "target_table": "visits"}`), "lines-*.csv",
		"visits-*.csv", 1)
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		deliver(t, f, "visits-1.csv", 1, "page\na\n")
		result := f.Run(script)
		require.NotNil(t, result.Error)
		require.Contains(t, result.Error.Message, "from another activity")
	})
}
