package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// slot is the part of a timestamp that a code sets when text is read.
type slot uint8

const (
	writeOnly slot = iota
	yearSlot
	shortYearSlot
	monthSlot
	daySlot
	dayOfYearSlot
	weekdaySlot
	hourSlot
	hour12Slot
	amPmSlot
	minuteSlot
	secondSlot
	fractionSlot
	offsetSlot
	slots
)

// code is a pattern of to_char, such as YYYY.
type code struct {
	name  string
	width int
	slot  slot
	of    func(time.Time) int64
	words []string // if set, the value is written as words[value]
}

var (
	monthNames = strings.Split(",January,February,March,April,May,June,July,August,September,October,November,December", ",")
	dayNames   = strings.Split("Sunday,Monday,Tuesday,Wednesday,Thursday,Friday,Saturday", ",")
	amPmNames  = []string{"AM", "PM"}
)

func hour12(t time.Time) int64 { return int64(t.Hour()+11)%12 + 1 }
func amPm(t time.Time) int64   { return int64(t.Hour() / 12) }
func zero(time.Time) int64     { return 0 }

func fraction(name string, digits int) code {
	unit := 1_000_000_000
	for range digits {
		unit /= 10
	}
	return code{name, digits, fractionSlot, func(t time.Time) int64 { return int64(t.Nanosecond() / unit) }, nil}
}

// codes has each code before those that it starts with.
var codes = []code{
	{"YYYY", 4, yearSlot, dateParts["year"].of, nil},
	{"YY", 2, shortYearSlot, func(t time.Time) int64 { return int64(t.Year() % 100) }, nil},
	{"IYYY", 4, writeOnly, dateParts["isoyear"].of, nil},
	{"IW", 2, writeOnly, dateParts["week"].of, nil},
	{"ID", 1, writeOnly, dateParts["isodow"].of, nil},
	{"WW", 2, writeOnly, func(t time.Time) int64 { return int64(t.YearDay()+6) / 7 }, nil},
	{"Q", 1, writeOnly, dateParts["quarter"].of, nil},
	{"MONTH", 9, monthSlot, dateParts["month"].of, monthNames},
	{"MON", 3, monthSlot, dateParts["month"].of, monthNames},
	{"MM", 2, monthSlot, dateParts["month"].of, nil},
	{"DAY", 9, weekdaySlot, dateParts["dow"].of, dayNames},
	{"DY", 3, weekdaySlot, dateParts["dow"].of, dayNames},
	{"DDD", 3, dayOfYearSlot, dateParts["doy"].of, nil},
	{"DD", 2, daySlot, dateParts["day"].of, nil},
	{"D", 1, writeOnly, func(t time.Time) int64 { return int64(t.Weekday()) + 1 }, nil},
	{"HH24", 2, hourSlot, dateParts["hour"].of, nil},
	{"HH12", 2, hour12Slot, hour12, nil},
	{"HH", 2, hour12Slot, hour12, nil},
	{"MI", 2, minuteSlot, dateParts["minute"].of, nil},
	{"SS", 2, secondSlot, func(t time.Time) int64 { return int64(t.Second()) }, nil},
	fraction("MS", 3), fraction("US", 6), fraction("FF3", 3), fraction("FF6", 6),
	{"AM", 2, amPmSlot, amPm, amPmNames},
	{"PM", 2, amPmSlot, amPm, amPmNames},
	{"TZH:TZM", 6, offsetSlot, zero, []string{"+00:00"}},
	{"TZH", 3, offsetSlot, zero, []string{"+00"}},
	{"OF", 3, offsetSlot, zero, []string{"+00"}},
}

// item is a code, or literal text if code is nil.
type item struct {
	code    *code
	text    string
	words   []string // the code's words, cut and cased as the format asks
	compact bool     // FM: no padding
}

// layout is a parsed format of to_char, to_date or to_timestamp.
type layout []item

func parseLayout(format string) (l layout, err error) {
	for rest := format; rest != ""; {
		compact := hasPrefixFold(rest, "FM")
		if compact {
			rest = rest[len("FM"):]
		}

		i := slices.IndexFunc(codes, func(c code) bool { return hasPrefixFold(rest, c.name) })
		first, size := utf8.DecodeRuneInString(rest)
		switch {
		case i >= 0:
			size = len(codes[i].name)
			l = append(l, item{code: &codes[i], compact: compact, words: codes[i].wordsLike(rest[:size])})
		case first == '"':
			text, after, _ := strings.Cut(rest[1:], `"`)
			l = append(l, item{text: text})
			size = len(rest) - len(after)
		case first < utf8.RuneSelf && unicode.IsLetter(first) && first != 'T' && first != 'Z':
			return nil, fmt.Errorf(`the format has no code at %s; `+
				`use codes such as YYYY, MM, DD, HH24, MI and SS, and put other letters in "double quotes"`, excerpt([]byte(rest)))
		default:
			l = append(l, item{text: rest[:size]})
		}

		rest = rest[size:]
	}

	return l, nil
}

func hasPrefixFold[T string | []byte](text T, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(string(text[:len(prefix)]), prefix)
}

// wordsLike returns the code's words in the letter case in which the code is written.
func (c *code) wordsLike(written string) []string {
	words := slices.Clone(c.words)
	for i, word := range words {
		word = word[:min(len(word), c.width)]
		switch written {
		case c.name:
			word = strings.ToUpper(word)
		case strings.ToLower(c.name):
			word = strings.ToLower(word)
		}
		words[i] = word
	}
	return words
}

