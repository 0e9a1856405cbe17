package fastparse

import (
	"encoding/binary"

	"stevedore/internal/base/calendar"
	"stevedore/internal/base/digits"
)

const (
	dateLength      = len("2026-01-31")
	timestampLength = len("2026-01-31 13:45:00")
	microsPerSecond = 1_000_000
	microsPerDay    = 86_400 * microsPerSecond
)

func parseTimestamp(text []byte) (micros int64, ok bool) {
	if len(text) != timestampLength || text[dateLength] != ' ' && text[dateLength] != 'T' {
		return 0, false
	}
	days, isDate := parseDate(text)
	clock := binary.LittleEndian.Uint64(text[dateLength+1:]) ^ clockZeros
	seconds, isClock := secondsOf(clock)
	return days*microsPerDay + seconds*microsPerSecond, isDate && isClock && isClockShaped(clock)
}

// These are eight bytes of text as a little-endian word.
// XOR with the zeros leaves the value of each digit, and zero for each separator.
const (
	dateZeros, dateSeparators   = 0x2d_3030_2d_30303030, 0xff_0000_ff_00000000   // 0000-00-
	clockZeros, clockSeparators = 0x3030_3a_3030_3a_3030, 0x0000_ff_0000_ff_0000 // 00:00:00
)

// The steps below are each small enough for the compiler to inline.

func parseDate(text []byte) (days int64, ok bool) {
	start, day := dateWords((*[dateLength]byte)(text))
	if !isDateShaped(start, day) {
		return 0, false
	}
	return calendar.Days(datePairs(start, day))
}

func dateWords(text *[dateLength]byte) (start, day uint64) {
	return binary.LittleEndian.Uint64(text[:]) ^ dateZeros, uint64(binary.LittleEndian.Uint16(text[8:])) ^ 0x3030
}

func isDateShaped(start, day uint64) bool {
	return digits.AllBelowTen(start) && digits.AllBelowTen(day) && start&dateSeparators == 0
}

// pairsIn returns, in each byte, the number of two digits that starts there.
func pairsIn(word uint64) uint64 { return word*10 + word>>8 }

func datePairs(startWord, dayWord uint64) (year, month, day uint64) {
	pairs := pairsIn(startWord)
	return pairs&0xff*100 + pairs>>16&0xff, pairs >> 40 & 0xff, pairsIn(dayWord) & 0xff
}

func isClockShaped(word uint64) bool { return digits.AllBelowTen(word) && word&clockSeparators == 0 }

func secondsOf(word uint64) (seconds int64, ok bool) {
	pairs := pairsIn(word)
	hour := int64(uint8(pairs))
	minute := int64(uint8(pairs >> 24))
	second := int64(uint8(pairs >> 48))
	return hour*3600 + minute*60 + second, hour < 24 && minute < 60 && second < 60
}
