package textedit

import (
	"regexp"
	"slices"
)

// Find selects a match of a text, whatever its case: the first from the selection on if step is 0, the next if it is 1,
// and the one before if it is -1. It goes round at the ends, and returns the match's number, from 1, and how many there are.
func (e *Editor) Find(text string, step int) (number, total int) {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	if text == "" || err != nil { // only invalid UTF-8 fails, and the text holds none
		return 0, 0
	}

	matches := pattern.FindAllStringIndex(e.text, -1)
	if len(matches) == 0 {
		return 0, 0
	}

	start, end := e.selection()
	i, onMatch := slices.BinarySearchFunc(matches, start, func(match []int, offset int) int { return match[0] - offset })
	if step < 0 || onMatch && end == matches[i][1] {
		i += step
	}

	i = (i + len(matches)) % len(matches)
	e.anchor = matches[i][0]
	e.move(matches[i][1], true)
	return i + 1, len(matches)
}
