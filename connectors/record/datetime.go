package record

import (
	"bytes"
	"encoding/binary"
	"time"

	"stevedore/internal/message"
)

const (
	microsPerSecond = int64(1_000_000)
	microsPerDay    = 86_400 * microsPerSecond
	dateLength      = len("2006-01-02")

	// The years 1 to 9999, as days since 1970: what every supported database holds.
	firstDay, lastDay = -719_162, 2_932_896
)

// twoDigits returns the number at text[at:at+2], or -1.
func twoDigits(text []byte, at int) int {
	if at+2 > len(text) || text[at]-'0' > 9 || text[at+1]-'0' > 9 {
		return -1
	}
	return int(text[at]-'0')*10 + int(text[at+1]-'0')
}

var daysBefore = [...]int{0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

var errNotADate = message.InvalidDate.Errorf("is not a date such as 2026-01-31")

// readDate reads the YYYY-MM-DD with which text starts.
func readDate(text []byte) (days int64, err error) {
	century, year, month, day := twoDigits(text, 0), twoDigits(text, 2), twoDigits(text, 5), twoDigits(text, 8)
	if century|year|month|day < 0 || text[4] != '-' || text[7] != '-' {
		return 0, errNotADate
	}
	year += century * 100
	if year == 0 {
		return 0, message.InvalidDate.Errorf("is not a date: there is no year 0")
	}
	if month < 1 || month > 12 {
		return 0, message.InvalidDate.Errorf("is not a date: there is no month %d", month)
	}
	length := daysBefore[month+1] - daysBefore[month]
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		length++
	}
	if day < 1 || day > length {
		return 0, message.InvalidDate.Errorf("is not a date: %s %d has no day %d", time.Month(month), year, day)
	}
	return daysOf(uint(year), uint(month), uint(day)), nil
}

// daysOf and dateOf count from 1 March of the year 0, so that a leap day ends its year.
const marchOfYear0, daysIn400Years, daysIn4Years = firstDay - 306, 146_097, 1461

func daysOf(year, month, day uint) int64 {
	if month < 3 {
		year, month = year-1, month+12
	}
	century := year / 100
	return marchOfYear0 + int64(daysIn4Years*year/4-century+century/4+(153*month-457)/5+day-1)
}

