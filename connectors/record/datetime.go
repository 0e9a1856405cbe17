package record

import (
	"bytes"
	"encoding/binary"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/calendar"
	"stevedore/internal/base/digits"
)

// MicrosPerDay turns a date, which counts days, into a timestamp, which counts microseconds.
const MicrosPerDay = 86_400 * microsPerSecond

const (
	microsPerSecond = int64(1_000_000)
	dateLength      = len("2006-01-02")
	timestampLength = len("2006-01-02 15:04:05")

	firstDay, lastDay = calendar.FirstDay, calendar.LastDay
)

// twoDigits returns the number at text[at:at+2], or -1.
func twoDigits(text []byte, at int) int {
	if at+2 > len(text) || text[at]-'0' > 9 || text[at+1]-'0' > 9 {
		return -1
	}
	return int(text[at]-'0')*10 + int(text[at+1]-'0')
}

var errNotADate = errcode.InvalidDate.Errorf("is not a date such as 2026-01-31")

// readDate reads the YYYY-MM-DD with which text starts.
func readDate(text []byte) (days int64, err error) {
	century := twoDigits(text, 0)
	year := twoDigits(text, 2)
	month := twoDigits(text, 5)
	day := twoDigits(text, 8)
	if century|year|month|day < 0 || text[4] != '-' || text[7] != '-' {
		return 0, errNotADate
	}

	year += century * 100
	if year == 0 {
		return 0, errcode.InvalidDate.Errorf("is not a date: there is no year 0")
	}
	if month < 1 || month > 12 {
		return 0, errcode.InvalidDate.Errorf("is not a date: there is no month %d", month)
	}
	if day < 1 || day > calendar.MonthLength(year, month) {
		return 0, errcode.InvalidDate.Errorf("is not a date: %s %d has no day %d", time.Month(month), year, day)
	}

	days, _ = calendar.Days(uint64(year), uint64(month), uint64(day))
	return days, nil
}

// readClock reads HH:MM[:SS[.ffffff]] and returns what follows it.
func readClock(text []byte) (micros int64, rest []byte, err error) {
	hour := twoDigits(text, 0)
	minute := twoDigits(text, 3)
	second := 0
	at := len("15:04")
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
			return 0, nil, errcode.WouldRound.Errorf("has %d digits after the seconds, and microseconds keep 6", len(fraction))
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

var errNotATime = errcode.InvalidTime.Errorf("is not a time of day such as 13:45:00")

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
		rest = rest[2:]
		if len(rest) > 1 && rest[0] == ':' {
			rest = rest[1:]
		}
	}

	if len(rest) > 0 {
		return 0, errcode.InvalidTime.Errorf("does not end in a UTC offset such as Z or +09:00")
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
	if err == nil && micros%MicrosPerDay != 0 {
		err = errcode.WouldRound.Errorf("has a time of day, which a date would drop")
	}
	return micros / MicrosPerDay, err
}

func parseTime(text []byte) (int64, error) {
	micros, rest, err := readClock(text)
	if err == nil && len(rest) > 0 {
		return 0, errUnwantedOffset(rest)
	}
	return micros, err
}

func errUnwantedOffset(text []byte) error {
	if _, err := readOffset(text); err != nil {
		return err
	}
	return errcode.TimeZoneMismatch.Errorf("has a UTC offset, which a column without a time zone would drop")
}

var errNoOffset = errcode.TimeZoneMismatch.Errorf("has no UTC offset, so the instant is unknown; add one, or set the reader's time_zone")

func parseTimestamp(text []byte, instant bool) (int64, error) {
	days, err := readDate(text)
	if err != nil {
		return 0, err
	}

	var clock int64
	rest := text[dateLength:]
	if len(rest) > 0 {
		if rest[0] != ' ' && rest[0] != 'T' && rest[0] != 't' {
			return 0, errcode.InvalidDate.Errorf("is not a date and time such as 2026-01-31 13:45:00")
		}
		clock, rest, err = readClock(rest[1:])
		if err != nil {
			return 0, err
		}
	}

	micros := days*MicrosPerDay + clock
	switch {
	case !instant && len(rest) == 0:
		return micros, nil
	case !instant:
		return 0, errUnwantedOffset(rest)
	case len(rest) == 0:
		return 0, errNoOffset
	}

	offset, err := readOffset(rest)
	micros -= offset * microsPerSecond
	if err == nil && (micros < firstDay*MicrosPerDay || micros >= (lastDay+1)*MicrosPerDay) {
		err = errcode.OutOfRange.Errorf("is outside the years 1 to 9999 in UTC")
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

	out = appendClock(out, micros)
	out = append(out, sign)
	out = appendClock(out, offset*microsPerSecond)
	return bytes.TrimSuffix(out, []byte(":00")), nil
}

// formatClock returns the eight bytes of HH:MM:SS as a little-endian word.
func formatClock(seconds uint64) uint64 {
	const colons = ':'<<16 | ':'<<40
	minutes := seconds / 60
	return words[minutes/60] | words[minutes%60]<<24 | words[seconds%60]<<48 | colons
}

// twoDigitWords has the text of 00 to 59.
var words = func() (words [60]uint64) {
	for n := range words {
		words[n] = uint64(digits.FourDigits[n] >> 16)
	}
	return words
}()

func appendFraction(out []byte, micros uint64) []byte {
	if micros == 0 {
		return out
	}
	out = append(out, '.')
	out = binary.LittleEndian.AppendUint64(out, digits.Format(micros*100))
	return trimZeros(out)
}

func appendClock(out []byte, micros int64) []byte {
	out = binary.LittleEndian.AppendUint64(out, formatClock(uint64(micros/microsPerSecond)))
	return appendFraction(out, uint64(micros%microsPerSecond))
}

// splitTimestamp counts from the first day that there is, so that no division has to mind a sign.
func splitTimestamp(micros int64) (days int64, seconds, fraction uint64) {
	since := uint64(micros - firstDay*MicrosPerDay)
	whole := since / uint64(microsPerSecond)
	return int64(whole/86_400) + firstDay, whole % 86_400, since % uint64(microsPerSecond)
}

func appendTimestamp(out []byte, micros int64, separator byte) []byte {
	days, seconds, fraction := splitTimestamp(micros)
	out = calendar.AppendDate(out, days)
	out = append(out, separator)
	out = binary.LittleEndian.AppendUint64(out, formatClock(seconds))
	return appendFraction(out, fraction)
}
