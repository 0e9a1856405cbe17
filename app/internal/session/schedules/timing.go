package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/internal/workspace/schedule"
)

// Custom is the frequency of a Timing that is typed as a cron expression.
const Custom schedule.Frequency = "custom"

// Timing is a cron expression as the fields of a form. Each frequency uses only some of them.
type Timing struct {
	Frequency schedule.Frequency
	Every     int // minutes or hours
	Weekday   time.Weekday
	Day       int // of the month
	// Clock, such as 02:30, Minute and Expression are as they were typed.
	Clock, Minute, Expression string

	// original is kept as it was spelled, for as long as the fields mean the same.
	original string
}

// NewTiming returns the fields for an expression. With none, they say every day at 02:00.
func NewTiming(expression string) Timing {
	t := Timing{Frequency: schedule.Daily, Weekday: time.Monday, Day: 1, Clock: "02:00", Minute: "0", original: expression}
	pattern, isUsual := schedule.PatternOf(expression)
	switch {
	case expression == "":
		return t
	case !isUsual:
		t.Frequency = Custom
		t.Expression = expression
		return t
	}

	t.Frequency = pattern.Frequency
	t.Every = pattern.Every
	t.Day = cmp.Or(pattern.Day, t.Day)
	t.Minute = strconv.Itoa(pattern.Minute)
	if pattern.Frequency == schedule.Weekly {
		t.Weekday = pattern.Weekday
	}
	if t.HasClock() {
		t.Clock = fmt.Sprintf("%02d:%02d", pattern.Hour, pattern.Minute)
	}
	return t
}

// SetFrequency starts a custom expression from the present pattern, and gives Every a value that fits.
func (t *Timing) SetFrequency(frequency schedule.Frequency) {
	if expression, err := t.Cron(); err == nil {
		t.Expression = expression
	}

	const usualMinutes = 15
	t.Frequency = frequency
	t.Every = 1
	if frequency == schedule.EveryMinutes {
		t.Every = usualMinutes
	}
}

// HasClock tells whether the frequency has a time of day.
func (t *Timing) HasClock() bool {
	return !slices.Contains([]schedule.Frequency{schedule.EveryMinutes, schedule.Hourly, Custom}, t.Frequency)
}

// Cron returns the expression.
func (t *Timing) Cron() (string, error) {
	if t.Frequency == Custom {
		expression := strings.TrimSpace(t.Expression)
		if expression == "" {
			return "", errors.New("type a cron expression, such as 30 2 * * 1-5")
		}
		return expression, nil
	}

	pattern, err := t.pattern()
	if err != nil {
		return "", err
	}
	if before, isUsual := schedule.PatternOf(t.original); isUsual && before.Cron() == pattern.Cron() {
		return t.original, nil
	}
	return pattern.Cron(), nil
}

func (t *Timing) pattern() (schedule.Pattern, error) {
	pattern := schedule.Pattern{Frequency: t.Frequency, Every: t.Every, Weekday: t.Weekday, Day: t.Day}
	switch {
	case t.Frequency == schedule.Hourly:
		minute, err := strconv.Atoi(strings.TrimSpace(t.Minute))
		if err != nil || minute < 0 || minute > 59 {
			return pattern, errors.New("type the minutes past the hour as a number from 0 to 59")
		}
		pattern.Minute = minute
	case t.HasClock():
		clock, err := time.Parse("15:04", strings.TrimSpace(t.Clock))
		if err != nil {
			return pattern, errors.New("type the time of day on the 24-hour clock, such as 02:30 or 18:00")
		}
		pattern.Hour, pattern.Minute, _ = clock.Clock()
	}
	return pattern, nil
}
