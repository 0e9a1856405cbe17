// Package bench times the real program beside its peers, interleaved in one run. `make bench` runs it.
package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

const orderRows = 1_000_000

// The most memory for a load: by the headless build, and by the one whose file also holds the window.
const headlessMB, fullMB = 75, 100

// programs is the folder of the builds, which the benchmarks share.
var programs string

func TestMain(m *testing.M) {
	var err error
	programs, err = os.MkdirTemp("", "stevedore-bench-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

// build returns the program as a package installs it. Linux maps a file that has just been linked in pages of 2 MB,
// and counts all of each as the process's own. BenchmarkHeadlessMemory reports both.
func build(b *testing.B, tags string) string {
	path := filepath.Join(programs, "stevedore"+tags)
	if _, err := os.Stat(path); err != nil {
		require.NoError(b, testbinary.BuildAt(b.Context(), path+justLinked, tags))
		running(b, programs, 0, "install", path+justLinked, path)()
	}
	return path
}

const justLinked = "-linked"

func needPeer(b *testing.B, program string) {
	if _, err := exec.LookPath(program); err != nil {
		b.Skipf("%s is not installed; `make bench` fetches it where it can", program)
	}
}

// job is one way to do a job.
type job func() testbinary.Outcome

func running(b *testing.B, dir string, exitCode int, program string, args ...string) job {
	return func() testbinary.Outcome {
		outcome := testbinary.Run(b, dir, program, args...)
		require.Equal(b, exitCode, outcome.ExitCode, outcome.Stderr)
		return outcome
	}
}

// figures are the medians of a contender's times, and the most memory that it took.
type figures struct{ wall, cpu, peakMB float64 }

// interleave runs each contender in turn, round after round, so that they meet the same noise.
func interleave(rounds int, jobs ...job) []figures {
	walls := make([][]float64, len(jobs))
	cpus := make([][]float64, len(jobs))
	all := make([]figures, len(jobs))
	for range rounds {
		for i, run := range jobs {
			outcome := run()
			walls[i] = append(walls[i], outcome.Wall.Seconds())
			cpus[i] = append(cpus[i], outcome.CPU.Seconds())
			all[i] = figures{median(walls[i]), median(cpus[i]), max(all[i].peakMB, outcome.PeakMB)}
		}
	}
	return all
}

const rounds = 5

// runBeside runs the two in turn, and judges ours.
func runBeside(b *testing.B, ours, peer job, targetRatio, targetMB float64) {
	both := interleave(rounds, peer, ours)
	checkTargets(b, both[1], both[0], targetRatio, targetMB)
}

// checkTargets reports the figures, and fails if ours are past their targets: a ratio of wall times, and megabytes.
func checkTargets(b *testing.B, ours, peer figures, targetRatio, targetMB float64) {
	ratio := ours.wall / peer.wall
	report(b, map[string]float64{
		"s":          ours.wall,
		"cpu-s":      ours.cpu,
		"peak-MB":    ours.peakMB,
		"x-peer":     ratio,
		"peer-s":     peer.wall,
		"peer-cpu-s": peer.cpu,
		"peer-MB":    peer.peakMB,
	})
	if ratio > targetRatio || ours.peakMB > targetMB {
		b.Errorf("took %.2f s (%.2f s of CPU), %.4g times the peer's, in %.0f MB; the target is %g times in %.0f MB",
			ours.wall, ours.cpu, ratio, ours.peakMB, targetRatio, targetMB)
	}
}

func report(b *testing.B, metrics map[string]float64) {
	b.ReportMetric(0, "ns/op") // it would count the set-up
	for unit, value := range metrics {
		b.ReportMetric(value, unit)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// writeLines writes a file of a header and as many more lines.
func writeLines(b *testing.B, path, header string, count int, line func(i int) string) {
	file, err := os.Create(path)
	require.NoError(b, err)
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, header)
	for i := range count {
		fmt.Fprintln(out, line(i))
	}
	require.NoError(b, out.Flush())
	require.NoError(b, file.Close())
}
