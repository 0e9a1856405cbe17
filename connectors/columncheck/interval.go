package columncheck

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file finds the intervals that a server would round or cut. PostgreSQL stores months, days and
// microseconds apart. A fraction of a month or a day moves down to the next, and nothing moves up.

// unitLength is a length of time in one of those three fields.
type unitLength struct {
	field int
	size  int64
}

const inMonths, inDays, inMicroseconds = 0, 1, 2

var (
	year, month, day     = unitLength{inMonths, 12}, unitLength{inMonths, 1}, unitLength{inDays, 1}
	hour, minute, second = unitLength{inMicroseconds, 3600e6}, unitLength{inMicroseconds, 60e6}, unitLength{inMicroseconds, 1e6}

	// perField is how many of the next field's units make one of each field's.
	perField = [...]int64{inMonths: 30, inDays: 86_400e6}
)

var units = func() map[string]unitLength {
	byName := map[string]unitLength{}
	for names, unit := range map[string]unitLength{
		"millennium millennia mil mils": {inMonths, 12_000},
		"century centuries c cent":      {inMonths, 1200},
		"decade decades dec decs":       {inMonths, 120},
		"year years y yr yrs":           year,
		"month months mon mons":         month,
		"week weeks w":                  {inDays, 7},
		"day days d":                    day,
		"hour hours h hr hrs":           hour,
		"minute minutes m min mins":     minute,
		"second seconds s sec secs":     second,
		"millisecond milliseconds ms msec msecs msecond mseconds": {inMicroseconds, 1000},
		"microsecond microseconds us usec usecs usecond useconds": {inMicroseconds, 1},
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = unit
		}
	}
	return byName
}()

// intervalRule is what one interval column keeps.
type intervalRule struct {
	name      string
	lastField unitLength // in which a bare number counts
	finest    unitLength
}

var intervalType = regexp.MustCompile(`(?i)^.*?(?:\b(year|month|day|hour|minute|second))?\s*(?:\((\d)\))?$`)

// Interval checks values for a column of a type such as "interval", "interval(3)" or "interval day to hour".
func Interval(native string) connectors.Check {
	parts := intervalType.FindStringSubmatch(native)
	rule := intervalRule{name: native, lastField: second}
	if parts[1] != "" {
		rule.lastField = units[strings.ToLower(parts[1])]
	}

	digits, err := strconv.Atoi(parts[2])
	if err != nil {
		digits = 6
	}

	rule.finest = rule.lastField
	for ; rule.lastField == second && digits > 0 && rule.finest.size > 1; digits-- {
		rule.finest.size /= 10
	}

	return rule.check
}

const number = `(\d+\.?\d*|\.\d+)`

var (
	// intervalField matches years-months with any days, a clock, or a number with its unit or the clock that makes it days.
	intervalField = regexp.MustCompile(`(\d+)-(\d+)(?:-(\d+))?|(\d+):(\d+)(?::(\d+))?(\.\d*)?|` +
		number + `((?:e[-+]?\d{1,3})?)\s*([a-z]*)`)
	startsClock = regexp.MustCompile(`^\s*[-+]?\d+:|^\s*[-+]?\d+\s*$`)
)

func (r intervalRule) check(values *record.Column, row int) error {
	text := strings.ToLower(string(values.Bytes(row)))
	if r.lastField == second && !strings.ContainsAny(text, ".e") && r.finest.size == 1 {
		return nil
	}

	if dates, clock, isISO := cutISO(text); isISO {
		// M is months before the T, and minutes after it.
		text = strings.ReplaceAll(dates, "m", "mon ") + " " + clock
	}

	for _, at := range intervalField.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(0, at[2*n]):max(0, at[2*n+1])] }
		if !r.keepsField(group, text[at[1]:]) {
			return errcode.WouldRound.Errorf("has a finer part, %s, than %s keeps", strings.TrimSpace(group(0)), r.name)
		}
	}

	return nil
}

func cutISO(text string) (dates, clock string, isISO bool) {
	fields, isISO := strings.CutPrefix(strings.TrimSpace(text), "p")
	dates, clock, _ = strings.Cut(fields, "t")
	return dates, clock, isISO
}

// keepsField takes the groups of one match of intervalField, and the text after it.
func (r intervalRule) keepsField(group func(int) string, rest string) bool {
	switch {
	case group(1) != "":
		return r.keeps(group(2), month) && r.keeps(group(3), day)
	case group(6) != "":
		return r.keeps(group(4), hour) && r.keeps(group(5), minute) && r.keeps(group(6)+group(7), second)
	case group(7) != "":
		return r.keeps(group(4), minute) && r.keeps(group(5)+group(7), second)
	case group(4) != "":
		return r.keeps(group(4), hour) && r.keeps(group(5), minute)
	}

	amount := group(8) + group(9)
	if name := group(10); name != "" {
		unit, known := units[name]
		return !known || r.keeps(amount, unit) // the server refuses an unknown one
	}

	if startsClock.MatchString(rest) {
		return r.keeps(amount, day)
	}

	return r.keeps(amount, r.lastField)
}

func (r intervalRule) keeps(amount string, unit unitLength) bool {
	const longest = 100 // the server refuses far shorter ones
	value, ok := new(big.Rat).SetString("0" + amount[:min(len(amount), longest)])
	if !ok || value.Sign() == 0 {
		return true
	}

	value.Mul(value, big.NewRat(unit.size, 1))
	isYears := unit.field == inMonths && unit != month
	if unit.field > r.finest.field || isYears && !value.IsInt() { // a fraction of a year is rounded to months
		return false
	}

	for field := unit.field; field < r.finest.field; field++ {
		value.Mul(value, big.NewRat(perField[field], 1))
	}

	return value.Quo(value, big.NewRat(r.finest.size, 1)).IsInt()
}
