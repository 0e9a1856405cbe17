package dialogs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/project"
	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// schemaDraft is a data schema as it is being typed.
type schemaDraft struct {
	script.DataSchema
	original string // its name as stored
	fields   []*fieldDraft
	search   string
}

type fieldDraft struct {
	name, dataType string
	required       bool
	key            int // its place in the primary key, from 1
}

func draftOf(schema script.DataSchema) *schemaDraft {
	d := &schemaDraft{DataSchema: schema, original: schema.Name}
	d.Options = map[string]json.RawMessage{}
	maps.Copy(d.Options, schema.Options)
	columns := schema.Columns()
	for i, field := range schema.Fields {
		key := slices.IndexFunc(schema.Key, func(name string) bool { return columns.Index(name) == i })
		d.fields = append(d.fields, &fieldDraft{field.Name, field.Type.String(), field.Required, key + 1})
	}
	return d
}

// input returns the schema without its fields, and with only what applies to its kind of source.
func (d *schemaDraft) input(ofTable bool) (script.DataSchema, error) {
	s := d.DataSchema
	s.Name = strings.TrimSpace(s.Name)
	s.Fields = nil
	s.Key = nil
	s.Options = maps.Clone(s.Options)
	switch {
	case ofTable && s.Table == "":
		return s, errors.New("name the schema's table")
	case !ofTable && s.Files == "":
		return s, errors.New("say which files the schema has, such as orders-*.csv")
	case ofTable && s.Files != "":
		s.Files = ""
		s.Options = nil
	case !ofTable:
		s.Table = ""
	}

	if s.Strategy != script.Watermark {
		s.Watermark = ""
	}

	return s, nil
}

func (d *schemaDraft) schema(ofTable bool) (script.DataSchema, error) {
	s, err := d.input(ofTable)
	if err != nil {
		return s, err
	}

	for _, field := range d.fields {
		dataType, err := record.ParseType(cmp.Or(field.dataType, "text"))
		if err != nil {
			return s, fmt.Errorf("the field %s: %w", field.name, err)
		}
		s.Fields = append(s.Fields, script.SourceField{Name: field.name, Type: dataType, Required: field.required})
	}

	for _, field := range slices.SortedStableFunc(slices.Values(d.fields), func(a, b *fieldDraft) int { return a.key - b.key }) {
		if field.key > 0 {
			s.Key = append(s.Key, field.name)
		}
	}

	return s, nil
}

var strategyHelp = map[string]string{
	script.Full: "Every run reads everything.",
	script.FileTimestamp: "Files load in the order of their times, and old ones can be skipped. " +
		"One that arrives late is loaded, with a warning.",
	script.FileList:  "Files load in the order of their names, and old ones can be skipped. One that has changed is loaded again.",
	script.Watermark: "Each run reads the rows that are new since the last successful one, by a column that grows.",
}

// show edits one of the source's schemas.
func (f *sourceForm) show(d *schemaDraft) {
	f.sampling.Cancel()
	f.current = d
	f.showNames()
	name := kit.NewEntry(d.Name, "Such as orders", func(text string) {
		d.Name = text
		f.names.Refresh()
	})
	input := kit.Labelled("Files", boundEntry(&d.Files, "Such as orders-*.csv"))
	strategies := script.DataSchema{}.Strategies()
	if f.kind == database {
		input = kit.Labelled("Table", boundEntry(&d.Table, ""))
		strategies = script.DataSchema{Table: "any"}.Strategies()
	}

	if !slices.Contains(strategies, d.Strategy) {
		d.Strategy = ""
	}

	strategy := kit.NewSelect(kit.LabelledOptions(strategies, form.StrategyLabels), cmp.Or(d.Strategy, script.Full), func(strategy string) {
		d.Strategy = strategy
		f.show(d)
	})
	page := []fyne.CanvasObject{kit.Column(5,
		kit.Row(12, kit.Grow(kit.Labelled("Schema name", name)), kit.Grow(input),
			kit.Sized(190, 0, kit.Labelled("Extraction strategy", strategy))),
		help(strategyHelp[cmp.Or(d.Strategy, script.Full)]))}
	if d.Strategy == script.Watermark {
		column := boundEntry(&d.Watermark, "Such as updated_at")
		column.WithAction("down", func() {
			var names []string
			for _, field := range d.fields {
				names = append(names, field.name)
			}
			column.ShowOptions(kit.Options(names...), "Read the fields first.")
		})
		page = append(page, kit.Labelled("Watermark column", column, help("It must grow with each new or changed row.")))
	}

	if f.kind != database {
		page = append(page, kit.Section("How the files are read", false, f.readingOptions(d)))
	}

	page = append(page, f.fieldList(d))
	if len(f.schemas) > 1 {
		page = append(page, kit.Row(0, kit.NewButton("Remove this schema", "trash", kit.Quiet, func() {
			f.schemas = slices.DeleteFunc(f.schemas, func(other *schemaDraft) bool { return other == d })
			f.show(f.schemas[0])
		})))
	}

	kit.Replace(f.page, page...)
	if dialog := f.Window.Overlays().Top(); dialog != nil {
		dialog.Refresh() // the page's height has changed
	}
}