// dateOf does what time.Time's Date does, in a third of the time.
func dateOf(days int64) (year, month, day uint32) {
	quarters := 4*uint32(days-marchOfYear0) + 3
	century, inCentury := quarters/daysIn400Years, quarters%daysIn400Years|3
	fifths := inCentury%daysIn4Years/4*5 + 461 // five months from March have 153 days
	year, month, day = 100*century+inCentury/daysIn4Years, fifths/153, fifths%153/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// readClock reads HH:MM[:SS[.ffffff]] and returns what follows it.
func readClock(text []byte) (micros int64, rest []byte, err error) {
	hour, minute, second, at := twoDigits(text, 0), twoDigits(text, 3), 0, len("15:04")
	if len(text) > at && text[at] == ':' {
		second = twoDigits(text, at+1)
		at += len(":05")
	}
	if hour|minute|second < 0 || text[2] != ':' || hour > 23 || minute > 59 || second > 59 {
		return 0, nil, errNotATime
	}
	micros = int64(hour*3600+minute*60+second) * microsPerSecond
	if at == len("15:04:05") && len(text) > at && text[at] == '.' {
		end := digitsEnd(text, at+1)
		fraction := trimZeros(text[at+1 : end])
		if len(fraction) > 6 {
			return 0, nil, message.WouldRound.Errorf("has %d digits after the seconds, and microseconds keep 6", len(fraction))
		}
		unit := microsPerSecond
		for _, digit := range fraction {
			unit /= 10
			micros += int64(digit-'0') * unit
		}
		at = end
	}
	return micros, text[at:], nil
}

var errNotATime = message.InvalidTime.Errorf("is not a time of day such as 13:45:00")

// readOffset reads all of text as Z, UTC or +HH[[:]MM[:SS]], in seconds east of UTC.
func readOffset(text []byte) (seconds int64, err error) {
	text = bytes.TrimPrefix(text, []byte(" "))
	switch string(text) {
	case "Z", "z", "UTC", "GMT":
		return 0, nil
	}
	if len(text) < len("+07") || text[0] != '+' && text[0] != '-' {
		return 0, errNotATime
	}
	rest := text[1:]
	for _, part := range [...]struct{ seconds, limit int }{{3600, 15}, {60, 59}, {1, 59}} {
		value := twoDigits(rest, 0)
		if value < 0 || value > part.limit {
			break
		}
		seconds += int64(value * part.seconds)
		if rest = rest[2:]; len(rest) > 1 && rest[0] == ':' {
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return 0, message.InvalidTime.Errorf("does not end in a UTC offset such as Z or +09:00")
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, nil
}

func parseDate(text []byte) (int64, error) {
	if len(text) <= dateLength {
		return readDate(text)
	}
	micros, err := parseTimestamp(text, false)
	if err == nil && micros%microsPerDay != 0 {
		err = message.WouldRound.Errorf("has a time of day, which a date would drop")
	}
	return micros / microsPerDay, err
}

func parseTime(text []byte) (int64, error) {
	micros, rest, err := readClock(text)
	if err == nil && len(rest) > 0 {
		return 0, unwantedOffset(rest)
	}
	return micros, err
}

func unwantedOffset(text []byte) error {
	if _, err := readOffset(text); err != nil {
		return err
	}
	return message.TimeZoneMismatch.Errorf("has a UTC offset, which a column without a time zone would drop")
}

var errNoOffset = message.TimeZoneMismatch.Errorf("has no UTC offset, so the instant is unknown; add one, or set the reader's time_zone")

func parseTimestamp(text []byte, instant bool) (int64, error) {
	days, err := readDate(text)
	if err != nil {
		return 0, err
	}
	var clock int64
	rest := text[dateLength:]
	if len(rest) > 0 {
		if rest[0] != ' ' && rest[0]|0x20 != 't' {
			return 0, message.InvalidDate.Errorf("is not a date and time such as 2026-01-31 13:45:00")
		}
		if clock, rest, err = readClock(rest[1:]); err != nil {
			return 0, err
		}
	}
	micros := days*microsPerDay + clock
	switch {
	case !instant && len(rest) == 0:
		return micros, nil
	case !instant:
		return 0, unwantedOffset(rest)
	case len(rest) == 0:
		return 0, errNoOffset
	}
	offset, err := readOffset(rest)
	micros -= offset * microsPerSecond
	if err == nil && (micros < firstDay*microsPerDay || micros >= (lastDay+1)*microsPerDay) {
		err = message.OutOfRange.Errorf("is outside the years 1 to 9999 in UTC")
	}
	return micros, err
}

func appendTimeTZ(out, text []byte) ([]byte, error) {
	micros, rest, err := readClock(text)
	if err != nil {
		return nil, err
	}
	if len(rest) == 0 {
		return nil, errNoOffset
	}
	offset, err := readOffset(rest)
	if err != nil {
		return nil, err
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	out = appendClock(append(appendClock(out, micros), sign), offset*microsPerSecond)
	return bytes.TrimSuffix(out, []byte(":00")), nil
}

// pairs spells 00 to 99, with the first digit in the low byte.
var pairs = func() (pairs [100]uint64) {
	for n := range uint64(len(pairs)) {
		pairs[n] = ('0' + n/10) | ('0'+n%10)<<8
	}
	return pairs
}()

func appendTwo(out []byte, n uint32) []byte {
	return binary.LittleEndian.AppendUint16(out, uint16(pairs[n]))
}

func appendDate(out []byte, days int64) []byte {
	year, month, day := dateOf(days)
	return appendTwo(binary.LittleEndian.AppendUint64(out, pairs[year/100%100]|pairs[year%100]<<16|pairs[month]<<40|dateZeros&dateMarks), day)
}

func appendClock(out []byte, micros int64) []byte {
	seconds, fraction := uint32(micros/microsPerSecond), uint32(micros%microsPerSecond)
	out = binary.LittleEndian.AppendUint64(out, pairs[seconds/3600]|pairs[seconds/60%60]<<24|pairs[seconds%60]<<48|clockZeros&clockMarks)
	if fraction == 0 {
		return out
	}
	return trimZeros(appendTwo(appendTwo(appendTwo(append(out, '.'), fraction/10_000), fraction/100%100), fraction%100))
}

func appendTimestamp(out []byte, micros int64, separator byte) []byte {
	days, clock := micros/microsPerDay, micros%microsPerDay
	if clock < 0 {
		days, clock = days-1, clock+microsPerDay
	}
	return appendClock(append(appendDate(out, days), separator), clock)
}
