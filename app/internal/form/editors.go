package form

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/kit"
	"stevedore/components"
	"stevedore/connectors/record"
)

// Types are the data types on offer. Lengths and precisions can be typed over.
var Types = kit.Options("text", "text(50)", "integer", "decimal", "decimal(12,2)", "float", "boolean",
	"date", "time", "timetz", "timestamp", "timestamptz", "binary", "json")

func isList(kind components.PropertyKind) bool {
	return slices.Contains([]components.PropertyKind{
		components.InputColumns, components.Names, components.List, components.Columns, components.Mapping, components.FieldMap, components.Grid,
	}, kind)
}

// editor builds the editor for the property's kind. A kind that it does not know is edited as text.
func (f *field) editor() fyne.CanvasObject {
	if source, ok := formula(f.value()); ok {
		return f.code(source, "An expression, such as ${limit} * 2", 1, true, fromFormula)
	}
	switch fixed := !f.holdsVariables(); {
	case f.Kind == components.Boolean && fixed:
		return f.check()
	case f.Kind == components.Choice && fixed:
		return f.choice()
	case f.Kind == components.Connection && fixed:
		return f.connection()
	}
	switch f.Kind {
	case components.Integer:
		return f.text(fromNumber)
	case components.InputPath, components.OutputPath:
		entry := f.text(FromText)
		return entry.Beside("folder", func() { f.form.around.ChoosePath(f.Property, entry.Text, entry.SetText) })
	case components.SchemaName, components.TableName:
		return f.catalogName()
	case components.SQL:
		f.heading.Add(kit.Icons(18, kit.Action{Icon: "fit", Tap: f.openLarge}))
		return f.code(Text(f.value()), "", 4, false, FromText)
	case components.Expression:
		return f.code(Text(f.value()), f.Default, 1, true, FromText)
	case components.InputColumns, components.Names:
		return f.names()
	case components.List:
		return f.list()
	case components.Columns:
		return f.columns()
	case components.Mapping:
		return f.mapping()
	case components.FieldMap:
		return f.fieldMap()
	case components.Grid:
		return f.grid()
	}
	entry := f.text(FromText)
	if options, advice := f.offers(); options != nil {
		entry.Beside("down", func() { entry.Offer(options(), advice) })
	}
	return entry
}

func (f *field) newEntry(text, placeholder string, encode func(string) json.RawMessage) *kit.Entry {
	f.entry = DocumentEntry(text, placeholder, func(text string) { f.set(encode(text)) })
	f.entry.SharesUndo = !f.form.textOnly
	return f.entry
}

// DocumentEntry is an entry whose every keystroke is an edit of the script, and is undone as one.
func DocumentEntry(text, placeholder string, changed func(string)) *kit.Entry {
	entry := kit.NewEntry(text, placeholder, changed)
	entry.SharesUndo = true
	return entry
}

func (f *field) text(encode func(string) json.RawMessage) *kit.Entry {
	entry := f.newEntry(Text(f.value()), f.Default, encode)
	if f.takesVariables() {
		entry.Complete = func(before string) []kit.Suggestion { return completeVariable(before, f.form.around) }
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

func (f *field) code(text, placeholder string, lines int, expression bool, encode func(string) json.RawMessage) *kit.Entry {
	entry := f.newEntry(text, placeholder, encode).Code().Lines(lines)
	entry.Complete = func(before string) []kit.Suggestion {
		if !expression {
			return completeVariable(before, f.form.around)
		}
		var columns record.Schema
		if f.Kind == components.Expression {
			columns = f.form.around.Input(f.Port)
		}
		return CompleteExpression(before, columns, f.form.around)
	}
	return entry
}

// check takes the label's place, so it has no editor under it.
func (f *field) check() fyne.CanvasObject {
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

func (f *field) choice() fyne.CanvasObject {
	var options []kit.Option
	if f.Default == "" && !f.Required {
		options = append(options, kit.Option{Label: "(not set)"})
	}
	for _, choice := range f.Choices {
		options = append(options, kit.Option{Value: choice, Label: strings.ReplaceAll(choice, "_", " ")})
	}
	return kit.NewSelect(options, cmp.Or(Text(f.value()), f.Default), func(choice string) {
		if choice == f.Default {
			choice = ""
		}
		f.set(FromText(choice))
	})
}

func (f *field) catalogName() fyne.CanvasObject {
	entry := f.text(FromText)
	return entry.Beside("down", func() {
		f.form.around.Browse(f.Kind, func(names []string) { entry.Offer(kit.Options(names...), "There are none yet. Type a name.") })
	})
}
