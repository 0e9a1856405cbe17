package vertica_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakevertica"
)

const manyCount = 100_000

// manyRows is about 20 MB, which is more than the queues and sockets on the way can hold.
func manyRows() string {
	var csv strings.Builder
	csv.WriteString("id,memo\n")
	for id := range manyCount {
		fmt.Fprintf(&csv, "%d,%s\n", id, strings.Repeat("x", 200))
	}
	return csv.String()
}

func requireNothingCommitted(t *testing.T, d *fakevertica.Database, report runreport.Report) {
	t.Helper()
	require.Zero(t, report.Loaded)
	require.Equal(t, "0", report.Nodes["load"].Variables["accepted_count"].Text)
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
}

func TestAnUpstreamFailureInMidStreamCommitsNothing(t *testing.T) {
	d := onVertica(t)
	d.Connections["source"] = "sqlite:" + d.Path("source.sqlite")
	d.Write("source.sqlite", "")
	const overflowsLate = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) " +
		"SELECT CASE WHEN id < 100000 THEN id ELSE abs(-9223372036854775807 - id / id) END AS id FROM n"
	e := d.Engine()
	e.QueueBytes = 1 // so the server has had most rows when the source fails
	report := e.NewRun(d.Parse(d.In(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "source", "query": "`+
		overflowsLate+`"}},
		{"id": "load", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "t"}}],
		"links": [{"from": "read", "to": "load"}]}`)), engine.RunOptions{}).Execute(t.Context())
	require.Contains(t, report.Error.Message, "integer overflow")
	require.Greater(t, report.Read, int64(70_000))
	requireNothingCommitted(t, d, report)
}

func TestACancelCommitsNothingEvenIfTheServerHasStoppedReading(t *testing.T) {
	d := onVertica(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d.Connections["db"] = fakevertica.Relay(t, d.Connections["db"], 1<<20, func() {
		cancel()
		<-t.Context().Done()
	})
	d.Write("in.csv", manyRows())
	report := d.Engine().NewRun(d.Parse(d.Loading("vertica.load")), engine.RunOptions{}).Execute(ctx)
	require.Equal(t, runreport.Cancelled, report.Status)
	requireNothingCommitted(t, d, report)
}

func TestAConnectionDroppedInMidLoadCommitsNothing(t *testing.T) {
	d := onVertica(t)
	d.Connections["db"] = fakevertica.Relay(t, d.Connections["db"], 1<<20, func() {})
	result := load(d, manyRows())
	require.Equal(t, "connection_lost", result.FailureType())
	requireNothingCommitted(t, d, result.Report)
}

func TestAConnectionDroppedAfterTheLastRowCommitsNothing(t *testing.T) {
	d := withTable(t, fakevertica.Start(t, fakevertica.Options{HangsUpAfter: "COPY"}).URL())
	result := load(d, "id\n1\n")
	require.Equal(t, "connection_lost", result.FailureType())
	requireNothingCommitted(t, d, result.Report)
}

func TestCountsThatDoNotAddUpCommitNothing(t *testing.T) {
	d := withTable(t, fakevertica.Start(t, fakevertica.Options{LosesRow: true}).URL())
	result := load(d, "id,ref\n1,\n2,nope\n3,\n")
	require.Equal(t, "rows_unaccounted", result.FailureType())
	require.Contains(t, result.Error.Message, "accepted 1 and rejected 1 of the 3 rows sent")
	requireNothingCommitted(t, d, result.Report)
}

func TestTwoLoadersOnOneConnectionCommitTogetherWithOneCopyEach(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.strict (id int, ref uuid, memo varchar(2000)); " +
		"CREATE TABLE $s.lax (id int, ref varchar(40), memo varchar(2000))")
	both := d.In(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "lax", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "lax", "stream_name": "$s"}},
		{"id": "strict", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "strict",
		"abort_on_error": true}}],
		"links": [{"from": "read", "to": "lax"}, {"from": "read", "to": "strict"}]}`)
	const sizes = "SELECT count(*) FROM $s.lax UNION ALL SELECT count(*) FROM $s.strict"
	csv := "id,ref,memo\n" + strings.Repeat("1,,"+strings.Repeat("x", 1000)+"\n", 3000)

	d.Write("in.csv", csv)
	d.MustRun(both)
	require.Equal(t, []string{"3000", "3000"}, d.Rows(sizes))
	require.Equal(t, []string{"3000"}, d.Rows("SELECT accepted_row_count FROM v_monitor.load_streams WHERE stream_name = '$s'"))

	d.Write("in.csv", csv+"2,nope,\n")
	require.Equal(t, "too_many_errors", d.Run(both).FailureType())
	require.Equal(t, []string{"3000", "3000"}, d.Rows(sizes))
}
