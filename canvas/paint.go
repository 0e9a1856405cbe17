package canvas

import (
	"math"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

func (b *Board) paint(pen *draw.Pen) {
	_, wiring := b.gesture.(*wireGesture)
	p := painter{scene: &b.scene, hovered: b.hovered, wiring: wiring}
	p.paintBackdrop(pen, b.Hint)
	p.paintGraph(pen)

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

// painter draws one frame of a scene.
type painter struct {
	*scene
	hovered string // the card under the pointer
	wiring  bool   // a new wire is being dragged
	// crowded says that too many cards are in view for their names to be drawn quickly.
	crowded bool
}

// paintGraph draws what is in view, from the bottom up: outlines, notes, wires, cards, and the wires' labels.
func (p painter) paintGraph(pen *draw.Pen) {
	inView := pen.Area().Inset(-64) // port names and labels reach past what they belong to
	var cards, notes []*Card
	for i := range p.graph.Cards {
		switch card := &p.graph.Cards[i]; {
		case !p.view.rect(card.bounds()).Overlaps(inView):
		case card.Note:
			notes = append(notes, card)
		default:
			cards = append(cards, card)
		}
	}

	const mostNamed = 100
	p.crowded = len(cards) > mostNamed && !p.view.hasPorts()
	if !p.crowded {
		for _, o := range p.placedOutlines() {
			p.paintOutline(pen, o)
		}
	}
	if p.view.hasPorts() {
		for _, o := range p.placedOutlines() {
			p.paintOutlineLabel(pen, o)
		}
	}
	for _, note := range notes {
		p.paintNote(pen, note)
	}

	var labels []func()
	for _, wire := range p.graph.Wires {
		if !p.mayShow(wire, inView) {
			continue
		}
		if curve, ok := p.path(wire); ok && curve.Bounds().Overlaps(inView) {
			p.paintWire(pen, wire, curve)
			if wire.Label != "" && p.view.hasPorts() {
				labels = append(labels, func() { p.paintWireLabel(pen, wire, curve.At(0.5)) })
			}
		}
	}

	for _, card := range cards {
		p.paintCard(pen, card)
	}
	for _, card := range cards {
		p.paintHighlightLabel(pen, card)
	}

	for _, paintLabel := range labels {
		paintLabel()
	}
	for _, card := range cards {
		p.paintLines(pen, card)
	}
}

// mayShow spares working out the path of a wire whose cards are both far out of view, on the same side.
func (p painter) mayShow(wire Wire, inView draw.Rect) bool {
	const farthestBend = 128
	from, to := p.cards[wire.From.Card], p.cards[wire.To.Card]
	return from != nil && to != nil && p.view.rect(from.bounds().Union(to.bounds()).Inset(-farthestBend)).Overlaps(inView)
}

func (p painter) paintBackdrop(pen *draw.Pen, hint string) {
	const pitch = 24
	area := pen.Area()
	pen.Box(area, draw.Backdrop, 0)
	// One sheet of dots, a little larger than the board, slides as the view pans.
	shift := func(origin float32) float32 { return float32(math.Mod(float64(origin), pitch)) - pitch }
	sheet := draw.Rect{X: shift(p.view.origin.X), Y: shift(p.view.origin.Y), W: area.W + 2*pitch, H: area.H + 2*pitch}
	pen.Dots(sheet, pitch, draw.Mix(draw.BorderStrong, draw.Backdrop, 0.6))
	if len(p.graph.Cards) > 0 || hint == "" {
		return
	}

	middle := area.Center()
	font := draw.Body.In(draw.Muted)
	pen.Tile("script", draw.Square(middle.X, middle.Y-48, 48), draw.Blue)
	for i, line := range font.Wrap(hint, 400) {
		pen.TextAround(line, middle.AddXY(0, float32(i)*20), font)
	}
}

func (s Style) color() draw.Color {
	return [...]draw.Color{Solid: draw.Wire, Double: draw.Wire, Alert: draw.Red, Dashed: draw.Muted}[s]
}

func (v view) stroke(style Style) draw.Stroke {
	stroke := draw.Stroke{
		Color: style.color(), Width: max(1.3, 2*v.zoom()),
		Hollow: style == Double, Arrow: style == Alert || style == Dashed,
	}
	if style == Dashed {
		stroke.Dash = 2.6 * stroke.Width
	}
	return stroke
}

func (p painter) paintWire(pen *draw.Pen, wire Wire, curve draw.Curve) {
	stroke := p.view.stroke(wire.Style)
	switch {
	case p.selection.Link != nil && *p.selection.Link == wire.Link, p.dropTarget != nil && *p.dropTarget == wire.Link:
		pen.Curve(curve, draw.Stroke{Color: draw.Fade(draw.Blue, 0.2), Width: 5 * stroke.Width})
		stroke.Color = draw.Blue
	case p.highlight.Wires[wire.Link]:
		stroke.Color = draw.Teal
		stroke.Width *= 1.6
	case wire.Disabled || len(p.highlight.Cards) > 0:
		stroke.Color = draw.BorderStrong
	}

	if p.view.hasPorts() {
		pen.Curve(curve, stroke)
	} else {
		pen.Line(curve[0], curve[3], stroke.Color)
	}
}

func (p painter) paintWireLabel(pen *draw.Pen, wire Wire, at fyne.Position) {
	font := draw.Heading.In(draw.Muted).Scaled(max(p.view.zoom(), 0.85))
	fill := draw.Surface
	outline := draw.Border
	if wire.Style == Alert {
		font = font.In(draw.OnAccent)
		fill = draw.Red
		outline = draw.Red
	}
	pen.Pill(wire.Label, at.X-draw.PillWidth(wire.Label, font)/2, at.Y, font, fill, outline)
}
