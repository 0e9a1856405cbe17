package s3_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakes3"
)

// largeCSV is more than is read to find a file's layout.
var largeCSV = "id,memo\n" + strings.Repeat("1,"+strings.Repeat("x", 997)+"\n", 6000)

func isDownload(r *http.Request) bool {
	return r.Method == http.MethodGet && !r.URL.Query().Has("list-type")
}

// onDownload has a function called before each download, with the number of those before it.
func onDownload(server *fakes3.Server, do func(earlier int, r *http.Request)) {
	var mu sync.Mutex
	count := 0
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isDownload(r) {
			mu.Lock()
			do(count, r)
			count++
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
}

func TestNoPartOfAnObjectIsAskedForTwice(t *testing.T) {
	f, server := onS3(t)
	server.Put("small.csv", []byte("id\n1\n"))
	server.Put("large.csv", []byte(largeCSV))
	f.MustRun(copying("s3", "s3://loads/large.csv", "s3://loads/large.parquet"))
	for key, expected := range map[string]string{"small.csv": "id\n1\n", "large.csv": largeCSV, "large.parquet": largeCSV} {
		var starts []int
		onDownload(server, func(_ int, r *http.Request) {
			var start int
			_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
			starts = append(starts, start)
		})
		f.MustRun(copying("s3", "s3://loads/"+key, "out.csv"))
		require.True(t, expected == f.Read("out.csv"))
		require.IsIncreasing(t, starts, key)
	}
}

func TestAnObjectThatIsReplacedAfterItWasFoundLoadsNothing(t *testing.T) {
	f, server := onS3(t)
	for _, path := range []string{"in.csv", "*.csv"} {
		for replacedAt := range 2 {
			for _, ignoresCondition := range []bool{false, true} {
				server.Put("in.csv", []byte(largeCSV))
				onDownload(server, func(earlier int, r *http.Request) {
					if ignoresCondition {
						r.Header.Del("If-Match")
					}
					if earlier == replacedAt {
						server.Put("in.csv", []byte(strings.ReplaceAll(largeCSV, "x", "y")))
					}
				})
				require.Equal(t, "file_changed", f.Run(copying("s3", "s3://loads/"+path, "out.csv")).FailureType())
				require.NoFileExists(t, f.Path("out.csv"))
			}
		}
	}
}

func TestADamagedDownloadIsNamed(t *testing.T) {
	f, server := onS3(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(bytes.Replace(reply.Body.Bytes(), []byte("2,last"), []byte("2,lost"), 1))
	})
	for _, start := range []string{"id,memo\n", largeCSV} { // in one piece, and in two
		server.Put("in.csv", []byte(start+"2,last\n"))
		result := f.Run(copying("s3", "s3://loads/in.csv", "out.csv"))
		require.Equal(t, "file_unreadable", result.FailureType())
		require.Contains(t, result.Error.Message, "checksum")
	}

	store := openStore(t, server.URL(""))
	object, err := store.Stat(t.Context(), "s3://loads/in.csv")
	require.NoError(t, err)
	contents, err := store.Open(t.Context(), object, 0)
	require.NoError(t, err)
	defer contents.Close()
	_, err = io.Copy(io.Discard, contents)
	require.ErrorContains(t, err, "is damaged (checksum did not match")
}
