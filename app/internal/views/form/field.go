package form

import (
	"cmp"
	"encoding/json"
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

	box, heading, body *fyne.Container
	resolved, note     *kit.Text
	notes              *Notes

	// entry is where a picked variable goes. It is nil unless the editor is a text field.
	entry kit.TextInput
	// editingNames shows the columns that a node found as a list whose names can be typed over.
	editingNames bool
	columnsSeen  record.Schema
	// answers are those last given to the Builder.
	answers Values
	// refresh, if the editor sets it, catches up with the context and returns the problems that it does not show.
	refresh func([]Problem) []Problem
}

func newField(form *Form, p components.Property) *field {
	f := &field{Property: p, form: form, heading: kit.Row(3), body: kit.Column(0), notes: NewNotes()}
	f.resolved = kit.NewNote("", draw.Code.In(draw.Teal).Scaled(0.92))
	f.note = kit.NewNote("", draw.Small.In(draw.BlueDeep))
	f.box = kit.Column(4, f.heading, f.body, f.resolved, f.notes.Container, f.note)
	if form.help {
		f.box.Objects = append(f.box.Objects, kit.NewNote(p.Help, draw.Caption.In(draw.Faint)))
	}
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
	f.heading.Objects = []fyne.CanvasObject{kit.NewLabel(f.label(), draw.Label)}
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
	if f.Variables && !isExpression && !f.form.textOnly {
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

	for _, variable := range f.form.context.Variables.Options() {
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
	if f.holdsVariables() && !f.Secret {
		if resolved, ok := f.form.context.Variables.Resolve(f.Property, f.value()); ok {
			text = kit.OneLine(resolved)
		}
	}
	f.resolved.Set(text)
}

func (f *field) update(problems []Problem) {
	if f.refresh != nil {
		problems = f.refresh(problems)
	}
	f.notes.Set(problems)
	f.showResolved()
}

// Notes shows problems under whatever they are about.
type Notes struct {
	*fyne.Container
	text    *kit.Text
	excerpt *kit.Excerpt
}

// NewNotes returns hidden notes.
func NewNotes() *Notes {
	n := &Notes{text: kit.NewProblemNote(), excerpt: kit.NewExcerpt()}
	n.Container = kit.Column(4, n.text, n.excerpt)
	n.Hidden = true
	return n
}

// Set changes the problems, and hides the notes if there are none.
func (n *Notes) Set(problems []Problem) {
	var lines []string
	var located Problem
	ink := draw.Amber
	for _, p := range problems {
		if p.Warning {
			lines = append(lines, "Warning: "+p.Text)
		} else {
			lines = append(lines, kit.Sentence(p.Text))
			ink = draw.Red
		}
		if located.Source == "" {
			located = p
		}
	}

	n.text.SetStyled(strings.Join(lines, "\n"), draw.Small.In(ink))
	n.excerpt.Set(located.Source, located.Span[0], located.Span[1])
	kit.SetVisible(n.Container, len(lines) > 0)
}
