package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// BenchmarkMillionRejects sets a run in which every row is bad beside one a tenth its size.
func BenchmarkMillionRejects(b *testing.B) {
	program, dir := build(b, "headless"), b.TempDir()
	run := func(exitCode int, args ...string) testbinary.Outcome {
		outcome := testbinary.Run(b, dir, program, append(args, "--project", "p.stv")...)
		require.Equal(b, exitCode, outcome.ExitCode, outcome.Stderr)
		return outcome
	}
	testorders.Write(b, filepath.Join(dir, "clean.csv"), 10, 0)
	run(0, "load", "clean.csv", "--to", "sqlite:t.db", "--table", "t")
	var loads []testbinary.Outcome
	for _, rows := range []int{orderRows / 10, orderRows} {
		testorders.Write(b, filepath.Join(dir, "bad.csv"), rows, 1)
		loads = append(loads, run(3, "load", "bad.csv", "--to", "sqlite:t.db", "--table", "t", "--max-errors", "-1"))
	}

	groups := run(0, "rejects", "3", "--groups")
	export := run(0, "rejects", "3", "-o", "out.csv")
	replay := run(3, "replay", "3")
	require.Contains(b, replay.Stdout, "1,000,000 rejected")
	for unit, value := range map[string]float64{
		"ns/op": 0, "s": loads[1].Wall.Seconds(), "peak-MB": loads[1].PeakMB, "x-tenth-MB": loads[1].PeakMB / loads[0].PeakMB,
		"groups-s": groups.Wall.Seconds(), "export-MB": export.PeakMB, "replay-s": replay.Wall.Seconds(), "replay-MB": replay.PeakMB,
	} {
		b.ReportMetric(value, unit)
	}

	require.Less(b, max(loads[1].PeakMB, export.PeakMB, replay.PeakMB), 1.5*loads[0].PeakMB)
}

// BenchmarkQuietNight sets a night with nothing new beside the one that loaded the files.
func BenchmarkQuietNight(b *testing.B) {
	const files = 10_000
	program, dir := build(b, "headless"), b.TempDir()
	write := func(name, contents string) {
		require.NoError(b, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600))
	}
	for i := range files {
		write(fmt.Sprintf("part-%d.csv", i), "n\n"+strings.Repeat(fmt.Sprintln(i), 10))
	}

	write("stage.json", `{"format": 1, "sources": [{"name": "s", "location": ".", "schemas": [{"name": "parts",
		"files": "part-*.csv", "strategy": "file_list", "fields": [{"name": "n", "type": "integer"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "s", "connection": "db",
		"schemas": [{"schema": "parts", "target_table": "parts", "skip_old_files": true, "bulk": true}]}}]}`)
	night := func() testbinary.Outcome {
		return testbinary.Run(b, dir, program, "run", "stage.json", "--connection", "db=sqlite:t.db", "--project", "p.stv", "--json")
	}
	first, quiet := night(), night()
	require.Contains(b, first.Stdout, `"loaded":100000`, first.Stderr)
	require.Contains(b, quiet.Stdout, `"file_count":0`)
	require.Contains(b, quiet.Stdout, `"skipped_count":10000`)
	for unit, value := range map[string]float64{
		"ns/op":    0,
		"first-s":  first.Wall.Seconds(),
		"first-MB": first.PeakMB,
		"s":        quiet.Wall.Seconds(),
		"x-first":  quiet.Wall.Seconds() / first.Wall.Seconds(),
	} {
		b.ReportMetric(value, unit)
	}
}

// BenchmarkTies reads a table whose rows all have one watermark value, twice, beside one a tenth its size.
func BenchmarkTies(b *testing.B) {
	const ties = 2_000_000
	program := build(b, "headless")
	nights := func(rows int) (first, second testbinary.Outcome) {
		source := scripttest.New(b)
		source.Exec(fmt.Sprintf(`create table src (id integer, day date);
			with recursive n(id) as (select 1 union all select id + 1 from n where id < %d)
			insert into src select id, '2025-01-01' from n`, rows))
		source.Write("feed.json", `{"format": 1, "links": [{"from": "read", "to": "write"}], "nodes": [
			{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "src", "watermark": "day"}},
			{"id": "write", "type": "table.write", "properties": {"connection": "to", "table": "t", "create": true}}]}`)
		night := running(b, source.Dir, 0, program, "run", "feed.json", "--project", "p.stv", "--json",
			"--connection", "from="+source.Connections["db"], "--connection", "to=sqlite:to.db")
		first = night()
		source.Exec("insert into src values (0, '2025-01-01')")
		second = night()
		require.Contains(b, first.Stdout, fmt.Sprintf(`"loaded":%d,`, rows))
		require.Contains(b, second.Stdout, `"loaded":1,`)
		return first, second
	}
	_, tenth := nights(ties / 10)
	first, second := nights(ties)
	report(b, map[string]float64{
		"first-s":    first.Wall.Seconds(),
		"first-MB":   first.PeakMB,
		"s":          second.Wall.Seconds(),
		"peak-MB":    second.PeakMB,
		"x-tenth-MB": second.PeakMB / tenth.PeakMB,
	})
	require.Less(b, max(first.PeakMB, second.PeakMB), 1.5*tenth.PeakMB)
}
