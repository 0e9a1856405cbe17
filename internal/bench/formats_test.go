package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testbinary"
	"stevedore/internal/testorders"
)

// BenchmarkFlatMemory writes and reads each format at one size and at ten times that, which fills a sheet.
func BenchmarkFlatMemory(b *testing.B) {
	const usualRows, allowedGrowth, slackMB = 100_000, 1.5, 16
	program, dir := build(b, "headless"), b.TempDir()
	sizes := []int{usualRows, 10 * usualRows}
	for _, rows := range sizes {
		testorders.Write(b, filepath.Join(dir, fmt.Sprint(rows, "-orders.csv")), rows, 0)
	}
	convert := func(b *testing.B, from, to string, rows int) testbinary.Outcome {
		script := fmt.Sprintf(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": %q}},
			{"id": "write", "type": "file.write", "properties": {"path": %q}}], "links": [{"from": "read", "to": "write"}]}`, from, to)
		require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), []byte(script), 0o600))
		outcome := testbinary.Run(b, dir, program, "run", "script.json", "--json")
		require.Zero(b, outcome.ExitCode, outcome.Stderr)
		require.Contains(b, outcome.Stdout, fmt.Sprintf(`"loaded":%d,`, rows))
		return outcome
	}
	for _, ending := range []string{"csv", "csv.zst", "jsonl", "json", "parquet", "xlsx"} {
		b.Run(ending, func(b *testing.B) {
			var written, read []testbinary.Outcome
			for _, rows := range sizes {
				written = append(written, convert(b, fmt.Sprint(rows, "-orders.csv"), "copy."+ending, rows))
				read = append(read, convert(b, "copy."+ending, "back.csv", rows))
			}
			b.ReportMetric(0, "ns/op")
			for job, outcomes := range map[string][]testbinary.Outcome{"write": written, "read": read} {
				small, large := outcomes[0], outcomes[1]
				b.ReportMetric(small.PeakMB, job+"-MB")
				b.ReportMetric(large.PeakMB, job+"-10x-MB")
				b.ReportMetric(large.CPU.Seconds(), job+"-10x-cpu-s")
				if large.PeakMB > allowedGrowth*small.PeakMB+slackMB {
					b.Errorf("to %s ten times the rows took %.0f MB, against %.0f MB", job, large.PeakMB, small.PeakMB)
				}
			}
		})
	}
}
