// Package digits reads and writes whole numbers eight digits at a time, held as the bytes
// of one word with the first digit lowest. A loop over digits is several times slower.
package digits

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

const (
	perWord   = 8
	wordLimit = 100_000_000
	eachByte  = 0x0101010101010101
	zeros     = '0' * eachByte
)

// Read returns the value of one to sixteen digits, and false for any other text.
func Read(text []byte) (value int64, ok bool) {
	n := len(text)
	switch {
	case n == 0 || n > 2*perWord:
		return 0, false
	case n > perWord:
		high, low := first(text, n-perWord), first(text[n-perWord:], perWord)
		return valueOf(high)*wordLimit + valueOf(low), AllBelowTen(high) && AllBelowTen(low)
	case cap(text) < perWord:
		text = append(make([]byte, 0, perWord), text...)
	}
	word := first(text, n)
	return valueOf(word), AllBelowTen(word)
}

// first returns the first n digits, with zeros before them. The bytes that it reads after them are shifted out.
func first(text []byte, n int) uint64 {
	return (binary.LittleEndian.Uint64(text[:perWord]) ^ zeros) << (8 * (perWord - n) & 63)
}

// AllBelowTen tells whether each byte of a word is 0 to 9.
func AllBelowTen(word uint64) bool { return (word|(word+(0x80-10)*eachByte))&(0x80*eachByte) == 0 }

// valueOf joins neighbours: digits into pairs, those into fours, and those into one.
func valueOf(word uint64) int64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return int64(uint32(word*10_000 + word>>32))
}

// wordOf undoes valueOf. It divides by 100 and by 10 with a multiplication and a shift, which keep to their part of the word.
func wordOf(value uint64) uint64 {
	fours := value/10_000 | value%10_000<<32
	high := fours * 10_486 >> 20 & 0x0000007f0000007f
	pairs := high | (fours-100*high)<<16
	high = pairs * 103 >> 10 & 0x000f000f000f000f
	return high | (pairs-10*high)<<8
}

// Append is strconv.AppendInt in base 10. It may write to the capacity that follows its result.
func Append(out []byte, value int64) []byte {
	size := uint64(value)
	switch {
	case size < wordLimit:
		return appendTrimmed(out, wordOf(size))
	case size < wordLimit*wordLimit:
		return binary.LittleEndian.AppendUint64(appendTrimmed(out, wordOf(size/wordLimit)), wordOf(size%wordLimit)|zeros)
	}
	return strconv.AppendInt(out, value, 10)
}

func appendTrimmed(out []byte, word uint64) []byte {
	leadingZeros := bits.TrailingZeros64(word|1<<56) / 8
	return binary.LittleEndian.AppendUint64(out, (word|zeros)>>(8*leadingZeros&63))[:len(out)+perWord-leadingZeros]
}
