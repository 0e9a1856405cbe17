// Package digits reads and writes numbers. Whole ones go eight digits at a time, held as the bytes
// of one word with the first digit lowest. A loop over digits is several times slower.
package digits

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// A word holds PerWord digits, and so a number below WordLimit.
const (
	PerWord   = 8
	WordLimit = 100_000_000
)

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

// Read returns the value of one to sixteen digits, and false for any other text.
func Read(text []byte) (value int64, ok bool) {
	n := len(text)
	switch {
	case n == 0 || n > 2*PerWord:
		return 0, false
	case n > PerWord:
		high := First(text, n-PerWord)
		low := First(text[n-PerWord:], PerWord)
		return ValueOf(high)*WordLimit + ValueOf(low), AllBelowTen(high) && AllBelowTen(low)
	case cap(text) < PerWord:
		text = append(make([]byte, 0, PerWord), text...)
	}

	word := First(text, n)
	return ValueOf(word), AllBelowTen(word)
}

// First returns the values of the first n digits, with zeros before them. It reads a whole word, and shifts the rest out.
func First(text []byte, n int) uint64 {
	return (binary.LittleEndian.Uint64(text[:PerWord]) ^ zeros) << (-8 * n & 63)
}

// AllBelowTen tells whether each byte of a word is 0 to 9.
func AllBelowTen(word uint64) bool { return (word|(word+(0x80-10)*eachByte))&(0x80*eachByte) == 0 }

// ValueOf joins neighbours: digits into pairs, those into fours, and those into one.
func ValueOf(word uint64) int64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(word * (10_000<<32 + 1) >> 32)
}

// FourDigits has the text of 0000 to 9999.
var FourDigits = func() (table [10_000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24 | zeros>>32
	}
	return table
}()

// Format returns the eight digits of a number below WordLimit.
func Format(value uint64) uint64 {
	high := value * (1<<40/10_000 + 1) >> 40 // a division by 10,000 that is right in this range
	return uint64(FourDigits[high]) | uint64(FourDigits[value-high*10_000])<<32
}

// TrimZeros drops the leading zeros of what Format returned, and returns how many digits are left.
func TrimZeros(word uint64) (trimmed uint64, length int) {
	zeroBits := bits.TrailingZeros64(word^zeros|1<<56) & 56
	return word >> zeroBits, PerWord - zeroBits>>3
}

// Append is strconv.AppendInt in base 10. It may write to the capacity that follows its result.
func Append(out []byte, value int64) []byte {
	size := uint64(value)
	switch {
	case size < WordLimit:
		word, length := TrimZeros(Format(size))
		return binary.LittleEndian.AppendUint64(out, word)[:len(out)+length]
	case size < WordLimit*WordLimit:
		return binary.LittleEndian.AppendUint64(Append(out, value/WordLimit), Format(size%WordLimit))
	}
	return strconv.AppendInt(out, value, 10)
}
