package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/canvas/draw"
)

// Edge is the side of a split on which its pane sits.
type Edge int

// The edges.
const (
	Left Edge = iota
	Right
	Bottom
)

const (
	minPane   = 120
	gripWidth = 5
)

// Split docks a pane beside the rest, with a border that can be dragged.
// Unlike Fyne's split, the pane keeps its size when the window is resized. That size is kept in extent.
func Split(edge Edge, extent *float32, pane, rest fyne.CanvasObject) *fyne.Container {
	l := &splitLayout{edge: edge, extent: extent}
	split := container.New(l, rest, pane)
	grip := NewDrawing(0, 0, func(f *Frame) {
		line := draw.Rect{X: gripWidth / 2, W: 1, H: f.Area().H}
		cursor := desktop.HResizeCursor
		if edge == Bottom {
			line = draw.Rect{Y: gripWidth / 2, W: f.Area().W, H: 1}
			cursor = desktop.VResizeCursor
		}

		f.Rule(line)
		f.Zone(Zone{Area: f.Area(), Cursor: cursor, Drag: func(to fyne.Position) {
			to = to.Subtract(absolute(split))
			size := split.Size()
			extents := [...]float32{Left: to.X, Right: size.Width - to.X, Bottom: size.Height - to.Y}
			*extent = draw.Round(extents[edge])
			l.Layout(split.Objects, size)
		}})
	})
	split.Add(grip)
	return split
}

type splitLayout struct {
	edge   Edge
	extent *float32
}

func (*splitLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSquareSize(2 * minPane) }

func (l *splitLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	rest := draw.Fill(size)
	pane := draw.Fill(size)
	grip := draw.Fill(size)
	within := func(total float32) float32 { return max(min(*l.extent, total-minPane), minPane) }
	switch l.edge {
	case Left:
		pane.W = within(size.Width)
		rest.X = pane.W
		rest.W = size.Width - pane.W
		grip.X = pane.W - gripWidth/2
		grip.W = gripWidth
	case Right:
		pane.W = within(size.Width)
		rest.W = size.Width - pane.W
		pane.X = rest.W
		grip.X = rest.W - gripWidth/2
		grip.W = gripWidth
	case Bottom:
		pane.H = within(size.Height)
		rest.H = size.Height - pane.H
		pane.Y = rest.H
		grip.Y = rest.H - gripWidth/2
		grip.H = gripWidth
	}

	for i, r := range [...]draw.Rect{rest, pane, grip} {
		r.Place(objects[i])
	}
}
