package dialogs

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors"
	"stevedore/internal/workspace/schedule"
)

// This file has the fields of the schedule's form that depend on its trigger.

var (
	frequencyLabels = map[schedule.Frequency]string{
		schedule.EveryMinutes: "Every few minutes", schedule.Hourly: "Every hour, or few hours", schedule.Daily: "Every day",
		schedule.Weekdays: "Monday to Friday", schedule.Weekly: "Every week", schedule.Monthly: "Every month",
		schedules.Custom: "By a cron expression",
	}
	missedLabels = map[schedule.MissedPolicy]string{
		schedule.RunAll: "Run each of them", schedule.RunOnce: "Run only the newest", schedule.SkipMissed: "Skip them",
	}
	overlapLabels  = map[schedule.OverlapPolicy]string{schedule.Queue: "Wait for it to end", schedule.SkipOverlap: "Skip this time"}
	existingLabels = map[schedule.ExistingPolicy]string{schedule.RunExisting: "Run for each of them", schedule.SkipExisting: "Skip them"}
)

// policySelect stores the first choice, which is the default, as nothing.
func policySelect[P ~string](value *P, choices []P, labels map[P]string) *kit.Select {
	var options []kit.Option
	for _, choice := range choices {
		options = append(options, kit.Option{Value: string(choice), Label: labels[choice]})
	}
	return kit.NewSelect(options, string(cmp.Or(*value, choices[0])), func(chosen string) {
		*value = P(chosen)
		if *value == choices[0] {
			*value = ""
		}
	})
}

func (f *scheduleForm) timeFields(zone fyne.CanvasObject) []fyne.CanvasObject {
	s := &f.draft.Fields
	timing := &f.draft.Timing
	var options []kit.Option
	for _, frequency := range slices.Concat(schedule.Frequencies, []schedule.Frequency{schedules.Custom}) {
		options = append(options, kit.Option{Value: string(frequency), Label: frequencyLabels[frequency]})
	}

	details := kit.Column(0, inColumns(f.patternFields()...))
	repeat := kit.NewSelect(options, string(timing.Frequency), func(chosen string) {
		timing.SetFrequency(schedule.Frequency(chosen))
		kit.Replace(details, inColumns(f.patternFields()...))
		f.showPreview()
	})

	missed := kit.Labelled("Missed times", policySelect(&s.Missed, schedule.MissedPolicies, missedLabels),
		help("Those at which nothing was running the schedules."))
	overlap := kit.Labelled("If the script is still running", policySelect(&s.Overlap, schedule.OverlapPolicies, overlapLabels))
	return []fyne.CanvasObject{inColumns(kit.Labelled("Repeat", repeat), details), inColumns(zone, kit.Row(0)), inColumns(missed, overlap)}
}

func (f *scheduleForm) patternFields() []fyne.CanvasObject {
	timing := &f.draft.Timing
	clock := kit.Labelled("At", f.entry(&timing.Clock, "02:30"))
	every := func(steps []int, unit string) fyne.CanvasObject {
		return kit.Labelled("Every", numberSelect(f, &timing.Every, steps, func(step int) string { return kit.Count(step, unit) }))
	}

	switch timing.Frequency {
	case schedule.EveryMinutes:
		return []fyne.CanvasObject{every(schedule.MinuteSteps, "minute")}
	case schedule.Hourly:
		return []fyne.CanvasObject{every(schedule.HourSteps, "hour"), kit.Labelled("Minutes past", f.entry(&timing.Minute, "0"))}
	case schedule.Weekly:
		week := []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday, time.Sunday}
		return []fyne.CanvasObject{kit.Labelled("On", numberSelect(f, &timing.Weekday, week, time.Weekday.String)), clock}
	case schedule.Monthly:
		return []fyne.CanvasObject{kit.Labelled("On", numberSelect(f, &timing.Day, daysOfMonth(), dayLabel)), clock}
	case schedules.Custom:
		expression := f.entry(&timing.Expression, "30 2 * * 1-5").Code()
		return []fyne.CanvasObject{kit.Labelled("Cron expression", expression, help("Minute, hour, day, month and weekday."))}
	}
	return []fyne.CanvasObject{clock}
}

func daysOfMonth() []int {
	const longestMonth = 31
	days := []int{schedule.LastDay}
	for day := 1; day <= longestMonth; day++ {
		days = append(days, day)
	}
	return days
}

func dayLabel(day int) string {
	if day == schedule.LastDay {
		return "The last day"
	}
	return "The " + humanize.Ordinal(day)
}

func numberSelect[N ~int](f *scheduleForm, value *N, choices []N, label func(N) string) *kit.Select {
	var options []kit.Option
	for _, choice := range choices {
		options = append(options, kit.Option{Value: strconv.Itoa(int(choice)), Label: label(choice)})
	}
	return kit.NewSelect(options, strconv.Itoa(int(*value)), func(chosen string) {
		number, _ := strconv.Atoi(chosen) // it is one of the options
		*value = N(number)
		f.showPreview()
	})
}

func (f *scheduleForm) fileFields(zone fyne.CanvasObject) []fyne.CanvasObject {
	s := &f.draft.Fields
	stores := append([]kit.Option{{Label: "None"}}, f.connectionsThatOffer(connectors.FileStore)...)
	return []fyne.CanvasObject{
		inColumns(
			kit.Labelled("Files", f.entry(&s.Files, "incoming/orders-*.csv"), help("A file, a folder or a wildcard, here or in a store.")),
			kit.Labelled("Connection", f.choice(stores, &s.Connection), help("For an s3:// or sftp:// path."))),
		inColumns(
			kit.Labelled("Marker file", f.entry(&s.Marker, "None"),
				help("Such as {name}.done. It says that a file is complete.")),
			kit.Labelled("Unchanged for", f.entry(&f.draft.Quiet, schedule.DefaultQuiet.String()),
				help("With no marker, a file is complete after this time.")),
			kit.Labelled("Look every", f.entry(&f.draft.Poll, schedule.DefaultPoll.String()))),
		inColumns(kit.Labelled("Files that are there already", policySelect(&s.Existing, schedule.ExistingPolicies, existingLabels)), zone),
	}
}
