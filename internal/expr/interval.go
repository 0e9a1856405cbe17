package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors/record"
	"stevedore/internal/base/calendar"
)

const (
	microsPerSecond = int64(1_000_000)
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = 24 * microsPerHour
)

var errDateRange = errors.New("the result is outside the years 1 to 9999")

// interval is a length of time. In UTC every day is equally long, so only months need counting apart.
type interval struct{ months, micros int64 }

var units = map[string]interval{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1}, "mon": {months: 1},
	"week": {micros: 7 * microsPerDay}, "day": {micros: microsPerDay}, "hour": {micros: microsPerHour},
	"minute": {micros: microsPerMinute}, "min": {micros: microsPerMinute},
	"second": {micros: microsPerSecond}, "sec": {micros: microsPerSecond},
	"millisecond": {micros: 1000}, "microsecond": {micros: 1},
}

func parseUnit(name string) (interval, error) {
	unit, ok := units[strings.TrimSuffix(strings.ToLower(name), "s")]
	if !ok {
		return unit, fmt.Errorf("%q is not a unit of time; use year, quarter, month, week, day, hour, minute, second, "+
			"millisecond or microsecond", name)
	}
	return unit, nil
}

func (i interval) times(count int64) (interval, error) {
	months, monthsErr := multiplyIntegers(i.months, count)
	micros, microsErr := multiplyIntegers(i.micros, count)
	if monthsErr != nil || microsErr != nil {
		return i, errDateRange
	}
	return interval{months, micros}, nil
}

var intervalPart = regexp.MustCompile(`^\s*(?:([+-]?)(\d{1,4}):([0-5]\d)(?::([0-5]\d))?|([+-]?\d{1,18})\s*([a-zA-Z]+))\s*`)

func parseInterval(text string) (total interval, err error) {
	add := func(digits string, unit interval) {
		count, _ := strconv.ParseInt(digits, 10, 64)
		part, partErr := unit.times(count)
		months, monthsErr := addIntegers(total.months, part.months)
		micros, microsErr := addIntegers(total.micros, part.micros)
		total = interval{months, micros}
		if errors.Join(partErr, monthsErr, microsErr) != nil {
			err = errors.New("the interval is too long")
		}
	}
	for rest, first := text, true; err == nil && (first || rest != ""); first = false {
		match := intervalPart.FindStringSubmatch(rest)
		if match == nil {
			return total, fmt.Errorf("%q is not an interval; write whole numbers and units, such as '1 month 2 days' or '01:30'", text)
		}

		rest = rest[len(match[0]):]
		if match[5] == "" {
			add(match[1]+match[2], units["hour"])
			add(match[1]+match[3], units["minute"])
			add(match[1]+match[4], units["second"])
			continue
		}

		var unit interval
		unit, err = parseUnit(match[6])
		add(match[5], unit)
	}

	return total, err
}

// intervalLiteral builds INTERVAL 'text', or INTERVAL 'number' unit.
func intervalLiteral(literal *term, unit string) (*term, error) {
	if literal.partial {
		return intervalTerm(nullTerm(integerType), interval{}), nil
	}
	length, err := parseInterval(strings.TrimSpace(string(literal.constant.Bytes(0)) + " " + unit))
	return intervalTerm(intTerm(integerType, 1), length), err
}

func intervalTerm(count *term, length interval) *term {
	counted := *count
	counted.interval = &length
	return &counted
}

func operateOnInterval(name string, args []*term) (*term, error) {
	other, span := args[0], args[len(args)-1]
	if span.interval == nil && name != "-" {
		other, span = span, other
	}
	if span.interval == nil || len(args) == 2 && other.interval != nil {
		return nil, errors.New(misplacedInterval)
	}

	length := *span.interval
	if name == "-" {
		var err error
		length, err = length.times(-1)
		if err != nil {
			return nil, err
		}
	}

	if len(args) == 1 {
		return intervalTerm(span, length), nil
	}

	overloads := []overload{integers(multiplyIntegers)}
	if name != "*" {
		overloads = []overload{
			takes(timestampType, integerType).gives(timestampType, shiftBy(length)),
			takes(timestampTZType, integerType).gives(timestampTZType, shiftBy(length)),
			takes(timeType, integerType).gives(timeType, func(c *call) error {
				scaled, err := length.times(c.int(1))
				return c.returnChecked(floorMod(c.int(0)+scaled.micros%microsPerDay, microsPerDay), err)
			}),
		}
	}

	result, err := resolve(overloads, []*term{other, span})
	switch {
	case err != nil:
		return nil, err
	case result == nil:
		return nil, errors.New(misplacedInterval)
	case result.typ.Kind == record.Integer:
		return intervalTerm(result, length), nil
	}

	return result, nil
}

func shiftBy(length interval) kernel {
	return func(c *call) error { return c.returnChecked(shift(c.int(0), length, c.int(1))) }
}

// shift moves a timestamp. A day that the new month lacks becomes that month's last.
func shift(micros int64, length interval, count int64) (int64, error) {
	const mostMonths = 12 * 10_000
	length, err := length.times(count)
	if err != nil || length.months > mostMonths || length.months < -mostMonths {
		return 0, errDateRange
	}

	if length.months != 0 {
		year, month, day := utc(micros).Date()
		monthEnd := time.Date(year, month+time.Month(length.months)+1, 0, 0, 0, 0, 0, time.UTC)
		micros = monthEnd.UnixMicro() - int64(max(0, monthEnd.Day()-day))*microsPerDay + floorMod(micros, microsPerDay)
	}

	micros, err = addIntegers(micros, length.micros)
	if err != nil {
		return 0, errDateRange
	}

	return checkedTimestamp(micros)
}

func checkedTimestamp(micros int64) (int64, error) {
	_, err := checkedDate(floorDiv(micros, microsPerDay), nil)
	return micros, err
}

func checkedDate(days int64, err error) (int64, error) {
	if err != nil || days < calendar.FirstDay || days > calendar.LastDay {
		return 0, errDateRange
	}
	return days, nil
}

func utc(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

func floorMod(n, size int64) int64 { return (n%size + size) % size }

func floorDiv(n, size int64) int64 {
	if n%size < 0 {
		return n/size - 1
	}
	return n / size
}
