package record

import (
	"bytes"
	"encoding/binary"

	"stevedore/internal/base/calendar"
	"stevedore/internal/base/decimal"
	"stevedore/internal/base/digits"
)

// AppendUsual is a short cut to AppendText for the commonest spellings, such as -12, 12.50, true and
// 2026-01-31 13:45:00. For any other text it adds nothing and returns false, and AppendText must decide.
func (c *Column) AppendUsual(text []byte) bool {
	var value int64
	ok := false
	switch c.Type.Kind {
	case Text, Decimal:
		if c.Type.Kind == Text {
			ok = c.Type.Length == 0 || len(text) <= c.Type.Length
		} else {
			ok = decimal.IsCanonical(text, c.Type.Precision, c.Type.Scale)
		}
		if ok {
			c.AppendBytes(text)
		}
		return ok
	case Integer:
		unsigned, negative := bytes.CutPrefix(text, []byte("-"))
		value, ok = digits.Read(unsigned)
		if negative {
			value = -value
		}
		ok = ok && (unsigned[0] != '0' || len(unsigned) == 1) // 007 may be a code
	case Boolean:
		if string(text) == "true" || string(text) == "t" {
			value = 1
		}
		ok = value == 1 || string(text) == "false" || string(text) == "f"
	case Date:
		if len(text) == dateLength {
			value, ok = usualDate(text)
		}
	case Timestamp:
		if len(text) == timestampLength && (text[dateLength] == ' ' || text[dateLength] == 'T') {
			days, isDate := usualDate(text)
			clock := binary.LittleEndian.Uint64(text[dateLength+1:]) ^ clockZeros
			seconds, isClock := usualSeconds(clock)
			value = days*microsPerDay + seconds*microsPerSecond
			ok = isDate && isClock && isClockShaped(clock)
		}
	}
	if ok {
		c.AppendInt(value)
	}
	return ok
}

// Eight bytes of text as one word, the first lowest. XOR with one of these leaves the value of each digit, and zero for each mark.
const (
	dateZeros, dateMarks   = 0x2d_3030_2d_30303030, 0xff_0000_ff_00000000   // 0000-00-
	clockZeros, clockMarks = 0x3030_3a_3030_3a_3030, 0x0000_ff_0000_ff_0000 // 00:00:00
)

// The steps below are each small enough for the compiler to put in a loop without a call.

func usualDate(text []byte) (days int64, ok bool) {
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
	return digits.AllBelowTen(start) && digits.AllBelowTen(day) && start&dateMarks == 0
}

// pairsIn returns, in each byte, the number of two digits that starts there.
func pairsIn(word uint64) uint64 { return word*10 + word>>8 }

func datePairs(startWord, dayWord uint64) (year, month, day uint64) {
	pairs := pairsIn(startWord)
	return pairs&0xff*100 + pairs>>16&0xff, pairs >> 40 & 0xff, pairsIn(dayWord) & 0xff
}

func isClockShaped(word uint64) bool { return digits.AllBelowTen(word) && word&clockMarks == 0 }

func usualSeconds(word uint64) (seconds int64, ok bool) {
	pairs := pairsIn(word)
	hour := int64(uint8(pairs))
	minute := int64(uint8(pairs >> 24))
	second := int64(uint8(pairs >> 48))
	return hour*3600 + minute*60 + second, hour < 24 && minute < 60 && second < 60
}
