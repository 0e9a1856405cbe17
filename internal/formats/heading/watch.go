package heading

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"stevedore/internal/formats"
)

// Watch looks for rows among the data that are probably not data. They are still read, since only the user can tell.
type Watch struct {
	Names []string

	repeat, total int64 // lines
}

var totalPattern = regexp.MustCompile(`(?i)^\s*(grand total|totals?|totale|totaal|sum|summe|gesamt|合計|合计|総計|总计|итого)\s*:?\s*$`)

// See takes each row in turn.
func (w *Watch) See(row *formats.Row) {
	if w.total = 0; row.Fault != nil {
		return
	}
	first := row.Cells[0].Text
	if w.repeat == 0 && len(w.Names) > 1 && endsIn(first, w.Names[0]) && w.isHeader(row) {
		w.repeat = row.Line
	}
	for i := 1; len(first) == 0 && i < len(row.Cells); i++ {
		first = row.Cells[i].Text
	}
	// Most rows are ruled out before the pattern, which is slow.
	if n := len(first); n >= len("sum") && n <= len("grand total: ") && mayStartTotal(first) && totalPattern.Match(first) {
		w.total = row.Line
	}
}

// SeeBlock is See for each of a block's rows.
func (w *Watch) SeeBlock(block *formats.Block) {
	for row := range block.Len() - 1 {
		if w.repeat == 0 && endsIn(block.Cell(row, 0).Text, w.Names[0]) {
			w.See(block.Row(row))
		}
	}
	w.See(block.Row(block.Len() - 1))
}

func endsIn(text []byte, name string) bool {
	return name != "" && len(text) >= len(name) && text[len(text)-1] == name[len(name)-1] && string(text[len(text)-len(name):]) == name
}

func mayStartTotal(text []byte) bool {
	if text[0] < 'A' {
		return false
	}
	start := [3]byte{text[0] | 0x20, text[1] | 0x20, text[2] | 0x20}
	return text[0] >= 0xd0 || string(start[:]) == "tot" || string(start[:]) == "sum" || string(start[:]) == "gra" || string(start[:]) == "ges"
}

func (w *Watch) isHeader(row *formats.Row) bool {
	return slices.EqualFunc(row.Cells[1:], w.Names[1:], func(cell formats.Cell, name string) bool { return string(bytes.TrimSpace(cell.Text)) == name })
}

// Warnings is for after the last row.
func (w *Watch) Warnings() (warnings []string) {
	if w.repeat > 0 {
		warnings = append(warnings, fmt.Sprintf("line %d repeats the header, and was read as data; remove it, or read the parts as separate files", w.repeat))
	}
	if w.total > 0 {
		warnings = append(warnings, fmt.Sprintf("line %d looks like a row of totals, and was read as data; set skip_footer to leave it out", w.total))
	}
	return warnings
}
