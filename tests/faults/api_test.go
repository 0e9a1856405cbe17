package faults

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeapi"
)

func TestAnAPIsRecordsLoadOnceAcrossAKill(t *testing.T) {
	ids := func(count int) fakeapi.API {
		record := func(i int) fakeapi.Record { return fakeapi.Record{"id": strconv.Itoa(i + 1)} }
		return fakeapi.API{Count: count, Record: record, Pages: "cursor", PageSize: 2}
	}

	s := newSite(t, "sqlite")
	server := fakeapi.Start(t, ids(3))
	run := []string{"run", "feed.json", "--connection", "api=" + server.URL}
	s.script("feed.json", `{"nodes": [
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "pages": "cursor", "watermark": "id", "look_back_rows": 2}},
		{"id": "write", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}],
		"links": [{"from": "read", "to": "write"}]}`)
	s.succeeds(run...)

	const beforeCommit, afterCommit = 1, 2
	server.Serve(ids(5))
	require.True(t, s.killedAt(beforeCommit, run...))
	server.Serve(ids(6))
	require.True(t, s.killedAt(afterCommit, run...))

	command := s.command(program, run...)
	started := make(chan struct{})
	server.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("cursor") {
			<-started
			_ = command.Process.Kill()
		}
		ids(8).ServeHTTP(w, r)
	}))
	wait := s.start(command)
	close(started)
	require.Equal(t, -1, wait().ExitCode, "it is killed between two pages")

	server.Serve(ids(9))
	require.EqualValues(t, 3, s.succeeds(run...).Loaded)
	require.Equal(t, "1 2 3 4 5 6 7 8 9", s.Rows("select id from t order by 1"))
}
