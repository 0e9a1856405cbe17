package kit

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// MouseDown selects a row, or takes hold of a scroll bar or a column's edge.
func (g *Grid) MouseDown(e *desktop.MouseEvent) {
	CanvasOf(g).Focus(g)
	at := e.Position
	size := g.Size()
	vertical, horizontal := g.thumbs()
	g.drag = nil
	g.reselected = false
	switch {
	case at.Y < gridRow:
		g.startColumnResize(at.X)
		if g.drag == nil && g.count > 0 {
			column := g.columnAt(at.X)
			g.userPickColumn(column)
			Notify(g.OnHeading, column)
		}
	case vertical.X > 0 && at.X >= vertical.X:
		g.drag = func(to fyne.Position) {
			share := float64(to.Y-gridRow-vertical.H/2) / float64(size.Height-gridRow-vertical.H)
			g.top = int(math.Round(share * float64(g.lastTop())))
		}
		g.Dragged(&fyne.DragEvent{PointEvent: e.PointEvent})
	case horizontal.Y > 0 && at.Y >= horizontal.Y:
		g.drag = func(to fyne.Position) { g.left = (to.X - horizontal.W/2) * g.fullWidth() / size.Width }
		g.Dragged(&fyne.DragEvent{PointEvent: e.PointEvent})
	default:
		row := g.rowAt(at.Y)
		g.reselected = row == g.selected
		g.userSelect(row)
		if row < g.count {
			g.userPickColumn(g.columnAt(at.X))
		}
	}
}

func (g *Grid) startColumnResize(x float32) {
	const reach, narrowest = 6, 48
	lefts := g.columnEdges()
	for i := range g.widths {
		if x > lefts[i+1]-reach && x < lefts[i+1]+reach {
			g.drag = func(to fyne.Position) { g.widths[i], g.resized = max(to.X-lefts[i], narrowest), true }
		}
	}
}

// MouseUp implements desktop.Mouseable.
func (g *Grid) MouseUp(*desktop.MouseEvent) {}

// DoubleTapped opens the row, if both clicks were on the same one.
func (g *Grid) DoubleTapped(*fyne.PointEvent) {
	if g.reselected {
		Notify(g.OnOpen, g.selected)
	}
}

// Dragged implements fyne.Draggable.
func (g *Grid) Dragged(e *fyne.DragEvent) {
	Notify(g.drag, e.Position)
	g.Refresh()
}

// DragEnd implements fyne.Draggable.
func (g *Grid) DragEnd() { g.drag = nil }

// Scrolled implements fyne.Scrollable.
func (g *Grid) Scrolled(e *fyne.ScrollEvent) {
	rows := float64(e.Scrolled.DY) / 10
	g.top -= int(math.Copysign(math.Ceil(math.Abs(rows)), rows))
	g.left -= 2 * e.Scrolled.DX
	g.Refresh()
}

// FocusGained implements fyne.Focusable.
func (g *Grid) FocusGained() {}

// FocusLost implements fyne.Focusable.
func (g *Grid) FocusLost() {}

// TypedRune implements fyne.Focusable.
func (g *Grid) TypedRune(rune) {}

// TypedKey moves the selection.
func (g *Grid) TypedKey(e *fyne.KeyEvent) {
	steps := map[fyne.KeyName]int{
		fyne.KeyUp: -1, fyne.KeyPageUp: -g.rowsInView(), fyne.KeyHome: -g.count,
		fyne.KeyDown: 1, fyne.KeyPageDown: g.rowsInView(), fyne.KeyEnd: g.count,
	}
	switch step, moves := steps[e.Name]; {
	case moves:
		g.userSelect(max(min(g.selected+step, g.count-1), 0))
	case e.Name == fyne.KeyLeft:
		g.stepSideways(-1)
	case e.Name == fyne.KeyRight:
		g.stepSideways(1)
	case IsEnter(e.Name) && g.selected >= 0:
		Notify(g.OnOpen, g.selected)
	default:
		PassKey(g, e)
	}
}

// stepSideways picks the next column or, in a grid whose columns cannot be picked, scrolls.
func (g *Grid) stepSideways(by int) {
	const distance = 120
	if g.OnColumn != nil {
		g.userPickColumn(max(g.column+by, 0))
		return
	}

	g.left += float32(by * distance)
	g.Refresh()
}

// TypedShortcut copies the selected row.
func (g *Grid) TypedShortcut(shortcut fyne.Shortcut) {
	if c, ok := shortcut.(*fyne.ShortcutCopy); ok && g.selected >= 0 {
		c.Clipboard.SetContent(g.selectedText())
		return
	}
	PassShortcut(g, shortcut)
}
