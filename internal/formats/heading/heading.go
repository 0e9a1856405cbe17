// Package heading finds the header of a table that a person laid out, in delimited text or on a sheet.
package heading

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/internal/formats"
	"stevedore/internal/formats/spelling"
)

// Options is what the user said about the rows around the data.
type Options struct {
	Header        bool
	SkipLines     *int // nil has titles found
	KeepBlankRows bool
}

// Enough is how many rows that are not blank Find should be given.
const Enough = 200

// Outline is what matters about one of a table's first rows.
type Outline struct {
	Line         int64
	Cells        []string
	Filled, Span int // the cells that hold text, and how far they reach
	Faulty       bool
	AfterBlank   bool
	// In delimited text: whether some field has no quotes, and whether one of those follows its delimiter with a space, or without.
	Bare, Spaced, Tight bool
}

// OutlineOf copies what it needs from the row.
func OutlineOf(row *formats.Row, afterBlank bool) Outline {
	o := Outline{Line: row.Line, Faulty: row.Fault != nil, AfterBlank: afterBlank}
	for i, cell := range row.Cells {
		if o.Cells = append(o.Cells, strings.TrimSpace(string(cell.Text))); o.Cells[i] != "" {
			o.Filled, o.Span = o.Filled+1, i+1
		}
	}
	return o
}

// Find returns which of the rows is the header, and what the user should check about that.
func Find(rows []Outline, width int, options Options) (header int, warnings []string) {
	if options.SkipLines == nil {
		header = belowTitles(rows, width)
	}
	line := rows[header].Line
	if header > 0 {
		warnings = append(warnings, fmt.Sprintf("the header is on line %d, and what stands above it was skipped as a title; set skip_lines, or delimiter, if that is wrong", line))
	}
	if slices.ContainsFunc(rows[header].Cells, looksLikeData) {
		warnings = append(warnings, fmt.Sprintf("line %d was taken as the header, but it looks like data; turn header off if it is", line))
	} else if options.SkipLines == nil && header+1 < len(rows) && rows[header].Filled < width && isHeader(rows[header+1], width) && rows[header+1].Filled == width {
		warnings = append(warnings, fmt.Sprintf("line %d, the header, leaves columns without a name; if line %d is the header, set skip_lines to %d", line, rows[header+1].Line, rows[header+1].Line-1))
	}
	return header, warnings
}

var yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)

func looksLikeData(cell string) bool {
	return spelling.IsValue([]byte(cell)) && !yearPattern.MatchString(cell)
}

func fillsWidth(row Outline, width int) bool {
	return len(row.Cells) == width && row.Filled > 1 && row.Filled*2 > width
}

func isHeader(row Outline, width int) bool {
	return fillsWidth(row, width) && !slices.ContainsFunc(row.Cells, looksLikeData)
}

// belowTitles passes over titles, but only to a row that fills the width with names.
func belowTitles(rows []Outline, width int) int {
	for i, row := range rows {
		if isHeader(row, width) {
			return i
		}
		gapBelow := slices.ContainsFunc(rows[i+1:min(len(rows), i+10)], func(later Outline) bool { return later.AfterBlank })
		isTitle := row.Filled*2 <= width && (row.Cells[0] != "" || width > 2) || row.Cells[0] != "" && (gapBelow || row.Cells[0][0] == '#')
		if fillsWidth(row, width) || !isTitle {
			break
		}
	}
	return 0
}
