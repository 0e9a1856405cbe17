package delimited

import (
	"bytes"
	"math/bits"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/textblock"
)

// A small block stays in the processor's cache while each of its columns is read.
// Long rows need a larger one, to be worth a loop for each column.
const smallBlock, largeBlock, wantedRows = 32 << 10, fullBufferSize, 32

// blockSplitter is the fast path beside the scanner. It splits many ordinary records at once: those on one line, of the
// right width, with quotes only around whole cells. It stops at any other, which the scanner then takes.
// Without it, a load of CSV takes 1.7 to 1.9 times the CPU.
type blockSplitter struct {
	formats.Block
	delimiter byte
	rowBytes  int // the length of a recent row
	// openings has the cell of each opening quote. The second of a doubled quote counts as one.
	openings []int
}

// newBlockSplitter returns nil unless only the quote and a delimiter of one byte have a meaning inside a line.
func newBlockSplitter(shape Shape) *blockSplitter {
	escapes := shape.Escape != 0 && shape.Escape != shape.Quote
	hasSimpleDelimiter := len(shape.Delimiter) == 1 && !slices.Contains([]byte{0, '\r', '\n', shape.Quote}, shape.Delimiter[0])
	if !hasSimpleDelimiter || escapes || shape.CREndsLine || shape.Padded {
		return nil
	}
	block := formats.Block{Width: shape.Width, Columns: shape.Columns, Quote: shape.Quote}
	return &blockSplitter{Block: block, delimiter: shape.Delimiter[0]}
}

// spareCapacity returns the capacity that split needs after a text, for the cells that hold quotes.
func spareCapacity(size int) int { return min(size, largeBlock) + textblock.Slack }

// split fills the Block from the start of the text, and returns how many bytes its rows take.
func (b *blockSplitter) split(text []byte) (taken int) {
	b.Text = text[:cap(text)]
	b.Lines = b.Lines[:0]
	b.Spans = b.Spans[:0]
	b.openings = b.openings[:0]
	taken = b.findCells(text[:min(len(text), max(smallBlock, wantedRows*b.rowBytes), largeBlock)])
	if taken > 0 {
		b.rowBytes = taken / b.Len()
	}
	b.Spans = b.Spans[:b.Len()*b.Width]
	b.unquote(len(text))
	return taken
}

// findCells works on a window at a time, with a bit for each byte.
func (b *blockSplitter) findCells(text []byte) (taken int) {
	// Many texts have neither, and one search of the whole is far cheaper than one of each window.
	hasQuotes := b.Quote != 0 && bytes.IndexByte(text, b.Quote) >= 0
	hasReturns := bytes.IndexByte(text, '\r') >= 0

	// These masks have the bytes inside quotes, the closing quotes, the CRs and the ends of cells.
	// The top bit of each carries into the next window.
	var inside, closings, returns uint64
	ends, start := uint64(1<<63), uint32(0)
	for base := 0; base+window <= len(text); base += window {
		part := (*[window]byte)(text[base:])
		delimiters := positionsOf(part, b.delimiter)
		lineFeeds := positionsOf(part, '\n')
		var quotes uint64
		if hasQuotes {
			quotes = positionsOf(part, b.Quote)
		}

		afterEnd := ends >> 63
		afterClosing := closings >> 63
		afterReturn := returns >> 63
		inside = betweenQuotes(quotes) ^ -(inside >> 63)
		ends = (delimiters | lineFeeds) &^ inside
		closings = quotes &^ inside
		if hasReturns {
			returns = positionsOf(part, '\r')
		}

		afterEnd |= ends << 1
		afterClosing |= closings << 1
		afterReturn |= returns << 1
		openings := quotes & inside
		// The scanner must take a line break inside quotes, a quote inside a cell, and a bare CR.
		unusual := lineFeeds & inside
		unusual |= openings &^ (afterEnd | afterClosing)
		unusual |= afterClosing &^ (ends | openings | returns)
		unusual |= afterReturn &^ lineFeeds
		lineFeeds &= bitsBelow(unusual)

		first := len(b.Spans)
		b.Spans = slices.Grow(b.Spans, window)[:first+bits.OnesCount64(ends)]
		start = fillSpans(b.Spans[first:], ends, uint32(base), start)
		for ; openings != 0; openings &= openings - 1 {
			b.openings = append(b.openings, first+bits.OnesCount64(ends&bitsBelow(openings)))
		}

		for ; lineFeeds != 0; lineFeeds &= lineFeeds - 1 {
			if !b.endLine(first + bits.OnesCount64(ends&bitsBelow(lineFeeds))) {
				return taken
			}
			taken = base + bits.TrailingZeros64(lineFeeds) + 1
		}

		if unusual != 0 {
			break
		}
	}

	return taken
}

// fillSpans makes a span up to each of the ends, and returns where the next one starts.
// Inlined into findCells, its loop would run out of registers.
//
//go:noinline
func fillSpans(spans []record.Span, ends uint64, base, start uint32) uint32 {
	for i := range spans {
		end := base + uint32(bits.TrailingZeros64(ends|1<<63))
		spans[i] = record.Span{Start: start, End: end}
		start = end + 1
		ends &= ends - 1
	}
	return start
}

// endLine takes a row, given its last cell, unless it is blank or of another width.
func (b *blockSplitter) endLine(lastCell int) bool {
	firstCell := b.Len() * b.Width
	if lastCell != firstCell+b.Width-1 {
		return false
	}

	last := &b.Spans[lastCell]
	if last.End > last.Start && b.Text[last.End-1] == '\r' {
		last.End--
	}

	line := record.Span{Start: b.Spans[firstCell].Start, End: last.End}
	if b.isBlank(line, b.Spans[firstCell:lastCell+1]) || b.Width > b.Columns && last.End > last.Start {
		return false
	}

	b.Lines = append(b.Lines, line)
	return true
}

// isBlank takes cells that still have their quotes.
func (b *blockSplitter) isBlank(line record.Span, cells []record.Span) bool {
	if b.Width == 1 {
		return len(bytes.TrimSpace(b.Text[line.Start:line.End])) == 0
	}
	if int(line.End-line.Start) >= b.Width*len(`"",`) {
		return false
	}
	return !slices.ContainsFunc(cells, func(cell record.Span) bool { return !isEmptyField(b.Text[cell.Start:cell.End]) })
}

func isEmptyField(text []byte) bool { return len(text) == 0 || string(text) == `""` }

// unquote takes the quotes off cells. One that holds a quote of its own is copied to the spare capacity after the text.
func (b *blockSplitter) unquote(room int) {
	for i := 0; i < len(b.openings) && b.openings[i] < len(b.Spans); {
		cell := b.openings[i]
		span := &b.Spans[cell]
		span.Start++
		span.End--
		i++
		if i == len(b.openings) || b.openings[i] != cell {
			continue
		}

		copied := appendUndoubled(b.Text[:room], b.Text[span.Start:span.End], b.Quote)
		*span = record.Span{Start: uint32(room), End: uint32(len(copied))}
		room = len(append(copied, b.Quote))
		for i < len(b.openings) && b.openings[i] == cell {
			i++
		}
	}
}

// appendUndoubled takes text in which every quote is the first of two.
func appendUndoubled(out, text []byte, quote byte) []byte {
	for at := bytes.IndexByte(text, quote); at >= 0; at = bytes.IndexByte(text, quote) {
		out = append(out, text[:at+1]...)
		text = text[at+2:]
	}
	return append(out, text...)
}
