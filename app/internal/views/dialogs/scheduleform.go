package dialogs

import (
	"cmp"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/session/schedules"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/workspace/schedule"
)

// scheduleForm edits a draft, and shows beside it when the schedule would run.
type scheduleForm struct {
	Dialogs
	draft *schedules.Draft

	body                              *fyne.Container
	trigger, variables, notifications *fyne.Container // each is filled anew when a choice changes its fields
	words                             *kit.Text
	times                             *fyne.Container
}

// Edit opens the form. It stays open, and says why, while save reports an error.
func (d Schedules) Edit(title string, original schedule.Schedule, save func(s schedule.Schedule, done func(error))) {
	const previewWidth = 250
	f := &scheduleForm{
		Dialogs: d.Dialogs, draft: schedules.NewDraft(original),
		trigger: kit.Column(12), variables: kit.Column(8), notifications: kit.Column(12),
		words: kit.NewNote("", draw.Strong), times: kit.Column(7),
	}
	name := boundEntry(&f.draft.Fields.Name, "Such as nightly")
	preview := kit.Outlined(draw.Backdrop, kit.Pad(14, 12, kit.Column(10, kit.NewLabel("WHEN IT RUNS", draw.Heading), f.words, f.times)))
	fields := kit.Scroll(kit.Inset(0, 0, 16, 0, f.fields(name)))
	f.body = container.NewBorder(nil, nil, nil, kit.Sized(previewWidth, 0, preview), fields)
	f.followScript()

	problem := kit.NewProblemNote()
	dialog := kit.NewDialog(d.Window, title, 900, 680, f.body).WithNote(problem).Cancel("Cancel")
	answer := func(err error) {
		if err != nil {
			problem.Set(kit.Sentence(err.Error()))
			dialog.Refresh()
			return
		}
		dialog.Close()
	}
	dialog.Button("Save", kit.Primary, func() {
		s, err := f.draft.Build()
		if err != nil {
			answer(err)
			return
		}
		save(s, answer)
	}).Open()
	d.Window.Focus(name)
}

func (f *scheduleForm) fields(name *kit.Entry) fyne.CanvasObject {
	s := &f.draft.Fields
	script := kit.NewSelect(f.scriptOptions(), s.Script, func(chosen string) {
		s.Script = chosen
		f.followScript()
	})

	environments := []kit.Option{{Label: "None"}}
	for _, environment := range f.Project.Environments {
		environments = append(environments, kit.Option{Value: environment.Name, Label: environment.Name})
	}

	triggers := []string{"At set times", "For each new file", "After another script"}
	trigger := kit.NewSegments(triggers, int(f.draft.Trigger), func(index int) {
		f.draft.Trigger = schedules.Trigger(index)
		f.showTrigger()
	})

	resume := kit.NewCheck("Resume, once, a run that was cut off when its server ended", s.ResumeInterrupted, func(on bool) {
		s.ResumeInterrupted = on
	})
	more := kit.Column(12, resume, kit.Labelled("Comment", boundEntry(&s.Comment, "")))

	environment := f.choice(environments, &s.Environment)
	return kit.Column(12,
		inColumns(kit.Labelled("Name", name), kit.Labelled("Script", script), kit.Labelled("Environment", environment)),
		kit.Labelled("Runs", trigger),
		f.trigger,
		kit.Section("Variables", len(s.Variables) > 0, f.variables),
		kit.Section("Notifications", s.Notify.Connection != "", f.notifications),
		kit.Section("More", s.ResumeInterrupted || s.Comment != "", more))
}

// inColumns gives each field an equal share of a row.
func inColumns(fields ...fyne.CanvasObject) fyne.CanvasObject {
	row := kit.TopRow(12)
	for _, field := range fields {
		row.Add(kit.Grow(field))
	}
	return row
}

// entry returns one that the preview follows.
func (f *scheduleForm) entry(text *string, placeholder string) *kit.Entry {
	return kit.NewEntry(*text, placeholder, func(typed string) {
		*text = typed
		f.showPreview()
	})
}

// choice returns a select that the preview follows.
func (f *scheduleForm) choice(options []kit.Option, value *string) *kit.Select {
	return kit.NewSelect(options, *value, func(chosen string) {
		*value = chosen
		f.showPreview()
	})
}

func (f *scheduleForm) scriptOptions() (options []kit.Option) {
	for _, document := range f.Project.Documents {
		options = append(options, kit.Option{Value: document.Name(), Label: document.Name(), Hint: document.Script().Folder})
	}
	return options
}

func (f *scheduleForm) followScript() {
	if document := f.Project.Document(f.draft.Fields.Script); document != nil {
		f.draft.ScriptZone = document.Script().TimeZone
	}
	f.showTrigger()
	f.showVariables()
}

