package record

import (
	"encoding/binary"
	"slices"

	"stevedore/internal/base/calendar"
	"stevedore/internal/base/decimal"
	"stevedore/internal/base/digits"
	"stevedore/internal/base/textblock"
)

// This file reads many rows of text at once. Each loop stops at a cell that it cannot take, and returns how many it took.
// Some are kept from being inlined, since a loop on its own has registers enough.

// AppendUsualCells is AppendUsual for one cell after another, and returns how many it took. It is for Stevedore's own readers.
func (c *Column) AppendUsualCells(cells textblock.Cells) (taken int) {
	switch c.Type.Kind {
	case Text:
		return c.copyCells(cells, countShort(&cells, c.Type.Length))
	case Decimal:
		cells.Quote = 0 // no decimal is empty
		return c.copyCells(cells, countCanonical(&cells, &c.Type))
	case Integer, Boolean, Date, Timestamp:
	default:
		return 0
	}
	first := c.Len()
	nulls := extend(&c.Nulls, cells.Rows)
	values := extend(&c.Ints, cells.Rows)
	switch c.Type.Kind {
	case Integer:
		taken = readIntegers(&cells, nulls, values)
	case Boolean:
		taken = readBooleans(&cells, nulls, values)
	case Date:
		taken = readDates(&cells, nulls, values, dateLength)
	case Timestamp:
		taken = addClocks(&cells, values[:readDates(&cells, nulls, values, timestampLength)])
	}
	c.Nulls, c.Ints = c.Nulls[:first+taken], c.Ints[:first+taken]
	return taken
}

// extend lengthens a slice, and returns the new part, which may hold anything.
func extend[T bool | byte | int64 | uint32 | Origin](values *[]T, by int) []T {
	*values = slices.Grow(*values, by)[:len(*values)+by]
	return (*values)[len(*values)-by:]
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
			size = size - 1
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

// readBooleans does not branch on the value, which no processor can foresee.
func readBooleans(cells *textblock.Cells, nulls []bool, values []int64) int {
	nulls = nulls[:len(values)]
	for row := range values {
		span := cells.Spans[row*cells.Step]
		word := binary.LittleEndian.Uint64(textblock.At(cells.Text, int(span.Start))[:]) & (1<<(8*span.Len()&63) - 1)
		value := int64(word >> 4 & 1) // the bit in which t differs from f
		if span.Len() >= len(booleanWords) || word != booleanWords[span.Len()][value] {
			return row
		}
		nulls[row], values[row] = span.Len() == 0, value
	}
	return len(values)
}

// booleanWords has the usual spellings of false and true by their length, and a word that no text gives where there is none.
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
		seconds, ok := usualSeconds(word)
		if !ok || !isClockShaped(word) || text[dateLength] != ' ' && text[dateLength] != 'T' {
			return row
		}
		values[row] = days*microsPerDay + seconds*microsPerSecond
	}
	return len(values)
}

func countShort(cells *textblock.Cells, mostBytes int) int {
	for row := 0; mostBytes > 0 && row < cells.Rows; row++ {
		if cells.Spans[row*cells.Step].Len() > mostBytes {
			return row
		}
	}
	return cells.Rows
}

func countCanonical(cells *textblock.Cells, as *Type) int {
	for row := range cells.Rows {
		if span := cells.Spans[row*cells.Step]; span.Len() > 0 &&
			!decimal.IsCanonical(cells.Text[span.Start:span.End], as.Precision, as.Scale) {
			return row
		}
	}
	return cells.Rows
}

func (c *Column) copyCells(cells textblock.Cells, rows int) int {
	nulls, ends := extend(&c.Nulls, rows), extend(&c.ends, rows)
	size := measureCells(&cells, nulls, ends, len(c.data))
	c.data = slices.Grow(c.data, size-len(c.data)+textblock.Slack)
	moveCells(&cells, ends, c.data)
	c.data = c.data[:size]
	return rows
}

//go:noinline
func measureCells(cells *textblock.Cells, nulls []bool, ends []uint32, size int) int {
	nulls = nulls[:len(ends)]
	for row := range ends {
		span := cells.Spans[row*cells.Step]
		size += span.Len()
		nulls[row] = span.Len() == 0 && cells.Text[span.End] != cells.Quote
		ends[row] = uint32(size)
	}
	return size
}

//go:noinline
func moveCells(cells *textblock.Cells, ends []uint32, data []byte) {
	to := len(data)
	for row, end := range ends {
		for from := int(cells.Spans[row*cells.Step].Start); ; from += textblock.Slack {
			textblock.Move(textblock.At(data, to), textblock.At(cells.Text, from))
			to += textblock.Slack
			if to >= int(end) {
				break
			}
		}
		to = int(end)
	}
}

// EndLines is EndRow for consecutive lines of a text. It is for Stevedore's own readers.
func (b *Batch) EndLines(first Origin, text []byte, lines []textblock.Span) {
	origins := extend(&b.Origins, len(lines))
	ends := extend(&b.Raw.ends, len(lines))
	data := b.Raw.data
	clear(extend(&b.Raw.Nulls, len(lines)))
	for i, line := range lines {
		data = append(data, text[line.Start:line.End]...)
		origins[i] = Origin{File: first.File, Line: first.Line + int64(i)}
		ends[i] = uint32(len(data))
	}
	b.Raw.data = data
}
