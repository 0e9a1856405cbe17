package delimited

import "encoding/binary"

// A bit mask here has one bit for each byte of a window of text, the first byte's lowest.

// window is how many bytes are searched at once.
const window = 64

// positionsOf returns the mask of the bytes that equal b. It compares eight at a time.
func positionsOf(text *[window]byte, b byte) uint64 {
	const eachByte, low7, gather = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	wanted := eachByte * uint64(b)
	// The top bit of a byte of the sum is set if the byte differs. The product gathers those eight bits in its top byte.
	differing := func(at int) uint64 {
		difference := binary.LittleEndian.Uint64(text[at:]) ^ wanted
		topBits := (difference&low7 + low7 | difference) &^ low7
		return topBits * gather >> 56 << at
	}
	return ^(differing(0) | differing(8) | differing(16) | differing(24) | differing(32) | differing(40) | differing(48) | differing(56))
}

// betweenQuotes has the bits from each first quote of a pair up to the second.
func betweenQuotes(quotes uint64) uint64 {
	quotes ^= quotes << 1
	quotes ^= quotes << 2
	quotes ^= quotes << 4
	quotes ^= quotes << 8
	quotes ^= quotes << 16
	return quotes ^ quotes<<32
}

// bitsBelow has the bits below the lowest that is set, or all of them.
func bitsBelow(set uint64) uint64 { return (set - 1) &^ set }
