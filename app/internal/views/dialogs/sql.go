package dialogs

import (
	"stevedore/app/internal/session/labels"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/internal/engine"
)

// SQLReview is an open dialog with the SQL that defines a table.
type SQLReview struct {
	// OnRun asks for the SQL to be run as it stands. Ran must follow.
	OnRun func(engine.Definition)

	connection string
	dialog     *kit.Dialog
	editor     *textedit.Editor
	outcome    *kit.Text
	run        *kit.Button
	info       func(string)
	names      labels.Names
}

// ReviewSQL opens the dialog, which waits for Show.
func (d Dialogs) ReviewSQL(title string, closed func()) *SQLReview {
	r := &SQLReview{
		editor: textedit.New("", textedit.SQL), outcome: kit.NewNote("Looking at the table…", draw.Small), info: d.OnInfo, names: d.Names,
	}
	r.run = kit.NewButton("Run the SQL", "play", kit.Primary, func() {
		r.run.SetEnabled(false)
		r.outcome.SetStyled("Running on "+r.connection+"…", draw.Small)
		r.OnRun(engine.Definition{Connection: r.connection, SQL: r.editor.Text()})
	})
	r.run.SetEnabled(false)
	r.dialog = kit.NewDialog(d.Window, "SQL for "+title, 860, 600, kit.Column(10, kit.Grow(kit.Framed(r.editor)), r.outcome))
	r.dialog.OnDismiss = closed
	r.dialog.AddLeft(kit.NewCopyButton("Copy", kit.Secondary, r.editor.Text)).Cancel("Close").Add(r.run).Open()
	return r
}

// Show fills the editor, or says why there is no SQL.
func (r *SQLReview) Show(definition engine.Definition, err error) {
	if err != nil {
		r.outcome.SetStyled(kit.Sentence(r.names.Message(err.Error())), draw.Small.In(draw.Red))
		return
	}
	r.connection = definition.Connection
	r.editor.Set(definition.SQL)
	r.run.SetEnabled(true)
	r.outcome.SetStyled("Review it, and edit what you like. Nothing changes in "+r.connection+" until you run it.", draw.Small)
}

// Ran closes the dialog, or keeps the SQL beside the reason why it failed.
func (r *SQLReview) Ran(err error) {
	r.run.SetEnabled(true)
	if err != nil {
		showFailure(r.outcome, err)
		return
	}
	r.dialog.Dismiss()
	r.info("The SQL was run on " + r.connection + ".")
}

func showFailure(note *kit.Text, err error) {
	note.SetStyled(kit.Sentence(err.Error()), draw.Small.In(draw.Red))
}
