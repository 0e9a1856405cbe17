package record

import (
	"encoding/binary"

	"stevedore/internal/digits"
)

// AppendUsual is a short cut to AppendText for the commonest spellings, such as 12, 12.50, true and
// 2026-01-31 13:45:00. For any other text it adds nothing and returns false, and AppendText must decide.
func (c *Column) AppendUsual(text []byte) bool {
	var value int64
	ok := false
	switch c.Type.Kind {
	case Text, Decimal:
		if c.Type.Kind == Text {
			ok = c.Type.Length == 0 || len(text) <= c.Type.Length
		} else {
			ok = isCanonical(text, &c.Type)
		}
		if ok {
			c.AppendBytes(text)
		}
		return ok
	case Integer:
		value, ok = digits.Read(text)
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
		if len(text) == len("2006-01-02 15:04:05") && (text[dateLength] == ' ' || text[dateLength] == 'T') {
			days, isDate := usualDate(text)
			micros, isClock := usualClock(text[dateLength+1:])
			value, ok = days*microsPerDay+micros, isDate && isClock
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

// pairsIn returns, in each byte, the number of two digits that starts there.
func pairsIn(word uint64) uint64 { return word*10 + word>>8 }

// usualDate leaves 29 February to readDate.
func usualDate(text []byte) (days int64, ok bool) {
	word := binary.LittleEndian.Uint64(text) ^ dateZeros
	pairs, day := pairsIn(word), twoDigits(text, 8)
	year, month := uint(uint8(pairs))*100+uint(uint8(pairs>>16)), uint(uint8(pairs>>40))
	if !digits.AllBelowTen(word) || word&dateMarks != 0 || year == 0 || month-1 >= 12 || day < 1 || day > daysBefore[month+1]-daysBefore[month] {
		return 0, false
	}
	return daysOf(year, month, uint(day)), true
}

func usualClock(text []byte) (micros int64, ok bool) {
	word := binary.LittleEndian.Uint64(text) ^ clockZeros
	pairs := pairsIn(word)
	hour, minute, second := int64(uint8(pairs)), int64(uint8(pairs>>24)), int64(uint8(pairs>>48))
	return (hour*3600 + minute*60 + second) * microsPerSecond, digits.AllBelowTen(word) && word&clockMarks == 0 && hour < 24 && minute < 60 && second < 60
}
