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
	Top
)

const (
	minPane   = 120
	gripWidth = 5
)

// Split docks a pane beside the rest, with a border that can be dragged. While the pane is hidden, the rest has its room.
// Unlike Fyne's split, the pane keeps its size when the window is resized. That size is kept in extent.
func Split(edge Edge, extent *float32, pane, rest fyne.CanvasObject) *fyne.Container {
	return Pane{Edge: edge, Extent: extent, Least: minPane, LeastRest: minPane}.Dock(pane, rest)
}

// Pane is a Split with sizes of its own.
type Pane struct {
	Edge   Edge
	Extent *float32
	// Usual gives the size while the Extent is 0, from the size of the whole.
	Usual func(total float32) float32
	// Least and LeastRest are the room that the pane and the rest keep, however the border is dragged.
	Least, LeastRest float32
}

// Dock returns the split.
func (p Pane) Dock(pane, rest fyne.CanvasObject) *fyne.Container {
	l := &splitLayout{p}
	split := container.New(l, rest, pane)
	grip := NewDrawing(0, 0, func(f *Frame) {
		line := draw.Rect{X: gripWidth / 2, W: 1, H: f.Area().H}
		cursor := desktop.HResizeCursor
		if p.Edge == Bottom || p.Edge == Top {
			line = draw.Rect{Y: gripWidth / 2, W: f.Area().W, H: 1}
			cursor = desktop.VResizeCursor
		}

		f.Rule(line)
		f.Zone(Zone{Area: f.Area(), Cursor: cursor, Drag: func(to fyne.Position) {
			to = to.Subtract(absolute(split))
			size := split.Size()
			extents := [...]float32{Left: to.X, Right: size.Width - to.X, Bottom: size.Height - to.Y, Top: to.Y}
			*p.Extent = max(draw.Round(extents[p.Edge]), p.Least)
			l.Layout(split.Objects, size)
		}})
	})
	split.Add(grip)
	return split
}

func (p Pane) within(total float32) float32 {
	extent := *p.Extent
	if extent == 0 && p.Usual != nil {
		extent = draw.Round(p.Usual(total))
	}
	return max(min(extent, total-p.LeastRest), p.Least)
}

type splitLayout struct{ Pane }

func (*splitLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSquareSize(2 * minPane) }

func (l *splitLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	rest := draw.Fill(size)
	pane := draw.Fill(size)
	grip := draw.Fill(size)
	objects[2].(*Drawing).Hidden = !objects[1].Visible()
	if !objects[1].Visible() {
		rest.Place(objects[0])
		return
	}

	switch l.Edge {
	case Left:
		pane.W = l.within(size.Width)
		rest.X = pane.W
		rest.W = size.Width - pane.W
		grip.X = pane.W - gripWidth/2
		grip.W = gripWidth
	case Right:
		pane.W = l.within(size.Width)
		rest.W = size.Width - pane.W
		pane.X = rest.W
		grip.X = rest.W - gripWidth/2
		grip.W = gripWidth
	case Bottom:
		pane.H = l.within(size.Height)
		rest.H = size.Height - pane.H
		pane.Y = rest.H
		grip.Y = rest.H - gripWidth/2
		grip.H = gripWidth
	case Top:
		pane.H = l.within(size.Height)
		rest.Y = pane.H
		rest.H = size.Height - pane.H
		grip.Y = pane.H - gripWidth/2
		grip.H = gripWidth
	}

	for i, r := range [...]draw.Rect{rest, pane, grip} {
		r.Place(objects[i])
	}
}
