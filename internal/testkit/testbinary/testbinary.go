// Package testbinary builds the real program for tests and benchmarks, and measures commands.
package testbinary

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Build builds the program with the given build tags, and returns its path.
func Build(t testing.TB, tags string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stevedore")
	require.NoError(t, BuildAt(t.Context(), path, tags))
	return path
}

// BuildAt is Build for a whole package of tests.
func BuildAt(ctx context.Context, path, tags string) error {
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-tags", tags, "-o", path, "stevedore")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// Outcome is how a command ended.
type Outcome struct {
	ExitCode       int
	Stdout, Stderr string
	Wall, CPU      time.Duration
	PeakMB         float64
}

// Start starts a command, and returns the function that waits for its end.
func Start(t testing.TB, command *exec.Cmd) (wait func() Outcome) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	// The peak that Linux gives at a child's exit starts from its parent's, so that is made small first.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	began := time.Now()
	require.NoError(t, command.Start())
	inherited := peakMB(os.Getpid())
	watched := make(chan float64, 1)
	go func() { watched <- watchPeak(command.Process.Pid) }()
	return func() Outcome {
		_ = command.Wait() // the exit code tells
		state := command.ProcessState
		outcome := Outcome{
			ExitCode: state.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(),
			Wall: time.Since(began), CPU: state.UserTime() + state.SystemTime(),
			PeakMB: float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
		}
		if outcome.PeakMB <= inherited { // it may be the parent's
			outcome.PeakMB = <-watched
		}
		return outcome
	}
}

// watchPeak returns, once a process has ended, the last peak that was seen.
func watchPeak(pid int) (last float64) {
	for now := peakMB(pid); now > 0; now = peakMB(pid) {
		last = now
		time.Sleep(20 * time.Millisecond)
	}
	return last
}

// peakMB returns 0 for a process that has ended.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := bytes.Cut(status, []byte("VmHWM:"))
	kilobytes := 0.0
	_, _ = fmt.Sscan(string(figure), &kilobytes)
	return kilobytes / 1024
}

// Run runs a program in a folder.
func Run(t testing.TB, dir, program string, args ...string) Outcome {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	return Start(t, command)()
}
