package form

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
)

// field is one property on a form: its label, its editor, and the notes under it.
type field struct {
	components.Property
	form *Form

	box, heading, body    *fyne.Container
	title, resolved, note *kit.Text
	// help also lends its room to the field's first problem. The inspector lists that in full.
	help *kit.Text
	// items are the editors of a list's items.
	items []fyne.CanvasObject
	// pick is set for a long list, which has an editor for only the picked item.
	pick   func(index int)
	picked int

	// entry is where a picked variable goes. It is nil unless the editor is a text field.
	entry kit.TextInput
	// editingNames shows the columns that a node found as a list whose names can be typed over.
	editingNames bool
	columnsSeen  record.Schema
	// answers are those last given to the Builder.
	answers Values
	// refresh, if the editor sets it, catches up with the context and with the field's problems.
	refresh func([]Problem)
}

func newField(form *Form, p components.Property) *field {
	f := &field{Property: p, form: form, heading: kit.Row(3), body: kit.Column(0), help: kit.NewHelp("")}
	f.title = kit.NewLabel(f.label(), draw.Label)
	f.resolved = kit.NewNote("", draw.Code.In(draw.Teal).Scaled(0.92))
	f.note = kit.NewNote("", draw.Small.In(draw.BlueDeep))
	f.resolved.KeepsHeight = true
	f.note.KeepsHeight = true
	if form.help {
		f.help = kit.NewHelp(form.context.reword(p.Help))
	}

	f.box = kit.Column(4, f.heading, f.body, f.resolved, f.help, f.note)
	f.rebuild()
	return f
}

// setApplies hides a property that does not apply. A field map is greyed instead, so that what it holds can still be seen.
func (f *field) setApplies(applies bool) {
	if f.Kind == components.FieldMap {
		kit.SetAllEnabled(f.box, applies)
	} else {
		kit.SetVisible(f.box, applies)
	}
}

func (f *field) value() json.RawMessage { return f.form.values[f.Name] }
func (f *field) label() string          { return cmp.Or(f.Label, f.Name) }

// lookup returns nil if the field's values are not names in a database.
func (f *field) lookup() Lookup {
	if f.form.context.Lookup == nil {
		return nil
	}
	return f.form.context.Lookup(f.Name, f.form.values)
}

func (f *field) set(value json.RawMessage) {
	f.form.set(f.Name, value)
	f.showResolved()
}

// replace sets a value that needs another editor.
func (f *field) replace(value json.RawMessage) {
	f.set(value)
	f.rebuild()
}

func (f *field) takesVariables() bool {
	return f.Kind == components.SQL || f.Kind == components.Expression || f.Variables && !isList(f.Kind)
}

func (f *field) holdsVariables() bool {
	_, isFormula := formula(f.value())
	return f.takesVariables() && (isFormula || strings.Contains(Text(f.value()), "${"))
}

func (f *field) rebuild() {
	f.entry = nil
	f.refresh = nil
	f.items = nil
	f.pick = nil
	f.heading.Objects = []fyne.CanvasObject{f.title}
	if f.Required {
		f.heading.Add(kit.NewLabel("*", draw.Label.In(draw.Red)))
	}

	f.heading.Add(kit.Gap())
	if f.Builder != nil {
		f.addLink("Build…", "", f.openBuilder)
	}

	f.body.Objects = nil
	if editor := editorFor(f); editor != nil {
		f.body.Add(editor)
	}

	f.body.Hidden = len(f.body.Objects) == 0
	if f.takesVariables() {
		var picker *kit.Drawing
		picker = kit.Icons(18, kit.Action{Icon: "variables", Tap: func() { kit.DropMenu(picker, f.variableMenu()) }})
		f.heading.Add(picker)
	}

	f.showResolved()
	f.box.Refresh()
}

func (f *field) variableMenu() []kit.MenuItem {
	var items []kit.MenuItem
	_, isFormula := formula(f.value())
	isExpression := isFormula || f.Kind == components.Expression
	if f.Variables && !isExpression && !f.form.textOnly && f.Kind != components.JSONTemplate {
		items = append(items, kit.MenuItem{Label: "Use an expression", Action: func() {
			f.replace(fromFormula(""))
			f.entry.Focus()
		}})
	}

	if f.Variables && f.holdsVariables() {
		items = append(items, kit.MenuItem{Label: "Use a fixed value", Action: func() { f.replace(nil) }})
	}
	if len(items) > 0 {
		items = append(items, kit.Separator)
	}

	references := f.form.context.Variables.Options()
	if !isFormula {
		references = append(f.rowReferences(), references...)
	}

	for _, variable := range references {
		reference := "${" + variable.Value + "}"
		items = append(items, kit.MenuItem{Label: variable.Value, Hint: variable.Hint, Action: func() {
			if f.entry == nil || f.Kind == components.Integer && !f.holdsVariables() {
				f.replace(FromText(reference))
				return
			}
			f.entry.Focus()
			f.entry.Insert(0, reference)
		}})
	}

	return items
}

func (f *field) showResolved() {
	text := ""
	if f.Kind == components.Texts {
		text = resolvedTexts(f)
	}
	if f.holdsVariables() && !f.Secret {
		if resolved, ok := f.form.context.Variables.Resolve(f.Property, f.value()); ok {
			text = kit.OneLine(resolved)
		}
	}
	f.resolved.Set(text)
}

func (f *field) update(problems []Problem) {
	if f.refresh != nil {
		f.refresh(problems)
	}
	f.showResolved()

	first, ink := worst(problems)
	f.title.SetStyled(f.label(), draw.Label.In(ink))
	f.help.Cover(kit.Sentence(first.Text), draw.Caption.In(ink))
}

// worst returns the first error, or else the first warning, with its colour. With no problems, that is a label's.
func worst(problems []Problem) (Problem, draw.Color) {
	if i := slices.IndexFunc(problems, func(p Problem) bool { return !p.Warning }); i >= 0 {
		return problems[i], draw.Red
	}
	if len(problems) > 0 {
		return problems[0], draw.Amber
	}
	return Problem{}, draw.Muted
}

// addItem stores a list with a new last item, and gives that the keyboard.
func (f *field) addItem(list json.RawMessage) {
	f.replace(list)
	if len(f.items) > 0 {
		kit.GoTo(f.items[len(f.items)-1])
	}
}
