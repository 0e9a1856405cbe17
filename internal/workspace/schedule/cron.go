package schedule

import (
	"math/bits"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on a machine that has no zone files

	cron "github.com/netresearch/go-cron"
)

// Cron is a cron expression in a time zone.
//
// The library matches the readings of a clock, and is only ever given UTC. Changes of the clock are handled here:
//
//   - A time that is skipped in spring comes that much later, so 02:30 is at 03:30. It is one slot with any that is there already.
//   - A time that is repeated in autumn is a slot the first time only, unless the expression is an interval.
type Cron struct {
	readings *cron.SpecSchedule
	zone     *time.Location
	// isInterval says that it matches every hour, or has * for its minutes.
	isInterval bool
}

// Slot is one time at which a schedule is due.
type Slot struct {
	Time time.Time // in the schedule's zone
	// Day is the date that the expression matched. It is Time's own, unless the change of the clock moved the slot past midnight.
	Day string
}

// The library keeps each field as a set of bits.
const (
	everyHour   = 1<<24 - 1
	everyMinute = 1<<60 - 1
)

// With DowOrDom, a day of the month and a weekday are joined by OR, as in cron.
var parser = cron.MustNewParser(
	cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.Extended | cron.DowOrDom)

// LoadZone finds a zone by its name. An empty name is UTC.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "localtime" { // these two differ from one machine to the next
		return nil, invalidf("there is no time zone %q; use a name such as Europe/Paris or UTC", name)
	}
	return zone, nil
}

// ParseCron reads an expression of five fields, or one such as @daily. It refuses one that matches no day.
func ParseCron(expression, zoneName string) (Cron, error) {
	zone, err := LoadZone(zoneName)
	if err != nil {
		return Cron{}, err
	}

	expression = strings.TrimSpace(expression)
	if strings.Contains(expression, "TZ=") {
		return Cron{}, invalidf("%q names a zone; give that as the schedule's time zone", expression)
	}

	parsed, err := parser.Parse(expression)
	if err != nil {
		return Cron{}, invalidf("%q is no cron expression (%w); write the minute, hour, day, month and weekday, such as 30 2 * * *",
			expression, err)
	}
	spec, hasFixedTimes := parsed.(*cron.SpecSchedule)
	if !hasFixedTimes {
		return Cron{}, invalidf("%q has no fixed times; write one such as */15 * * * *", expression)
	}

	const yearsOfEveryCalendar = 40 // within which each date falls on each weekday
	readings := *spec
	readings.Location = time.UTC
	readings.MaxSearchYears = yearsOfEveryCalendar
	if readings.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Cron{}, invalidf("%q matches no day of any year; check its day and its month", expression)
	}

	return Cron{readings: &readings, zone: zone, isInterval: spec.Hour&everyHour == everyHour || strings.HasPrefix(expression, "*")}, nil
}

// IsDaily tells whether no day has more than one slot.
func (c Cron) IsDaily() bool {
	return bits.OnesCount64(c.readings.Hour&everyHour) == 1 && bits.OnesCount64(c.readings.Minute&everyMinute) == 1
}

// Next returns the first slot after a time.
func (c Cron) Next(after time.Time) Slot {
	for at := after; ; {
		p := periodAt(at.In(c.zone))
		slot := c.nextIn(p, after)
		if p.end.IsZero() || slot.Time.Before(p.end) {
			return slot
		}
		at = p.end
	}
}

// Upcoming returns the first so many slots after a time.
func (c Cron) Upcoming(after time.Time, count int) []time.Time {
	times := []time.Time{}
	for range count {
		after = c.Next(after).Time
		times = append(times, after)
	}
	return times
}

// period is a stretch of time in which a zone keeps one offset from UTC. A start or an end that it lacks is zero.
type period struct {
	start, end           time.Time
	offset, offsetBefore time.Duration
}

func periodAt(t time.Time) period {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.Zone()
		return time.Duration(seconds) * time.Second
	}

	p := period{offset: offsetAt(t), offsetBefore: offsetAt(t)}
	p.start, p.end = t.ZoneBounds()
	if !p.start.IsZero() {
		p.offsetBefore = offsetAt(p.start.Add(-time.Second))
	}
	if !p.end.IsZero() && !p.end.After(t) { // where Go works from a zone's rule, it takes a leap year to end a day early
		p.end = p.end.Add(24 * time.Hour)
	}
	return p
}

// nextIn returns the first slot after a time, as if the period had no end.
func (c Cron) nextIn(p period, after time.Time) Slot {
	notBefore := func(start time.Time) time.Time {
		if after.Before(start) {
			return start.Add(-time.Second)
		}
		return after
	}

	jump := p.offset - p.offsetBefore
	if jump < 0 && !c.isInterval {
		return c.nextWithOffset(p.offset, notBefore(p.start.Add(-jump)))
	}

	slot := c.nextWithOffset(p.offset, notBefore(p.start))
	if jump <= 0 {
		return slot
	}

	skipped := c.nextWithOffset(p.offsetBefore, notBefore(p.start))
	if skipped.Time.Before(p.start.Add(jump)) && skipped.Time.Before(slot.Time) {
		return skipped
	}
	return slot
}

func (c Cron) nextWithOffset(offset time.Duration, after time.Time) Slot {
	reading := c.readings.Next(after.UTC().Add(offset))
	return Slot{Time: reading.Add(-offset).In(c.zone), Day: reading.Format(time.DateOnly)}
}
