package headerline

import (
	"bytes"
	"slices"
	"strings"

	"stevedore/internal/formats"
)

// SampleSize is how many rows Find should be given.
const SampleSize = 200

// SampleRow summarises one of a table's first rows.
type SampleRow struct {
	Line         int64
	Cells        []string // trimmed
	Filled, Span int      // the cells that hold text, and the position after the last of them
	Faulty       bool
	AfterGap     bool // a blank row or a drawn line comes just before it
	// These are for delimited text. HasUnquoted says that some field has no quotes. HasLeadingSpace says that
	// such a field has a space after its delimiter, and LacksLeadingSpace that one has none.
	HasUnquoted, HasLeadingSpace, LacksLeadingSpace bool
}

// Sample gathers a table's first rows, without blank rows and drawn lines.
type Sample struct {
	Rows   []SampleRow
	gap    bool
	joined []byte
}

// Add copies what it needs from the row. It returns the new SampleRow, or nil if the row is only a gap.
func (s *Sample) Add(row *formats.Row) *SampleRow {
	o := SampleRow{Line: row.Line, Faulty: row.Fault != nil, AfterGap: s.gap || row.AfterBlank, Cells: make([]string, len(row.Cells))}
	s.joined = s.joined[:0]
	for _, cell := range row.Cells {
		s.joined = append(s.joined, cell.Text...)
	}

	rest := string(s.joined) // one allocation for all the cells
	for i, cell := range row.Cells {
		o.Cells[i] = strings.TrimSpace(rest[:len(cell.Text)])
		rest = rest[len(cell.Text):]
		if o.Cells[i] != "" {
			o.Filled++
			o.Span = i + 1
		}
	}

	s.gap = o.Filled == 0 || IsSeparatorLine(row)
	if s.gap {
		return nil
	}

	s.Rows = append(s.Rows, o)
	return &s.Rows[len(s.Rows)-1]
}

// IsSeparatorLine is true for a line that is drawn with dashes or the like, as reports have under a header and above totals.
func IsSeparatorLine(row *formats.Row) bool {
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

func (o *SampleRow) cell(column int) string {
	if column < len(o.Cells) {
		return o.Cells[column]
	}
	return ""
}

// firstText returns the first cell that is filled.
func (o *SampleRow) firstText() string {
	return o.Cells[slices.IndexFunc(o.Cells, func(cell string) bool { return cell != "" })]
}

// gapsAreRare is false where a blank line follows most rows, and so marks nothing.
func gapsAreRare(rows []SampleRow) bool {
	gaps := 0
	for _, row := range rows {
		if row.AfterGap {
			gaps++
		}
	}
	return gaps <= 1 || gaps*2 < len(rows)
}
