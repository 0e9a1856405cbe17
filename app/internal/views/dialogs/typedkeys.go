package dialogs

import (
	"regexp"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Key is a secret that was typed into a script, and the environment variable that is to hold it.
type Key struct{ Keyword, Value, Variable string }

// KeyQuestion is about one place that keeps a script from being saved.
type KeyQuestion struct {
	Script, Place string
	What          string // such as "a password"
	// Keys are those that Replace can take out. With none, the user has to.
	Keys []Key
	// Show goes to the place.
	Show func()
	// Replace is given each key's variable, by the key's value.
	Replace func(variables map[string]string)
	// NotSecret, if set, declares that the variable which only its name made secret is none.
	NotSecret func()
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// AskAboutKeys explains why a script was not saved, and offers to put ${env:NAME} in the place of its keys.
func (d Dialogs) AskAboutKeys(q KeyQuestion) {
	body := kit.Column(12, kit.NewNote(q.Place+" holds "+q.What+", and a project never stores one. "+
		"Put it in an environment variable before you start Stevedore, and write ${env:NAME} in its place.\n\n"+
		"The script stays open as you left it.", draw.Body))
	problem := kit.NewProblemNote()
	dialog := kit.NewDialog(d.Window, q.Script+" is not saved yet", 600, 0, body).WithNote(problem).Cancel("Cancel")
	if q.NotSecret != nil {
		dialog.Answer("It is no secret", kit.Secondary, q.NotSecret)
	}

	if len(q.Keys) == 0 {
		dialog.Answer("Show me", kit.Primary, q.Show).Open()
		return
	}

	for i := range q.Keys {
		key := &q.Keys[i]
		body.Add(kit.Labelled("Variable for "+key.Keyword, kit.Row(8, kit.Grow(boundEntry(&key.Variable, "")),
			kit.NewCopyButton("Copy the key", kit.Secondary, func() string { return key.Value }))))
	}

	dialog.Answer("Show me", kit.Secondary, q.Show).Button("Replace and save", kit.Primary, func() {
		variables := map[string]string{}
		taken := map[string]bool{}
		for _, key := range q.Keys {
			if !variableName.MatchString(key.Variable) || taken[key.Variable] {
				problem.Set("Give each key a variable of its own, named with letters, digits and _.")
				return
			}
			variables[key.Value] = key.Variable
			taken[key.Variable] = true
		}
		dialog.Close()
		q.Replace(variables)
	}).Open()
}
