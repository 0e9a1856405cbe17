package form

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
	"stevedore/components"
)

// VariableName is the kind of a script variable's own name. Once that is in use, it is changed by renaming.
const VariableName components.PropertyKind = "variable_name"

// Types are the data types on offer. Lengths and precisions can be typed over.
var Types = kit.Options("text", "text(50)", "integer", "decimal", "decimal(12,2)", "float", "boolean",
	"date", "time", "timetz", "timestamp", "timestamptz", "binary", "json")

func isList(kind components.PropertyKind) bool {
	return slices.Contains([]components.PropertyKind{
		components.InputColumns, components.Names, components.Texts, components.List, components.Columns,
		components.Mapping, components.FieldMap, components.Grid,
		components.StagedSchemas,
	}, kind)
}

// editorFor builds the editor for the property's kind. A kind that it does not know is edited as text.
func editorFor(f *field) fyne.CanvasObject {
	if source, ok := formula(f.value()); ok {
		return codeEditor(f, source, "An expression, such as ${limit} * 2", 1, true, fromFormula)
	}

	switch fixed := !f.holdsVariables(); {
	case f.Kind == components.Boolean && fixed && f.ChoiceLabels == nil:
		return checkEditor(f)
	case (f.Kind == components.Choice || f.Kind == components.Boolean) && fixed:
		return choiceEditor(f)
	case f.Kind == components.Connection && fixed:
		return connectionEditor(f)
	case f.Kind == components.Names && isAmongChoices(f):
		return checkListEditor(f)
	case f.Multiline:
		return textEditor(f, FromText).Lines(3)
	case f.Kind == VariableName && f.form.context.Variables.InUse(Text(f.value())):
		return variableNameEditor(f)
	}

	switch f.Kind {
	case components.Integer:
		return textEditor(f, fromNumber)
	case components.InputPath, components.OutputPath:
		entry := textEditor(f, FromText)
		return entry.WithAction("folder", func() { f.form.context.Files.Choose(f.Property, entry.Text, entry.SetText) })
	case components.SchemaName, components.TableName:
		return catalogNameEditor(f)
	case components.SQL:
		return sqlEditor(f)
	case components.Expression:
		return codeEditor(f, Text(f.value()), f.Default, 1, true, FromText)
	case components.JSONTemplate:
		return jsonEditor(f)
	case components.InputColumns, components.Names, components.Texts:
		return namesEditor(f)
	case components.List:
		return listEditor(f)
	case components.Columns:
		return columnsEditor(f)
	case components.Mapping:
		return mappingEditor(f)
	case components.FieldMap:
		return fieldMapEditor(f)
	case components.Grid:
		return rowsEditor(f)
	case components.DataSource:
		return dataSourceEditor(f)
	case components.StagedSchemas:
		return stagedSchemasEditor(f)
	}

	entry := textEditor(f, FromText)
	if options, emptyText := dropDownOptions(f); options != nil {
		entry.WithAction("down", func() { entry.ShowOptions(options(), emptyText) })
	} else if lookup := f.lookup(); lookup != nil {
		entry.WithAction("down", func() {
			lookup(func(options []kit.Option) { entry.ShowOptions(options, "There are none. Type a name.") })
		})
	}

	return entry
}

func (f *field) newEntry(text, placeholder string, encode func(string) json.RawMessage) *kit.Entry {
	entry := DocumentEntry(text, placeholder, func(text string) { f.set(encode(text)) })
	entry.SharesUndo = !f.form.textOnly
	f.entry = entry
	return entry
}

// DocumentEntry is an entry whose every keystroke is an edit of the script, and is undone as one.
func DocumentEntry(text, placeholder string, changed func(string)) *kit.Entry {
	entry := kit.NewEntry(text, placeholder, changed)
	entry.SharesUndo = true
	return entry
}

func textEditor(f *field, encode func(string) json.RawMessage) *kit.Entry {
	entry := f.newEntry(Text(f.value()), f.Default, encode)
	if f.takesVariables() {
		entry.Complete = f.completeVariable
	}

	if f.Secret {
		// Whatever else is typed could be the secret itself, and must not reach the script.
		entry = f.newEntry(entry.Text, "${env:NAME}", func(text string) json.RawMessage {
			if !environmentReference.MatchString(text) {
				return nil
			}
			return FromText(text)
		})
	}

	return entry
}

