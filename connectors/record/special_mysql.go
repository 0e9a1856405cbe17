package record

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
)

// This file is the special values that MySQL holds: dates that the calendar lacks, such as 0000-00-00 and 2026-01-00,
// and times from -838:59:59 to 838:59:59.

// Ints holds such a date just above MinusInfinity, as its digits. A timestamp counts a day's microseconds for each.
const (
	firstZeroDate = MinusInfinity + 1
	zeroDateCount = 10_000 * monthSlots * daySlots
	monthSlots    = 13
	daySlots      = 32
)

// IsZeroDate tells whether a date or timestamp is one that the calendar lacks, such as 0000-00-00.
func (c *Column) IsZeroDate(row int) bool {
	kind := c.Type.Kind
	return (kind == Date || kind == Timestamp || kind == TimestampTZ) && isZeroDate(c.Ints[row])
}

func isZeroDate(value int64) bool {
	return value >= firstZeroDate && value < firstZeroDate+zeroDateCount*MicrosPerDay
}

var zeroDatePattern = regexp.MustCompile(`^(\d{4})-(0\d|1[0-2])-([0-2]\d|3[01])(?:[ T]([\d:.]+)(Z?))?$`)

// parseZeroDate is for a text that is no real date.
func parseZeroDate(text []byte, kind Kind) (value int64, ok bool) {
	parts := zeroDatePattern.FindSubmatch(text)
	if parts == nil || kind == Date && len(parts[4]) > 0 || (kind == TimestampTZ) != (len(parts[5]) > 0) {
		return 0, false
	}
	if _, err := readDate(text); err == nil {
		return 0, false
	}

	var clock int64
	if len(parts[4]) > 0 {
		var err error
		if clock, err = parseTime(parts[4]); err != nil {
			return 0, false
		}
	}

	year, _ := strconv.Atoi(string(parts[1]))
	slot := (year*monthSlots+twoDigits(parts[2], 0))*daySlots + twoDigits(parts[3], 0)
	return firstZeroDate + int64(slot)*MicrosPerDay + clock, true
}

func appendZeroDate(out []byte, value int64, kind Kind) []byte {
	slot := (value - firstZeroDate) / MicrosPerDay
	clock := (value - firstZeroDate) % MicrosPerDay
	out = fmt.Appendf(out, "%04d-%02d-%02d", slot/daySlots/monthSlots, slot/daySlots%monthSlots, slot%daySlots)
	switch kind {
	case Timestamp:
		return appendClock(append(out, ' '), clock)
	case TimestampTZ:
		return append(appendClock(append(out, 'T'), clock), 'Z')
	}
	return out
}

const microsPerHour = 3600 * microsPerSecond

func isSpecialTime(micros int64) bool { return micros < 0 || micros >= MicrosPerDay }

var longTimePattern = regexp.MustCompile(`^-?(\d{2,3})(:\d\d:[\d.]+)$`)

func parseLongTime(text []byte) (micros int64, ok bool) {
	const mostHours = 838
	parts := longTimePattern.FindSubmatch(text)
	if parts == nil {
		return 0, false
	}

	hours, _ := strconv.ParseInt(string(parts[1]), 10, 64)
	micros, err := parseTime(append([]byte("00"), parts[2]...))
	micros += hours * microsPerHour
	if bytes.HasPrefix(text, []byte("-")) {
		micros = -micros
	}

	return micros, err == nil && hours <= mostHours
}

func appendLongTime(out []byte, micros int64) []byte {
	if micros < 0 {
		out = append(out, '-')
		micros = -micros
	}
	out = fmt.Appendf(out, "%02d", micros/microsPerHour)
	return append(out, appendClock(nil, micros%microsPerHour)[len("00"):]...)
}
