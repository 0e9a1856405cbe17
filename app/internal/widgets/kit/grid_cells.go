package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/canvas/draw"
)

// columnAt returns the column at a distance from the grid's left edge.
func (g *Grid) columnAt(x float32) (column int) {
	for lefts := g.columnEdges(); column < len(g.widths)-1 && x >= lefts[column+1]; {
		column++
	}
	return column
}

// EditableGrid is a Grid whose cells can be typed over, one at a time.
type EditableGrid struct {
	*Grid
	// Box holds the grid and its editor, and is what goes in a layout.
	Box    *fyne.Container
	editor *cellEditor
}

// NewEditableGrid returns an empty grid.
func NewEditableGrid() *EditableGrid {
	g := &EditableGrid{Grid: NewGrid(), editor: &cellEditor{}}
	g.editor.grid = g.Grid
	g.editor.Hidden = true
	g.editor.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	g.editor.PlaceHolder = "NULL"
	g.editor.ExtendBaseWidget(g.editor)
	g.Box = container.NewStack(g.Grid, container.NewWithoutLayout(g.editor))
	return g
}

// Edit opens a field over a cell. Enter, or leaving the field, reports its text if that has changed; Escape does not.
func (g *EditableGrid) Edit(row, column int, text string, changed func(string)) {
	const minWidth = 220
	g.StopEditing()
	g.left = min(g.left, g.left+g.columnEdges()[column])
	g.Reveal(row)
	lefts := g.columnEdges()
	width := min(max(lefts[column+1]-lefts[column], minWidth), g.Size().Width)
	area := draw.Rect{Y: g.rowY(row) - 1, W: width, H: controlHeight}
	area.X = min(lefts[column], g.Size().Width-area.W)
	area.Place(g.editor)
	g.editor.Set(text)
	g.editor.before = text
	g.editor.done = changed
	SetVisible(g.editor, true)
	CanvasOf(g.Grid).Focus(g.editor)
	g.editor.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// StopEditing closes the field, if it is open, and reports nothing.
func (g *EditableGrid) StopEditing() {
	if g.editor.done != nil {
		g.editor.done = nil
		CanvasOf(g.Grid).Focus(g.Grid)
	}
}

type cellEditor struct {
	Entry
	grid   *Grid
	before string
	done   func(string)
}

func (e *cellEditor) TypedKey(key *fyne.KeyEvent) {
	switch {
	case key.Name == fyne.KeyEscape:
		e.done = nil
		CanvasOf(e.grid).Focus(e.grid)
	case IsEnter(key.Name):
		CanvasOf(e.grid).Focus(e.grid)
	default:
		e.Entry.TypedKey(key)
	}
}

func (e *cellEditor) FocusLost() {
	e.Entry.FocusLost()
	e.Hide()
	done := e.done
	e.done = nil
	if e.Text != e.before {
		Notify(done, e.Text)
	}
}
