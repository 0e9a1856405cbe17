package errordata

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// A spreadsheet that opens a CSV file and saves it changes cells that nobody has touched: 007 becomes 7, and 2026-01-31 becomes
// 1/31/2026. This file finds the cells that look so. Whether they are is for the evidence of the whole file to decide.

// isRespelling tells whether a spreadsheet may have made a cell of the text that was exported.
func isRespelling(cell, exported string) bool {
	cell, exported = tidySpaces(cell), tidySpaces(exported)
	return norm.NFKC.String(cell) == norm.NFKC.String(exported) || isMisdecoded(cell, exported) || isSameTruth(cell, exported) ||
		hasMovedPoint(cell, exported) || isSameNumber(cell, exported) || isSameMoment(cell, exported)
}

func tidySpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

// isMisdecoded tells UTF-8 that was read as Windows-1252, and characters that the saved file's encoding lacks.
func isMisdecoded(cell, exported string) bool {
	misread, _ := charmap.Windows1252.NewDecoder().String(exported) // every byte has a character

	// Programs differ on the five bytes that Windows-1252 leaves out.
	known := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r == unicode.ReplacementChar || r >= 0x80 && r < 0xA0 {
				return -1
			}
			return r
		}, text)
	}
	return cell == narrowed(exported) || misread != exported && known(cell) == known(tidySpaces(misread))
}

// narrowed puts a question mark for each character that Windows-1252 lacks.
func narrowed(text string) string {
	return strings.Map(func(r rune) rune {
		if _, fits := charmap.Windows1252.EncodeRune(r); !fits {
			return '?'
		}
		return r
	}, text)
}

var truths = map[string][]string{
	"true":  {"true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "waar"},
	"false": {"false", "0", "no", "falsch", "faux", "falso", "onwaar"},
}

func isSameTruth(cell, exported string) bool {
	return slices.Contains(truths[strings.ToLower(exported)], strings.ToLower(cell))
}

// number is one way to read a text.
type number struct {
	value *big.Rat
	// unit is the worth of its last digit, and places the number of digits after its mark.
	unit   *big.Rat
	places int
}

var (
	numberForms = map[string]*regexp.Regexp{
		".": regexp.MustCompile(`^([-+]?)(\d*|\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3})(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?$`),
		",": regexp.MustCompile(`^([-+]?)(\d*|\d{1,3}(?:[.' ]\d{3})+)(?:,(\d*))?(?:[eE]([-+]?\d{1,3}))?$`),
	}
	// shortened is how a spreadsheet shows a long number, with most of its digits lost.
	shortened = regexp.MustCompile(`^-?\d(?:[.,]\d{1,5})?E\+\d\d+$`)
	nonDigits = regexp.MustCompile(`\D`)
)

// readings returns what a text means with a decimal point, and with a decimal comma.
func readings(text string) (numbers []number) {
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Sc, r) {
			return -1
		}
		return r
	}, text))
	text, isPercent := strings.CutSuffix(strings.ReplaceAll(text, "−", "-"), "%")
	if inner, isBracketed := strings.CutPrefix(text, "("); isBracketed {
		text = "-" + strings.TrimSuffix(inner, ")")
	} else if inner, hasSign := strings.CutSuffix(text, "-"); hasSign {
		text = "-" + inner
	}

	for _, form := range numberForms {
		parts := form.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil || parts[2]+parts[3] == "" {
			continue
		}

		exponent, _ := strconv.Atoi(parts[4]) // none is 0
		exponent -= len(parts[3])
		if isPercent {
			exponent -= 2
		}

		scale := "e" + strconv.Itoa(exponent)
		value, isNumber := new(big.Rat).SetString(parts[1] + nonDigits.ReplaceAllString(parts[2], "") + parts[3] + scale)
		unit, hasUnit := new(big.Rat).SetString("1" + scale)
		if isNumber && hasUnit {
			numbers = append(numbers, number{value: value, unit: unit, places: len(parts[3])})
		}
	}

	return numbers
}

