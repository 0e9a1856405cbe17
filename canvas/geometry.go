package canvas

import (
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// The measures of a card at 100% zoom.
const (
	CardWidth  = 168
	CardHeight = 84

	headHeight = 56
	portPitch  = 22
	portReach  = 11
	snapPitch  = 4
)

// socket is a port with its place on a card, in graph coordinates.
type socket struct {
	Port
	card  *Card
	at    fyne.Position
	input bool
	exit  bool
}

func (s socket) end() End { return End{s.card.ID, s.Name} }

func (c *Card) bounds() draw.Rect {
	if c.Note {
		return c.noteBounds()
	}
	return draw.Rect{X: c.Position.X, Y: c.Position.Y, W: CardWidth, H: CardHeight}
}

func (c *Card) sockets() []socket {
	all := make([]socket, 0, len(c.Inputs)+len(c.Outputs)+len(c.Exits))
	side := func(ports []Port, x float32, input bool) {
		pitch := min(portPitch, CardHeight/float32(len(ports)+1))
		for i, port := range ports {
			y := CardHeight/2 + pitch*(float32(i)-float32(len(ports)-1)/2)
			all = append(all, socket{Port: port, card: c, at: c.Position.AddXY(x, y), input: input})
		}
	}
	side(c.Inputs, 0, true)
	side(c.Outputs, CardWidth, false)
	for i, port := range c.Exits {
		x := CardWidth * (float32(i) + 0.5) / float32(len(c.Exits))
		all = append(all, socket{Port: port, card: c, at: c.Position.AddXY(x, CardHeight), exit: true})
	}
	return all
}

// socket finds a port. A wire that names a port the card lacks is drawn to the middle of that edge.
func (c *Card) socket(name string, input bool) socket {
	all := c.sockets()
	if i := slices.IndexFunc(all, func(s socket) bool { return s.Name == name && s.input == input }); i >= 0 {
		return all[i]
	}
	missing := socket{Port: Port{Name: name}, card: c, at: c.Position.AddXY(0, CardHeight/2), input: input}
	if !input {
		missing.at.X += CardWidth
	}
	return missing
}

// curveFrom is the path from a socket to a point, in graph coordinates.
func curveFrom(from socket, to fyne.Position) draw.Curve {
	curve := draw.Across(from.at, to, 32)
	if from.exit {
		curve[1] = from.at.AddXY(0, max(0.8*(to.Y-from.at.Y), 56))
		curve[2].X = min(curve[2].X, to.X-48)
	}
	return curve
}

// path is where a wire runs on the screen.
func (b *Board) path(w Wire) (curve draw.Curve, ok bool) {
	from, to := b.cards[w.From.Card], b.cards[w.To.Card]
	if from == nil || to == nil {
		return curve, false
	}
	start := from.socket(w.From.Port, false)
	end := to.socket(w.To.Port, true).at
	drop := to.Position.Y - start.at.Y
	switch {
	case start.exit && drop > 24 && to.Position.X < start.at.X+24 && (w.Style == Dashed || len(to.Inputs) == 1):
		// To reach the left edge it would have to pass behind the card, so it comes in at the top.
		end = fyne.NewPos(min(max(start.at.X, to.Position.X+24), to.Position.X+CardWidth*0.7), to.Position.Y-2)
		bend := max(0.7*drop, 40)
		return b.view.curve(draw.Curve{start.at, start.at.AddXY(0, bend), end.SubtractXY(0, bend), end}), true
	case w.Style == Dashed && len(to.Inputs) > 0:
		end = to.Position.AddXY(-2, 13) // clear of the inputs
	case w.Style == Dashed:
		end.X -= 2
	case w.Style == Alert:
		end.X -= 7 // the arrowhead stops at the port's rim
	}
	return b.view.curve(curveFrom(start, end)), true
}

// cardAt is the topmost card within margin of a point on the screen.
func (b *Board) cardAt(p fyne.Position, margin float32) (note *Card) {
	for i := range slices.Backward(b.graph.Cards) {
		switch card := &b.graph.Cards[i]; {
		case !b.view.rect(card.bounds()).Inset(-margin).Contains(p):
		case !card.Note:
			return card
		case note == nil:
			note = card
		}
	}
	return note
}

// nearestSocket is the input, or the output, of a card that is closest to a point on the screen.
func (b *Board) nearestSocket(card *Card, p fyne.Position, input bool) (nearest socket, distance float32) {
	distance = 1e9
	for _, s := range card.sockets() {
		if d := draw.Distance(b.view.point(s.at), p); s.input == input && d < distance && (!s.Aside || d <= portReach) {
			nearest, distance = s, d
		}
	}
	return nearest, distance
}

func (b *Board) outputAt(p fyne.Position) (socket, bool) {
	card := b.cardAt(p, portReach)
	if card == nil || !b.view.detailed() {
		return socket{}, false
	}
	nearest, distance := b.nearestSocket(card, p, false)
	return nearest, distance <= portReach
}

func (b *Board) wireAt(p fyne.Position) *Link {
	for _, wire := range slices.Backward(b.graph.Wires) {
		if curve, ok := b.path(wire); ok && curve.Near(p, 7) {
			return &wire.Link
		}
	}
	return nil
}

// extent holds every card.
func (g Graph) extent() draw.Rect {
	if len(g.Cards) == 0 {
		return draw.Rect{}
	}
	all := g.Cards[0].bounds()
	for i := range g.Cards {
		all = all.Union(g.Cards[i].bounds())
	}
	return all
}

func snap(p fyne.Position) fyne.Position {
	return fyne.NewPos(draw.Round(p.X/snapPitch)*snapPitch, draw.Round(p.Y/snapPitch)*snapPitch)
}
