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

// placedPort is a port with its place on a card, in graph coordinates.
type placedPort struct {
	Port
	card  *Card
	at    fyne.Position
	input bool
	exit  bool
}

func (s placedPort) end() End { return End{s.card.ID, s.Name} }

func (c *Card) bounds() draw.Rect {
	if c.Note {
		return c.noteBounds()
	}
	return draw.Rect{X: c.Position.X, Y: c.Position.Y, W: CardWidth, H: c.height()}
}

// height grows for a card with many outlets, such as a Switch, so that each has room for its name.
func (c *Card) height() float32 {
	const margin = 18
	return max(CardHeight, float32(portPitch*max(len(c.Inputs), len(c.Outputs))+margin))
}

func (c *Card) placedPorts() []placedPort {
	all := make([]placedPort, 0, len(c.Inputs)+len(c.Outputs)+len(c.Exits))
	side := func(ports []Port, x float32, input bool) {
		for i, port := range ports {
			y := c.height()/2 + portPitch*(float32(i)-float32(len(ports)-1)/2)
			all = append(all, placedPort{Port: port, card: c, at: c.Position.AddXY(x, y), input: input})
		}
	}
	side(c.Inputs, 0, true)
	side(c.Outputs, CardWidth, false)
	for i, port := range c.Exits {
		x := CardWidth * (float32(i) + 0.5) / float32(len(c.Exits))
		all = append(all, placedPort{Port: port, card: c, at: c.Position.AddXY(x, c.height()), exit: true})
	}

	return all
}

// placedPort finds a port. A wire that names a port the card lacks is drawn to the middle of that edge.
func (c *Card) placedPort(name string, input bool) placedPort {
	all := c.placedPorts()
	if i := slices.IndexFunc(all, func(s placedPort) bool { return s.Name == name && s.input == input }); i >= 0 {
		return all[i]
	}
	missing := placedPort{Port: Port{Name: name}, card: c, at: c.Position.AddXY(0, c.height()/2), input: input}
	if !input {
		missing.at.X += CardWidth
	}
	return missing
}

// curveFrom is the path from a port to a point, in graph coordinates.
func curveFrom(from placedPort, to fyne.Position) draw.Curve {
	curve := draw.Across(from.at, to, 32)
	if from.exit {
		curve[1] = from.at.AddXY(0, max(0.8*(to.Y-from.at.Y), 56))
		curve[2].X = min(curve[2].X, to.X-48)
	}
	return curve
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
