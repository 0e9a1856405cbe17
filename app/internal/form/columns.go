package form

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/kit"
	"stevedore/canvas/sketch"
	"stevedore/components"
)

// columns edits names and types. Where the node finds its own columns, they are listed, and only corrections are stored.
func (f *field) columns() fyne.CanvasObject {
	if f.Required {
		return f.declaredColumns()
	}
	if f.naming {
		f.addLink("Done", "", func() {
			f.naming = false
			f.rebuild()
		})
		return f.declaredColumns()
	}
	f.addLink("Edit names", "", f.startNaming)
	rows := kit.Column(4)
	var listed []string
	var entries []*kit.Entry
	f.refresh = func(problems []Problem) []Problem {
		found := f.form.around.Output()
		names := found.Names()
		if len(found) == 0 { // a half-typed type makes the node find nothing, and must not take its field away
			names = slices.Clone(listed)
		}
		for _, item := range Items(f.value()) {
			if name := Text(item["name"]); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if !slices.Equal(names, listed) {
			listed, entries, rows.Objects = names, nil, nil
			for _, name := range names {
				entry := f.correction(name)
				entries = append(entries, entry)
				rows.Objects = append(rows.Objects, kit.Row(6, kit.Grow(kit.NewLabel(name, sketch.Code)), kit.Sized(138, 0, entry)))
			}
			rows.Refresh()
		}
		for i, column := range found {
			if entries[i].PlaceHolder != column.Type.String() {
				entries[i].SetPlaceHolder(column.Type.String())
			}
		}
		return problems
	}
	rows.Add(kit.NewNote("The columns appear here once the input can be read.", sketch.Small))
	f.refresh(nil)
	return rows
}

// startNaming lists every column that was found, in order, which is how those of a file with no header are named.
func (f *field) startNaming() {
	items := Items(f.value())
	var listed []Values
	for _, name := range f.form.around.Output().Names() {
		item := Values{"name": FromText(name)}
		if i := indexOfItem(items, name); i >= 0 {
			item, items = items[i], slices.Concat(items[:i], items[i+1:])
		}
		listed = append(listed, item)
	}
	f.naming = true
	f.replace(FromItems(f.Fields, append(listed, items...)))
}

func indexOfItem(items []Values, name string) int {
	return slices.IndexFunc(items, func(item Values) bool { return Text(item["name"]) == name })
}

// correction edits the type that takes the place of one that was found.
func (f *field) correction(name string) *kit.Entry {
	find := func() (items []Values, i int) {
		items = Items(f.value())
		if i = indexOfItem(items, name); i < 0 {
			return append(items, Values{"name": FromText(name)}), len(items)
		}
		return items, i
	}
	items, i := find()
	entry := DocumentEntry(Text(items[i]["type"]), "", func(text string) {
		items, i := find()
		if items[i].Set("type", FromText(text)); text == "" && len(items[i]) == 1 {
			items = slices.Delete(items, i, i+1)
		}
		f.set(FromItems(f.Fields, items))
	})
	return entry.Beside("down", func() { entry.Offer(append([]kit.Option{{Label: "As found"}}, Types...), "") })
}

func (f *field) declaredColumns() fyne.CanvasObject {
	items := Items(f.value())
	save := func(items []Values) { f.replace(FromItems(f.Fields, items)) }
	f.addLink("Add", "plus", func() { save(append(items, Values{})) })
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
		dataType.Beside("down", func() { dataType.Offer(Types, "") })
		remove := kit.Icons(24, kit.Action{Icon: "trash", Tap: func() {
			f.dropGridColumn(i)
			save(slices.Delete(items, i, i+1))
		}})
		rows.Objects = append(rows.Objects, kit.Row(4, kit.Grow(edit("name", "Name")), kit.Grow(dataType), remove))
	}
	return rows
}

// dropGridColumn takes a column out of the rows that are typed in under these columns, so that the rest do not shift.
func (f *field) dropGridColumn(column int) {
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
