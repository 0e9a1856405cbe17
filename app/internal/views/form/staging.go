package form

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
)

// StrategyLabels name the extraction strategies of a data schema.
var StrategyLabels = map[string]string{
	script.Full: "Everything, each run", script.FileTimestamp: "New files, by time", script.FileList: "New files, by name",
	script.Watermark: "New rows (watermark)",
}

// dataSourceEditor lists the data sources, and leads to their editor.
func dataSourceEditor(f *field) fyne.CanvasObject {
	context := f.form.context
	choose := func(name string) {
		f.replace(FromText(name))
		for _, other := range f.form.fields {
			if other.Kind == components.StagedSchemas {
				other.rebuild()
			}
		}
	}
	edit := func(name string) { context.Sources.Edit(name, choose) }
	list := kit.NewSelect(nil, Text(f.value()), choose)
	list.Placeholder = "Choose a data source"
	list.Extras = []kit.MenuItem{{Label: "Add…", Action: func() { edit("") }}}
	list.Options = func() (options []kit.Option) {
		for _, source := range context.Sources.All() {
			options = append(options, kit.Option{Value: source.Name, Label: source.Name, Hint: kit.Count(len(source.Schemas), "schema")})
		}
		return options
	}
	if f.value() == nil {
		f.addLink("Add…", "", func() { edit("") })
	} else {
		f.addLink("Loaded files…", "", context.Sources.ShowLedger)
		f.addLink("Edit…", "", func() { edit(Text(f.value())) })
	}

	return list
}

// chosenSource is the data source that the form names. It has no name if there is no such source.
func chosenSource(f *field) script.Source {
	sources := f.form.context.Sources.All()
	for _, other := range f.form.fields {
		i := slices.IndexFunc(sources, func(s script.Source) bool { return s.Name == Text(other.value()) })
		if other.Kind == components.DataSource && i >= 0 {
			return sources[i]
		}
	}
	return script.Source{}
}

// stagedSchemasEditor has a card for each schema of the source that is loaded, and a box to tick for each of the rest.
func stagedSchemasEditor(f *field) fyne.CanvasObject {
	source := chosenSource(f)
	items := Items(f.value())
	column := kit.Column(8)
	cards := make([]*stagedCard, len(items))
	save := func(items []Values) { f.replace(FromItems(f.Fields, items)) }
	for i, item := range items {
		cards[i] = &stagedCard{field: f, source: source, item: item, save: func() { f.set(FromItems(f.Fields, items)) }}
		f.items = append(f.items, cards[i].build(func() { save(slices.Delete(items, i, i+1)) }))
		column.Add(f.items[i])
	}

	for _, schema := range source.Schemas {
		if !slices.ContainsFunc(cards, func(c *stagedCard) bool { return c.schema != nil && c.schema.Name == schema.Name }) {
			box := kit.NewCheck(schema.Name, false, func(bool) { save(append(items, Values{"schema": FromText(schema.Name)})) })
			column.Add(kit.Outlined(draw.Surface, kit.Pad(10, 6, box)))
		}
	}

	if len(column.Objects) == 0 {
		column.Add(kit.NewNote("Choose a data source, and its schemas appear here.", draw.Small))
	}

	f.refresh = func(problems []Problem) {
		if !reflect.DeepEqual(source, chosenSource(f)) {
			f.rebuild()
			f.refresh(problems)
			return
		}

		for i, card := range cards {
			card.update(ofItem(problems, i))
		}
	}
	return column
}

// stagedCard edits how one schema is staged.
type stagedCard struct {
	field  *field
	source script.Source
	schema *script.DataSchema // nil if the source lacks it
	item   Values
	save   func()

	table *kit.Text
	// target is the form of the target table's name, which accepts variables.
	target *Form
	// errors is the form of its error limit.
	errors *Form
}

func (c *stagedCard) property(name string) components.Property {
	return c.field.Fields[indexOf(c.field.Fields, name)]
}

func (c *stagedCard) set(name string, value json.RawMessage) {
	c.item.Set(name, value)
	c.save()
}

func (c *stagedCard) build(remove func()) fyne.CanvasObject {
	name := Text(c.item["schema"])
	c.schema = cmp.Or(c.source.Schema(name), c.source.Schema(strings.TrimPrefix(name, c.source.Name+".")))
	body := kit.Column(10, kit.NewCheck(name, true, func(bool) { remove() }))
	if c.schema != nil {
		fact := func(label, value string) fyne.CanvasObject {
			return kit.Column(2, kit.NewLabel(label, draw.Label), kit.NewNote(value, draw.Code))
		}
		body.Objects = append(body.Objects,
			fact("Extraction strategy", StrategyLabels[cmp.Or(c.schema.Strategy, script.Full)]),
			fact("Primary key fields", cmp.Or(strings.Join(c.schema.Key, ", "), "(none)")),
			c.fields(), c.tables(), c.skipping(), c.errorLimit(), c.repeatedFiles())
	}

	return kit.Outlined(draw.Backdrop, kit.Pad(10, 8, body))
}

func (c *stagedCard) update(problems []Problem) {
	if c.schema != nil {
		c.target.Update(problems)
		c.errors.Update(problems)
		c.showTable()
	}
}

