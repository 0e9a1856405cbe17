package staging_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
)

// fromBucket returns a script that stages the objects that fit a pattern.
func fromBucket(t *testing.T, files string) (*scripttest.Folder, *fakes3.Server, string) {
	store, f := fakes3.Start(t), scripttest.New(t)
	f.Connections["lake"] = store.URL("")
	replacer := strings.NewReplacer(`"location": "in"`, `"connection": "lake", "location": "s3://`+fakes3.Bucket+`/in"`,
		"lines-*.csv", files)
	return f, store, replacer.Replace(staging(into("lines", "")))
}

func isDownload(r *http.Request) bool {
	return r.Method == http.MethodGet && !r.URL.Query().Has("list-type")
}

func TestOnlyTheFoldersThatAPatternReachesAreListed(t *testing.T) {
	for files, expected := range map[string]struct{ prefix, delimiter, pages string }{
		"*.csv":       {"in/", "/", "a"},
		"lines-*.csv": {"in/lines-", "/", "a"},
		"*/*.csv":     {"in/", "", "b"},
		"**.csv":      {"in/", "", "a b"},
	} {
		f, store, script := fromBucket(t, files)
		store.Put("in/lines-1.csv", []byte("page\na\n"))
		store.Put("in/.lines-2.csv", []byte("page\nhidden\n"))
		store.Put("in/deeper/lines-3.csv", []byte("page\nb\n"))
		var listing atomic.Pointer[url.Values]
		store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Query().Has("list-type") {
				listing.Store(new(r.URL.Query()))
			}
			server.ServeHTTP(w, r)
		})
		f.MustRun(script)
		require.Equal(t, expected.pages, f.Rows("select page from lines order by 1"), files)
		require.Equal(t, expected.prefix+" "+expected.delimiter, listing.Load().Get("prefix")+" "+listing.Load().Get("delimiter"))
	}
}

func TestAnObjectThatIsComparedAndThenLoadedIsDownloadedOnce(t *testing.T) {
	f, store, script := fromBucket(t, "lines-*.csv")
	store.Put("in/lines-1.csv", []byte("page\na\n"))
	store.Put("in/lines-2.csv", []byte("page\nb\n")) // of the same size, so it may be a copy
	var downloads atomic.Int64
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if isDownload(r) {
			downloads.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	require.EqualValues(t, 2, f.MustRun(script).Loaded)
	require.EqualValues(t, 2, downloads.Load())
}

func TestAnObjectThatIsReplacedAfterTheListingIsNotStaged(t *testing.T) {
	f, store, script := fromBucket(t, "lines-*.csv")
	store.Put("in/lines-1.csv", []byte("page\na\n"))
	replace := sync.OnceFunc(func() { store.Put("in/lines-1.csv", []byte("page\nb\n")) })
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".csv") {
			replace()
		}
		server.ServeHTTP(w, r)
	})
	require.Equal(t, "file_changed", f.Run(script).FailureType())
	f.MustRun(script)
	require.Equal(t, "b", f.Rows("select page from lines"))
}
