package staging_test

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/history"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testzip"
)

// withOptions gives every file of a schema to it, and it some options of Read file.
func withOptions(script, schema, options string) string {
	return strings.Replace(script, `"`+schema+`-*.csv"`, `"`+schema+`*", "options": {`+options+`}`, 1)
}

func TestAnArchiveIsOneEntryOfTheLedger(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("orders", `, "bulk": true, "max_errors": 1`)), "orders", `"members": "*.csv"`)
	deliver(t, f, "orders-1.zip", 1, testzip.Of(t, "a.csv", "id,qty,note\n1,5,\n", "b.csv", "id,qty,note\n2,6,\n3,,\n", "c.dat", "x"))
	first := succeeds(t, f.Record(script))
	require.Equal(t, "in/orders-1.zip/b.csv line 3", first.Rejects[0].Place())
	require.Equal(t, "1,5 2,6", f.Rows("select id, qty from orders order by 1"))
	require.Equal(t, "orders-1.zip", f.Rows("select name from stevedore_ledger where part = 0"))
	require.Zero(t, succeeds(t, f.Record(script)).Read)
}

func TestALoadedFileThatHasBeenZippedIsSkipped(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("lines", "")), "lines", "")
	deliver(t, f, "lines-1.csv", 1, "page\na\n")
	succeeds(t, f.Record(script))
	deliver(t, f, "lines-1.csv.zip", 2, testzip.Of(t, "lines-1.csv", "page\na\n"))
	succeeds(t, f.Record(script))
	require.Equal(t, "a", f.Rows("select page from lines"))
}

func TestAnArchiveInAStoreIsDownloadedOnce(t *testing.T) {
	f, store, script := fromBucket(t, `*", "options": {"on_unreadable": "set_aside", "marker": "{stem}.go", "wait_seconds": 0}, "table": "`)
	store.Put("in/1.zip", []byte(testzip.Of(t, "a.csv", "page\na\n", "b.csv", "page\nb\n")))
	for _, name := range []string{"1.go", "2.zip", "3.zip.part"} {
		store.Put("in/"+name, []byte("half"))
	}

	var downloads atomic.Int64
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isDownload(r) && strings.HasSuffix(r.URL.Path, ".zip") {
			downloads.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	require.EqualValues(t, 2, f.MustRun(script).Loaded)
	require.EqualValues(t, 1, downloads.Load())
}

func TestAFileWaitsForItsMarker(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("lines", "")), "lines", `"marker": "{name}.done", "wait_seconds": 0`)
	deliver(t, f, "lines-1.csv", 1, "page\na\n")
	deliver(t, f, "lines-1.csv.done", 1, "complete")
	deliver(t, f, "lines-2.csv", 1, "page\nhal")
	deliver(t, f, "lines-3.csv.part", 1, "page\nhal")
	first := succeeds(t, f.Record(script))
	require.Contains(t, first.Log, "in/lines-2.csv is left for the next run")
	require.Contains(t, first.Log, "in/lines-3.csv.part is left out")
	require.Equal(t, "a", f.Rows("select page from lines"))

	require.NoError(t, os.Remove(f.Path("in/lines-1.csv.done")))
	deliver(t, f, "lines-2.csv", 2, "page\nhalf\n")
	deliver(t, f, "lines-2.csv.done", 2, "")
	require.NotContains(t, succeeds(t, f.Record(script)).Log, "left for the next run", "a loaded file needs no marker")
	require.Equal(t, "a half", f.Rows("select page from lines order by 1"))
}

func TestARotatedFileThatIsNotReadyIsNotLoadedTwice(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("lines", "")), "lines", `"marker": "{name}.done", "wait_seconds": 0`)
	deliver(t, f, "lines.csv", 1, "page\na\n")
	deliver(t, f, "lines.csv.done", 9, "")
	succeeds(t, f.Record(script))

	deliver(t, f, "lines-1.csv", 2, "page\na\nb\n")
	deliver(t, f, "lines.csv", 3, "page\nc\n")
	succeeds(t, f.Record(script))
	deliver(t, f, "lines-1.csv.done", 9, "")
	succeeds(t, f.Record(script))
	require.Equal(t, "a b c", f.Rows("select page from lines order by 1"))
}

func TestAnUnreadableFileChangesNothing(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("lines", "")), "lines", `"on_unreadable": "set_aside"`)
	deliver(t, f, "lines-1.xml", 1, "<lines><line page='a'/></lines>")
	succeeds(t, f.Record(script))

	deliver(t, f, "lines-1.xml", 2, "<lines><line page='b'/>")
	deliver(t, f, "lines-2.csv", 2, "other\nx\n")
	deliver(t, f, "lines-3.csv", 2, "page\nc\n")
	second := succeeds(t, f.Record(script))
	require.Equal(t, "file_set_aside file_set_aside", second.RejectCodes())
	require.Len(t, second.Files, 1)
	require.Equal(t, "a c", f.Rows("select page from lines order by 1"))

	deliver(t, f, "lines-1.xml", 3, "<lines><line page='b'/></lines>")
	deliver(t, f, "lines-2.csv", 3, "page\nd\n")
	require.Empty(t, succeeds(t, f.Record(script)).Rejects)
	require.Equal(t, "b c d", f.Rows("select page from lines order by 1"))
}

func TestADecisionToProceedHoldsBesideAnUnreadableFile(t *testing.T) {
	f := scripttest.New(t).WithProject()
	script := withOptions(staging(into("orders", `, "bulk": true, "over_limit": "ask"`)), "orders", `"on_unreadable": "set_aside"`)
	deliver(t, f, "orders-1.csv", 1, "id,qty,note\n1,1,\n2,x,\n")
	deliver(t, f, "orders-2.zip", 1, "damaged")
	require.EqualValues(t, 1, succeeds(t, f.Resolve(f.Record(script), history.Proceed)).Loaded)
}
