package delimited

import "encoding/binary"

// window is how many bytes are searched at once.
const window = 64

// marks has a bit for each byte of a window that is one of these, the first byte's lowest.
type marks struct{ delimiters, quotes, lineFeeds, returns uint64 }

// sought is the four bytes of marks, in that order, each repeated to fill a vector register.
type sought [4][16]byte

func seek(delimiter, quote byte) (s sought) {
	for i := range s[0] {
		s[0][i], s[1][i], s[2][i], s[3][i] = delimiter, quote, '\n', '\r'
	}
	return s
}

// findMarksByWords is findMarks for any processor.
func findMarksByWords(text *[window]byte, bytes *sought, found *marks) {
	*found = marks{
		positionsOf(text, bytes[0][0]), positionsOf(text, bytes[1][0]), positionsOf(text, bytes[2][0]), positionsOf(text, bytes[3][0]),
	}
}

// positionsOf compares eight bytes at a time.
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
