package draw

import (
	"image/color"
	"sort"
	"strings"

	"fyne.io/fyne/v2"
)

// Font is how a piece of text looks.
type Font struct {
	Size  float32
	Color color.Color
	Style fyne.TextStyle
}

// The text styles of the window.
var (
	Body    = Font{Size: 13, Color: Ink}
	Strong  = Font{Size: 13, Color: Ink, Style: fyne.TextStyle{Bold: true}}
	Title   = Font{Size: 15, Color: Ink, Style: fyne.TextStyle{Bold: true}}
	Label   = Font{Size: 12, Color: Muted, Style: fyne.TextStyle{Bold: true}}
	Heading = Font{Size: 11, Color: Faint, Style: fyne.TextStyle{Bold: true}}
	Small   = Font{Size: 12, Color: Muted}
	Caption = Font{Size: 11, Color: Muted}
	Code    = Font{Size: 12, Color: Ink, Style: fyne.TextStyle{Monospace: true}}
)

// In is the same font in another colour.
func (f Font) In(c color.Color) Font {
	f.Color = c
	return f
}

// Scaled is the font at a zoom factor, rounded because Fyne keeps a texture for each size.
func (f Font) Scaled(factor float32) Font {
	f.Size = Round(f.Size * factor)
	return f
}

// Width measures s.
func (f Font) Width(s string) float32 { return f.measure(s).Width }

func (f Font) measure(s string) fyne.Size { return fyne.MeasureText(s, f.Size, f.Style) }

// Fit cuts s to the width, and marks the cut with an ellipsis.
func (f Font) Fit(s string, width float32) string {
	if f.prefix(s, width) == s {
		return s
	}
	return f.prefix(s, width-f.Width("…")) + "…"
}

// FitBothEnds cuts the middle out of s instead, since the long names of a wide file often differ only at their ends.
func (f Font) FitBothEnds(s string, width float32) string {
	const kept = 10
	letters := []rune(s)
	if len(letters) <= kept || f.prefix(s, width) == s {
		return f.Fit(s, width)
	}

	end := letters[len(letters)-kept:]
	for len(end) > 0 && f.Width(string(end)) > 0.6*width {
		end = end[1:]
	}
	return f.Fit(s, width-f.Width(string(end))) + string(end)
}

// maxRunes bounds what can fit, so that a huge value is never measured whole.
func (f Font) maxRunes(width float32) int { return max(0, int(4*width/f.Size)) }

// prefix is the longest start of s that fits.
func (f Font) prefix(s string, width float32) string {
	if len(s) <= f.maxRunes(width) && f.Width(s) <= width {
		return s
	}

	var ends []int
	for i := range s {
		ends = append(ends, i)
		if len(ends) > f.maxRunes(width) {
			break
		}
	}
	if len(ends) <= f.maxRunes(width) {
		ends = append(ends, len(s))
	}
	tooLong := sort.Search(len(ends), func(i int) bool { return f.Width(s[:ends[i]]) > width })
	return s[:ends[max(tooLong-1, 0)]]
}

// Wrap breaks s into lines of at most that width, at spaces where it can.
func (f Font) Wrap(s string, width float32) []string {
	var lines []string
	for rest := range strings.SplitSeq(s, "\n") {
		for {
			line := f.prefix(rest, width)
			if line == rest || line == "" {
				lines = append(lines, rest)
				break
			}
			if space := strings.LastIndexByte(rest[:len(line)+1], ' '); space > 0 {
				line = rest[:space]
			}
			lines = append(lines, line)
			rest = strings.TrimLeft(rest[len(line):], " ")
		}
	}

	return lines
}

// WrapAtMost is Wrap for room of so many lines. If s needs more, the last one ends in an ellipsis.
func (f Font) WrapAtMost(s string, width float32, most int) []string {
	lines := f.Wrap(s, width)
	if len(lines) <= most {
		return lines
	}

	lines[most-1] = f.Fit(strings.Join(lines[most-1:], " "), width)
	return lines[:most]
}