func formatDateTime(c *call, l layout) error {
	timestamp, out := utc(c.int(0)), c.buffer()
	for _, item := range l {
		if item.code == nil {
			out = append(out, item.text...)
			continue
		}

		value, start := item.code.of(timestamp), len(out)
		if item.words != nil {
			out = append(out, item.words[value]...)
		} else {
			out = strconv.AppendInt(out, value, 10)
		}

		for len(out)-start < item.code.width && (!item.compact || item.code.slot == fractionSlot) {
			if item.words != nil {
				out = append(out, ' ')
			} else {
				out = slices.Insert(out, start, '0')
			}
		}
	}

	return c.returnBuilt(out)
}

func (l layout) has(s slot) bool {
	return slices.ContainsFunc(l, func(i item) bool { return i.code != nil && i.code.slot == s })
}

func parseInputLayout(format string) (layout, error) {
	l, err := parseLayout(format)
	switch {
	case err != nil:
		return nil, err
	case l.has(writeOnly):
		return nil, errors.New("the codes IYYY, IW, ID, WW, Q and D can be written but not read")
	case !l.has(yearSlot) && !l.has(shortYearSlot):
		return nil, errors.New("a format for reading needs a year: YYYY or YY")
	}
	return l, nil
}

func toTimestamp(args []*term) (*term, error) {
	format, err := fixedText(args, 1, "format")
	if err != nil {
		return nil, err
	}

	typ := timestampType
	if l, _ := parseLayout(format); l.has(offsetSlot) {
		typ = timestampTZType
	}

	return withParsedArg(typ, 1, parseInputLayout, func(c *call, l layout) error {
		wallClock, offset, err := l.read(c.bytes(0))
		if err != nil {
			return err
		}
		return c.returnChecked(checkedTimestamp(wallClock - offset))
	})(args)
}

// read takes all of the text. Any punctuation matches any other, and spaces before a value are skipped.
func (l layout) read(text []byte) (wallClock, offset int64, err error) {
	values := [slots]int64{monthSlot: 1, daySlot: 1}
	var seen [slots]bool
	rest, ok := text, true
	for i := 0; ok && i < len(l); i++ {
		if item := &l[i]; item.code == nil {
			rest, ok = skipLiteral(rest, item.text)
		} else {
			values[item.code.slot], rest, ok = item.read(bytes.TrimLeft(rest, " "))
			seen[item.code.slot] = true
		}
	}

	if !ok || len(bytes.TrimSpace(rest)) > 0 {
		return 0, 0, fmt.Errorf("%s does not fit the format", excerpt(text))
	}

	wallClock, err = assemble(&values, &seen)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", excerpt(text), err)
	}

	return wallClock, values[offsetSlot], nil
}

func skipLiteral(text []byte, literal string) (rest []byte, ok bool) {
	isPunctuation := func(b byte) bool { return b < utf8.RuneSelf && !inWord(rune(b)) }
	switch {
	case hasPrefixFold(text, literal):
		return text[len(literal):], true
	case len(literal) == 1 && isPunctuation(literal[0]) && len(text) > 0 && isPunctuation(text[0]) && text[0] != '+':
		return text[1:], true
	}
	return text, literal == " "
}

func (i *item) read(text []byte) (value int64, rest []byte, ok bool) {
	if i.code.slot == offsetSlot {
		return readOffset(text)
	}

	for index, word := range i.words {
		if word != "" && hasPrefixFold(text, word) {
			return int64(index), text[len(word):], true
		}
	}

	value, rest = readDigits(text, i.code.width)
	digits := len(text) - len(rest)
	for place := digits; i.code.slot == fractionSlot && place < 6; place++ {
		value *= 10
	}

	// A short year under YYYY would silently land in the first century.
	return value, rest, i.words == nil && digits > 0 && (i.code.slot != yearSlot || digits == 4)
}

func readDigits(text []byte, most int) (value int64, rest []byte) {
	for ; most > 0 && len(text) > 0 && isDigit(rune(text[0])); most-- {
		value = value*10 + int64(text[0]-'0')
		text = text[1:]
	}
	return value, text
}

// readOffset reads Z, +HH, +HHMM or +HH:MM.
func readOffset(text []byte) (micros int64, rest []byte, ok bool) {
	if hasPrefixFold(text, "Z") {
		return 0, text[1:], true
	}
	if len(text) < 2 || text[0] != '+' && text[0] != '-' || !isDigit(rune(text[1])) {
		return 0, text, false
	}

	hours, rest := readDigits(text[1:], 2)
	minutes, rest := readDigits(bytes.TrimPrefix(rest, []byte(":")), 2)
	micros = hours*microsPerHour + minutes*microsPerMinute
	if text[0] == '-' {
		micros = -micros
	}

	return micros, rest, hours <= 15 && minutes <= 59
}

func assemble(values *[slots]int64, seen *[slots]bool) (int64, error) {
	year, hour := values[yearSlot], values[hourSlot]
	if !seen[yearSlot] {
		year = 1970 + (values[shortYearSlot]+30)%100
	}

	if seen[hour12Slot] {
		hour = values[hour12Slot]
		if hour < 1 || hour > 12 {
			return 0, fmt.Errorf("hour %d is not on a 12-hour clock; use HH24", hour)
		}
		hour = hour%12 + 12*values[amPmSlot]
	}

	days, err := makeDate(year, values[monthSlot], values[daySlot])
	if err != nil {
		return 0, err
	}

	if seen[dayOfYearSlot] && !seen[monthSlot] {
		days += values[dayOfYearSlot] - 1
		if int64(utc(days*microsPerDay).Year()) != year {
			return 0, fmt.Errorf("%d has no day %d", year, values[dayOfYearSlot])
		}
	}

	clock, err := makeClock(hour, values[minuteSlot], values[secondSlot]*microsPerSecond+values[fractionSlot])
	return days*microsPerDay + clock, err
}
