package canvas

import (
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// A gesture is what the mouse does between press and release.
type gesture interface {
	drag(to fyne.Position)
	finish()
}

type panGesture struct {
	board *Board
	grip  fyne.Position
}

func (g *panGesture) drag(to fyne.Position) { g.board.view.pin(fyne.Position{}, to.Subtract(g.grip)) }
func (g *panGesture) finish()               {}

// bandGesture selects the cards that a rubber band touches.
type bandGesture struct {
	board          *Board
	start, pointer fyne.Position
	kept           []string
}

func (g *bandGesture) drag(to fyne.Position) {
	g.pointer = to
	b := g.board
	band := draw.Span(g.start, to)
	cards := slices.Clone(g.kept)
	for i := range b.graph.Cards {
		if card := &b.graph.Cards[i]; b.view.rect(card.bounds()).Overlaps(band) && !slices.Contains(g.kept, card.ID) {
			cards = append(cards, card.ID)
		}
	}
	b.setSelection(Selection{Cards: cards})
}

func (g *bandGesture) finish() {
	if g.pointer != g.start {
		g.board.userSelect(g.board.selection)
	}
}

func (g *bandGesture) paint(pen *draw.Pen) {
	pen.Frame(draw.Span(g.start, g.pointer), draw.Fade(draw.Blue, 0.08), draw.Blue, 1, 2)
}

// wireGesture draws a new wire. It may be let go anywhere on a card, and takes the nearest input.
type wireGesture struct {
	board   *Board
	from    placedPort
	pointer fyne.Position
	link    *Link
	linkErr error
}

func (g *wireGesture) drag(to fyne.Position) {
	g.pointer = to
	card := g.board.cardAt(to, portReach)
	if card == nil || card.Note || card.ID == g.from.card.ID {
		g.link = nil
		g.linkErr = nil
		return
	}

	link := Link{From: g.from.end(), To: End{Card: card.ID}}
	if g.from.Style != Dashed {
		input, _ := g.board.nearestPort(card, to, true)
		link.To.Port = input.Name
	}

	if g.board.CheckLink != nil && (g.link == nil || *g.link != link) {
		g.linkErr = g.board.CheckLink(link)
	}

	g.link = &link
}

func (g *wireGesture) finish() {
	const minPull = 32 // anything shorter was a click on the port
	b := g.board
	onEmptySpace := b.cardAt(g.pointer, portReach) == nil && draw.Fill(b.Size()).Contains(g.pointer)
	pulled := draw.Distance(b.view.point(g.from.at), g.pointer) > minPull
	switch {
	case g.link != nil && b.OnLink != nil:
		b.OnLink(*g.link)
	case b.OnWireDropped != nil && onEmptySpace && pulled:
		b.OnWireDropped(g.from.end(), snap(b.view.toGraph(g.pointer).SubtractXY(0, CardHeight/2)))
	}
}

func (g *wireGesture) paint(pen *draw.Pen) {
	b := g.board
	curve := b.view.curve(curveFrom(g.from, b.view.toGraph(g.pointer)))
	stroke := b.view.stroke(g.from.Style)
	stroke.Color = draw.Blue
	if g.linkErr != nil {
		stroke.Color = draw.Faint
	} else if g.link != nil {
		if snapped, ok := b.path(Wire{Link: *g.link, Style: g.from.Style}); ok {
			curve = snapped
		}
	}

	pen.Curve(curve, stroke)
	if g.linkErr != nil {
		paintLinkError(pen, g.linkErr.Error(), g.pointer)
	}
}

func paintLinkError(pen *draw.Pen, reason string, at fyne.Position) {
	const width, lineHeight = 300, 17
	font := draw.Small.In(draw.Red)
	lines := font.Wrap(reason, width-44)
	box := draw.Rect{X: min(at.X+12, pen.Area().W-width-8), Y: at.Y + 20, W: width, H: float32(len(lines))*lineHeight + 16}
	box.Y = min(box.Y, pen.Area().H-box.H-8)
	pen.Card(box, draw.Red, 8)
	pen.Icon("skip", draw.Square(box.X+18, box.Y+16, 14), draw.Red)
	for i, line := range lines {
		pen.Text(line, box.X+32, box.Y+16+float32(i)*lineHeight, font)
	}
}
