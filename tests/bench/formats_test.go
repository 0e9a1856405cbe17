package bench

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// flatSizes are a usual number of rows and ten times that, which fills a sheet.
var flatSizes = []int{100_000, 1_000_000}

// BenchmarkFlatMemory writes and reads each format at both sizes.
func BenchmarkFlatMemory(b *testing.B) {
	program, dir := build(b, "headless"), b.TempDir()
	for _, rows := range flatSizes {
		testorders.Write(b, filepath.Join(dir, fmt.Sprint(rows, "-orders.csv")), rows, 0)
	}

	for _, ending := range []string{"csv", "csv.zst", "jsonl", "json", "parquet", "xlsx"} {
		b.Run(ending, func(b *testing.B) {
			var written, read []testbinary.Outcome
			for _, rows := range flatSizes {
				written = append(written, convertFile(b, program, dir, fmt.Sprint(rows, "-orders.csv"), "copy."+ending, rows))
				read = append(read, convertFile(b, program, dir, "copy."+ending, "back.csv", rows))
			}

			checkConversionMemory(b, "write", written[0], written[1])
			checkConversionMemory(b, "read", read[0], read[1])
		})
	}
}

func convertFile(b *testing.B, program, dir, from, to string, rows int) testbinary.Outcome {
	script := fmt.Sprintf(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": %q}},
		{"id": "write", "type": "file.write", "properties": {"path": %q}}], "links": [{"from": "read", "to": "write"}]}`, from, to)
	require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), []byte(script), 0o600))
	outcome := testbinary.Run(b, dir, program, "run", "script.json", "--json")
	require.Zero(b, outcome.ExitCode, outcome.Stderr)
	require.Contains(b, outcome.Stdout, fmt.Sprintf(`"loaded":%d,`, rows))
	return outcome
}

func checkConversionMemory(b *testing.B, job string, small, large testbinary.Outcome) {
	const allowedGrowth, slackMB = 1.5, 16
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.PeakMB, job+"-MB")
	b.ReportMetric(large.PeakMB, job+"-10x-MB")
	b.ReportMetric(large.CPU.Seconds(), job+"-10x-cpu-s")
	if large.PeakMB > allowedGrowth*small.PeakMB+slackMB {
		b.Errorf("to %s ten times the rows took %.0f MB, against %.0f MB", job, large.PeakMB, small.PeakMB)
	}
}

// BenchmarkMemoryInBytes sets long and wide rows beside a copy of the same rows from CSV to CSV, at one size and at four times that.
func BenchmarkMemoryInBytes(b *testing.B) {
	const allowedGrowth, valueBytes, columns = 1.3, 256 << 10, 16_000
	program, dir := build(b, "headless"), b.TempDir()
	peak := func(b *testing.B, from, mapping, to string) float64 {
		script := fmt.Sprintf(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": %q}},
			{"id": "map", "type": "mapper", "properties": {"keep_input": true, "columns": [%s]}},
			{"id": "write", "type": "file.write", "properties": {"path": %q}}],
			"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "write"}]}`, from, mapping, to)
		require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), []byte(script), 0o600))
		outcome := testbinary.Run(b, dir, program, "run", "script.json")
		require.Zero(b, outcome.ExitCode, outcome.Stderr)
		return outcome.PeakMB
	}
	random := rand.NewChaCha8([32]byte{})
	long := func(int) string {
		noise := make([]byte, valueBytes/2)
		_, _ = random.Read(noise) // it never fails
		return "x" + hex.EncodeToString(noise) + ",y"
	}
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}

	wide := func(i int) string { return strings.Repeat(fmt.Sprintf(",%d,k%[1]d", i), columns/2)[1:] }

	for _, c := range []struct {
		name, header, mapping string
		line                  func(int) string
		mostRatio             float64
	}{
		{"256_KB_values", "a,b", "", long, 2},
		{"256_KB_results", "a,b", `{"name": "a", "expr": "repeat(a, 65536)"}`, func(int) string { return "abcd,y" }, 2},
		{"16000_columns", strings.Join(names, ","), "", wide, 4},
	} {
		b.Run(c.name, func(b *testing.B) {
			var written, read, plain []float64
			for _, rows := range []int{500, 2000} {
				writeLines(b, filepath.Join(dir, "in.csv"), c.header, rows, c.line)
				plain = append(plain, peak(b, "in.csv", "", "out.csv"))
				written = append(written, peak(b, "in.csv", c.mapping, "out.parquet"))
				read = append(read, peak(b, "out.parquet", "", "out.csv"))
			}

			report(b, map[string]float64{
				"csv-MB":      plain[1],
				"write-MB":    written[0],
				"write-4x-MB": written[1],
				"read-MB":     read[0],
				"read-4x-MB":  read[1],
			})
			for job, peaks := range map[string][]float64{"write": written, "read": read} {
				if peaks[1] > allowedGrowth*peaks[0] || peaks[1] > c.mostRatio*plain[1] {
					b.Errorf("to %s took %.0f MB, and %.0f MB for four times the rows, against %.0f MB for CSV",
						job, peaks[0], peaks[1], plain[1])
				}
			}
		})
	}
}
