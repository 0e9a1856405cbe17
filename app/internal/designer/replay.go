package designer

import (
	"strings"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/workspace/jobs"
)

// AskReplay says why a replay cannot run or may be wrong, and offers a full run in its place.
func (p runPrompter) AskReplay(check jobs.ReplayCheck, proceed func()) {
	body := kit.Column(10)
	say := func(font draw.Font, texts ...string) {
		for _, text := range texts {
			body.Add(kit.NewNote(kit.Sentence(p.panels.Errors.Reworded(text)), font))
		}
	}

	title := "Replay " + kit.Count(check.Rows, "row") + "?"
	switch {
	case check.Refusal != nil:
		title = "These rejects cannot be replayed"
		say(draw.Body, refusalText(check.Refusal))
	case check.Doubts != nil:
		title = "A replay may leave a wrong table"
		say(draw.Body, check.Doubts...)
	case check.Notes == nil:
		say(draw.Body, "nothing speaks against it")
	}

	if check.Refusal == nil && check.Notes != nil {
		body.Add(kit.NewLabel("If you replay", draw.Label))
		say(draw.Body, check.Notes...)
	}
	if check.FullRun != nil {
		body.Add(kit.NewLabel("If you run the whole script", draw.Label))
		say(draw.Body, check.FullRun...)
	}

	// Where either choice can do harm, Enter makes neither.
	dialog := kit.NewDialog(p.window.Canvas(), title, 600, 0, body).Cancel("Cancel")
	if check.FullRun != nil {
		dialog.Answer("Run the whole script", kit.Secondary, func() { p.launcher.Run(false) })
	}

	switch {
	case check.Refusal != nil:
	case check.Doubts != nil:
		dialog.Answer("Replay anyway", kit.Secondary, proceed)
	default:
		dialog.Answer("Replay", kit.Primary, proceed)
	}

	dialog.Open()
}

// refusalText leaves out the words that the title has.
func refusalText(refusal error) string {
	return strings.TrimPrefix(refusal.Error(), "the rejects cannot be replayed: ")
}

// AwaitReplayCheck shows what a replay is waiting for.
func (p runPrompter) AwaitReplayCheck(cancel func()) (done func()) {
	const text = "If the script has been edited, its input is read again, to see whether the rows that are loaded would change too. " +
		"Nothing is written."
	dialog := kit.NewMessage(p.window.Canvas(), "Checking the replay…", text).Cancel("Cancel")
	dialog.OnDismiss = cancel
	dialog.Open()
	return dialog.Close
}
