package loadfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/fileload"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/formats"
	"stevedore/internal/formats/profile"
)

// readingBar shows how the file is read, with a list to change each thing. It has only those of the file's format.
type readingBar struct {
	window  fyne.Canvas
	model   *fileload.Model
	fields  []readingField
	content *fyne.Container
	format  string // the last that was known

	askWidths kit.MenuItem
}

type readingField struct {
	formats []string
	list    *kit.Select
	value   func() string
	box     fyne.CanvasObject
}

var (
	lineFormats     = []string{formats.CSV, formats.FixedWidth}
	nestedFormats   = []string{formats.JSON, formats.JSONLines, formats.XML}
	tableFormats    = []string{formats.CSV, formats.FixedWidth, formats.Excel}
	textFormats     = slices.Concat(lineFormats, nestedFormats)
	inferredFormats = slices.Concat(tableFormats, nestedFormats) // Parquet declares its types

	delimiters = []kit.Option{
		{Value: ",", Label: "Comma"}, {Value: ";", Label: "Semicolon"}, {Value: "tab", Label: "Tab"}, {Value: "|", Label: "Pipe"},
	}
	dateOrders = []kit.Option{
		{Value: "dmy", Label: "Day first", Hint: "31/01/2026"}, {Value: "mdy", Label: "Month first", Hint: "01/31/2026"},
	}
	decimalMarks = []kit.Option{{Value: ".", Label: "Point", Hint: "1,234.5"}, {Value: ",", Label: "Comma", Hint: "1.234,5"}}
)

const noHeader, byWidths = "none", "\nwidths" // no delimiter has a line break

func newReadingBar(window fyne.Canvas, model *fileload.Model) *readingBar {
	b := &readingBar{window: window, model: model, content: kit.Row(12), format: formats.CSV}
	b.addOption("Sheet", "sheet", []string{formats.Excel}, func() string { return model.Report.Sheet },
		func() []kit.Option { return kit.Options(model.Sheets()...) })
	b.addOption("Encoding", "encoding", textFormats, b.foundEncoding, encodings).Extras = []kit.MenuItem{
		b.askItem("Another encoding…", "Encoding", "Such as iso-8859-15 or koi8-r.", func(name string) error {
			b.set("encoding", strings.ToLower(strings.TrimSpace(name)))
			return nil
		}),
	}
	b.addDelimiter()
	b.addHeader()
	b.add("Nested objects", nestedFormats, func() string { return model.Option("flatten") }, func(on string) { b.set("flatten", on) },
		fixed([]kit.Option{{Label: "One json column"}, {Value: "true", Label: "A column for each member"}}))
	b.addOption("Date order", "date_order", inferredFormats, func() string { return b.convention(model.Report.DateOrder, dateOrders) },
		fixed(dateOrders))
	b.addOption("Decimal mark", "decimal_mark", inferredFormats,
		func() string { return b.convention(model.Report.DecimalMark, decimalMarks) }, fixed(decimalMarks))
	return b
}

func fixed(options []kit.Option) func() []kit.Option { return func() []kit.Option { return options } }

func encodings() (options []kit.Option) {
	for _, e := range formats.Encodings {
		options = append(options, kit.Option{Value: e.Name, Label: e.Label, Hint: e.Script})
	}
	return options
}

func labelOf(options []kit.Option, value string) string {
	if i := slices.IndexFunc(options, func(o kit.Option) bool { return o.Value == value }); i >= 0 {
		return options[i].Label
	}
	return value
}

func (b *readingBar) set(property, value string) {
	b.model.SetOptions(map[string]string{property: value})
}

func (b *readingBar) add(label string, of []string, value func() string, picked func(string), options func() []kit.Option) *kit.Select {
	list := kit.NewSelect(nil, "", picked)
	list.Options = options
	field := readingField{formats: of, list: list, value: value, box: kit.Grow(kit.Labelled(label, list))}
	b.fields = append(b.fields, field)
	b.content.Add(field.box)
	return list
}

// addOption adds a list for one property, whose first choice leaves it to be found.
func (b *readingBar) addOption(label, property string, of []string, found func() string, options func() []kit.Option) *kit.Select {
	value := func() string { return b.model.Option(property) }
	return b.add(label, of, value, func(picked string) { b.set(property, picked) }, func() []kit.Option {
		return append([]kit.Option{b.automatic(property, value(), found())}, options()...)
	})
}

// automatic is the choice that leaves a thing to be found. While it is in force, it says what was found.
func (b *readingBar) automatic(property, value, found string) kit.Option {
	isAsked := slices.ContainsFunc(b.model.Report.Questions, func(q profile.Question) bool { return q.Property == property })
	switch {
	case value != "":
		return kit.Option{Label: "Find it from the file"}
	case isAsked && property == "encoding":
		return kit.Option{Label: "Not UTF-8: choose one"}
	case isAsked:
		return kit.Option{Label: "In doubt: choose one"}
	case found == notNeeded:
		return kit.Option{Label: found}
	case found != "":
		return kit.Option{Label: found + " (found)"}
	case b.model.Stage == fileload.Sampling:
		return kit.Option{Label: "Looking…"}
	}
	return kit.Option{Label: "Not known yet"}
}

