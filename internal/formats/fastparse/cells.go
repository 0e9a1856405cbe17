package fastparse

import (
	"encoding/binary"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/base/calendar"
	"stevedore/internal/base/digits"
	"stevedore/internal/formats/textblock"
)

// This file has a loop for each kind of column. Each stops at a cell that it declines, and returns how many it took.

// AppendCells is Append for one cell after another, and returns how many it took. It also takes the cells that are NULL.
// With Append alone, a load of CSV takes 1.13 to 1.17 times the CPU.
func AppendCells(column *record.Column, cells textblock.Cells) (taken int) {
	switch column.Type.Kind {
	case record.Text:
		return copyCells(column, &cells)
	case record.Decimal:
		cells.Quote = 0 // no decimal is empty
		return copyCells(column, &cells)
	case record.Integer, record.Boolean, record.Date, record.Timestamp:
		return parseCells(column, &cells)
	}
	return 0
}

func copyCells(column *record.Column, cells *textblock.Cells) int {
	taken := countStoredAsWritten(cells, &column.Type)
	first := column.Len()
	column.AppendSpans(cells.Text, cells.Spans, cells.Step, taken)

	nulls := column.Nulls[first:]
	for row := range nulls {
		span := cells.Spans[row*cells.Step]
		nulls[row] = span.Len() == 0 && cells.Text[span.End] != cells.Quote
	}
	return taken
}

func countStoredAsWritten(cells *textblock.Cells, as *record.Type) int {
	if *as == (record.Type{Kind: record.Text}) {
		return cells.Rows
	}
	for row := range cells.Rows {
		span := cells.Spans[row*cells.Step]
		if span.Len() > 0 && !isStoredAsWritten(cells.Text[span.Start:span.End], as) {
			return row
		}
	}
	return cells.Rows
}

// parseCells is for the kinds that are stored in Ints.
func parseCells(column *record.Column, cells *textblock.Cells) (taken int) {
	first := column.Len()
	column.Nulls = slices.Grow(column.Nulls, cells.Rows)
	column.Ints = slices.Grow(column.Ints, cells.Rows)
	nulls := column.Nulls[first : first+cells.Rows]
	values := column.Ints[first : first+cells.Rows]

	switch column.Type.Kind {
	case record.Integer:
		taken = readIntegers(cells, nulls, values)
	case record.Boolean:
		taken = readBooleans(cells, nulls, values)
	case record.Date:
		taken = readDates(cells, nulls, values, dateLength)
	case record.Timestamp:
		taken = readDates(cells, nulls, values, timestampLength)
		taken = addClocks(cells, values[:taken])
	}

	column.Nulls = column.Nulls[:first+taken]
	column.Ints = column.Ints[:first+taken]
	return taken
}

func readIntegers(cells *textblock.Cells, nulls []bool, values []int64) int {
	nulls = nulls[:len(values)]
	for row := range values {
		span := cells.Spans[row*cells.Step]
		text := textblock.At(cells.Text, int(span.Start))[:]
		size := span.Len()
		sign := int64(1)
		nulls[row] = size == 0
		if size == 0 {
			values[row] = 0
			continue
		}

		if text[0] == '-' {
			text = text[1:]
			size--
			sign = -1
		}

		var high, low uint64
		switch {
		case size == 0, size > 2*digits.PerWord, text[0] == '0' && size > 1:
			return row
		case size <= digits.PerWord:
			low = digits.First(text, size)
			values[row] = sign * digits.ValueOf(low)
		default:
			high = digits.First(text, size-digits.PerWord)
			low = digits.First(text[size-digits.PerWord:], digits.PerWord)
			values[row] = sign * (digits.ValueOf(high)*digits.WordLimit + digits.ValueOf(low))
		}

		if !digits.AllBelowTen(high) || !digits.AllBelowTen(low) {
			return row
		}
	}

	return len(values)
}

// readBooleans does not branch on the value, which no processor can predict.
func readBooleans(cells *textblock.Cells, nulls []bool, values []int64) int {
	nulls = nulls[:len(values)]
	for row := range values {
		span := cells.Spans[row*cells.Step]
		word := binary.LittleEndian.Uint64(textblock.At(cells.Text, int(span.Start))[:]) & (1<<(8*span.Len()&63) - 1)
		value := int64(word >> 4 & 1) // the bit in which t differs from f
		if span.Len() >= len(booleanWords) || word != booleanWords[span.Len()][value] {
			return row
		}
		nulls[row] = span.Len() == 0
		values[row] = value
	}
	return len(values)
}

// booleanWords has f, t, true and false as little-endian words, by their length and their value.
// Its other entries match no text.
var booleanWords = func() (words [len("false") + 1][2]uint64) {
	for size := 1; size < len(words); size++ {
		words[size] = [2]uint64{1 << 63, 1 << 63}
	}
	for text, value := range map[string]int{"f": 0, "false": 0, "t": 1, "true": 1} {
		words[len(text)][value] = binary.LittleEndian.Uint64([]byte(text + "\x00\x00\x00\x00\x00\x00\x00"))
	}
	return words
}()

// readDates reads the date with which each cell of the given size starts.
func readDates(cells *textblock.Cells, nulls []bool, values []int64, size int) int {
	nulls = nulls[:len(values)]
	for row := range values {
		span := cells.Spans[row*cells.Step]
		nulls[row] = span.Len() == 0
		if span.Len() == 0 {
			values[row] = 0
			continue
		}

		year, monthDay := dateWords((*[dateLength]byte)(textblock.At(cells.Text, int(span.Start))[:]))
		if span.Len() != size || !isDateShaped(year, monthDay) {
			return row
		}

		days, ok := calendar.Days(datePairs(year, monthDay))
		values[row] = days
		if !ok {
			return row
		}
	}

	return len(values)
}

// addClocks turns the dates of timestamps into whole timestamps.
func addClocks(cells *textblock.Cells, values []int64) int {
	for row, days := range values {
		span := cells.Spans[row*cells.Step]
		if span.Len() == 0 {
			continue
		}
		text := textblock.At(cells.Text, int(span.Start))
		word := binary.LittleEndian.Uint64(text[dateLength+1:]) ^ clockZeros
		seconds, ok := secondsOf(word)
		if !ok || !isClockShaped(word) || text[dateLength] != ' ' && text[dateLength] != 'T' {
			return row
		}
		values[row] = days*microsPerDay + seconds*microsPerSecond
	}

	return len(values)
}
