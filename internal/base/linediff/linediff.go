// Package linediff compares two texts line by line.
package linediff

import (
	"slices"
	"strings"
)

// Change is one line of a comparison.
type Change struct {
	// Sign is '-' for a line that only the older text has, '+' for one of the newer, ' ' for one of both, and 0 for a gap.
	Sign byte
	Text string
	Line int // in the newer text, from 1; 0 if it is not there
}

// Compare returns the lines in which two texts differ, each with a few lines around it.
func Compare(older, newer string) (shown []Change) {
	const around = 3
	all := diff(slices.Collect(strings.Lines(older)), slices.Collect(strings.Lines(newer)))
	line, skipped := 0, false
	for i, change := range all {
		if change.Sign != '-' {
			line++
			change.Line = line
		}

		if !slices.ContainsFunc(all[max(i-around, 0):min(i+around+1, len(all))], func(c Change) bool { return c.Sign != ' ' }) {
			skipped = len(shown) > 0
			continue
		}

		if skipped {
			shown = append(shown, Change{})
		}

		shown = append(shown, change)
		skipped = false
	}

	return shown
}

func signed(sign byte, lines ...string) (changes []Change) {
	for _, line := range lines {
		changes = append(changes, Change{Sign: sign, Text: strings.TrimSuffix(line, "\n")})
	}
	return changes
}

// diff sets aside what the texts share at both ends, which is nearly all after an ordinary edit.
func diff(a, b []string) []Change {
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for head+tail < min(len(a), len(b)) && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return slices.Concat(signed(' ', a[:head]...), diffMiddle(a[head:len(a)-tail], b[head:len(b)-tail]), signed(' ', a[len(a)-tail:]...))
}

// diffMiddle keeps the longest common subsequence. Texts too long for its table are shown as replaced whole.
func diffMiddle(a, b []string) (changes []Change) {
	const maxCells = 16 << 20
	width := len(b) + 1
	i := 0
	j := 0
	if (len(a)+1)*width <= maxCells {
		common := make([]int32, (len(a)+1)*width)
		for i := range slices.Backward(a) {
			for j := range slices.Backward(b) {
				common[i*width+j] = max(common[(i+1)*width+j], common[i*width+j+1])
				if a[i] == b[j] {
					common[i*width+j] = common[(i+1)*width+j+1] + 1
				}
			}
		}

		for i < len(a) && j < len(b) {
			switch {
			case a[i] == b[j]:
				changes = append(changes, signed(' ', a[i])...)
				i++
				j++
			case common[(i+1)*width+j] >= common[i*width+j+1]:
				changes = append(changes, signed('-', a[i])...)
				i++
			default:
				changes = append(changes, signed('+', b[j])...)
				j++
			}
		}
	}

	return slices.Concat(changes, signed('-', a[i:]...), signed('+', b[j:]...))
}
