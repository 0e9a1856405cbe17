package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"stevedore/internal/formats"
)

// allowsQuickSplit tells whether only the quote and the delimiter, of one byte, have a meaning inside a line.
func (d Dialect) allowsQuickSplit() bool {
	return len(d.Delimiter) == 1 && d.Escape == 0 && !d.CREndsLine
}

// quickSplit is split for the usual record, which is well formed and on one line. It returns false for any other.
func (s *scanner) quickSplit(text []byte) (end int, ok bool) {
	const word = 8
	if end = bytes.IndexByte(text, '\n'); end < 0 || end+word >= len(text) {
		return 0, false
	}
	if end > 0 && text[end-1] == '\r' {
		end--
	}
	const ones = 0x0101010101010101
	delimiter := s.Delimiter[0]
	delimiters, cells := ones*uint64(delimiter), s.row.Cells[:cap(s.row.Cells)]
	s.unescape = s.unescape[:0]
	for count, at := 0, 0; count < min(len(cells), formats.MaxColumns); count, at = count+1, at+1 {
		cell := &cells[count]
		switch cell.Start = at; {
		case text[at] == ' ': // a quote may follow
			return 0, false
		case text[at] == s.Quote && s.Quote != 0:
			var result outcome
			if cell.Text, at, result = s.quoted(text[:end], at+1); result != complete || at < end && text[at] != delimiter {
				return 0, false
			}
			cell.Quoted = true
		default:
			for ; at < end; at += word { // eight bytes at a time: a delimiter becomes a zero byte, and the lowest of those sets its top bit
				others := binary.LittleEndian.Uint64(text[at:]) ^ delimiters
				if found := (others - ones) &^ others & (ones << 7); found != 0 {
					at += bits.TrailingZeros64(found) / 8
					break
				}
			}
			at = min(at, end)
			cell.Text, cell.Quoted = text[cell.Start:at], false
		}
		if cell.End = at; at == end {
			s.row.Cells = cells[:count+1]
			return end, true
		}
	}
	return 0, false
}