const notNeeded = "Not needed"

func (b *readingBar) foundEncoding() string {
	if b.model.Report.Columns == nil {
		return ""
	}
	return formats.EncodingLabel(b.model.Report.Encoding)
}

func (b *readingBar) convention(found string, options []kit.Option) string {
	switch {
	case b.model.Report.Columns == nil:
		return ""
	case found == profile.Mixed:
		return "Differs by column"
	}
	return cmp.Or(labelOf(options, found), notNeeded)
}

func (b *readingBar) addDelimiter() {
	choose := func(delimiter, widths string) {
		b.model.SetOptions(map[string]string{"delimiter": delimiter, "widths": widths})
	}
	value := func() string {
		if b.model.Option("widths") != "" {
			return byWidths
		}
		return b.model.Option("delimiter")
	}
	picked := func(delimiter string) {
		if delimiter != byWidths {
			choose(delimiter, "")
		}
	}
	list := b.add("Delimiter", lineFormats, value, picked, func() []kit.Option {
		found := labelOf(delimiters, strings.ReplaceAll(b.model.Report.Delimiter, "\t", "tab"))
		options := append([]kit.Option{b.automatic("delimiter", value(), found)}, delimiters...)
		if widths := b.model.Option("widths"); widths != "" {
			options = append(options, kit.Option{Value: byWidths, Label: "Widths " + widths})
		}
		return options
	})
	b.askWidths = b.askItem("Fixed widths…", "Widths", "The characters in each column, such as 6,20,10.", func(widths string) error {
		choose("", widths)
		return nil
	})
	list.Extras = []kit.MenuItem{
		b.askItem("Another delimiter…", "Delimiter", "Any text, or the word space.", func(delimiter string) error {
			choose(delimiter, "")
			return nil
		}),
		b.askWidths,
	}
}

func (b *readingBar) addHeader() {
	choose := func(header, linesAbove string) {
		b.model.SetOptions(map[string]string{"header": header, "skip_lines": linesAbove, "header_lines": ""})
	}
	value := func() string {
		if b.model.Option("header") == "false" {
			return noHeader
		}
		return b.model.Option("skip_lines")
	}
	picked := func(choice string) {
		if choice == noHeader {
			choose("false", cmp.Or(b.model.Option("skip_lines"), b.foundLinesAbove()))
		} else {
			choose("", choice)
		}
	}
	list := b.add("Header", tableFormats, value, picked, func() []kit.Option { return b.headerOptions(value()) })
	askLine := func(label, field, header string) kit.MenuItem {
		return b.askItem(label, field, "The lines above it are left out.", func(typed string) error {
			line, err := strconv.Atoi(strings.TrimSpace(typed))
			if err != nil || line < 1 {
				return errors.New("type the number of a line, from 1")
			}
			choose(header, strconv.Itoa(line-1))
			return nil
		})
	}
	list.Extras = []kit.MenuItem{
		askLine("On another line…", "Line of the header", ""),
		askLine("None, with data from a later line…", "First line of data", "false"),
	}
}

func (b *readingBar) foundLinesAbove() string {
	return strconv.FormatInt(max(b.model.Report.HeaderLine-1, 0), 10)
}

func (b *readingBar) headerOptions(value string) []kit.Option {
	found := ""
	if line := b.model.Report.HeaderLine; line > 0 {
		found = fmt.Sprint("Line ", line)
	}

	options := []kit.Option{b.automatic("header", value, found), {Value: "0", Label: "Line 1"}}
	none := kit.Option{Value: noHeader, Label: "None"}
	switch above, _ := strconv.Atoi(b.model.Option("skip_lines")); {
	case above > 0 && value == noHeader:
		none.Label = fmt.Sprint("None; data from line ", above+1)
	case above > 0:
		options = append(options, kit.Option{Value: value, Label: fmt.Sprint("Line ", above+1)})
	}

	return append(options, none)
}

func (b *readingBar) askItem(label, field, note string, accept func(string) error) kit.MenuItem {
	return kit.MenuItem{Label: label, Action: func() {
		kit.AskTextWithNote(b.window, strings.TrimSuffix(label, "…"), field, "", "Use it", note, accept)
	}}
}

func (b *readingBar) refresh() {
	b.format = cmp.Or(b.model.Report.Format, b.format)
	for _, field := range b.fields {
		kit.SetVisible(field.box, slices.Contains(field.formats, b.format))
		field.list.Set(field.value())
	}
	kit.SetVisible(b.content, slices.Contains(inferredFormats, b.format))
	b.content.Refresh()
}
