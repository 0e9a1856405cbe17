// Package loadfile is the dialog that shows how a file is read and what would be rejected, and asks where it is to go.
package loadfile

import (
	"errors"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/session/starters"
	"stevedore/app/internal/views/dialogs"
	"stevedore/app/internal/widgets/kit"
	"stevedore/connectors/errcode"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/script"
)

type dialog struct {
	model *fileload.Model

	reading     *readingBar
	verdict     *verdictStrip
	columns     *columnList
	results     *resultTabs
	question    *kit.Question
	asked       string
	destination *destinationBar
	problem     *kit.Text
	body        *fyne.Container
	isClosed    bool
}

// Open shows the dialog for a model, and starts the model. Chosen is told whether to run the script at once.
func Open(host dialogs.Loading, model *fileload.Model, chosen func(s *script.Script, run bool)) {
	d := &dialog{
		model: model, reading: newReadingBar(host.Window, model), verdict: newVerdictStrip(model),
		columns: newColumnList(host.Window, model), results: newResultTabs(model),
		destination: newDestinationBar(host, model), problem: kit.NewProblemNote(),
	}
	d.columns.onSelect = d.results.showColumn
	d.columns.onRejects = d.results.showRejectsOf
	d.results.onColumn = d.columns.selectOriginal
	d.verdict.onRejects = func() { d.results.showRejectsOf("") }

	var panes *fyne.Container
	d.question, panes = kit.NewQuestion(kit.Pad(0, 8,
		kit.SideBySide(12, kit.Sized(listWidth, 0, d.columns.content), kit.Framed(d.results.tabs.Container))))
	d.body = kit.Column(0, kit.Column(10, d.reading.content, d.verdict.content), kit.Grow(panes), kit.Pad(0, 4, d.destination.content))

	card := kit.NewDialog(host.Window, "Load "+model.FileName(), 1500, 900, d.body).WithNote(d.problem).Cancel("Cancel")
	finished := func(run bool) func(*script.Script, error) {
		return func(s *script.Script, err error) {
			if err != nil {
				d.problem.Set(kit.Sentence(err.Error()))
				return
			}
			if !d.isClosed {
				card.Dismiss()
				chosen(s, run)
			}
		}
	}
	card.OnDismiss = func() {
		d.isClosed = true
		model.Close()
	}

	keepGoing := kit.NewCheck("Load the good rows, and keep the others as error data to fix and replay", true, func(on bool) {
		model.ChangeDestination(func(to *starters.Destination) { to.KeepGoing = on })
	})
	card.AddLeft(keepGoing).
		Button("Open on the canvas", kit.Secondary, func() { model.Finish(finished(false)) }).
		Button("Load", kit.Primary, func() { model.FinishToRun(finished(true)) }).Open()
	host.Window.Focus(d.destination.table)
	d.destination.table.TypedShortcut(&fyne.ShortcutSelectAll{})

	model.OnChange = d.refresh
	model.Start()
}

func (d *dialog) refresh() {
	if d.model.Stage < fileload.Counting { // the choices have changed since Load was refused
		d.problem.Set("")
	}

	d.reading.refresh()
	d.verdict.refresh()
	d.columns.refresh()
	d.results.refresh()
	d.destination.refresh()
	d.refreshQuestion()
	d.body.Layout.Layout(d.body.Objects, d.body.Size()) // a note may have grown
}

// refreshQuestion asks what stops the reading or, failing that, the first thing that the file leaves open.
func (d *dialog) refreshQuestion() {
	var text string
	answers := errcode.AnswersOf(d.model.Err)
	switch questions := d.model.Report.Questions; {
	case d.model.Stage == fileload.Sampling:
		answers = nil
	case d.model.Err != nil:
		text = d.model.AboutFile(d.model.Err.Error())
	case len(questions) > 0:
		text = questions[0].Text
		answers = questions[0].Answers
	}

	if text == d.asked { // new buttons would take the keyboard from the old
		return
	}

	var replies []kit.Reply
	for _, answer := range answers {
		replies = append(replies, kit.Reply{Label: answer.Label, Choose: func() { d.model.SetOptions(answer.Properties) }})
	}

	if errors.Is(d.model.Err, delimited.ErrLinedUp) { // widths must be typed, so no answer has them
		replies = append(replies, kit.Reply{Label: d.reading.askWidths.Label, Choose: func() {
			d.question.Ask(text, replies)
			d.reading.askWidths.Action()
		}})
	}

	d.asked = text
	d.question.Ask(text, replies)
}
