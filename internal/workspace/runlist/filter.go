package runlist

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
)

// Statuses returns those that a run can have.
func Statuses() []runreport.Status {
	return []runreport.Status{
		runreport.Running, runreport.Waiting, runreport.Succeeded, runreport.Incomplete, runreport.Failed,
		runreport.Cancelled, runreport.Interrupted, runreport.Partial, runreport.Unknown,
	}
}

// Unsuccessful stands, in a filter, for every status of a run that has ended short of success.
const Unsuccessful = "unsuccessful"

// UnsuccessfulStatuses returns those that Unsuccessful stands for.
func UnsuccessfulStatuses() (statuses []string) {
	for _, status := range Statuses() {
		if status != runreport.Running && status != runreport.Waiting && status != runreport.Succeeded {
			statuses = append(statuses, string(status))
		}
	}
	return statuses
}

// ParseStatuses returns the statuses that some words stand for.
func ParseStatuses(words ...string) (statuses []string, err error) {
	var known []string
	for _, status := range Statuses() {
		known = append(known, string(status))
	}

	for _, word := range words {
		switch {
		case word == Unsuccessful:
			statuses = append(statuses, UnsuccessfulStatuses()...)
		case slices.Contains(known, word):
			statuses = append(statuses, word)
		default:
			return nil, errcode.WrongUsage.Errorf("%q is not a status; use %s or %s", word, strings.Join(known, ", "), Unsuccessful)
		}
	}
	return statuses, nil
}

// ParsePeriod reads the two ends of a period, either of which may be empty. Each is a date, a date and a time, today, yesterday,
// or a length of time before now, such as 12h or 7d. Both are in the period, a date with its whole day. The zone is that of now.
func ParsePeriod(from, until string, now time.Time) (since, before time.Time, err error) {
	since, _, err = parseTime(from, now)
	if err != nil {
		return since, before, err
	}

	before, isDay, err := parseTime(until, now)
	if err != nil {
		return since, before, err
	}
	if isDay {
		before = startOfDay(before, 1, now.Location())
	} else if !before.IsZero() {
		before = before.Add(time.Nanosecond)
	}

	if !before.IsZero() && !since.Before(before) {
		return since, before, errcode.WrongUsage.Errorf("the period from %s until %s ends before it starts; swap the two", from, until)
	}
	return since, before, nil
}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"}

func parseTime(text string, now time.Time) (_ time.Time, isDay bool, _ error) {
	text = strings.TrimSpace(text)
	zone := now.Location()
	switch text {
	case "":
		return time.Time{}, false, nil
	case "today":
		return startOfDay(now, 0, zone), true, nil
	case "yesterday":
		return startOfDay(now, -1, zone), true, nil
	}

	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return startOfDay(day, 0, zone), true, nil
	}
	for _, layout := range timeLayouts {
		if moment, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return moment, false, nil
		}
	}

	if length, err := time.ParseDuration(text); err == nil && length >= 0 {
		return now.Add(-length), false, nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		return now.AddDate(0, 0, -int(days)), false, nil
	}

	const advice = "write 2026-01-31, 2026-01-31 18:00, today, yesterday, or how long ago, such as 12h or 7d"
	return time.Time{}, false, errcode.WrongUsage.Errorf("%q is not a time; %s", text, advice)
}

// startOfDay is the midnight so many days after a date or, where the change of the clock skips that, the first moment after it.
func startOfDay(date time.Time, days int, zone *time.Location) time.Time {
	start := time.Date(date.Year(), date.Month(), date.Day()+days, 0, 0, 0, 0, zone)
	if isDayBefore := start.Hour() > 12; isDayBefore {
		_, start = start.ZoneBounds()
	}
	return start
}
