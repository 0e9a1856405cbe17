// Package bench times the real program beside its peers, interleaved in one run. `make bench` runs it.
package bench

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testbinary"
)

const rounds = 5

// contender is one way to do a job.
type contender func() testbinary.Outcome

// race runs the two in turn, reports the medians, and fails if ours is past its target: a ratio of wall times, and megabytes.
func race(b *testing.B, ours, peer contender, targetRatio, targetMB float64) {
	var ourTimes, peerTimes, ourCPU []float64
	peak := 0.0
	for range rounds {
		theirs := peer()
		require.Zero(b, theirs.ExitCode, theirs.Stderr)
		mine := ours()
		ourTimes, peerTimes, ourCPU = append(ourTimes, mine.Wall.Seconds()), append(peerTimes, theirs.Wall.Seconds()), append(ourCPU, mine.CPU.Seconds())
		peak = max(peak, mine.PeakMB)
	}
	ratio := median(ourTimes) / median(peerTimes)
	for unit, value := range map[string]float64{"ns/op": 0, "s": median(ourTimes), "cpu-s": median(ourCPU), "peer-s": median(peerTimes), "x-peer": ratio, "peak-MB": peak} {
		b.ReportMetric(value, unit)
	}
	if ratio > targetRatio || peak > targetMB {
		b.Errorf("took %.2f times the peer's time in %.0f MB; the target is %.2f times in %.0f MB", ratio, peak, targetRatio, targetMB)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
