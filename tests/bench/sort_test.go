package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

const massRows = 10_000_000

// massJob runs one transform from orders.csv to out.csv, with the default memory budget and a temporary folder of its own.
type massJob struct{ program, dir, temporary string }

func (j massJob) start(b *testing.B, component, properties string) (*os.Process, func() testbinary.Outcome) {
	reference := ""
	if component == "lookup" {
		reference = `, {"from": "read", "to": "it.reference"}`
	}

	require.NoError(b, os.WriteFile(filepath.Join(j.dir, "script.json"), fmt.Appendf(nil, `{"format": 1, "name": "Mass data", "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
		{"id": "it", "type": %q, "properties": %s},
		{"id": "write", "type": "file.write", "properties": {"path": "out.csv"}}],
		"links": [{"from": "read", "to": "it"}, {"from": "it", "to": "write"}%s]}`, component, properties, reference), 0o600))
	require.NoError(b, os.RemoveAll(filepath.Join(j.dir, "out.csv")))
	command := exec.CommandContext(b.Context(), j.program, "run", "script.json", "--json")
	command.Dir = j.dir
	command.Env = append(os.Environ(), "TMPDIR="+j.temporary)
	wait := testbinary.Start(b, command)
	return command.Process, wait
}

// check fails if the run passed the budget or left a file behind.
func (j massJob) check(b *testing.B, outcome testbinary.Outcome, status runreport.Status) (report runreport.Report) {
	for unit, value := range map[string]float64{
		"ns/op":   0,
		"s":       outcome.Wall.Seconds(),
		"cpu-s":   outcome.CPU.Seconds(),
		"peak-MB": outcome.PeakMB,
	} {
		b.ReportMetric(value, unit)
	}

	require.NoError(b, json.Unmarshal([]byte(outcome.Stdout), &report), outcome.Stderr)
	require.Equal(b, status, report.Status, outcome.Stderr)
	require.LessOrEqual(b, outcome.PeakMB, float64(script.DefaultMemoryMB))
	require.Empty(b, namesIn(b, j.temporary))
	return report
}

func namesIn(b *testing.B, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(b, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// hasSpilled looks at a process's open files, since those in the temporary folder have no names.
func (j massJob) hasSpilled(process *os.Process) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", process.Pid))
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		const severalRuns = 500 << 20
		path, _ := os.Readlink(descriptor)
		info, err := os.Stat(descriptor)
		return strings.HasPrefix(path, j.temporary) && err == nil && info.Size() > severalRuns
	})
}

// requireSorted checks that every order is there once, by amount and then in the order of the input.
func requireSorted(b *testing.B, path string) {
	file, err := os.Open(path)
	require.NoError(b, err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	seen := make([]bool, massRows)
	previous := []int{0, 0}
	for lines.Scan(); lines.Scan(); {
		fields := strings.SplitN(lines.Text(), ",", 5)
		id, _ := strconv.Atoi(fields[0])
		cents, _ := strconv.Atoi(strings.Replace(fields[3], ".", "", 1))
		row := id - 1_000_000_001
		if slices.Compare(previous, []int{cents, id}) >= 0 || seen[row] {
			b.Fatalf("out of place: %s", lines.Text())
		}
		seen[row] = true
		previous[0], previous[1] = cents, id
	}

	require.False(b, slices.Contains(seen, false), "an order is missing")
}

func BenchmarkMassData(b *testing.B) {
	const byAmount = `{"by": [{"column": "amount"}]}`
	job := massJob{program: build(b, ""), dir: b.TempDir(), temporary: b.TempDir()}
	testorders.Write(b, filepath.Join(job.dir, "orders.csv"), massRows, 0)

	b.Run("cancelled_sort", func(b *testing.B) {
		process, wait := job.start(b, "sort", byAmount)
		require.Eventually(b, func() bool { return job.hasSpilled(process) }, 5*time.Minute, 10*time.Millisecond)
		require.NoError(b, process.Signal(os.Interrupt))
		job.check(b, wait(), runreport.Cancelled)
		require.Equal(b, []string{"orders.csv", "script.json"}, namesIn(b, job.dir))
	})
	for _, each := range []struct{ component, properties string }{
		{"sort", byAmount},
		{"deduplicate", `{"key": ["order_id"]}`},
		{"aggregate", `{"group_by": ["order_id"], "aggregates": [{"name": "total", "function": "sum", "column": "amount"}]}`},
		{"lookup", `{"keys": [{"column": "order_id"}], "columns": [{"column": "city", "as": "found"}]}`},
		{"window", `{"order_by": [{"column": "amount"}], "columns": [{"name": "total", "function": "sum", "column": "quantity"}]}`},
		{"pivot", `{"group_by": ["order_id"], "names_from": "paid", "names": ["true", "false"], "values_from": "amount"}`},
	} {
		b.Run(each.component, func(b *testing.B) {
			_, wait := job.start(b, each.component, each.properties)
			require.EqualValues(b, massRows, job.check(b, wait(), runreport.Succeeded).Loaded)
			if each.component == "sort" {
				requireSorted(b, filepath.Join(job.dir, "out.csv"))
			}
		})
	}
}
