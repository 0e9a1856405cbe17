package s3_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
)

func onS3(t *testing.T) (*scripttest.Folder, *fakes3.Server) {
	f := scripttest.New(t)
	server := fakes3.Start(t)
	f.Connections["s3"] = server.URL("")
	return f, server
}

// copying returns a script that copies rows from one path to another, through a connection if there is one.
func copying(connection, from, to string) string {
	node := func(id, path string) string {
		if !strings.HasPrefix(path, "s3:") {
			return fmt.Sprintf(`{"id": %q, "type": "file.%[1]s", "properties": {"path": %q}}`, id, path)
		}
		return fmt.Sprintf(`{"id": %q, "type": "file.%[1]s", "properties": {"path": %q, "connection": %q}}`, id, path, connection)
	}
	return `{"nodes": [` + node("read", from) + ", " + node("write", to) + `], "links": [{"from": "read", "to": "write"}]}`
}

func stored(server *fakes3.Server, key string) string {
	contents, _ := server.Get(key)
	return string(contents)
}

func TestFilesAreReadAndWrittenInABucket(t *testing.T) {
	f, server := onS3(t)
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, _ = compressor.Write([]byte("id\n2\n"))
	require.NoError(t, compressor.Close())
	server.Put("in/a 100%+é#.csv", []byte("id\n1\n"))
	server.Put("in/a 100%+é#.csv.bak", []byte("id\n9\n"))
	server.Put("in/b.csv.gz", compressed.Bytes())
	server.Put("in/c.csv", []byte("id\n3\n"))
	server.Put("in/deeper/d.csv", []byte("id\n9\n"))
	for from, expected := range map[string]string{"in/a 100%+é#.csv": "id\n1\n", "in/b.csv.gz": "id\n2\n", "in/*.csv": "id\n1\n3\n"} {
		f.MustRun(copying("s3", "s3://loads/"+from, "s3://loads/out/a b%.csv"))
		require.Equal(t, expected, stored(server, "out/a b%.csv"))
	}
}

func TestTwoStarsReachEveryFolderAndPartitionsGiveColumns(t *testing.T) {
	f, server := onS3(t)
	server.Put("in/year=2030/a.csv", []byte("id\n1\n"))
	server.Put("in/year=2031/late/b.csv", []byte("id\n2\n"))
	server.Put("in/year=2031/_temporary/c.csv", []byte("id\n9\n"))
	server.Put("input/year=2032/d.csv", []byte("id\n9\n"))
	f.MustRun(copying("s3", "s3://loads/in/**/*.csv", "out.csv"))
	require.Equal(t, "id,year\n1,2030\n2,2031\n", f.Read("out.csv"))
}

func TestAFailedStageLeavesTheObjectAsItWas(t *testing.T) {
	f, server := onS3(t)
	server.Put("in.csv", []byte("id,memo\n1,a\n2,b\n3,c\n4,d,extra\n"))
	server.Put("out.csv", []byte("old"))
	result := f.Run(copying("s3", "s3://loads/in.csv", "s3://loads/out.csv"))
	require.Equal(t, "too_many_errors", result.FailureType())
	require.Equal(t, "s3://loads/in.csv:5", fmt.Sprint(result.Rejects[0].File, ":", result.Rejects[0].Line))
	require.Equal(t, "old", stored(server, "out.csv"))
}

