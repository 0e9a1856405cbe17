package record

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"stevedore/connectors/errcode"
)

// This file is the special values: those that PostgreSQL holds beyond a type's usual range. They are infinite
// dates and timestamps, years before 1 and after 9999, the time 24:00, and decimals that are NaN, infinite or very long.
// special_mysql.go has the others.
// Only a Field whose Source says so can hold them, and only code that asks for them is given any.

// The infinite dates and timestamps, as Ints holds them. They order as they should.
const (
	Infinity      = math.MaxInt64
	MinusInfinity = math.MinInt64
)

// HasSpecialValues tells whether a kind has special values, such as an infinite date.
func (k Kind) HasSpecialValues() bool {
	return k == Decimal || k == Date || k == Time || k == TimeTZ || k == Timestamp || k == TimestampTZ
}

// IsSpecial tells whether a value lies beyond the usual range of its type. A NULL does not.
func (c *Column) IsSpecial(row int) bool {
	switch c.Type.Kind {
	case Date:
		return isSpecialDay(c.Ints[row])
	case Timestamp, TimestampTZ:
		return isSpecialTimestamp(c.Ints[row])
	case Time:
		return isSpecialTime(c.Ints[row])
	case TimeTZ:
		return bytes.HasPrefix(c.Bytes(row), []byte("24"))
	case Decimal:
		text := c.Bytes(row)
		return IsNamedNumber(text) || len(text) > MaxDigits && countDigits(text) > MaxDigits
	}

	return false
}

// HasSpecial tells whether IsSpecial is true for any row.
func (c *Column) HasSpecial() bool {
	for row := range c.Len() {
		if c.IsSpecial(row) {
			return true
		}
	}
	return false
}

func isSpecialDay(days int64) bool { return days < firstDay || days > lastDay }

func isSpecialTimestamp(micros int64) bool {
	return micros < firstDay*MicrosPerDay || micros >= (lastDay+1)*MicrosPerDay
}

// IsNamedNumber tells whether a Decimal's value is NaN, Infinity or -Infinity.
func IsNamedNumber(text []byte) bool { return len(text) > 0 && text[len(text)-1] > '9' }

func countDigits(text []byte) int {
	n, _ := splitNumber(text)
	return len(n.whole) + len(n.fraction)
}

// ErrSpecial is the reason for a reject whose special value can go no further.
var ErrSpecial = errcode.OutOfRange.Errorf(
	"is a value that only a column of the same kind in a database like its source can take, and that cannot be worked with; " +
		"replace it, or cast its column to text, in Read table's query. For MySQL's 0000-00-00, the connection has the option zero_dates")

// AppendSpecial is AppendText for a text that may also be a special value, as PostgreSQL or Format writes it.
func (c *Column) AppendSpecial(text []byte) error {
	fault := c.AppendText(text)
	if fault == nil || c.appendBeyondRange(text) {
		return nil
	}
	return fault
}

func (c *Column) appendBeyondRange(text []byte) (ok bool) {
	switch c.Type.Kind {
	case Date, Timestamp, TimestampTZ:
		var value int64
		value, ok = parseSpecialDateTime(text, c.Type.Kind)
		if !ok {
			value, ok = parseZeroDate(text, c.Type.Kind)
		}
		if ok {
			c.AppendInt(value)
		}
	case Time:
		var value int64
		value, ok = parseLongTime(text)
		if ok {
			c.AppendInt(value)
		}
	case TimeTZ:
		offset, isEnd := bytes.CutPrefix(text, []byte(endOfDay))
		midnight, err := appendTimeTZ(nil, append([]byte("00:00:00"), offset...))
		ok = isEnd && err == nil && midnight[len(endOfDay)] != '.'
		if ok {
			c.AppendBytes(append([]byte(endOfDay), midnight[len(endOfDay):]...))
		}
	case Decimal:
		isNamed := string(text) == "NaN" || string(text) == "Infinity" || string(text) == "-Infinity"
		ok = isNamed || c.Type.Precision == 0 && plainDecimal.Match(text)
		if ok {
			c.AppendBytes(text)
		}
	}

	return ok
}

const endOfDay = "24:00:00"

var (
	plainDecimal = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	anyDateTime  = regexp.MustCompile(`^(\d{4,7})(-\d\d-\d\d)(?:[ T]([\d:.]+)(Z|[-+][\d:]+)?)?( BC)?$`)
)

// A timestamp counts from 1970, so its 64 bits end 30 years before PostgreSQL's do.
const lastSpecialYear = 294_246

// The values below this year are kept for zero dates.
const firstSpecialYear = -200_000

func parseSpecialDateTime(text []byte, kind Kind) (value int64, ok bool) {
	switch string(text) {
	case "infinity":
		return Infinity, true
	case "-infinity":
		return MinusInfinity, true
	}

	parts := anyDateTime.FindSubmatch(text)
	if parts == nil {
		return 0, false
	}

	clock := parts[3]
	offset := parts[4]
	isBC := len(parts[5]) > 0
	year, _ := strconv.Atoi(string(parts[1]))
	offsetSuitsKind := (len(offset) > 0) == (kind == TimestampTZ)
	dateHasClock := kind == Date && len(clock) > 0
	isTooLate := kind != Date && year > lastSpecialYear
	if year == 0 || !offsetSuitsKind || dateHasClock || isTooLate {
		return 0, false
	}
	if isBC {
		year = 1 - year
	}
	if year < firstSpecialYear {
		return 0, false
	}

	// The calendar repeats every 400 years, so the usual parser can read the same day of another cycle.
	const cycleYears, cycleDays, usualYear = 400, 146_097, 2400
	cycles := (year - usualYear) / cycleYears
	usual := fmt.Appendf(nil, "%04d%s", year-cycles*cycleYears, parts[2])
	days := int64(cycles) * cycleDays
	if kind == Date {
		value, err := readDate(usual)
		return value + days, err == nil
	}

	if len(clock) > 0 {
		usual = fmt.Appendf(usual, " %s%s", clock, offset)
	}

	value, err := parseTimestamp(usual, kind == TimestampTZ)
	return value + days*MicrosPerDay, err == nil
}

// appendSpecialDateTime writes a date or timestamp as PostgreSQL reads it.
func appendSpecialDateTime(out []byte, value int64, kind Kind) []byte {
	switch value {
	case Infinity:
		return append(out, "infinity"...)
	case MinusInfinity:
		return append(out, "-infinity"...)
	}

	if isZeroDate(value) {
		return appendZeroDate(out, value, kind)
	}

	instant := time.UnixMicro(value).UTC()
	layout := "-01-02 15:04:05.999999"
	switch kind {
	case Date:
		instant = time.Unix(value*86_400, 0).UTC()
		layout = "-01-02"
	case TimestampTZ:
		layout = "-01-02T15:04:05.999999Z"
	}

	if year := instant.Year(); year < 1 {
		return fmt.Appendf(out, "%04d%s BC", 1-year, instant.Format(layout))
	}

	return fmt.Appendf(out, "%04d%s", instant.Year(), instant.Format(layout))
}