func (f *scheduleForm) showTrigger() {
	s := &f.draft.Fields
	zone := kit.Labelled("Time zone", f.entry(&s.TimeZone, cmp.Or(f.draft.ScriptZone, "UTC")),
		help("Such as Europe/Oslo. It also gives ${today}."))
	switch f.draft.Trigger {
	case schedules.AtTimes:
		kit.Replace(f.trigger, f.timeFields(zone)...)
	case schedules.OnFiles:
		kit.Replace(f.trigger, f.fileFields(zone)...)
	case schedules.AfterScript:
		after := f.choice(f.scriptOptions(), &s.AfterScript)
		kit.Replace(f.trigger, inColumns(kit.Labelled("After each success of", after, help("In the same environment.")), zone))
	}
	f.showNotifications()
	f.showPreview()
}

func (f *scheduleForm) showVariables() {
	values := f.draft.Fields.Variables
	var names []string
	if document := f.Project.Document(f.draft.Fields.Script); document != nil {
		for _, variable := range document.Script().Variables {
			names = append(names, variable.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })

	isSecret := f.Environments().secretVariables()
	entries := overrides(values, names, "The script has no variables.", func(name string, set func(string)) fyne.CanvasObject {
		return variableEntry(values[name], isSecret(name), "The environment's value, or the script's default", set)
	})
	kit.Replace(f.variables, entries, help("Values are kept in the project. For a secret, write ${env:NAME}."))
	f.body.Refresh()
}

var eventLabels = map[schedule.Event]string{
	schedule.OnFailure: "A failure", schedule.OnRejects: "Rejected rows", schedule.OnTask: "A task that waits",
}

func (f *scheduleForm) showNotifications() {
	notify := &f.draft.Fields.Notify
	options := append([]kit.Option{{Label: "Nobody"}}, f.connectionsThatOffer(connectors.TakesMessages)...)
	through := kit.NewSelect(options, notify.Connection, func(chosen string) {
		notify.Connection = chosen
		f.showNotifications()
	})

	fields := []fyne.CanvasObject{kit.Labelled("Notify through", through, help("One of the project's mail servers or webhooks."))}
	if notify.Connection != "" {
		fields = append(fields, f.notifyFields()...)
	}
	kit.Replace(f.notifications, fields...)
	f.body.Refresh()
}

func (f *scheduleForm) notifyFields() []fyne.CanvasObject {
	events := kit.Row(20)
	for _, event := range schedule.Events {
		events.Add(kit.NewCheck(eventLabels[event], f.draft.Events[event], func(on bool) { f.draft.Events[event] = on }))
	}

	delays := []fyne.CanvasObject{
		kit.Labelled("Late after", boundEntry(&f.draft.LateAfter, "Never"),
			help("If a run has not ended so long after it was due, such as 2h.")),
	}
	if f.draft.Trigger == schedules.OnFiles {
		fileBy := boundEntry(&f.draft.Fields.Notify.FileBy, "Any time")
		delays = append(delays, kit.Labelled("Expect a file by", fileBy, help("A cron expression. 0 7 * * * is by 07:00 each day.")))
	}

	return []fyne.CanvasObject{
		kit.Labelled("To", boundEntry(&f.draft.To, "For a mail: addresses, with commas between them")),
		kit.Labelled("Notify of", events),
		inColumns(delays...),
	}
}

func (f *scheduleForm) connectionsThatOffer(capability connectors.Capability) []kit.Option {
	return f.Connections().Options(f.Project.KindsFor(components.Property{Needs: capability}))
}

func (f *scheduleForm) showPreview() {
	const count = 8
	words, times, err := f.draft.Preview(time.Now(), count)
	if err != nil {
		f.words.SetStyled(kit.Sentence(err.Error()), draw.Small.In(draw.Red))
	} else {
		f.words.SetStyled(words, draw.Strong)
	}

	var lines []fyne.CanvasObject
	for _, t := range times {
		day := kit.NewLabel(t.Format("Mon 2 Jan 2006"), draw.Body)
		lines = append(lines, kit.Row(8, kit.Grow(day), kit.NewLabel(t.Format("15:04 MST"), draw.Body)))
	}
	if len(times) > 0 && times[0].Format(time.DateTime) != times[0].Local().Format(time.DateTime) {
		lines = append(lines, help("The first is "+kit.Timestamp(times[0])+" by this machine's clock."))
	}
	if err == nil && f.draft.Trigger == schedules.OnFiles {
		lines = append(lines, kit.NewNote("The script gets the file's path as ${trigger_file}.", draw.Small))
	}
	kit.Replace(f.times, lines...)
	f.body.Refresh()
}
