package canvas

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// zoomLevels are fixed because Fyne keeps a texture for every size of every text.
var zoomLevels = [...]float32{0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.25, 1.5, 2}

const actualSize = 8 // the index of 100%

// view maps graph coordinates to the screen.
type view struct {
	level  int
	origin fyne.Position // where the graph's 0,0 is on the screen
}

func (v view) zoom() float32 { return zoomLevels[v.level] }

// compact is true where a whole card's text would be too small to read, so a card shows little but its name.
func (v view) compact() bool { return v.zoom() < 0.8 }

// hasPorts is false where ports would be too small to hit. Wires are then straight, and have no labels.
func (v view) hasPorts() bool { return v.zoom() >= 0.5 }

// spread is how far, in graph coordinates, the smallest cards reach into the gaps beside them, to make room for their names.
func (v view) spread() float32 {
	switch {
	case v.zoom() < 0.25:
		return 26
	case v.zoom() < 0.35:
		return 14
	}
	return 0
}

// cardRect is where a card is drawn.
func (v view) cardRect(card *Card) draw.Rect {
	r := card.bounds()
	if card.Note {
		return v.rect(r)
	}

	across, down := v.spread(), 0.6*v.spread()
	return v.rect(draw.Rect{X: r.X - across, Y: r.Y - down, W: r.W + 2*across, H: r.H + 2*down})
}

func (v view) point(p fyne.Position) fyne.Position {
	return fyne.NewPos(draw.Round(p.X*v.zoom()), draw.Round(p.Y*v.zoom())).Add(v.origin)
}

func (v view) rect(r draw.Rect) draw.Rect {
	corner := v.point(fyne.NewPos(r.X, r.Y))
	return draw.Rect{X: corner.X, Y: corner.Y, W: r.W * v.zoom(), H: r.H * v.zoom()}
}

func (v view) curve(c draw.Curve) draw.Curve {
	return draw.Curve{v.point(c[0]), v.point(c[1]), v.point(c[2]), v.point(c[3])}
}

func (v view) toGraph(p fyne.Position) fyne.Position {
	p = p.Subtract(v.origin)
	return fyne.NewPos(p.X/v.zoom(), p.Y/v.zoom())
}

// pin scrolls so that a point of the graph lies at a point of the screen.
func (v *view) pin(graph, screen fyne.Position) {
	v.origin = fyne.NewPos(draw.Round(screen.X-graph.X*v.zoom()), draw.Round(screen.Y-graph.Y*v.zoom()))
}

func (b *Board) middle() fyne.Position { return draw.Fill(b.Size()).Center() }

func (b *Board) zoomAround(steps int, p fyne.Position) {
	under := b.view.toGraph(p)
	b.view.level = min(max(b.view.level+steps, 0), len(zoomLevels)-1)
	b.view.pin(under, p)
	b.fitted = false
	b.Refresh()
}

// Zoom goes in by that many levels, or out if it is negative.
func (b *Board) Zoom(steps int) { b.zoomAround(steps, b.middle()) }

// ResetZoom goes to 100%.
func (b *Board) ResetZoom() { b.Zoom(actualSize - b.view.level) }

// Fit shows the whole graph, at 100% if there is room. It stays fitted as the board is resized,
// until the user moves something.
func (b *Board) Fit() {
	const margin = 6
	all := b.graph.extent().Inset(-outlineTop)
	room := draw.Fill(b.Size()).Inset(margin)
	b.view.level = actualSize
	for b.view.level > 0 && !b.fits(all, room) {
		b.view.level--
	}

	b.view.pin(all.Center(), b.clearOfControls(all, room).Center())
	if len(b.graph.Cards) == 0 {
		b.view = view{level: actualSize}
	}

	b.fitted = true
	b.Refresh()
}

func (b *Board) fits(all, room draw.Rect) bool {
	room = b.clearOfControls(all, room)
	return all.W*b.view.zoom() <= room.W && all.H*b.view.zoom() <= room.H
}

// clearOfControls leaves out the strip of the zoom control, unless the graph is narrow enough to stand beside that.
func (b *Board) clearOfControls(all, room draw.Rect) draw.Rect {
	control := b.zoomControl()
	if left := room.Center().X - all.W*b.view.zoom()/2; !b.Static && left < control.Right() {
		room.H = control.Y - room.Y
	}
	return room
}

// zoomControl is the area of all the zoom buttons.
func (b *Board) zoomControl() draw.Rect {
	buttons := b.zoomButtons()
	return buttons[0].area.Union(buttons[len(buttons)-1].area)
}

// Resize implements fyne.Widget.
func (b *Board) Resize(size fyne.Size) {
	if size == b.Size() {
		return
	}
	b.BaseWidget.Resize(size)
	if b.fitted {
		b.Fit()
	}
}

// Reveal scrolls to a card if it is not wholly in view.
func (b *Board) Reveal(id string) {
	card := b.cards[id]
	if card == nil {
		return
	}

	area, shown := draw.Fill(b.Size()), b.view.rect(card.bounds())
	if area.Union(shown) != area || shown.Overlaps(b.zoomControl()) {
		b.view.pin(card.bounds().Center(), b.middle())
		b.fitted = false
		b.Refresh()
	}
}

// DropPosition is the position for a card dropped at a point of the window. It reports false outside the board.
func (b *Board) DropPosition(absolute fyne.Position) (fyne.Position, bool) {
	p := absolute.Subtract(fyne.CurrentApp().Driver().AbsolutePositionForObject(b))
	return b.cardAround(p), draw.Fill(b.Size()).Contains(p)
}

func (b *Board) cardAround(p fyne.Position) fyne.Position {
	return snap(b.view.toGraph(p).SubtractXY(CardWidth/2, CardHeight/2))
}

// FreeSpot is a position where a new card covers no other: right of the selection, or else near the middle.
func (b *Board) FreeSpot() fyne.Position {
	const gap = 56
	spot := Card{Position: b.cardAround(b.middle().SubtractXY(b.Size().Width/4, 0))}
	if len(b.selection.Cards) > 0 {
		spot.Position = b.cards[b.selection.Cards[0]].Position.AddXY(CardWidth+gap, 0)
	}
	for i := 0; i < len(b.graph.Cards); i++ {
		if padded(b.graph.Cards[i].bounds()).Overlaps(padded(spot.bounds())) { // nor may their stages' outlines meet
			spot.Position.Y += CardHeight + gap
			i = -1
		}
	}
	return spot.Position
}

// Viewport is a zoom and a scroll position to come back to.
type Viewport struct {
	view   view
	fitted bool
}

// Viewport is the present zoom and scroll position.
func (b *Board) Viewport() Viewport { return Viewport{b.view, b.fitted} }

// SetViewport goes back to a viewport.
func (b *Board) SetViewport(from Viewport) {
	b.view = from.view
	b.fitted = from.fitted
	if b.fitted {
		b.Fit()
	}
	b.Refresh()
}
