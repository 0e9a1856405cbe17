package expr

import (
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on a machine that has no zone files

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

var dateOperators = map[string][]overload{
	"+": {
		takes(dateType, integerType).gives(dateType, addDays), takes(integerType, dateType).gives(dateType, addDays),
		takes(dateType, timeType).gives(timestampType, func(c *call) error { return c.returnInt(c.int(0)*microsPerDay + c.int(1)) }),
	},
	"-": {
		takes(dateType, dateType).gives(integerType, func(c *call) error { return c.returnInt(c.int(0) - c.int(1)) }),
		takes(dateType, integerType).gives(dateType, func(c *call) error {
			return c.returnChecked(checkedDate(subtractIntegers(c.int(0), c.int(1))))
		}),
	},
}

func addDays(c *call) error { return c.returnChecked(checkedDate(addIntegers(c.int(0), c.int(1)))) }

var dateFunctions = []function{
	define("now()", "The instant at which the node started.", currentTime(timestampTZType, 1)),
	define("current_timestamp", "The same as now().", currentTime(timestampTZType, 1)),
	define("current_date", "The date in UTC on which the node started.", currentTime(dateType, microsPerDay)),
	define("date(timestamp)", "The date, without the time of day.",
		takes(textType).builds(func(args []*term) (*term, error) { return cast(args[0], dateType) }),
		takes(timestampTZType).gives(dateType, func(c *call) error { return c.returnInt(floorDiv(c.int(0), microsPerDay)) })),
	define("year(date)", "The year, as an integer.", wholePart("year")),
	define("month(date)", "The month, from 1 to 12.", wholePart("month")),
	define("day(date)", "The day of the month.", wholePart("day")),
	define("extract(part FROM date)", "A part as a decimal: "+partNames+".", extractOverloads(identity)...),
	define("date_part(part, date)", "The same as extract, as a float.",
		extractOverloads(func(args []*term) (*term, error) { return widen(args[0], record.Float) })...),
	define("date_trunc(unit, timestamp)", "The start of the year, quarter, month, week (Monday), day, hour, minute or second.",
		forTimestamps(func(typ record.Type) overload {
			return takes(textType, typ).builds(withParsedArg(typ, 0, parseUnit, func(c *call, unit interval) error {
				return c.returnInt(unit.start(unit.index(c.int(1))))
			}))
		})...),
	define("dateadd(unit, count, timestamp)", "The timestamp moved by a number of units.",
		forTimestamps(func(typ record.Type) overload {
			return takes(textType, integerType, typ).builds(withParsedArg(typ, 0, parseUnit, func(c *call, unit interval) error {
				return c.returnChecked(shift(c.int(2), unit, c.int(1)))
			}))
		})...),
	define("datediff(unit, from, to)", "How many starts of a unit lie after from, up to and including to.",
		takes(textType, timestampTZType, timestampTZType).builds(withParsedArg(integerType, 0, parseUnit, unitsBetween)),
		takes(textType, timeType, timeType).builds(withParsedArg(integerType, 0, parseUnit, unitsBetween))),
	define("last_day(date)", "The last day of the month.", takes(timestampTZType).gives(dateType, func(c *call) error {
		month := units["month"]
		return c.returnInt(month.start(month.index(c.int(0))+1)/microsPerDay - 1)
	})),
	define("make_date(year, month, day)", "A date from its parts.",
		takes(integerType, integerType, integerType).gives(dateType, func(c *call) error {
			return c.returnChecked(makeDate(c.int(0), c.int(1), c.int(2)))
		})),
	define("make_timestamp(year, month, day, hour, minute, second)", "A timestamp from its parts.",
		takes(integerType, integerType, integerType, integerType, integerType, decimalType).gives(timestampType, makeTimestamp)),
	define("timezone(zone, timestamp)", "The same as timestamp AT TIME ZONE zone.",
		takes(textType, timestampTZType).builds(withParsedArg(timestampType, 0, parseZone, func(c *call, zone *time.Location) error {
			return c.returnChecked(checkedTimestamp(c.int(1) + offsetAt(c.int(1), zone)))
		})),
		takes(textType, timestampType).builds(withParsedArg(timestampTZType, 0, parseZone, func(c *call, zone *time.Location) error {
			return c.returnChecked(checkedTimestamp(instantOf(c.int(1), zone)))
		}))),
	define("to_char(date, format)", "A date, time or timestamp as text.",
		takes(timestampTZType, textType).builds(withParsedArg(textType, 1, parseLayout, formatDateTime)),
		takes(timeType, textType).builds(withParsedArg(textType, 1, parseLayout, formatDateTime))),
	define("to_date(text, format)", "Reads a date.",
		takes(textType, textType).builds(withParsedArg(dateType, 1, parseInputLayout, func(c *call, l layout) error {
			wallClock, _, err := l.read(c.bytes(0))
			return c.returnChecked(floorDiv(wallClock, microsPerDay), err)
		}))),
	define("to_timestamp(text, format)",
		"Reads a timestamp, or a timestamptz if the format has an offset. to_timestamp(seconds) counts from 1970 in UTC.",
		takes(textType, textType).builds(toTimestamp),
		takes(decimalType).gives(timestampTZType, func(c *call) error {
			micros, err := microsOf(c, 0)
			if err != nil {
				return err
			}
			return c.returnChecked(checkedTimestamp(micros))
		}),
		takes(floatType).gives(timestampTZType, func(c *call) error {
			micros := math.RoundToEven(c.float(0) * 1e6)
			if !(math.Abs(micros) < 1e18) {
				return errDateRange
			}
			return c.returnChecked(checkedTimestamp(int64(micros)))
		})),
}

func forTimestamps(each func(record.Type) overload) []overload {
	return []overload{each(timestampType), each(timestampTZType)}
}

func currentTime(typ record.Type, unit int64) overload {
	return takes().builds(func([]*term) (*term, error) { return intTerm(typ, time.Now().UnixMicro()/unit), nil })
}

// mondayOffset moves the start of weeks from Thursday, 1 January 1970, back to Monday. Smaller units divide it.
const mondayOffset = 3 * microsPerDay

// index numbers the periods of a unit, and returns the one that holds a timestamp.
func (i interval) index(micros int64) int64 {
	if i.months == 0 {
		return floorDiv(micros+mondayOffset, i.micros)
	}
	year, month, _ := utc(micros).Date()
	return (int64(year)*12 + int64(month) - 1) / i.months
}

// start returns when a period of a unit begins.
func (i interval) start(index int64) int64 {
	if i.months == 0 {
		return index*i.micros - mondayOffset
	}
	return time.Date(0, time.Month(index*i.months+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

func unitsBetween(c *call, unit interval) error {
	return c.returnInt(unit.index(c.int(2)) - unit.index(c.int(1)))
}

// datePart is a number in a date or time, as a coefficient of a decimal type.
type datePart struct {
	whole, scale int
	ofClock      bool // a time of day has it too
	of           func(time.Time) int64
}

const partNames = "year, quarter, month, week, day, dow (Sunday is 0), isodow, doy, isoyear, hour, minute, second, millisecond, " +
	"microsecond or epoch"

func microsOfMinute(t time.Time) int64 { return floorMod(t.UnixMicro(), microsPerMinute) }

func isoWeek(t time.Time) int64 {
	_, week := t.ISOWeek()
	return int64(week)
}

func isoYear(t time.Time) int64 {
	year, _ := t.ISOWeek()
	return int64(year)
}

var dateParts = map[string]datePart{
	"year":        {4, 0, false, func(t time.Time) int64 { return int64(t.Year()) }},
	"quarter":     {1, 0, false, func(t time.Time) int64 { return int64(t.Month()+2) / 3 }},
	"month":       {2, 0, false, func(t time.Time) int64 { return int64(t.Month()) }},
	"week":        {2, 0, false, isoWeek},
	"isoyear":     {4, 0, false, isoYear},
	"day":         {2, 0, false, func(t time.Time) int64 { return int64(t.Day()) }},
	"dow":         {1, 0, false, func(t time.Time) int64 { return int64(t.Weekday()) }},
	"isodow":      {1, 0, false, func(t time.Time) int64 { return int64(t.Weekday()+6)%7 + 1 }},
	"doy":         {3, 0, false, func(t time.Time) int64 { return int64(t.YearDay()) }},
	"hour":        {2, 0, true, func(t time.Time) int64 { return int64(t.Hour()) }},
	"minute":      {2, 0, true, func(t time.Time) int64 { return int64(t.Minute()) }},
	"second":      {2, 6, true, microsOfMinute},
	"millisecond": {5, 3, true, microsOfMinute},
	"microsecond": {8, 0, true, microsOfMinute},
	"epoch":       {12, 6, true, time.Time.UnixMicro},
}

func wholePart(name string) overload {
	of := dateParts[name].of
	return takes(timestampTZType).gives(integerType, func(c *call) error { return c.returnInt(of(utc(c.int(0)))) })
}

// extractOverloads build EXTRACT, and hand its result to finish.
func extractOverloads(finish builder) []overload {
	build := func(args []*term) (*term, error) {
		name, err := fixedText(args, 0, "part")
		if err != nil {
			return nil, err
		}

		part, ok := dateParts[strings.TrimSuffix(strings.ToLower(name), "s")]
		switch {
		case !args[0].known():
			return finish([]*term{nullTerm(decimalType)})
		case !ok:
			return nil, errorAt(args[0].at, "%q is not a part of a date; use %s", name, partNames)
		case args[1].typ.Kind == record.Time && !part.ofClock:
			return nil, errorAt(args[0].at, "a time of day has no %s", name)
		}

		return finish([]*term{strict(decimalOf(part.whole, part.scale), func(c *call) error {
			return c.returnBuilt(decimal.New(part.of(utc(c.int(0))), part.scale).Append(c.buffer()))
		}, args[1])})
	}
	return []overload{takes(textType, timestampTZType).builds(build), takes(textType, timeType).builds(build)}
}

func makeDate(year, month, day int64) (int64, error) {
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if year < 1 || year > 9999 || int64(date.Month()) != month || int64(date.Day()) != day {
		return 0, fmt.Errorf("there is no date with year %d, month %d and day %d", year, month, day)
	}
	return date.UnixMicro() / microsPerDay, nil
}

func makeClock(hour, minute, micros int64) (int64, error) {
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros >= microsPerMinute {
		return 0, fmt.Errorf("there is no time with hour %d, minute %d and second %d", hour, minute, micros/microsPerSecond)
	}
	return hour*microsPerHour + minute*microsPerMinute + micros, nil
}

// microsOf reads a decimal number of seconds.
func microsOf(c *call, arg int) (int64, error) {
	micros, ok := c.number(arg).Coefficient(6)
	if !ok {
		return 0, fmt.Errorf("%s seconds is too large, or finer than a microsecond; ROUND it to 6 places", excerpt(c.bytes(arg)))
	}
	return micros, nil
}

func makeTimestamp(c *call) error {
	days, err := makeDate(c.int(0), c.int(1), c.int(2))
	if err != nil {
		return err
	}
	micros, err := microsOf(c, 5)
	if err == nil {
		micros, err = makeClock(c.int(3), c.int(4), micros)
	}
	return c.returnChecked(days*microsPerDay+micros, err)
}

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	// Go reads these two as UTC and as the machine's own zone.
	if name != "" && !strings.HasPrefix(strings.ToLower(name), "local") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%s is not a time zone; use a name such as 'UTC' or 'Europe/Amsterdam'", excerpt([]byte(name)))
}

func offsetAt(instant int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * microsPerSecond
}

// instantOf follows PostgreSQL where the clocks change: a time that happens twice
// is the later one, and a time that is skipped is read with the offset from before.
func instantOf(wallClock int64, zone *time.Location) int64 {
	if after := offsetAt(wallClock+microsPerDay, zone); offsetAt(wallClock-after, zone) == after {
		return wallClock - after
	}
	return wallClock - offsetAt(wallClock-microsPerDay, zone)
}
