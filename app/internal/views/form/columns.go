package form

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/connectors/record"
)

// columnsEditor edits names and types. Where the node finds its own columns, they are listed, and only corrections are stored.
func columnsEditor(f *field) fyne.CanvasObject {
	if f.Required || len(f.form.context.Node.Input(f.Port)) > 0 { // a node with input rows adds only the columns that are listed
		return declaredColumnsEditor(f)
	}

	if f.editingNames {
		f.addLink("Done", "", func() {
			f.editingNames = false
			f.rebuild()
		})
		return declaredColumnsEditor(f)
	}

	f.addLink("Edit names", "", func() { startNaming(f) })
	c := &typeOverrides{field: f, rows: kit.Column(4), more: kit.NewNote("The columns appear here once the input can be read.", draw.Small)}
	c.search = kit.NewEntry("", "Find a column", func(string) { c.show() })
	c.search.Hidden = true
	f.refresh = func([]Problem) { c.show() }
	c.show()
	return kit.Column(6, c.search, c.rows, c.more)
}

// maxEntryRows bounds the fields on show, because an entry is a heavy widget and a file may have thousands of columns.
const maxEntryRows = 40

// typeOverrides lists the columns that a node found, each with a field for another type.
type typeOverrides struct {
	field        *field
	found, shown []string
	entries      []*kit.Entry
	search       *kit.Entry
	rows         *fyne.Container
	more         *kit.Text
}

func (c *typeOverrides) show() {
	schema := ownColumns(c.field)
	if len(schema) > 0 { // a half-typed type makes the node find nothing, and must not take its field away
		c.found = schema.Names()
	}

	names := slices.Clone(c.found)
	for _, item := range Items(c.field.value()) {
		if name := Text(item["name"]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}

	if len(names) == 0 {
		return
	}

	kit.SetVisible(c.search, len(names) > maxEntryRows || c.search.Text != "")
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.Contains(strings.ToLower(name), strings.ToLower(c.search.Text))
	})
	c.more.Set("")
	if len(names) > maxEntryRows {
		c.more.Set(kit.Count(len(names)-maxEntryRows, "more column") + ". Search to reach them.")
		names = names[:maxEntryRows]
	}

	if !slices.Equal(names, c.shown) {
		c.shown = names
		c.entries = nil
		c.rows.Objects = nil
		for _, name := range names {
			entry := typeEntry(c.field, name)
			c.entries = append(c.entries, entry)
			c.rows.Objects = append(c.rows.Objects, kit.Row(6, kit.Grow(kit.NewName(name, draw.Code)), kit.Sized(138, 0, entry)))
		}
		c.rows.Refresh()
	}

	for _, column := range schema {
		if i := slices.Index(names, column.Name); i >= 0 && c.entries[i].PlaceHolder != column.Type.String() {
			c.entries[i].SetPlaceHolder(column.Type.String())
		}
	}
}

// ownColumns leaves out those that the node only passes on.
func ownColumns(f *field) record.Schema {
	node := f.form.context.Node
	output := node.Output()
	return output[min(len(output), len(node.Input(f.Port))):]
}

// startNaming lists every column that was found, in order, which is how those of a file with no header are named.
func startNaming(f *field) {
	items := Items(f.value())
	var listed []Values
	for _, name := range ownColumns(f).Names() {
		item := Values{"name": FromText(name)}
		if i := indexOfItem(items, name); i >= 0 {
			item = items[i]
			items = slices.Concat(items[:i], items[i+1:])
		}
		listed = append(listed, item)
	}
	f.editingNames = true
	f.replace(FromItems(f.Fields, append(listed, items...)))
}

func indexOfItem(items []Values, name string) int {
	return slices.IndexFunc(items, func(item Values) bool { return Text(item["name"]) == name })
}

// typeEntry edits the type that takes the place of one that was found.
func typeEntry(f *field, name string) *kit.Entry {
	find := func() (items []Values, i int) {
		items = Items(f.value())
		i = indexOfItem(items, name)
		if i < 0 {
			return append(items, Values{"name": FromText(name)}), len(items)
		}
		return items, i
	}
	items, i := find()
	entry := DocumentEntry(Text(items[i]["type"]), "", func(text string) {
		items, i := find()
		items[i].Set("type", FromText(text))
		if text == "" && len(items[i]) == 1 {
			items = slices.Delete(items, i, i+1)
		}
		f.set(FromItems(f.Fields, items))
	})
	return entry.WithAction("down", func() { entry.ShowOptions(append([]kit.Option{{Label: "As found"}}, Types...), "") })
}

func declaredColumnsEditor(f *field) fyne.CanvasObject {
	items := Items(f.value())
	save := func(items []Values) { f.replace(FromItems(f.Fields, items)) }
	f.addLink("Add", "plus", func() { f.addItem(FromItems(f.Fields, append(items, Values{}))) })
	if len(items) == 0 {
		return nil
	}

	rows := kit.Column(4)
	for i, item := range items {
		edit := func(key, placeholder string) *kit.Entry {
			return DocumentEntry(Text(item[key]), placeholder, func(text string) {
				item.Set(key, FromText(text))
				f.set(FromItems(f.Fields, items))
			})
		}
		dataType := edit("type", cmp.Or(f.Fields[indexOf(f.Fields, "type")].Default, "as found"))
		dataType.WithAction("down", func() { dataType.ShowOptions(Types, "") })
		remove := kit.Icons(24, kit.Action{Icon: "trash", Tap: func() {
			dropGridColumn(f, i)
			save(slices.Delete(items, i, i+1))
		}})
		rows.Objects = append(rows.Objects, kit.Row(4, kit.Grow(edit("name", "Name")), kit.Grow(dataType), remove))
	}

	f.items = rows.Objects

	return rows
}

// dropGridColumn takes a column out of the rows that are typed in under these columns, so that the rest do not shift.
func dropGridColumn(f *field, column int) {
	for _, other := range f.form.fields {
		if other.Kind != components.Grid {
			continue
		}
		rows := gridRows(other.value())
		for i, row := range rows {
			if column < len(row) {
				rows[i] = slices.Delete(row, column, column+1)
			}
		}
		other.replace(fromGridRows(rows))
	}
}
