package operationsview

import (
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/operations"
	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// FilterBar chooses runs by their script, status and date.
type FilterBar struct {
	*fyne.Container
	OnChange func(operations.Filter)
	// ScriptNames is asked each time that the list opens.
	ScriptNames func() []string

	filter                 operations.Filter
	script, status, period *kit.Select
}

func newFilterBar() *FilterBar {
	b := &FilterBar{ScriptNames: func() []string { return nil }}
	b.script = kit.NewSelect(nil, "", func(name string) {
		b.filter.Script = name
		b.OnChange(b.filter)
	})
	b.script.Options = func() []kit.Option {
		return append([]kit.Option{{Label: "All scripts"}}, kit.Options(b.ScriptNames()...)...)
	}

	b.status = kit.NewSelect(statusOptions(), "", func(status string) {
		b.filter.Status = status
		b.OnChange(b.filter)
	})

	b.period = kit.NewSelect(periodOptions, "", func(from string) { b.choosePeriod(from, "") })
	b.period.Extras = []kit.MenuItem{{Label: "Between two dates…", Action: b.askPeriod}}

	b.Container = kit.Inset(0, 0, 11, 0, kit.Row(8, kit.Sized(200, 0, b.script), kit.Sized(190, 0, b.status), kit.Sized(220, 0, b.period)))
	return b
}

var periodOptions = []kit.Option{
	{Label: "Any time"},
	{Value: "24h", Label: "The last 24 hours"},
	{Value: "7d", Label: "The last 7 days"},
	{Value: "30d", Label: "The last 30 days"},
}

func statusOptions() []kit.Option {
	options := []kit.Option{
		{Label: "Any status"},
		{Value: runlist.Unsuccessful, Label: "Did not succeed"},
		{Value: operations.WithOpenRejects, Label: "With open rejects"},
	}
	for _, status := range runlist.Statuses() {
		outcome := diagram.OutcomeOf(projectstore.Ordinary, runreport.Report{Status: status})
		options = append(options, kit.Option{Value: string(status), Label: outcome.Word})
	}
	return options
}

// Set shows a filter without reporting it.
func (b *FilterBar) Set(filter operations.Filter) {
	b.filter = filter
	b.script.Set(filter.Script)
	b.status.Set(filter.Status)

	// A select shows a value that none of its options has as it is.
	isOffered := slices.ContainsFunc(periodOptions, func(option kit.Option) bool { return option.Value == filter.From })
	switch {
	case filter.Until == "" && isOffered:
		b.period.Set(filter.From)
	case filter.Until == "":
		b.period.Set("From " + filter.From)
	case filter.From == "":
		b.period.Set("Until " + filter.Until)
	default:
		b.period.Set(filter.From + " to " + filter.Until)
	}
}

func (b *FilterBar) choosePeriod(from, until string) {
	b.filter.From = strings.TrimSpace(from)
	b.filter.Until = strings.TrimSpace(until)
	b.Set(b.filter)
	b.OnChange(b.filter)
}

func (b *FilterBar) askPeriod() {
	window := kit.CanvasOf(b.period)
	from := kit.NewEntry(b.filter.From, "The first run", nil)
	until := kit.NewEntry(b.filter.Until, "Now", nil)
	problem := kit.NewProblemNote()
	body := kit.Column(10,
		kit.Row(12, kit.Grow(kit.Labelled("From", from)), kit.Grow(kit.Labelled("Until", until))),
		kit.NewHelp("Such as 2026-01-31, 2026-01-31 18:00, yesterday or 12h. Both days are included."))

	dialog := kit.NewDialog(window, "Runs that started between", 460, 0, body).WithNote(problem).Cancel("Cancel")
	dialog.Button("Apply", kit.Primary, func() {
		if _, _, err := runlist.ParsePeriod(from.Text, until.Text, time.Now()); err != nil {
			problem.Set(kit.Sentence(err.Error()))
			return
		}
		dialog.Close()
		b.choosePeriod(from.Text, until.Text)
	}).Open()
	window.Focus(from)
}
