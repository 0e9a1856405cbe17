package canvas

import (
	"math"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

func (b *Board) paint(pen *draw.Pen) {
	b.paintBackdrop(pen)
	inView := pen.Area().Inset(-64) // port names and labels reach past what they belong to
	var labels []func()
	for i := range b.graph.Cards { // notes lie under all else
		if note := &b.graph.Cards[i]; note.Note && b.view.rect(note.bounds()).Overlaps(inView) {
			b.paintNote(pen, note)
		}
	}
	for _, wire := range b.graph.Wires {
		if !b.mayShow(wire, inView) {
			continue
		}
		if curve, ok := b.path(wire); ok && curve.Bounds().Overlaps(inView) {
			b.paintWire(pen, wire, curve)
			if wire.Label != "" && b.view.detailed() {
				labels = append(labels, func() { b.paintWireLabel(pen, wire, curve.At(0.5)) })
			}
		}
	}
	for i := range b.graph.Cards {
		if card := &b.graph.Cards[i]; !card.Note && b.view.rect(card.bounds()).Overlaps(inView) {
			b.paintCard(pen, card)
		}
	}
	for _, paintLabel := range labels {
		paintLabel()
	}
	if !b.Static {
		b.paintZoomControl(pen)
		if m, shown := b.minimap(); shown {
			m.paint(pen)
		}
	}
	if visible, ok := b.gesture.(interface{ paint(*draw.Pen) }); ok {
		visible.paint(pen)
	}
}

// mayShow spares working out the path of a wire whose cards are both far out of view, on the same side.
func (b *Board) mayShow(wire Wire, inView draw.Rect) bool {
	const farthestBend = 128
	from, to := b.cards[wire.From.Card], b.cards[wire.To.Card]
	return from != nil && to != nil && b.view.rect(from.bounds().Union(to.bounds()).Inset(-farthestBend)).Overlaps(inView)
}

func (b *Board) paintBackdrop(pen *draw.Pen) {
	const pitch = 24
	area := pen.Area()
	pen.Box(area, draw.Backdrop, 0)
	// One sheet of dots, a little larger than the board, slides as the view pans.
	shift := func(origin float32) float32 { return float32(math.Mod(float64(origin), pitch)) - pitch }
	sheet := draw.Rect{X: shift(b.view.origin.X), Y: shift(b.view.origin.Y), W: area.W + 2*pitch, H: area.H + 2*pitch}
	pen.Dots(sheet, pitch, draw.Mix(draw.BorderStrong, draw.Backdrop, 0.6))
	if len(b.graph.Cards) > 0 || b.Hint == "" {
		return
	}
	middle, font := area.Center(), draw.Body.In(draw.Muted)
	pen.Tile("script", draw.Square(middle.X, middle.Y-48, 48), draw.Blue)
	for i, line := range font.Wrap(b.Hint, 400) {
		pen.TextAround(line, middle.AddXY(0, float32(i)*20), font)
	}
}

func (s Style) color() draw.Color {
	return [...]draw.Color{Solid: draw.Wire, Double: draw.Wire, Alert: draw.Red, Dashed: draw.Muted}[s]
}

func (b *Board) stroke(style Style) draw.Stroke {
	stroke := draw.Stroke{
		Color: style.color(), Width: max(1.3, 2*b.view.zoom()),
		Core: style == Double, Arrow: style == Alert || style == Dashed,
	}
	if style == Dashed {
		stroke.Dash = 2.6 * stroke.Width
	}
	return stroke
}

func (b *Board) paintWire(pen *draw.Pen, wire Wire, curve draw.Curve) {
	stroke := b.stroke(wire.Style)
	switch {
	case b.selection.Link != nil && *b.selection.Link == wire.Link, b.aimed != nil && *b.aimed == wire.Link:
		pen.Curve(curve, draw.Stroke{Color: draw.Fade(draw.Blue, 0.2), Width: 5 * stroke.Width})
		stroke.Color = draw.Blue
	case wire.Disabled:
		stroke.Color = draw.BorderStrong
	}
	if b.view.detailed() {
		pen.Curve(curve, stroke)
	} else {
		pen.Line(curve[0], curve[3], stroke.Color)
	}
}

func (b *Board) paintWireLabel(pen *draw.Pen, wire Wire, at fyne.Position) {
	font := draw.Heading.In(draw.Muted).Scaled(max(b.view.zoom(), 0.8))
	fill, outline := draw.Surface, draw.Border
	if wire.Style == Alert {
		font = font.In(draw.OnAccent)
		fill = draw.Red
		outline = draw.Red
	}
	pen.Pill(wire.Label, at.X-draw.PillWidth(wire.Label, font)/2, at.Y, font, fill, outline)
}