func TestWithNoConnectionTheUsualChainApplies(t *testing.T) {
	f, server := onS3(t)
	server.Put("in.csv", []byte("id\n1\n"))
	t.Setenv("AWS_ENDPOINT_URL_S3", server.Endpoint)
	require.Contains(t, f.Run(copying("", "s3://loads/in.csv", "out.csv")).Error.Message, "found no AWS credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", fakes3.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", fakes3.SecretKey)
	f.MustRun(copying("", "s3://loads/in.csv", "s3://loads/out.csv"))
	require.Equal(t, "id\n1\n", stored(server, "out.csv"))
}

func TestALargeFileGoesUpInParts(t *testing.T) {
	f, server := onS3(t)
	csv := "memo\n" + strings.Repeat(strings.Repeat("x", 999)+"\n", 20_000)
	f.Write("in.csv", csv)
	f.MustRun(copying("s3", "in.csv", "s3://loads/out.csv"))
	require.True(t, csv == stored(server, "out.csv"))
}

func TestABrokenDownloadCarriesOnUnlessTheObjectChanged(t *testing.T) {
	f, server := onS3(t)
	csv := "id\n"
	for id := range 2000 {
		csv += fmt.Sprintln(id)
	}

	breakOff := func(then func()) {
		server.Put("in.csv", []byte(csv))
		server.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			reply := httptest.NewRecorder()
			server.ServeHTTP(reply, r)
			for name, values := range reply.Header() {
				w.Header()[name] = values
			}
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Next(3000))
			if reply.Body.Len() > 0 {
				then()
			}
		})
	}
	breakOff(func() {})
	f.MustRun(copying("s3", "s3://loads/in.csv", "out.csv"))
	require.Equal(t, csv, f.Read("out.csv"))
	var changes atomic.Int64 // every download meets a change, whichever request comes first
	breakOff(func() { server.Put("in.csv", fmt.Appendln([]byte(csv), changes.Add(1))) })
	require.Equal(t, "file_changed", f.Run(copying("s3", "s3://loads/in.csv", "out.csv")).FailureType())
}

func TestFailuresAreNamed(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	f, server := onS3(t)
	server.Put("in.csv", []byte("id\n1\n"))
	closed := httptest.NewServer(nil)
	closed.Close()
	good := server.URL("")
	for _, c := range []struct{ url, from, to, failure, reason string }{
		{good, "s3://loads/none.csv", "out.csv", "file_not_found", "s3://loads/none.csv"},
		{good, "s3://other/in.csv", "out.csv", "file_not_found", "bucket"},
		{good, "s3://loads", "out.csv", "invalid_property", "s3://bucket/key"},
		{good, "s3://loads/in.csv", "s3://other/out.csv", "file_not_found", "bucket"},
		{strings.Replace(good, fakes3.AccessKey, "AKIAWRONG", 1), "s3://loads/in.csv", "out.csv", "store_refused", "refused the keys"},
		{good + "&regoin=x", "s3://loads/in.csv", "out.csv", "invalid_url", `no option "regoin"`},
		{good + "&sse=rot13", "s3://loads/in.csv", "out.csv", "invalid_url", "must be one of"},
		{good + "&sse=AES256&kms_key=k", "s3://loads/in.csv", "out.csv", "invalid_url", "use aws:kms"},
		{good + "&anonymous=true", "s3://loads/in.csv", "out.csv", "invalid_url", "takes no keys"},
		{"s3://key@loads?endpoint=" + server.Endpoint, "s3://loads/in.csv", "out.csv", "invalid_url", "or neither"},
		{"s3://key:hidden@loads?endpoint=" + closed.URL, "s3://loads/in.csv", "out.csv", "server_unreachable", closed.URL},
	} {
		f.Connections["s3"] = c.url
		result := f.Run(copying("s3", c.from, c.to))
		require.Equal(t, c.failure, result.FailureType(), "%+v: %+v", c, result.Error)
		require.Contains(t, result.Error.Message, c.reason)
		require.NotContains(t, result.Error.Message+result.Log, fakes3.SecretKey)
	}
}

func TestTestingAConnection(t *testing.T) {
	f, server := onS3(t)
	address, err := f.Workspace.ParseAddress(server.URL("stage"))
	require.NoError(t, err)
	reached, err := f.Workspace.Connections().Test(t.Context(), address)
	require.NoError(t, err)
	require.Equal(t, "S3 bucket loads in eu-west-1", reached)

	server.Deny(http.MethodGet)
	_, err = f.Workspace.Connections().Test(t.Context(), address)
	require.ErrorContains(t, err, "allow s3:ListBucket")
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusMovedPermanently)
	})
	_, err = f.Workspace.Connections().Test(t.Context(), address)
	require.ErrorContains(t, err, "is in eu-west-1, but does not serve it there")
}