// readingOptions edits those properties of Read file that are single values and say how to read, not what.
func (f *sourceForm) readingOptions(d *schemaDraft) fyne.CanvasObject {
	var texts, checks []fyne.CanvasObject
	for _, p := range f.Project.Components.Spec("file.read").Properties {
		value := form.Text(d.Options[p.Name])
		set := func(text string) {
			_, numberErr := strconv.Atoi(text)
			switch {
			case text == p.Default || text == "":
				setOption(d.Options, p.Name, nil)
			case p.Kind == components.Boolean || p.Kind == components.Integer && numberErr == nil:
				setOption(d.Options, p.Name, json.RawMessage(cmp.Or(strings.TrimLeft(text, "+0"), "0")))
			default:
				setOption(d.Options, p.Name, script.Text(text))
			}
		}
		explanation := help(f.Names.Reword("", p.Help))
		switch p.Kind {
		case components.Text, components.Integer:
			texts = append(texts, kit.Grow(kit.Labelled(p.Label, kit.NewEntry(value, p.Default, set), explanation)))
		case components.Choice:
			texts = append(texts, kit.Grow(kit.Labelled(p.Label, form.NewChoice(p, value, set), explanation)))
		case components.Boolean:
			box := kit.NewCheck(p.Label, cmp.Or(value, p.Default) == "true", func(on bool) { set(strconv.FormatBool(on)) })
			checks = append(checks, kit.Grow(kit.Column(4, box, explanation)))
		}
	}

	const across = 3
	rows := kit.Column(8)
	for _, editors := range [][]fyne.CanvasObject{texts, checks} {
		for some := range slices.Chunk(editors, across) {
			for len(some) < across {
				some = append(some, kit.Gap())
			}
			rows.Add(kit.TopRow(12, some...))
		}
	}

	return rows
}

func (f *sourceForm) fieldList(d *schemaDraft) fyne.CanvasObject {
	// An entry is a heavy widget, and a file may have thousands of columns.
	const maxRows, typeWidth, checkWidth = 40, 170, 76
	row := func(name, dataType, required, key, last fyne.CanvasObject) fyne.CanvasObject {
		return kit.Row(10, kit.Grow(name), kit.Sized(typeWidth, 0, dataType),
			kit.Sized(checkWidth+14, 0, required), kit.Sized(checkWidth-20, 0, key), kit.Sized(24, 0, last))
	}
	rows := kit.Column(4)
	fill := func() {
		found := slices.DeleteFunc(slices.Clone(d.fields), func(field *fieldDraft) bool {
			return !strings.Contains(strings.ToLower(field.name), strings.ToLower(d.search))
		})
		var objects []fyne.CanvasObject
		if hidden := len(found) - maxRows; hidden > 0 { // the last are shown, since those are the ones just added
			found = found[hidden:]
			objects = append(objects, help(kit.Count(hidden, "earlier field")+". Search to reach them."))
		}

		for _, field := range found {
			dataType := boundEntry(&field.dataType, "text")
			dataType.WithAction("down", func() { dataType.ShowOptions(form.Types, "") })
			objects = append(objects, row(boundEntry(&field.name, "Name"), dataType,
				kit.NewCheck("Required", field.required, func(on bool) { field.required = on }),
				kit.NewCheck("Key", field.key > 0, func(on bool) { d.setKey(field, on) }),
				kit.Icons(24, kit.Action{Icon: "trash", Tap: func() {
					d.fields = slices.DeleteFunc(d.fields, func(other *fieldDraft) bool { return other == field })
					f.show(d)
				}})))
		}

		kit.Replace(rows, objects...)
	}
	fill()
	search := kit.NewEntry(d.search, "Find a field", func(text string) {
		d.search = text
		fill()
	})
	search.Hidden = len(d.fields) <= maxRows && d.search == ""
	add := kit.NewButton("Add a field", "plus", kit.Quiet, func() {
		d.fields = append(d.fields, &fieldDraft{})
		d.search = ""
		f.show(d)
	})
	sample := kit.NewButton("Read from a sample", "refresh", kit.Secondary, func() { f.sample(d) })
	return kit.Column(8, kit.Rule(), kit.Row(8, kit.Grow(kit.NewLabel("FIELDS", draw.Heading)), add, sample), search, rows,
		help("The fields marked Key are the primary key, by which a target table is merged. "+
			"A record that lacks a required field is dropped."))
}

func (d *schemaDraft) setKey(field *fieldDraft, on bool) {
	field.key = 0
	if on {
		field.key = slices.MaxFunc(d.fields, func(a, b *fieldDraft) int { return a.key - b.key }).key + 1
	}
}

// sample adds the fields that a sample has and the list lacks. Those that are listed keep their types.
func (f *sourceForm) sample(d *schemaDraft) {
	if err := f.checkLocation(); err != nil {
		f.fail(err)
		return
	}

	schema, err := d.input(f.kind == database)
	if err != nil {
		f.fail(err)
		return
	}

	f.outcome.SetStyled("Reading a sample…", draw.Small)
	w := f.Project.Workspace
	setup := f.Project.Setup()
	source := f.source
	background.Run(&f.sampling, func(ctx context.Context) ([]script.SourceField, error) {
		return w.SampleFields(project.AllowPrompt(ctx, true), setup, source, schema)
	}, func(found []script.SourceField, err error) {
		if err != nil {
			f.fail(err)
			return
		}

		listed := len(d.fields)
		for _, field := range found {
			if !slices.ContainsFunc(d.fields[:listed], func(own *fieldDraft) bool { return strings.EqualFold(own.name, field.Name) }) {
				d.fields = append(d.fields, &fieldDraft{name: field.Name, dataType: field.Type.String(), required: field.Required})
			}
		}

		text := fmt.Sprintf("The sample has %s. Added: %d.", kit.Count(len(found), "field"), len(d.fields)-listed)
		f.outcome.SetStyled(text, draw.Small.In(draw.Green))
		f.show(d)
	})
}