// fields ticks a subset of the schema's fields. With all of them ticked none is stored, so that a new one is loaded too.
func (c *stagedCard) fields() fyne.CanvasObject {
	const unfoldedFields = 8
	var chosen []string
	_ = json.Unmarshal(c.item["fields"], &chosen) // anything but a list is all of them, and validation reports it
	columns := c.schema.Columns()
	boxes := kit.Column(0)
	all := len(chosen) == 0 || slices.Equal(chosen, []string{"*"})
	ticked := make([]bool, len(columns))
	for i, column := range columns {
		ticked[i] = all || slices.ContainsFunc(chosen, func(name string) bool { return columns.Index(name) == i })
		var box *kit.Check
		box = kit.NewCheck(column.Name, ticked[i], func(on bool) {
			ticked[i] = on
			if !slices.Contains(ticked, true) { // an empty list would mean all
				ticked[i] = true
				box.Set(true)
				return
			}

			var names []json.RawMessage
			for j := range columns {
				if ticked[j] && slices.Contains(ticked, false) {
					names = append(names, script.Text(columns[j].Name))
				}
			}

			c.set("fields", fromList(names))
		})
		boxes.Objects = append(boxes.Objects, kit.Row(6, kit.Grow(box), kit.NewLabel(column.Type.String(), draw.Caption.In(draw.Faint))))
	}

	if len(columns) > unfoldedFields {
		return kit.Section("Fields", !all, boxes)
	}

	return kit.Labelled("Fields", boxes)
}

func (c *stagedCard) showTable() {
	label := c.field.form.values["activity"]
	table := ledger.Activity{Source: c.source.Name, Schema: c.schema.Name, Label: Text(label)}.StagingTable()
	if _, isFormula := formula(label); isFormula || strings.Contains(Text(label), "${") {
		table = "(named when it runs)"
	}
	c.table.Set(table)
}

func (c *stagedCard) tables() fyne.CanvasObject {
	const name = "target_table"
	p := c.property(name)
	stageOnTarget := p.Label
	p.Label = "Full table name"
	p.Help = "It keeps its rows from run to run, merged by the primary key if there is one."
	c.table = kit.NewNote("", draw.Code)
	c.showTable()
	c.target = build([]components.Property{p}, c.item, c.field.form.context, c.set, style{gap: 8, help: true})
	staging := kit.Column(2, kit.NewLabel("Staging table", draw.Label), c.table, kit.NewHelp("It holds this run's rows."))
	staging.Hidden = c.item[name] != nil
	c.target.Hidden = c.item[name] == nil
	return kit.Column(8, staging, kit.NewCheck(stageOnTarget, c.item[name] != nil, func(on bool) {
		switch {
		case !on:
			c.set(name, nil)
		case c.target.values[name] == nil:
			c.target.fields[0].replace(FromText(c.schema.Name))
		default:
			c.set(name, c.target.values[name])
		}
		kit.SetVisible(staging, !on)
		kit.SetVisible(c.target.Container, on)
	}), c.target.Container)
}

// flag edits a Boolean. One that a variable decides is shown with that, and can be made fixed by a click.
func (c *stagedCard) flag(name string, byDefault bool, changed func(on bool)) (box *kit.Check, on bool) {
	label := c.property(name).Label
	text := cmp.Or(Text(c.item[name]), strconv.FormatBool(byDefault))
	if text != "true" && text != "false" {
		label += " = " + text
	}

	return kit.NewCheck(label, text != "false", func(on bool) {
		var value json.RawMessage
		if on != byDefault {
			value = strconv.AppendBool(nil, on)
		}
		c.set(name, value)
		changed(on)
	}), text != "false"
}

func (c *stagedCard) skipping() fyne.CanvasObject {
	var box *kit.Check
	allow := func(on bool) { box.SetEnabled(on || c.schema.TracksFiles()) } // one that is on must be able to go off
	box, on := c.flag("skip_old_files", c.schema.TracksFiles(), allow)
	allow(on)
	if c.schema.TracksFiles() {
		return kit.Column(2, box, kit.NewHelp("It skips each file that a successful run has loaded."))
	}
	return kit.Column(2, box, kit.NewHelp("It needs a strategy that goes by the files' times or names, which is set in the data source."))
}

// repeatedFiles has the options for files that arrive twice, changed or late.
func (c *stagedCard) repeatedFiles() fyne.CanvasObject {
	var properties []components.Property
	inUse := false
	for _, name := range []string{"same_contents", "when_changed", "file_order"} {
		properties = append(properties, c.property(name))
		inUse = inUse || c.item[name] != nil
	}
	options := build(properties, c.item, c.field.form.context, c.set, style{gap: 8, help: true})
	return kit.Section("Repeated and late files", inUse, options.Container)
}

// errorLimit has the fields of the group in which every target says what happens to the rows that fail.
func (c *stagedCard) errorLimit() fyne.CanvasObject {
	isOfAnother := func(p components.Property) bool { return p.Group != components.ErrorsGroup }
	properties := slices.DeleteFunc(slices.Clone(c.field.Fields), isOfAnother)
	c.errors = build(properties, c.item, c.field.form.context, c.set, style{gap: 8, help: true})
	return c.errors.Container
}
