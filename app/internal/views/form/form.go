// Package form builds editors from property declarations. An editor belongs to a kind of property, never to a component.
// Each is a function of its field, and editorFor picks it.
package form

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
)

// Problem is something wrong with one property.
type Problem struct {
	Property string
	Item     int // of a list, counted from 1; 0 is the whole property
	Text     string
	Warning  bool
	// Source and Span, if set, are the expression with the problem and the range of bytes that it is about.
	Source string
	Span   [2]int
}

// Form edits a set of properties, and reports every keystroke.
type Form struct {
	*fyne.Container
	style
	fields  []*field
	values  Values
	context Context
	changed func(name string, value json.RawMessage)
}

type style struct {
	gap  float32
	help bool
	// textOnly is for a Builder, whose answers become part of a text: they are no edits of the script, and cannot be expressions.
	textOnly bool
}

// advanced is the group that comes last, and is folded away unless something in it is set.
const advanced = "Advanced"

// New returns a form. Properties of a group go under its heading.
func New(properties []components.Property, values Values, context Context, changed func(string, json.RawMessage)) *Form {
	return build(properties, values, context, changed, style{gap: 14, help: true})
}

func build(properties []components.Property, values Values, context Context, changed func(string, json.RawMessage), formStyle style) *Form {
	gap := formStyle.gap
	f := &Form{Container: kit.Column(gap), style: formStyle, values: Values{}, context: context, changed: changed}
	maps.Copy(f.values, values)
	groups := map[string]*fyne.Container{"": kit.Column(gap)}
	f.Objects = append(f.Objects, groups[""])
	var last []fyne.CanvasObject
	for _, p := range properties {
		if groups[p.Group] == nil {
			groups[p.Group] = kit.Column(gap)
			if p.Group == advanced {
				inUse := slices.ContainsFunc(properties, func(p components.Property) bool {
					return p.Group == advanced && values[p.Name] != nil
				})
				last = append(last, kit.Section(p.Group, inUse, groups[p.Group]))
			} else {
				f.Objects = append(f.Objects, kit.Section(p.Group, true, groups[p.Group]))
			}
		}

		field := newField(f, p)
		f.fields = append(f.fields, field)
		groups[p.Group].Objects = append(groups[p.Group].Objects, field.box)
	}

	f.Objects = append(f.Objects, last...)
	groups[""].Hidden = len(groups[""].Objects) == 0
	f.applyConditions()
	return f
}

// Attach puts something under the first field of a kind or, if there is none, at the form's end.
func (f *Form) Attach(kind components.PropertyKind, o fyne.CanvasObject) {
	box := f.Container
	if i := slices.IndexFunc(f.fields, func(field *field) bool { return field.Kind == kind }); i >= 0 {
		box = f.fields[i].box
	}
	box.Add(o)
}

// SetNotes shows what the component has to say under each of its properties.
func (f *Form) SetNotes(notes map[string]string) {
	for _, field := range f.fields {
		field.note.Set(notes[field.Name])
	}
}

func (f *Form) set(name string, value json.RawMessage) {
	f.values.Set(name, value)
	f.applyConditions()
	f.changed(name, value)
}

// applyConditions hides the properties whose switch is off. A switch that holds a variable counts as on.
func (f *Form) applyConditions() {
	for _, field := range f.fields {
		for _, other := range f.fields {
			if other.Name == field.EnabledBy {
				field.setApplies(cmp.Or(Text(other.value()), other.Default, "false") != "false")
			}
		}
	}
}

// Update shows problems beside their fields, and catches up with the context.
// It returns the problems that belong to no field.
func (f *Form) Update(problems []Problem) (others []Problem) {
	byName := map[string][]Problem{}
	for _, field := range f.fields {
		byName[field.Name] = nil
	}

	for _, p := range problems {
		if _, ok := byName[p.Property]; ok {
			byName[p.Property] = append(byName[p.Property], p)
		} else {
			others = append(others, p)
		}
	}

	for _, field := range f.fields {
		field.update(byName[field.Name])
	}

	return others
}
