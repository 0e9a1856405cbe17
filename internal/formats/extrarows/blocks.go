package extrarows

import (
	"bytes"

	"stevedore/internal/formats"
	"stevedore/internal/formats/locale"
)

// This file is the fast path over the plain rows of a block, a column at a time. Nearly every row of a large file
// comes this way. Without it, a load of CSV takes about 1.6 times the CPU.

// addPlainRows sums a block's rows from the first, up to one that must be looked at alone, and returns that one.
// The last row is always such, and so is one above a row that is not plain: either may be the table's last.
func (t *table) addPlainRows(block *formats.Block, first int) int {
	// The work on the rows after such a one is lost, so the steps start short.
	const shortest, longest = 8, 256
	for step := shortest; ; step = min(2*step, longest) {
		limit := first + step
		end := t.addUpToSum(block, first, t.unlabelledUpTo(block, first, min(limit, block.Len()-1)))
		if end < limit {
			return end
		}
		first = end
	}
}

// unlabelledUpTo returns the first row that has a label or is above one that is not plain, or else the limit.
func (t *table) unlabelledUpTo(block *formats.Block, first, limit int) int {
	for row := first; row < limit; row++ {
		if !t.isPlain(block, row+1) {
			return row
		}
		for _, column := range t.labelColumns {
			span := block.Spans[row*block.Width+column]
			if labelOf(block.Text[span.Start:span.End]) != noLabel {
				return row
			}
		}
	}
	return limit
}

// addUpToSum adds the rows before the first that holds a column's sum, and returns that one, or else the limit.
func (t *table) addUpToSum(block *formats.Block, first, limit int) int {
	t.tried = append(t.tried[:0], t.open...)
	for i, column := range t.numeric {
		if end := t.tried[i].addCells(block, column, t.decimalMarks[i], first, limit); end < limit {
			return t.addUpToSum(block, first, end)
		}
	}
	copy(t.open, t.tried)
	return limit
}

// addCells is addUpToSum for one column.
func (s *sum) addCells(block *formats.Block, column int, mark byte, first, limit int) int {
	for row := first; row < limit; row++ {
		span := block.Spans[row*block.Width+column]
		text := block.Text[span.Start:span.End]
		value, _ := locale.Amount(text, mark)
		if s.isSum(value) {
			return row
		}
		s.add(value)
	}
	return limit
}

// isPlain is true for a row that is no note, title or header, and so shows that the table goes on.
func (t *table) isPlain(block *formats.Block, row int) bool {
	name := block.Spans[row*block.Width+t.nameColumn]
	return !isSparse(block, row) && !t.mayBeNames(block.Text[name.Start:name.End])
}

// isSparse is true for a row that may be a note or a drawn line.
func isSparse(block *formats.Block, row int) bool {
	filled := 0
	for _, span := range block.Spans[row*block.Width:][:block.Columns] {
		text := block.Text[span.Start:span.End]
		if len(text) > 0 && (!isDecoration[text[0]] || len(bytes.Trim(text, decoration)) > 0) {
			filled++
			if filled == min(2, block.Columns) {
				return false
			}
		}
	}
	return true
}
