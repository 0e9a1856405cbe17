package locale

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a zone's name works on a machine with no zone files

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// dateTime is a date, a time of day, or both, in a form other than ISO 8601.
type dateTime struct {
	year, month, day int  // all 0 if it is only a time
	swappable        bool // day and month came as two numbers, and are held day first
	shortYear        bool
	clock            string // in ISO's form, with any offset
}

const weekday = `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?`

var (
	yearFirstPattern  = regexp.MustCompile(`^(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?`)
	yearLastPattern   = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)([-/.]) ?(\d{4}|\d\d)`)
	dayFirstPattern   = regexp.MustCompile(`(?i)^` + weekday + `(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([a-z]{3,9})\.?,?[- /]?(\d{4}|\d\d)`)
	monthFirstPattern = regexp.MustCompile(`(?i)^` + weekday + `([a-z]{3,9})\.?[- /](\d\d?)(?:st|nd|rd|th)?,?[- /](\d{4})`)
	clockPattern      = regexp.MustCompile(`(?i)^(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?([ap])\.?m\.?)?( ?(?:z|utc|gmt|[-+][\d:]+))?$`)
)

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has matched them
	return n
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December; month++ {
		if whole := month.String(); strings.EqualFold(whole[:min(len(name), len(whole))], name) {
			return int(month)
		}
	}
	return 0
}

func readDateTime(raw []byte) (m dateTime, ok bool) {
	m, ok = readNumericDateTime(raw)
	if ok {
		return m, true
	}
	return matchDateTime(raw)
}

func matchDateTime(raw []byte) (m dateTime, ok bool) {
	const longest = 64
	raw = foldWidth(raw)
	if len(raw) < len("1:00") || len(raw) > longest || !slices.ContainsFunc(raw, isDigit) {
		return m, false
	}

	text := strings.ReplaceAll(string(raw), "\u202f", " ")
	m, year, size := matchDate(text)
	if size == 0 {
		m.clock, ok = readClock(text)
		return m, ok
	}

	m.year = atoi(year)
	m.shortYear = len(year) == 2
	if m.shortYear {
		m.year = 1969 + (m.year+31)%100 // POSIX's window
	}

	rest := text[size:]
	if rest == "" {
		return m, m.year > 0
	}

	after := strings.TrimLeft(rest, " ,T")
	m.clock, ok = readClock(after)
	return m, ok && after != rest && m.year > 0
}

// matchDate reads the day and the month of the date with which text starts. The date's size is 0 if there is none.
func matchDate(text string) (m dateTime, year string, size int) {
	if parts := yearFirstPattern.FindStringSubmatch(text); parts != nil {
		return dateTime{month: atoi(parts[2]), day: atoi(parts[3])}, parts[1], len(parts[0])
	}
	if parts := yearLastPattern.FindStringSubmatch(text); parts != nil && parts[2] == parts[4] {
		return dateTime{month: atoi(parts[3]), day: atoi(parts[1]), swappable: true}, parts[5], len(parts[0])
	}
	if parts := dayFirstPattern.FindStringSubmatch(text); parts != nil && monthNamed(parts[2]) > 0 {
		return dateTime{month: monthNamed(parts[2]), day: atoi(parts[1])}, parts[3], len(parts[0])
	}
	if parts := monthFirstPattern.FindStringSubmatch(text); parts != nil && monthNamed(parts[1]) > 0 {
		return dateTime{month: monthNamed(parts[1]), day: atoi(parts[2])}, parts[3], len(parts[0])
	}

	return m, "", 0
}

func readClock(text string) (iso string, ok bool) {
	parts := clockPattern.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}

	hour := atoi(parts[1])
	if half := strings.ToLower(parts[3]); half != "" {
		if hour > 12 || hour == 0 {
			return "", false
		}
		hour %= 12
		if half == "p" {
			hour += 12
		}
	}

	return fmt.Sprintf("%02d%s%s", hour, strings.Replace(parts[2], ",", ".", 1), strings.ToUpper(parts[4])), true
}

// onlyOrder returns the one order in which the value can be a date. It is empty if both or neither will do.
func (m dateTime) onlyOrder() DateOrder {
	switch {
	case m.swappable && m.day > 12 && m.day <= 31 && m.month <= 12:
		return dayFirstOrder
	case m.swappable && m.month > 12 && m.month <= 31 && m.day <= 12:
		return monthFirstOrder
	}
	return ""
}

func (m dateTime) isAmbiguous() bool {
	return m.swappable && m.day <= 12 && m.month <= 12 && m.day != m.month
}

func (m dateTime) appendISO(out []byte, order DateOrder) []byte {
	if m.year == 0 {
		return append(out, m.clock...)
	}
	if m.swappable && order == monthFirstOrder {
		m.day, m.month = m.month, m.day
	}

	two := func(out []byte, n int) []byte { return append(out, byte('0'+n/10), byte('0'+n%10)) }
	out = two(out, m.year/100)
	out = two(out, m.year%100)
	out = two(append(out, '-'), m.month)
	out = two(append(out, '-'), m.day)
	if m.clock == "" {
		return out
	}

	return append(append(out, ' '), m.clock...)
}

// appendInZone adds the instant at which a zone's clocks showed a wall-clock time, if there is just one.
func appendInZone(column *record.Column, iso []byte, zone *time.Location) error {
	wall := record.Column{Type: record.Type{Kind: record.Timestamp}}
	if err := wall.AppendText(iso); err != nil {
		return err
	}

	asUTC := time.UnixMicro(wall.Ints[0])
	var found []time.Time
	for _, near := range []time.Duration{-36 * time.Hour, 36 * time.Hour} {
		_, offset := asUTC.Add(near).In(zone).Zone()
		instant := asUTC.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(zone).Zone(); actual == offset && (len(found) == 0 || !found[0].Equal(instant)) {
			found = append(found, instant)
		}
	}

	switch len(found) {
	case 0:
		return errcode.InvalidTime.Errorf("never happened in %s, where the clocks skipped it", zone)
	case 1:
		return column.AppendText(found[0].UTC().AppendFormat(nil, time.RFC3339Nano))
	}

	return errcode.AmbiguousValue.Errorf("happened twice in %s, where the clocks went back; add a UTC offset", zone)
}
