package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Frequency is a kind of Pattern.
type Frequency string

// The frequencies, with the fields of a Pattern that each uses.
const (
	EveryMinutes Frequency = "minutes"  // Every
	Hourly       Frequency = "hourly"   // Every, Minute
	Daily        Frequency = "daily"    // Hour, Minute
	Weekdays     Frequency = "weekdays" // Hour, Minute; Monday to Friday
	Weekly       Frequency = "weekly"   // Weekday, Hour, Minute
	Monthly      Frequency = "monthly"  // Day, Hour, Minute
)

// Frequencies lists them from the most frequent.
var Frequencies = []Frequency{EveryMinutes, Hourly, Daily, Weekdays, Weekly, Monthly}

// The values of Every. Cron counts anew in each hour and each day, so any other would give uneven gaps.
var (
	MinuteSteps = []int{1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30}
	HourSteps   = []int{1, 2, 3, 4, 6, 8, 12}
)

// LastDay is the Day that stands for the last of each month.
const LastDay = -1

// Pattern is one of the usual cron expressions, as the fields of a form.
type Pattern struct {
	Frequency    Frequency
	Every        int // minutes or hours; 0 is 1
	Hour, Minute int
	Weekday      time.Weekday
	Day          int // of the month, or LastDay
}

// Cron returns the pattern's expression.
func (p Pattern) Cron() string {
	step := "*"
	if p.Every > 1 {
		step = fmt.Sprintf("*/%d", p.Every)
	}

	switch p.Frequency {
	case EveryMinutes:
		return step + " * * * *"
	case Hourly:
		return fmt.Sprintf("%d %s * * *", p.Minute, step)
	case Weekdays:
		return fmt.Sprintf("%d %d * * 1-5", p.Minute, p.Hour)
	case Weekly:
		return fmt.Sprintf("%d %d * * %d", p.Minute, p.Hour, p.Weekday)
	case Monthly:
		if p.Day == LastDay {
			return fmt.Sprintf("%d %d L * *", p.Minute, p.Hour)
		}
		return fmt.Sprintf("%d %d %d * *", p.Minute, p.Hour, p.Day)
	}
	return fmt.Sprintf("%d %d * * *", p.Minute, p.Hour)
}

// String says the pattern in words.
func (p Pattern) String() string {
	at := fmt.Sprintf("at %02d:%02d", p.Hour, p.Minute)
	every := func(unit string) string {
		if p.Every > 1 {
			return fmt.Sprintf("Every %d %ss", p.Every, unit)
		}
		return "Every " + unit
	}

	const shortestMonth = 28
	switch {
	case p.Frequency == EveryMinutes:
		return every("minute")
	case p.Frequency == Hourly:
		return fmt.Sprintf("%s at :%02d", every("hour"), p.Minute)
	case p.Frequency == Weekdays:
		return "Monday to Friday " + at
	case p.Frequency == Weekly:
		return fmt.Sprintf("Every %s %s", p.Weekday, at)
	case p.Frequency == Monthly && p.Day == LastDay:
		return "On the last day of every month " + at
	case p.Frequency == Monthly && p.Day > shortestMonth:
		return fmt.Sprintf("On the %s of every month that has one, %s", humanize.Ordinal(p.Day), at)
	case p.Frequency == Monthly:
		return fmt.Sprintf("On the %s of every month %s", humanize.Ordinal(p.Day), at)
	}
	return "Every day " + at
}

// Describe says an expression in words. One that is no Pattern stays as it is, after the word Cron.
func Describe(expression string) string {
	if pattern, isUsual := PatternOf(expression); isUsual {
		return pattern.String()
	}
	return "Cron " + strings.Join(strings.Fields(expression), " ")
}

// otherSpellings gives an expression in lower case the spelling that Pattern.Cron has.
var otherSpellings = strings.NewReplacer(
	"@hourly", "0 * * * *", "@daily", "0 0 * * *", "@midnight", "0 0 * * *", "@weekly", "0 0 * * 0", "@monthly", "0 0 1 * *",
	"sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")

// PatternOf returns the pattern of an expression, or false if it is none of the usual ones.
func PatternOf(expression string) (Pattern, bool) {
	fields := strings.Fields(otherSpellings.Replace(strings.ToLower(expression)))
	if len(fields) != 5 || fields[3] != "*" {
		return Pattern{}, false
	}

	isEveryDay := fields[2] == "*" && fields[4] == "*"
	if every, isStep := stepIn(fields[0], MinuteSteps); isStep {
		return Pattern{Frequency: EveryMinutes, Every: every}, isEveryDay && fields[1] == "*"
	}

	minute, isMinute := numberIn(fields[0], 0, 59)
	if every, isStep := stepIn(fields[1], HourSteps); isStep {
		return Pattern{Frequency: Hourly, Every: every, Minute: minute}, isEveryDay && isMinute
	}

	hour, isHour := numberIn(fields[1], 0, 23)
	p, isUsual := patternOfDays(fields[2], fields[4])
	p.Hour = hour
	p.Minute = minute
	return p, isUsual && isMinute && isHour
}

func patternOfDays(dayField, weekdayField string) (Pattern, bool) {
	switch {
	case dayField == "*" && weekdayField == "*":
		return Pattern{Frequency: Daily}, true
	case dayField == "*" && weekdayField == "1-5":
		return Pattern{Frequency: Weekdays}, true
	case dayField == "*":
		weekday, isWeekday := numberIn(weekdayField, 0, 7)
		return Pattern{Frequency: Weekly, Weekday: time.Weekday(weekday % 7)}, isWeekday
	case dayField == "l":
		return Pattern{Frequency: Monthly, Day: LastDay}, weekdayField == "*"
	}

	day, isDay := numberIn(dayField, 1, 31)
	return Pattern{Frequency: Monthly, Day: day}, isDay && weekdayField == "*"
}

func stepIn(field string, steps []int) (int, bool) {
	if field == "*" {
		return 1, true
	}
	text, isStep := strings.CutPrefix(field, "*/")
	step, _ := strconv.Atoi(text) // 0 is no step
	return step, isStep && slices.Contains(steps, step)
}

func numberIn(field string, least, most int) (int, bool) {
	number, err := strconv.Atoi(field)
	return number, err == nil && least <= number && number <= most
}
