package form

import (
	"encoding/json"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/components"
	"stevedore/internal/base/commandline"
	"stevedore/internal/script"
)

// namesOf reads a list of strings, or the one string with commas that Names may be written as. Anything else is an empty list.
func namesOf(f *field) (names []json.RawMessage) {
	var text string
	if json.Unmarshal(f.value(), &text) != nil || f.Kind == components.Texts {
		_ = json.Unmarshal(f.value(), &names)
		return names
	}

	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, script.Text(name))
		}
	}
	return names
}

// isAmongChoices is false of a list with a variable or a misspelt name, which boxes could not show.
func isAmongChoices(f *field) bool {
	isOther := func(name json.RawMessage) bool { return !slices.Contains(f.Choices, Text(name)) }
	return f.Choices != nil && !slices.ContainsFunc(namesOf(f), isOther)
}

// checkListEditor has a box for each of a list's Choices.
func checkListEditor(f *field) fyne.CanvasObject {
	checked := map[string]bool{}
	for _, name := range namesOf(f) {
		checked[Text(name)] = true
	}

	save := func() {
		var names []json.RawMessage
		for _, choice := range f.Choices {
			if checked[choice] {
				names = append(names, script.Text(choice))
			}
		}
		f.set(fromList(names))
	}

	boxes := kit.Column(4)
	for _, choice := range f.Choices {
		boxes.Add(kit.NewCheck(f.ChoiceLabel(choice), checked[choice], func(on bool) {
			checked[choice] = on
			save()
		}))
	}
	return boxes
}

// resolvedTexts says what the items of Texts stand for, if one of them holds a variable and all are known.
func resolvedTexts(f *field) string {
	if !strings.Contains(string(f.value()), "${") {
		return ""
	}

	var words []string
	for _, item := range namesOf(f) {
		text, isKnown := f.form.context.Variables.Expand(item)
		if !isKnown {
			return ""
		}
		words = append(words, text)
	}
	return "= " + commandline.Join(words)
}

func jsonEditor(f *field) fyne.CanvasObject {
	editor := textedit.NewField(Text(f.value()), textedit.JSON, 3, func(text string) { f.set(FromText(text)) })
	editor.Complete = f.completeVariable
	editor.SharesUndo = true
	f.entry = editor
	return editor
}

func (f *field) completeVariable(before string) []kit.Suggestion {
	return append(completeReference(before, f.rowReferences()), completeVariable(before, f.form.context.Variables)...)
}
