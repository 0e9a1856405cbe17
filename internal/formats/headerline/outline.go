package headerline

import (
	"bytes"
	"slices"
	"strings"

	"stevedore/internal/formats"
)

// Enough is how many rows Find should be given.
const Enough = 200

// Outline is what matters about one of a table's first rows.
type Outline struct {
	Line         int64
	Cells        []string // trimmed
	Filled, Span int      // the cells that hold text, and how far they reach
	Faulty       bool
	AfterGap     bool // a blank row or a drawn line comes just before it
	// In delimited text: whether some field has no quotes, and whether one of those follows its delimiter with a space, or without.
	Bare, Spaced, Tight bool
}

// Sample gathers a table's first rows, without blank rows and drawn lines.
type Sample struct {
	Rows   []Outline
	gap    bool
	joined []byte
}

// Add copies what it needs from the row. It returns the new outline, or nil if the row is only a gap.
func (s *Sample) Add(row *formats.Row) *Outline {
	o := Outline{Line: row.Line, Faulty: row.Fault != nil, AfterGap: s.gap || row.AfterBlank, Cells: make([]string, len(row.Cells))}
	s.joined = s.joined[:0]
	for _, cell := range row.Cells {
		s.joined = append(s.joined, cell.Text...)
	}
	rest := string(s.joined) // one allocation for all the cells
	for i, cell := range row.Cells {
		o.Cells[i] = strings.TrimSpace(rest[:len(cell.Text)])
		rest = rest[len(cell.Text):]
		if o.Cells[i] != "" {
			o.Filled, o.Span = o.Filled+1, i+1
		}
	}
	s.gap = o.Filled == 0 || IsRule(row)
	if s.gap {
		return nil
	}
	s.Rows = append(s.Rows, o)
	return &s.Rows[len(s.Rows)-1]
}

// IsRule tells a line that is drawn with dashes or the like, as reports have under a header and above totals.
func IsRule(row *formats.Row) bool {
	const strokes, shortest = "-=_+ ", 4
	longest := 0
	for i := range row.Cells {
		if len(bytes.Trim(row.Cells[i].Text, strokes)) > 0 {
			return false
		}
		longest = max(longest, len(bytes.TrimSpace(row.Cells[i].Text)))
	}
	return longest >= shortest
}

func (o *Outline) cell(column int) string {
	if column < len(o.Cells) {
		return o.Cells[column]
	}
	return ""
}

// firstText returns the first cell that is filled.
func (o *Outline) firstText() string {
	return o.Cells[slices.IndexFunc(o.Cells, func(cell string) bool { return cell != "" })]
}

// gapsAreRare is false where a blank line follows most rows, and so marks nothing.
func gapsAreRare(rows []Outline) bool {
	gaps := 0
	for _, row := range rows {
		if row.AfterGap {
			gaps++
		}
	}
	return gaps <= 1 || gaps*2 < len(rows)
}
