package form

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/script"
)

const (
	gridPage      = 10
	gridCellWidth = 150
	emptyCell     = `""` // typed for empty text, since an empty cell is NULL
)

var null = json.RawMessage("null")

func gridRows(value json.RawMessage) (rows [][]json.RawMessage) {
	if json.Unmarshal(value, &rows) != nil {
		return nil
	}
	return rows
}

func fromGridRows(rows [][]json.RawMessage) json.RawMessage {
	lists := make([]json.RawMessage, len(rows))
	for i, row := range rows {
		lists[i] = enclose("[", row, "]")
	}
	return fromList(lists)
}

func rowsEditor(f *field) fyne.CanvasObject {
	label := "Edit rows…"
	if count := len(gridRows(f.value())); count > 0 {
		label = "Edit " + kit.Count(count, "row") + "…"
	}
	return kit.NewButton(label, "table-in", kit.Secondary, f.openGrid)
}

// gridEditor is a sheet of entries. It shows a page at a time, because an entry is a heavy widget.
type gridEditor struct {
	field   *field
	columns []Values
	rows    [][]json.RawMessage
	page    int
	sheet   *fyne.Container
	place   *kit.Text
}

func (f *field) openGrid() {
	window := kit.CanvasOf(f.box)
	g := &gridEditor{
		field: f, columns: Items(f.form.values["columns"]), rows: gridRows(f.value()),
		sheet: kit.Column(4), place: kit.NewLabel("", draw.Small),
	}
	if len(g.columns) == 0 {
		kit.ShowMessage(window, f.label(), "Add the columns first. Then type the rows under them here.")
		return
	}

	turn := func(by int) func() { return func() { g.show(g.page + by) } }
	tools := kit.Row(8, kit.NewButton("Add row", "plus", kit.Secondary, g.addRow), kit.Gap(), g.place,
		kit.Icons(24, kit.Action{Icon: "up", Tap: turn(-1)}, kit.Action{Icon: "down", Tap: turn(1)}))
	width := 120 + (gridCellWidth+4)*float32(len(g.columns))
	notes := NewNotes()
	f.refresh = notes.Set
	body := kit.Column(10, tools, kit.Grow(container.NewHScroll(kit.Sized(width-10, 0, g.sheet))), notes.Container)
	g.show(0)
	dialog := kit.NewDialog(window, f.label(), max(width+40, 560), 620, body)
	dialog.OnDismiss = f.rebuild
	hint := kit.NewLabel("An empty cell is NULL. Type "+emptyCell+" for empty text.", draw.Small)
	dialog.AddLeft(hint).Button("Done", kit.Primary, dialog.Dismiss).Open()
}

// save writes the rows, filling short ones with NULL.
func (g *gridEditor) save() {
	for i, row := range g.rows {
		g.rows[i] = append(row, slices.Repeat([]json.RawMessage{null}, max(len(g.columns)-len(row), 0))...)
	}
	g.field.set(fromGridRows(g.rows))
}

func (g *gridEditor) addRow() {
	g.rows = append(g.rows, nil)
	g.save()
	g.show(len(g.rows))
	kit.GoTo(g.sheet.Objects[len(g.sheet.Objects)-1])
}

func (g *gridEditor) show(page int) {
	g.page = max(min(page, (len(g.rows)-1)/gridPage), 0)
	first := g.page * gridPage
	end := min(first+gridPage, len(g.rows))
	g.place.Set("No rows yet")
	if end > 0 {
		g.place.Set(fmt.Sprintf("Rows %d to %d of %d", first+1, end, len(g.rows)))
	}

	headings := kit.Row(4, kit.Sized(28, 0, kit.Gap()))
	for _, column := range g.columns {
		name := kit.NewLabel(Text(column["name"]), draw.Label)
		dataType := kit.NewLabel(Text(column["type"]), draw.Caption)
		headings.Add(kit.Sized(gridCellWidth, 0, kit.Row(6, name, kit.Grow(dataType))))
	}

	lines := []fyne.CanvasObject{headings}
	for r := first; r < end; r++ {
		line := kit.Row(4, kit.Sized(28, 0, kit.NewLabel(strconv.Itoa(r+1), draw.Small)))
		for c := range g.columns {
			line.Add(kit.Sized(gridCellWidth, 0, g.cell(r, c)))
		}
		line.Add(itemActions(g.rows, r, func(rows [][]json.RawMessage) {
			g.rows = rows
			g.save()
			g.show(g.page)
		}))
		lines = append(lines, line)
	}

	kit.Replace(g.sheet, lines...)
}

func (g *gridEditor) cell(r, c int) fyne.CanvasObject {
	text := ""
	if row := g.rows[r]; c < len(row) && !slices.Equal(row[c], null) {
		text = Text(row[c])
		if text == "" {
			text = emptyCell
		}
	}

	return kit.NewEntry(text, "NULL", func(text string) {
		for len(g.rows[r]) <= c {
			g.rows[r] = append(g.rows[r], null)
		}
		switch text {
		case "":
			g.rows[r][c] = null
		case emptyCell:
			g.rows[r][c] = script.Text("")
		default:
			g.rows[r][c] = script.Text(text)
		}
		g.save()
	})
}
