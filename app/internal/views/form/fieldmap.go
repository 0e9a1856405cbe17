package form

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/connectors"
)

// The fields of each item of a FieldMap.
const (
	TableField  = "table_field"
	StreamField = "stream_field"
)

// fieldMapEditor edits pairs of a table's column and the input's column that fills it.
func fieldMapEditor(f *field) fyne.CanvasObject {
	items := Items(f.value())
	save := func(items []Values) { f.replace(FromItems(f.Fields, items)) }
	f.addLink("Add", "plus", func() { f.addItem(FromItems(f.Fields, append(items, Values{}))) })
	rows := kit.Column(4)
	if len(items) > 0 {
		heading := func(text string) fyne.CanvasObject { return kit.Grow(kit.NewLabel(text, draw.Caption)) }
		rows.Add(kit.Row(4, heading("Table field"), heading("Stream field"), kit.Sized(24, 0, kit.Gap())))
	}

	// The last are the ones shown, since those are the ones just added.
	first := max(len(items)-maxEntryRows, 0)
	if first > 0 {
		rows.Add(kit.NewNote(kit.Count(first, "earlier field")+" can be reached in the field mapping.", draw.Small))
	}

	f.items = slices.Repeat([]fyne.CanvasObject{rows}, len(items))
	for i := first; i < len(items); i++ {
		remove := kit.Sized(24, 0, kit.NewButton("", "trash", kit.Quiet, func() { save(slices.Delete(items, i, i+1)) }))
		table, stream := pairEntries(f, items, i)
		f.items[i] = kit.Row(4, kit.Grow(table), kit.Grow(stream), remove)
		rows.Objects = append(rows.Objects, f.items[i])
	}

	get := kit.NewButton("Get fields", "", kit.Secondary, func() { getFields(f, items, save) })
	enter := kit.NewButton("Enter field mapping", "", kit.Secondary, func() { f.form.context.Tables.EditMapping(f.Property) })
	rows.Hidden = len(items) == 0
	return kit.Column(8, rows, kit.Row(6, get, kit.Grow(enter)))
}

func pairEntries(f *field, items []Values, i int) (table, stream *kit.Entry) {
	edit := func(key string) *kit.Entry {
		return DocumentEntry(Text(items[i][key]), "", func(text string) {
			items[i].Set(key, FromText(text))
			f.set(FromItems(f.Fields, items))
		})
	}
	context := f.form.context
	table = edit(TableField)
	stream = edit(StreamField)
	table.WithAction("down", func() {
		context.Tables.Columns(f.Property, func(columns []connectors.Column, missing string) {
			table.ShowOptions(columnOptions(connectors.SchemaOf(columns)), missing)
		})
	})
	stream.WithAction("down", func() { stream.ShowOptions(columnOptions(context.Node.Input(f.Port)), noColumns) })
	return table, stream
}

// getFields adds a pair for each of the input's columns that no pair has yet.
func getFields(f *field, items []Values, save func([]Values)) {
	input := f.form.context.Node.Input(f.Port)
	listed := len(items)
	for i, column := range input {
		if !slices.ContainsFunc(items, func(item Values) bool { return input.Index(StreamFieldOf(item)) == i }) {
			items = append(items, Values{TableField: FromText(column.Name), StreamField: FromText(column.Name)})
		}
	}

	switch {
	case len(input) == 0:
		kit.ShowMessage(kit.CanvasOf(f.box), "Get fields", noColumns)
	case len(items) == listed:
		kit.ShowMessage(kit.CanvasOf(f.box), "Get fields", "Every field of the input is listed already.")
	default:
		save(items)
	}
}

// StreamFieldOf returns the input's column that an item of a FieldMap reads.
func StreamFieldOf(item Values) string {
	return cmp.Or(Text(item[StreamField]), Text(item[TableField]))
}
