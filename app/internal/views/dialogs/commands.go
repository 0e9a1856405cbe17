package dialogs

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/commands"
)

// AskCommands shows commands that the user did not write, and asks whether they may run. Enter gives no answer.
func (d Runs) AskCommands(unapproved []commands.Command, approved, declined func()) (withdraw func()) {
	title, these, allow := "Run this command?", "this command, or it has", "Allow it"
	if len(unapproved) > 1 {
		title, these, allow = "Run these "+kit.Count(len(unapproved), "command")+"?", "these commands, or they have", "Allow them"
	}

	body := kit.Column(12, kit.NewNote("You did not write "+these+" changed since. "+
		"A command can do anything on this machine that you can.", draw.Body))
	for _, command := range unapproved {
		body.Add(commandCard(command))
	}

	note := kit.NewHelp("Your answer is kept with your preferences, and holds until a command changes.")
	dialog := kit.NewDialog(d.Window, title, 640, 0, body).WithNote(note).Cancel("Don't run")
	dialog.OnDismiss = declined
	dialog.Answer(allow, kit.Secondary, approved).Open()
	return dialog.Close
}

func commandCard(command commands.Command) fyne.CanvasObject {
	lines := kit.Column(6, kit.NewNote(command.Place, draw.Label), kit.NewNote(command.Line, draw.Code.In(draw.Ink)))
	for _, detail := range command.Details {
		lines.Add(kit.NewNote(detail, draw.Small.In(draw.Muted)))
	}
	return kit.Outlined(draw.Backdrop, kit.Pad(12, 10, lines))
}