// exportedReadings knows that a point in a plain number is a decimal point. hasMovedPoint covers the other reading.
func exportedReadings(text string) []number {
	numbers := readings(text)
	if _, fraction, _ := strings.Cut(text, "."); plainNumber.MatchString(text) {
		return slices.DeleteFunc(numbers, func(n number) bool { return n.places != len(fraction) })
	}
	return numbers
}

var (
	threePlacesOrMore = regexp.MustCompile(`^-?[1-9]\d*\.\d{3,}$`)
	groupedByPoints   = regexp.MustCompile(`^-?(?:\d+|\d{1,3}(?:\.\d{3}){2,})$`)
)

// hasMovedPoint tells a number whose decimal point was taken for a thousands separator.
func hasMovedPoint(cell, exported string) bool {
	return threePlacesOrMore.MatchString(exported) && groupedByPoints.MatchString(cell) &&
		strings.ReplaceAll(cell, ".", "") == strings.ReplaceAll(exported, ".", "")
}

func isExactNumber(cell, exported string) bool {
	return slices.ContainsFunc(readings(cell), func(now number) bool {
		return slices.ContainsFunc(exportedReadings(exported), func(then number) bool { return now.value.Cmp(then.value) == 0 })
	})
}

// isSameNumber allows for the digits that a spreadsheet drops: those past the 15th, and those that it does not show.
func isSameNumber(cell, exported string) bool {
	const keptDigits, shownDigits = 15, 9
	digits := strings.TrimLeft(nonDigits.ReplaceAllString(cell, ""), "0")
	for _, now := range readings(cell) {
		for _, then := range exportedReadings(exported) {
			gap := new(big.Rat).Sub(now.value, then.value)
			gap.Abs(gap)

			var allowed big.Rat
			switch {
			case strings.ContainsAny(cell, "eE"), now.places < then.places && (now.places >= 2 || len(digits) >= shownDigits):
				allowed.Quo(now.unit, big.NewRat(2, 1))
			case len(digits) > keptDigits && strings.Trim(digits[keptDigits:], "0") == "":
				allowed.SetString("1e" + strconv.Itoa(len(digits)-keptDigits))
				allowed.Mul(&allowed, now.unit)
			}

			if gap.Cmp(&allowed) <= 0 {
				return true
			}
		}
	}

	return false
}

// moment is the numbers of a date, in the order written, and those of a time.
type moment struct {
	date, clock []int
	namesMonth  bool
	fullYear    int // 0 unless it has four digits
}

var (
	clockPart = regexp.MustCompile(`(?i)(?:^|[ T])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?$`)
	zonePart  = regexp.MustCompile(`(?i):\d\d(?:[.,]\d+)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)$`)
	datePart  = regexp.MustCompile(`^(?:\d{1,4}|\pL{3,9})(?:(?:[-/., ]+)(?:\d{1,4}|\pL{3,9})){1,2}\.?$`)
	dateWord  = regexp.MustCompile(`\d+|\pL+`)
	digit     = regexp.MustCompile(`\d`)
	months    = [][]string{
		{"jan", "ene", "gen"}, {"feb", "fév"}, {"mar", "mär", "mrz", "mrt"}, {"apr", "avr", "abr"}, {"may", "mai", "mei", "mag"},
		{"jun", "juin", "giu"}, {"jul", "juil", "lug"}, {"aug", "aoû", "ago"}, {"sep", "set"}, {"oct", "okt", "ott"}, {"nov"},
		{"dec", "dez", "déc", "dic"},
	}
)

