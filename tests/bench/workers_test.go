package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testtemporal"
)

// BenchmarkHeadlessMemory is a load that uses no worker, in a program that could.
func BenchmarkHeadlessMemory(b *testing.B) {
	w := newWarehouse(b, "headless")
	metrics := map[string]float64{}
	for name, target := range map[string]string{"postgres": w.url, "sqlite": "sqlite:out.db"} {
		loading := func(program string) job {
			return running(b, w.dir, 0, program, "load", "clean.csv", "--to", target, "--table", "ours", "--mode", "replace")
		}

		both := interleave(3, loading(w.program), loading(w.program+justLinked))
		metrics[name+"-MB"] = both[0].peakMB
		metrics[name+"-just-linked-MB"] = both[1].peakMB
		if both[0].peakMB >= headlessMB {
			b.Errorf("the load into %s took %.0f MB; the target is under %d MB", name, both[0].peakMB, headlessMB)
		}
	}
	report(b, metrics)
}

// looping returns a run of so many calls, each of which commits one row after the server has slept.
func (w warehouse) looping(calls int, sleep float64, properties string, flags ...string) job {
	dir := w.b.TempDir()
	write := func(name, document string) {
		require.NoError(w.b, os.WriteFile(filepath.Join(dir, name), []byte(`{"format": 1, `+document[1:]), 0o600))
	}

	writeLines(w.b, filepath.Join(dir, "items.csv"), "n", calls, strconv.Itoa)
	write("one.json", scripttest.Script(`"variables": [{"name": "n", "type": "integer"}]`, []string{
		scripttest.Node("add", "sql", fmt.Sprintf(`"connection": "db", "sql": "insert into ours select ${n} from pg_sleep(%g)"`, sleep)),
	}))
	write("all.json", scripttest.Script("", []string{
		scripttest.Node("items", "file.read", `"path": "items.csv"`),
		scripttest.Node("each", "script.run", `"script": "one.json", "variables": [{"name": "n", "value": "n"}]`, properties),
	}, "items > each"))

	args := append([]string{"run", filepath.Join(dir, "all.json"), "--quiet", "--project", "p.stv", "--connection", "db=" + w.url},
		flags...)
	return func() testbinary.Outcome {
		outcome := w.filling("ours", 0, w.program, args...)()
		var rows, distinct int
		require.NoError(w.b, w.conn.QueryRow(w.b.Context(), "SELECT count(*), count(DISTINCT n) FROM ours").Scan(&rows, &distinct))
		require.Equal(w.b, []int{calls, calls}, []int{rows, distinct})
		return outcome
	}
}

// onWorkers is looping on so many workers, each of which makes one call at a time.
func (w warehouse) onWorkers(workers, calls int, sleep float64) job {
	pool := "pool=" + testtemporal.URL(w.b)
	for range workers {
		worker := exec.CommandContext(w.b.Context(), w.program, "worker", "pool", "--jobs", "1", "--folder", w.dir,
			"--connection", pool, "--connection", "db="+w.url)
		worker.Cancel = func() error { return worker.Process.Signal(syscall.SIGTERM) }
		require.NoError(w.b, worker.Start())
		w.b.Cleanup(func() { _ = worker.Wait() }) // it is stopped, so its error says nothing
	}
	return w.looping(calls, sleep, `"workers": "pool"`, "--connection", pool)
}

// BenchmarkWorkers has calls that wait on the server, and so need none of this machine's cores.
func BenchmarkWorkers(b *testing.B) {
	const calls, sleep, target = 48, 0.5, 3.5
	w := newEmptyWarehouse(b, "headless", "n integer")
	both := interleave(3, w.onWorkers(1, calls, sleep), w.onWorkers(4, calls, sleep))

	gain := both[0].wall / both[1].wall
	report(b, map[string]float64{"one-s": both[0].wall, "four-s": both[1].wall, "x-one": gain})
	if gain < target {
		b.Errorf("four workers were %.2f times as fast as one; the target is %g", gain, target)
	}
}

// BenchmarkCostOfACall has calls that do next to nothing, one after another.
func BenchmarkCostOfACall(b *testing.B) {
	const calls = 500
	w := newEmptyWarehouse(b, "headless", "n integer")
	both := interleave(3, w.looping(calls, 0, `"parallel": 1`), w.onWorkers(1, calls, 0))
	report(b, map[string]float64{"here-ms": 1000 * both[0].wall / calls, "on-a-worker-ms": 1000 * both[1].wall / calls})
}

// BenchmarkLoopMemory is the peak of the run's own process, for ten times the calls.
func BenchmarkLoopMemory(b *testing.B) {
	const calls, target = 1000, 1.25
	w := newEmptyWarehouse(b, "headless", "n integer")
	loops := map[string]func(calls int) job{
		"here":    func(calls int) job { return w.looping(calls, 0, `"parallel": 4, "keep_going": true`) },
		"workers": func(calls int) job { return w.onWorkers(4, calls, 0) },
	}

	for name, loop := range loops {
		both := interleave(1, loop(calls), loop(10*calls))
		report(b, map[string]float64{name + "-MB": both[0].peakMB, name + "-MB-at-10x": both[1].peakMB, name + "-s-at-10x": both[1].wall})
		if both[1].peakMB > target*both[0].peakMB {
			b.Errorf("%s: took %.0f MB, and %.0f MB for ten times the calls; the target is %g times", name, both[0].peakMB,
				both[1].peakMB, target)
		}
	}
}
