package dialogs

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// AskVariables asks for a value of the right type for each variable, starting from the suggested ones.
// One that is declared secret is typed unseen.
func (d Runs) AskVariables(variables []script.Variable, suggested map[string]string, given func(map[string]string)) {
	body := kit.Column(12, kit.NewNote("The script needs these values to run.", draw.Body.In(draw.Muted)))
	entries := make([]*kit.Entry, len(variables))
	problems := make([]*kit.Text, len(variables))
	for i, v := range variables {
		entries[i] = kit.NewEntry(suggested[v.Name], v.Type.String(), nil)
		problems[i] = kit.NewProblemNote()
		entries[i].Password = isSecret(v)
		body.Add(kit.Labelled(v.Name, entries[i], problems[i], help(v.Comment)))
	}

	dialog := kit.NewDialog(d.Window, "Required variables", 460, 0, body).Cancel("Cancel")
	dialog.Button("Run", kit.Primary, func() {
		values := map[string]string{}
		for i, v := range variables {
			text := entries[i].Text
			switch _, err := record.ParseValue(text, v.Type); {
			case text == "":
				problems[i].Set("Type a value.")
			case err != nil && isSecret(v):
				problems[i].Set(kit.Sentence("it " + err.Error()))
			case err != nil:
				problems[i].Set(kit.Sentence(fmt.Sprintf("%q %v", text, err)))
			default:
				problems[i].Set("")
				values[v.Name] = text
			}
		}

		dialog.Refresh() // it grows to hold the notes
		if len(values) == len(variables) {
			dialog.Close()
			given(values)
		}
	}).Open()
	d.Window.Focus(entries[0])
}

func isSecret(v script.Variable) bool { return v.Secret != nil && *v.Secret }

// AskPassword asks for a connection's password and waits for the answer, so it must be called off the UI thread.
func AskPassword(ctx context.Context, window fyne.Canvas, connection string) (password string, given bool) {
	answer := make(chan *string, 1)
	var dialog *kit.Dialog
	fyne.Do(func() {
		entry := kit.NewEntry("", "", nil)
		entry.Password = true
		dialog = kit.NewDialog(window, "Connect to "+connection, 420, 0,
			kit.Labelled("Password", entry, help("It is kept in memory until the project is closed."))).Cancel("Cancel")
		dialog.OnDismiss = func() { answer <- nil }
		dialog.Answer("Connect", kit.Primary, func() { answer <- new(entry.Text) }).Open()
		window.Focus(entry)
	})
	select {
	case typed := <-answer:
		if typed == nil {
			return "", false
		}
		return *typed, true
	case <-ctx.Done():
		fyne.Do(func() { dialog.Close() })
		return "", false
	}
}
