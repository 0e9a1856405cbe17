package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/components"
)

// openBuilder shows the form that writes the property's text, and that text as it takes shape.
func (f *field) openBuilder() {
	if f.answers == nil {
		f.answers = Values{}
	}

	result := kit.NewNote("", draw.Code)
	outcome := kit.NewNote("", draw.Small)
	var use *kit.Button
	var text string
	show := func() {
		var err error
		text, err = buildText(f.Builder, f.answers)
		result.Set(text)
		use.SetEnabled(err == nil)
		switch {
		case err != nil:
			outcome.SetStyled(kit.Sentence(err.Error()), draw.Small.In(draw.Amber))
		case f.value() != nil:
			outcome.SetStyled("This takes the place of the present text, which Undo brings back.", draw.Small)
		default:
			outcome.Set("")
		}
	}
	questions := build(f.Builder.Fields, f.answers, f.form.context, func(name string, value json.RawMessage) {
		f.answers.Set(name, value)
		show()
	}, style{gap: 12, help: true, textOnly: true})
	output := kit.Outlined(draw.Backdrop, kit.Pad(12, 10, kit.Column(12, result, outcome)))
	preview := kit.Column(5, kit.NewLabel(f.label(), draw.Label), kit.Grow(output))
	body := container.NewGridWithColumns(2, kit.Scroll(kit.Pad(12, 0, questions.Container)), kit.Pad(12, 0, preview))
	dialog := kit.NewDialog(kit.CanvasOf(f.box), f.Builder.Title, 900, 1600, body)
	use = kit.NewButton("Use it", "", kit.Primary, func() {
		dialog.Close()
		f.replace(FromText(text))
	})
	show()
	dialog.Cancel("Cancel").Add(use).Open()
}

// buildText gives the builder every answer, with defaults for those that were left alone.
func buildText(builder *components.Builder, given Values) (string, error) {
	answers := map[string]string{}
	var missing []string
	for _, p := range builder.Fields {
		answers[p.Name] = cmp.Or(Text(given[p.Name]), p.Default)
		applies := p.EnabledBy == "" || answers[p.EnabledBy] == "true"
		if applies && p.Required && answers[p.Name] == "" {
			missing = append(missing, cmp.Or(p.Label, p.Name))
		}
	}

	if len(missing) > 0 {
		return "", errors.New("fill in " + strings.Join(missing, " and "))
	}

	return builder.Build(answers)
}

// openLarge edits SQL with more room than the inspector has.
func (f *field) openLarge() {
	editor := textedit.New(Text(f.value()), textedit.SQL)
	editor.OnChanged = func(text string) { f.set(FromText(text)) }
	editor.Complete = f.completeSQL
	dialog := kit.NewDialog(kit.CanvasOf(f.box), f.label(), 900, 600, kit.Framed(editor))
	dialog.OnDismiss = f.rebuild
	dialog.Answer("Done", kit.Primary, f.rebuild).Open()
	editor.GoTo(1)
}
