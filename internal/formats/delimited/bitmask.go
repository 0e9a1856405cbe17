package delimited

import "encoding/binary"

// A bit mask here has one bit for each byte of a window of text, the first byte's lowest.

// window is how many bytes are searched at once.
const window = 64

// positionsOf returns the mask of the bytes that equal b. It compares eight at a time.
func positionsOf(text *[window]byte, b byte) uint64 {
	const eachByte, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	wanted := eachByte * uint64(b)
	// differing sets bit number `word` in each byte of that word which is not b.
	differing := func(word int) uint64 {
		difference := binary.LittleEndian.Uint64(text[8*word:]) ^ wanted
		topBits := (difference&low7 + low7 | difference) &^ low7
		return topBits >> (7 - word)
	}
	return ^transpose(differing(0) | differing(1) | differing(2) | differing(3) | differing(4) | differing(5) | differing(6) | differing(7))
}

// transpose moves bit j of byte i to bit i of byte j.
func transpose(bits uint64) uint64 {
	swapped := (bits ^ bits>>7) & 0x00aa00aa00aa00aa
	bits ^= swapped ^ swapped<<7
	swapped = (bits ^ bits>>14) & 0x0000cccc0000cccc
	bits ^= swapped ^ swapped<<14
	swapped = (bits ^ bits>>28) & 0x00000000f0f0f0f0
	return bits ^ swapped ^ swapped<<28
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
