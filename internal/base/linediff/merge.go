package linediff

import (
	"slices"
	"strings"
)

// hunk puts some lines in the place of those of the base from start up to end.
type hunk struct {
	start, end int
	lines      []string
}

func linesOf(text string) []string { return strings.Split(text, "\n") }

func hunksOf(base, other []string) (hunks []hunk) {
	at := 0
	isOpen := false
	for _, change := range diff(base, other) {
		if change.Sign != ' ' && !isOpen {
			hunks = append(hunks, hunk{start: at, end: at})
		}
		isOpen = change.Sign != ' '

		switch change.Sign {
		case '+':
			hunks[len(hunks)-1].lines = append(hunks[len(hunks)-1].lines, change.Text)
		case '-':
			at++
			hunks[len(hunks)-1].end = at
		default:
			at++
		}
	}
	return hunks
}

// Merge joins two texts that come from one base. As in git, it fails if their changes overlap or touch.
func Merge(base, ours, theirs string) (merged string, isMerged bool) {
	original := linesOf(base)
	hunks := slices.Concat(hunksOf(original, linesOf(ours)), hunksOf(original, linesOf(theirs)))
	slices.SortStableFunc(hunks, func(a, b hunk) int { return a.start - b.start })
	isSame := func(a, b hunk) bool { return a.start == b.start && a.end == b.end && slices.Equal(a.lines, b.lines) }
	hunks = slices.CompactFunc(hunks, isSame)

	var lines []string
	at := 0
	for i, h := range hunks {
		if i > 0 && h.start <= at {
			return "", false
		}
		lines = slices.Concat(lines, original[at:h.start], h.lines)
		at = h.end
	}
	return strings.Join(append(lines, original[at:]...), "\n"), true
}

// WithMarkers returns a text that has both versions of each place in which two differ, between git's conflict markers.
func WithMarkers(ours, theirs string) string {
	original := linesOf(ours)
	var lines []string
	at := 0
	for _, h := range hunksOf(original, linesOf(theirs)) {
		lines = slices.Concat(lines, original[at:h.start],
			[]string{"<<<<<<< ours"}, original[h.start:h.end], []string{"======="}, h.lines, []string{">>>>>>> theirs"})
		at = h.end
	}
	return strings.Join(append(lines, original[at:]...), "\n")
}
