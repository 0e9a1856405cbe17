package canvas

import (
	"fmt"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

const controlMargin = 10

// zoomButton is one part of the zoom control. The one without an icon shows the zoom.
type zoomButton struct {
	icon, tip string
	area      draw.Rect
	press     func()
}

func (b *Board) zoomButtons() []zoomButton {
	at := func(x, width float32) draw.Rect {
		return draw.Rect{X: controlMargin + x, Y: b.Size().Height - controlMargin - 32, W: width, H: 32}
	}
	return []zoomButton{
		{"minus", "Zoom further out", at(0, 36), func() { b.Zoom(-1) }},
		{"", "Go to 100%", at(36, 42), b.ResetZoom},
		{"plus", "Zoom further in", at(78, 36), func() { b.Zoom(1) }},
		{"fit", "Show everything", at(114, 38), b.Fit},
	}
}

func (b *Board) paintZoomControl(pen *draw.Pen) {
	buttons := b.zoomButtons()
	last := buttons[len(buttons)-1].area
	pen.Card(buttons[0].area.Union(last), draw.Border, 8)
	pen.Rule(draw.Rect{X: last.X, Y: last.Y + 7, W: 1, H: last.H - 14})
	for _, button := range buttons {
		c := button.area.Center()
		if button.icon != "" {
			pen.Icon(button.icon, draw.Square(c.X, c.Y, 16), draw.Muted)
		} else {
			pen.TextAround(fmt.Sprintf("%.0f%%", 100*b.view.zoom()), c, draw.Label.In(draw.Ink))
		}
	}
}

// minimap is the whole graph in a corner of the board. As a gesture, it centres the view on the pointer.
type minimap struct {
	board  *Board
	frame  draw.Rect
	inView draw.Rect
	center fyne.Position // of what it shows, in graph coordinates
	scale  float32
}

// minimap reports false while every card is in view, when it would only hide something.
func (b *Board) minimap() (*minimap, bool) {
	size := b.Size()
	m := &minimap{board: b, frame: draw.Rect{X: size.Width - controlMargin - 128, Y: size.Height - controlMargin - 80, W: 128, H: 80}}
	m.inView = draw.Span(b.view.toGraph(fyne.Position{}), b.view.toGraph(fyne.NewPos(size.Width, size.Height)))
	cards := b.graph.extent()
	all := cards.Union(m.inView)
	m.center = all.Center()
	m.scale = min((m.frame.W-12)/all.W, (m.frame.H-12)/all.H)
	return m, len(b.graph.Cards) > 0 && (all.W > m.inView.W+1 || all.H > m.inView.H+1)
}

func (m *minimap) shrink(r draw.Rect) draw.Rect {
	c := m.frame.Center()
	return draw.Rect{X: c.X + (r.X-m.center.X)*m.scale, Y: c.Y + (r.Y-m.center.Y)*m.scale, W: max(r.W*m.scale, 2), H: max(r.H*m.scale, 2)}
}

func (m *minimap) paint(pen *draw.Pen) {
	pen.Card(m.frame, draw.Border, 8)
	pen.Frame(m.shrink(m.inView), draw.Selected, draw.Mix(draw.Blue, draw.Surface, 0.4), 1, 3)
	const maxBoxes = 60
	cards := m.board.graph.Cards
	if len(cards) > maxBoxes { // each box costs a dozen OpenGL calls in every frame
		centers := make([]fyne.Position, len(cards))
		for i := range cards {
			centers[i] = m.shrink(cards[i].bounds()).Center()
		}
		pen.Points(m.frame, centers, draw.Wire)
		return
	}

	for i := range cards {
		pen.Box(m.shrink(cards[i].bounds()), draw.Mix(cards[i].accent(), draw.Surface, 0.65), 2)
	}
}

func (m *minimap) drag(to fyne.Position) {
	offset := to.Subtract(m.frame.Center())
	m.board.view.pin(m.center.AddXY(offset.X/m.scale, offset.Y/m.scale), m.board.middle())
}

func (m *minimap) finish() {}