func codeEditor(f *field, text, placeholder string, lines int, expression bool, encode func(string) json.RawMessage) fyne.CanvasObject {
	syntax := textedit.SQL
	complete := f.completeSQL
	if expression {
		syntax = textedit.Expression
		complete = f.completeExpression
	}
	editor := textedit.NewField(text, syntax, lines, func(text string) { f.set(encode(text)) })
	editor.Placeholder = placeholder
	editor.Complete = complete
	editor.SharesUndo = !f.form.textOnly
	f.entry = editor
	return editor
}

// sqlEditor is lower for a field that has columns to look up, since that is a condition and not a statement.
func sqlEditor(f *field) fyne.CanvasObject {
	lines := 4
	if lookup := f.lookup(); lookup != nil {
		lines = 1
		link := f.addLink("Column", "plus", nil)
		link.OnTap = func() { lookup(func(columns []kit.Option) { kit.DropMenu(link, f.insertionMenu(columns)) }) }
	}

	f.heading.Add(kit.Icons(18, kit.Action{Icon: "fit", Tap: f.openLarge}))
	return codeEditor(f, Text(f.value()), "", lines, false, FromText)
}

func (f *field) insertionMenu(columns []kit.Option) (items []kit.MenuItem) {
	if len(columns) == 0 {
		return []kit.MenuItem{{Label: "Name one table first"}}
	}
	for _, column := range columns {
		items = append(items, kit.MenuItem{Label: column.Label, Hint: column.Hint, Action: func() {
			f.entry.Focus()
			f.entry.Insert(0, column.Value)
		}})
	}
	return items
}

// checkEditor takes the label's place, so it has no editor under it.
func checkEditor(f *field) fyne.CanvasObject {
	byDefault := f.Default == "true"
	box := kit.NewCheck(f.label(), cmp.Or(Text(f.value()), f.Default) == "true", func(on bool) {
		if on == byDefault {
			f.set(nil)
		} else {
			f.set(strconv.AppendBool(nil, on))
		}
	})
	f.heading.Objects = []fyne.CanvasObject{kit.Grow(box)}
	return nil
}

func choiceEditor(f *field) fyne.CanvasObject {
	return NewChoice(f.Property, Text(f.value()), func(choice string) {
		switch {
		case choice == f.Default:
			f.set(nil)
		case f.Kind == components.Boolean:
			f.set(json.RawMessage(choice))
		default:
			f.set(FromText(choice))
		}
	})
}

// NewChoice is a list of a property's choices, by their labels. An empty value is the default.
func NewChoice(p components.Property, value string, changed func(choice string)) *kit.Select {
	choices := p.Choices
	if p.Kind == components.Boolean {
		choices = []string{"false", "true"}
	}

	options := kit.LabelledOptions(choices, p.ChoiceLabels)
	value = cmp.Or(value, p.Default)
	if i := slices.IndexFunc(options, func(o kit.Option) bool { return o.Label == p.ChoiceLabel(value) }); i >= 0 {
		value = options[i].Value // the one on offer of those that mean the same
	}
	if p.Default == "" && !p.Required {
		options = slices.Insert(options, 0, kit.Option{Label: "(not set)"})
	}
	return kit.NewSelect(options, value, changed)
}

func variableNameEditor(f *field) fyne.CanvasObject {
	name := Text(f.value())
	rename := kit.NewButton("Rename…", "edit", kit.Link, func() { f.form.context.Variables.Rename(name) })
	return kit.Row(8, kit.Grow(kit.NewLabel(name, draw.Code)), rename)
}

func catalogNameEditor(f *field) fyne.CanvasObject {
	entry := textEditor(f, FromText)
	return entry.WithAction("down", func() {
		f.form.context.Tables.Browse(f.Kind, func(names []string) {
			entry.ShowOptions(kit.Options(names...), "There are none yet. Type a name.")
		})
	})
}
