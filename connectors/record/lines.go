package record

import (
	"encoding/binary"

	"stevedore/internal/base/digits"
	"stevedore/internal/base/textblock"
)

// This file writes many rows of text at once.

var longestText = [len(storageOf)]int{
	Integer: len("-9223372036854775808"), Float: len("-0.0000012345678901234567"), Boolean: len("false"), Date: dateLength,
	Time: len("15:04:05.000001"), Timestamp: len("2006-01-02 15:04:05.000001"), TimestampTZ: len("2006-01-02T15:04:05.000001Z"),
}

// Longest returns a length that Format exceeds for none of the values.
func (c *Column) Longest() int {
	longest, start := uint32(longestText[c.Type.Kind]), uint32(0)
	for _, end := range c.ends {
		longest, start = max(longest, end-start), end
	}
	if c.Type.Kind == Binary {
		return len(`\x`) + 2*int(longest)
	}
	return int(longest)
}

// FormatLines is Format for the rows from first on, one to each line and after the delimiter.
// A quote other than 0 goes around text as it stands.
// It is for Stevedore's own writers.
func (c *Column) FormatLines(lines *textblock.Lines, first int, delimiter, quote byte) {
	nulls := c.Nulls[first:][:lines.Len()]
	for i := 0; i < lines.Len(); i++ {
		text := lines.Text
		ends := lines.Ends[i:]
		row := first + i
		switch c.Type.Kind {
		case Integer:
			i += putIntegers(text, ends, nulls[i:], c.Ints[row:], delimiter)
		case Text, JSON:
			i += c.putBytes(lines, row, delimiter, quote)
		case Decimal:
			i += c.putBytes(lines, row, delimiter, 0)
		}
		if i < lines.Len() {
			lines.Ends[i] = uint32(len(c.Format(append(text[:lines.Ends[i]], delimiter), first+i)))
		}
	}
}

// Each of these loops stops at a value that it leaves to Format, and returns how many it wrote.
// Some are kept from being inlined, since a loop on its own has registers enough.

func putIntegers(text []byte, ends []uint32, nulls []bool, values []int64, delimiter byte) int {
	nulls, values = nulls[:len(ends)], values[:len(ends)]
	for i, end := range ends {
		to, value := textblock.At(text, int(end)), uint64(values[i])
		to[0] = delimiter
		switch {
		case nulls[i]:
			ends[i] = end + 1
		case value < digits.WordLimit:
			word, length := digits.TrimZeros(digits.Format(value))
			binary.LittleEndian.PutUint64(to[1:], word)
			ends[i] = end + 1 + uint32(length)
		case value < digits.WordLimit*digits.WordLimit:
			word, length := digits.TrimZeros(digits.Format(value / digits.WordLimit))
			binary.LittleEndian.PutUint64(to[1:], word)
			binary.LittleEndian.PutUint64(to[1+length:], digits.Format(value%digits.WordLimit))
			ends[i] = end + 1 + uint32(length) + digits.PerWord
		default:
			return i
		}
	}
	return len(ends)
}

func (c *Column) putBytes(lines *textblock.Lines, first int, delimiter, quote byte) int {
	start := 0
	if first > 0 {
		start = int(c.ends[first-1])
	}
	putOpenings(lines, c.Nulls[first:], delimiter, quote)
	withSlack := lines.Len()
	for ; withSlack > 0 && int(c.ends[first+withSlack-1])+textblock.Slack > cap(c.data); withSlack-- {
		end := &lines.Ends[withSlack-1]
		*end += uint32(copy(lines.Text[*end:], c.Bytes(first+withSlack-1)))
	}
	putValues(lines.Text, lines.Ends[:withSlack], c.data, c.ends[first:], start)
	if quote != 0 {
		putClosings(lines, c.Nulls[first:], quote)
	}
	return lines.Len()
}

//go:noinline
func putOpenings(lines *textblock.Lines, nulls []bool, delimiter, quote byte) {
	text := lines.Text
	ends := lines.Ends
	quotes := uint32(min(quote, 1))
	nulls = nulls[:len(ends)]
	for i, end := range ends {
		to := textblock.At(text, int(end))
		to[0], to[1], ends[i] = delimiter, quote, end+1+quotes&^bit(nulls[i])
	}
}

//go:noinline
func putClosings(lines *textblock.Lines, nulls []bool, quote byte) {
	text, ends := lines.Text, lines.Ends
	nulls = nulls[:len(ends)]
	for i, end := range ends {
		text[end], ends[i] = quote, end+1-bit(nulls[i])
	}
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

//go:noinline
func putValues(text []byte, ends []uint32, data []byte, valueEnds []uint32, from int) {
	valueEnds = valueEnds[:len(ends)]
	for i, end := range ends {
		to, valueEnd := int(end), int(valueEnds[i])
		for ends[i] = uint32(to + valueEnd - from); ; to += textblock.Slack {
			textblock.Move(textblock.At(text, to), textblock.At(data, from))
			from += textblock.Slack
			if from >= valueEnd {
				break
			}
		}
		from = valueEnd
	}
}
