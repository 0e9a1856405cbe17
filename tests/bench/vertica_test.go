package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// BenchmarkCSVToVertica goes by our CPU time, since the server is a stand-in that discards the rows. The peer only parses the file.
// It also reports the load with a filter before it that passes every row. The loader must then spool the rows, for the server's rejects.
func BenchmarkCSVToVertica(b *testing.B) {
	const targetRowsPerCPUSecond, longerBy, allowedGrowth = 1_000_000, 4, 1.25
	url := fakevertica.Start(b, fakevertica.Options{Discard: true}).URL()
	d, program := fakevertica.Open(b, url), build(b, "")
	d.SQL("CREATE TABLE $s.t (" + strings.ReplaceAll(testorders.Columns, " text", " varchar(80)") + ")")
	d.Write("load.json", `{"format": 1, `+d.Loading("vertica.load")[1:])
	d.Write("spooled.json", d.In(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "all", "type": "filter", "properties": {"condition": "true"}},
		{"id": "load", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "t"}}],
		"links": [{"from": "read", "to": "all"}, {"from": "all", "to": "load"}]}`))
	testorders.Write(b, d.Path("in.csv"), orderRows, 0)
	// Given the table's types, the peer does not have to infer them, just as the load does not.
	columns, err := json.Marshal(d.Engine().Describe(b.Context(), d.Parse(d.Read("load.json")), true).Nodes["read"].Output)
	require.NoError(b, err)
	d.Write("parse.json", `{"format": 1, "nodes": [{"id": "read", "type": "file.read",
		"properties": {"path": "in.csv", "columns": `+string(columns)+`}}]}`)
	run := func(script string, read, loaded int) testbinary.Outcome {
		outcome := testbinary.Run(b, d.Dir, program, "run", script, "--connection", "db="+url, "--json")
		require.Zero(b, outcome.ExitCode, outcome.Stderr)
		var counts struct{ Read, Loaded int }
		require.NoError(b, json.Unmarshal([]byte(outcome.Stdout), &counts))
		require.Equal(b, []int{read, loaded}, []int{counts.Read, counts.Loaded})
		return outcome
	}

	var loading, parsing, spooling, peaks []float64
	for range rounds {
		parsing = append(parsing, run("parse.json", orderRows, 0).CPU.Seconds())
		spooling = append(spooling, run("spooled.json", orderRows, orderRows).CPU.Seconds())
		outcome := run("load.json", orderRows, orderRows)
		loading = append(loading, outcome.CPU.Seconds())
		peaks = append(peaks, outcome.PeakMB)
	}

	testorders.Write(b, d.Path("in.csv"), longerBy*orderRows, 0)
	longerPeak := run("load.json", longerBy*orderRows, longerBy*orderRows).PeakMB

	rate := orderRows / median(loading)
	figures := fmt.Sprintf("%.0f rows for each CPU second (%.2f s, and %.2f s to parse alone), in %.0f MB and then %.0f MB",
		rate, median(loading), median(parsing), median(peaks), longerPeak)
	for unit, value := range map[string]float64{
		"ns/op": 0, "rows/cpu-s": rate, "cpu-s": median(loading), "parse-cpu-s": median(parsing),
		"x-parse": median(loading) / median(parsing),
		"peak-MB": median(peaks), "4x-peak-MB": longerPeak, "spooled-cpu-s": median(spooling),
	} {
		b.ReportMetric(value, unit)
	}

	if rate < targetRowsPerCPUSecond || longerPeak > allowedGrowth*median(peaks) {
		b.Errorf("%s; the target is %d in flat memory", figures, targetRowsPerCPUSecond)
	}
}