func momentOf(text string) (m moment, ok bool) {
	if parts := clockPart.FindStringSubmatch(text); parts != nil {
		text = strings.TrimSuffix(text, parts[0])
		for _, part := range parts[1:4] {
			if n, err := strconv.Atoi(part); err == nil {
				m.clock = append(m.clock, n)
			}
		}
		if half := strings.ToLower(parts[4]); half != "" {
			m.clock[0] = m.clock[0]%12 + map[string]int{"pm": 12}[half]
		}
	}

	if text != "" && !datePart.MatchString(text) {
		return m, false
	}

	for _, word := range dateWord.FindAllString(strings.ToLower(text), -1) {
		n, err := strconv.Atoi(word)
		if err != nil {
			m.namesMonth = true
			n = 1 + slices.IndexFunc(months, func(names []string) bool {
				return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(word, name) })
			})
			if n == 0 {
				return m, false
			}
		}
		if err == nil && len(word) == len("2006") {
			m.fullYear = n
		}
		m.date = append(m.date, n%100) // a year may have lost its century
	}

	return m, m.date != nil || m.clock != nil
}

// isSameMoment takes day and month in either order, since the spreadsheet's is not known. It may drop the seconds, and add a year.
func isSameMoment(cell, exported string) bool {
	if isSerialOf(cell, exported) {
		return true
	}

	now, isNow := momentOf(cell)
	then, isThen := momentOf(exported)
	hasSameForm := digit.ReplaceAllString(cell, "0") == digit.ReplaceAllString(exported, "0")
	isOnlyNumber := len(now.date) == 2 && !now.namesMonth && now.clock == nil
	if !isNow || !isThen || hasSameForm || isOnlyNumber {
		return false
	}

	hasOtherYear := now.fullYear != 0 && then.fullYear != 0 && now.fullYear != then.fullYear
	zone := zonePart.FindStringSubmatch(cell)
	if hasOtherYear || zone != nil && !strings.HasSuffix(exported, zone[1]) || hasOtherFraction(cell, exported) {
		return false
	}

	extra := slices.Clone(now.date)
	for _, n := range then.date {
		at := slices.Index(extra, n)
		if at < 0 {
			return false
		}
		extra = slices.Delete(extra, at, at+1)
	}

	shared := min(len(now.clock), len(then.clock))
	hasSameClock := slices.Equal(now.clock[:shared], then.clock[:shared]) && isMidnight(now.clock[shared:])
	return len(extra) <= 1 && hasSameClock
}

func isMidnight(clock []int) bool {
	return !slices.ContainsFunc(clock, func(n int) bool { return n != 0 })
}

var secondsFraction = regexp.MustCompile(`:\d\d[.,](\d+)`)

// hasOtherFraction tells a part of a second that is more than the exported one cut short.
func hasOtherFraction(cell, exported string) bool {
	fractionOf := func(text string) string {
		if parts := secondsFraction.FindStringSubmatch(text); parts != nil {
			return strings.TrimRight(parts[1], "0")
		}
		return ""
	}
	return !strings.HasPrefix(fractionOf(exported), fractionOf(cell))
}

// isSerialOf tells the number by which a spreadsheet knows a date.
func isSerialOf(cell, exported string) bool {
	day, err := time.Parse(time.DateOnly, exported[:min(len(exported), len(time.DateOnly))])
	if err != nil {
		return false
	}
	const unixEpoch, secondsPerDay = 25569, 24 * 60 * 60
	whole, _, _ := strings.Cut(strings.ReplaceAll(cell, ",", "."), ".")
	return whole == strconv.FormatInt(unixEpoch+day.Unix()/secondsPerDay, 10)
}

var dayOrMonthFirst = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}\b`)

// hasDoubtfulOrder tells a date such as 1/2/2026.
func hasDoubtfulOrder(text string) bool {
	parts := dayOrMonthFirst.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	first, _ := strconv.Atoi(parts[1]) // they are digits
	second, _ := strconv.Atoi(parts[2])
	return first != second && first <= 12 && second <= 12
}

// isDamaged tells a cell that a spreadsheet has put in the place of a value, which is then lost.
func isDamaged(cell string) bool {
	errorValues := []string{"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NULL!", "#N/A"}
	return shortened.MatchString(cell) || slices.Contains(errorValues, cell) || len(cell) > 3 && strings.Trim(cell, "#") == ""
}
