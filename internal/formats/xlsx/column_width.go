package xlsx

import (
	"unicode/utf8"

	"golang.org/x/text/width"
)

// columnWidth is the length of a column's longest line, in the widths of a digit.
type columnWidth int

const (
	narrowestColumn = 9 // Excel's default, which fits FALSE too
	widestColumn    = 60
)

func (w *columnWidth) fitText(text string) {
	if len(text) <= int(*w) || *w >= widestColumn { // no character is wider than its bytes
		return
	}

	var line columnWidth
	for _, r := range text {
		switch {
		case r == '\n':
			line = 0
		case isWide(r):
			line += 2
		default:
			line++
		}
		*w = max(*w, line)
	}
}

func isWide(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}

// padded leaves room for capitals, bold type and the cell's margins. A date or a number in too narrow a column shows as ####.
func (w columnWidth) padded() int {
	return int(min(max(w+w/10+2, narrowestColumn), widestColumn))
}
