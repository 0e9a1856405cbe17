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

// window is how many bytes are searched for delimiters at once.
const window = 64

// positionsOf has a bit for each of the bytes that equals b, the first byte's lowest. It compares eight at a time.
func positionsOf(text *[window]byte, b byte) uint64 {
	const ones, low7, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	wanted := ones * uint64(b)
	eight := func(at int) uint64 {
		others := binary.LittleEndian.Uint64(text[at:]) ^ wanted
		topBitOfEachZero := ^(others&low7 + low7 | others | low7)
		return topBitOfEachZero * gather >> 56 << at
	}
	return eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56)
}

// quickSplit is split for the usual record, which is well formed and on one line. It returns false for any other.
func (s *scanner) quickSplit(text []byte) (end int, ok bool) {
	if end = bytes.IndexByte(text, '\n'); end < 0 || end+window >= len(text) {
		return 0, false
	}
	if end > 0 && text[end-1] == '\r' {
		end--
	}
	cells := s.row.Cells[:min(cap(s.row.Cells), formats.MaxColumns)]
	s.unescape = s.unescape[:0]
	at, base, delimiters := 0, -window, uint64(0) // those that lie ahead, in the window that starts at base
	for count := range cells {
		cell := &cells[count]
		if cell.Start = at; text[at] != ' ' && text[at] != s.Quote {
			for delimiters == 0 && base+window < end {
				base += window
				delimiters = positionsOf((*[window]byte)(text[base:]), s.Delimiter[0])
			}
			at = min(base+bits.TrailingZeros64(delimiters), end)
			cell.Text, cell.Quoted = text[cell.Start:at], false
			delimiters &= delimiters - 1
		} else {
			if at, ok = s.quickQuoted(cell, text[:end]); !ok {
				return 0, false
			}
			if delimiters &^= 1<<uint(at+1-base) - 1; at >= base+window {
				base = at + 1 - window
			}
		}
		if cell.End = at; at == end {
			s.row.Cells = cells[:count+1]
			return end, true
		}
		at++
	}
	return 0, false
}

// quickQuoted fills in a cell that starts with a quote. It gives up on one that starts with a space, which a quote may follow.
func (s *scanner) quickQuoted(cell *formats.Cell, line []byte) (end int, ok bool) {
	if s.Quote == 0 || cell.Start == len(line) || line[cell.Start] == ' ' {
		return 0, false
	}
	var result outcome
	cell.Text, end, result = s.quoted(line, cell.Start+1)
	cell.Quoted = true
	return end, result == complete && (end == len(line) || line[end] == s.Delimiter[0])
}
