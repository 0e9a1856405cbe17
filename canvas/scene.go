package canvas

import (
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// scene is the graph as it lies on the screen, with what is selected. It answers what is at a point, and draws nothing.
type scene struct {
	graph Graph
	view  view
	cards map[string]*Card
	wired map[End]bool // the outputs that have a wire

	outlines  []outline // nil until they are needed, and again once a card has moved
	highlight Highlight

	selection     Selection
	selectedCards map[string]bool
	dropTarget    *Link // the wire that what is being dragged would go into
}

func (s *scene) setGraph(g Graph) {
	s.graph = Graph{Cards: slices.Clone(g.Cards), Wires: slices.Clone(g.Wires), Groups: g.Groups}
	s.cards = make(map[string]*Card, len(g.Cards))
	s.wired = make(map[End]bool, len(g.Wires))
	for i := range s.graph.Cards {
		card := &s.graph.Cards[i]
		s.cards[card.ID] = card
		if card.Note {
			card.wrapNote()
		}
	}

	for _, wire := range g.Wires {
		s.wired[wire.From] = true
	}
	s.outlines = nil
}

func (s *scene) setSelection(selection Selection) {
	s.selection = selection
	s.selectedCards = make(map[string]bool, len(selection.Cards))
	for _, id := range selection.Cards {
		s.selectedCards[id] = true
	}
}

func (s *scene) selected(id string) bool { return s.selectedCards[id] }

// dimmed tells whether a path is lit, and the card is not on it.
func (s *scene) dimmed(id string) bool {
	_, lit := s.highlight.Cards[id]
	return len(s.highlight.Cards) > 0 && !lit
}

// path is where a wire runs on the screen.
func (s *scene) path(w Wire) (curve draw.Curve, ok bool) {
	from, to := s.cards[w.From.Card], s.cards[w.To.Card]
	if from == nil || to == nil {
		return curve, false
	}

	start := from.placedPort(w.From.Port, false)
	end := to.placedPort(w.To.Port, true).at
	drop := to.Position.Y - start.at.Y
	isBelow := start.exit && drop > 24 && to.Position.X < start.at.X+24
	switch {
	case isBelow && (w.Style == Dashed || len(to.Inputs) == 1):
		// To reach the left edge it would have to pass behind the card, so it comes in at the top.
		end = fyne.NewPos(min(max(start.at.X, to.Position.X+24), to.Position.X+CardWidth*0.7), to.Position.Y-2)
		bend := max(0.7*drop, 40)
		return s.view.curve(draw.Curve{start.at, start.at.AddXY(0, bend), end.SubtractXY(0, bend), end}), true
	case w.Style == Dashed && len(to.Inputs) > 0:
		end = to.Position.AddXY(-2, 13) // clear of the inputs
	case w.Style == Dashed:
		end.X -= 2
	case w.Style == Alert:
		end.X -= 7 // the arrowhead stops at the port's rim
	}

	return s.view.curve(curveFrom(start, end)), true
}

// cardAt is the topmost card within margin of a point on the screen.
func (s *scene) cardAt(p fyne.Position, margin float32) (note *Card) {
	for i := range slices.Backward(s.graph.Cards) {
		switch card := &s.graph.Cards[i]; {
		case !s.view.cardRect(card).Inset(-margin).Contains(p):
		case !card.Note:
			return card
		case note == nil:
			note = card
		}
	}
	return note
}

// nearestPort is the input, or the output, of a card that is closest to a point on the screen.
func (s *scene) nearestPort(card *Card, p fyne.Position, input bool) (nearest placedPort, distance float32) {
	distance = 1e9
	for _, port := range card.placedPorts() {
		if d := draw.Distance(s.view.point(port.at), p); port.input == input && d < distance && (!port.Secondary || d <= portReach) {
			nearest = port
			distance = d
		}
	}
	return nearest, distance
}

func (s *scene) outputAt(p fyne.Position) (placedPort, bool) {
	card := s.cardAt(p, portReach)
	if card == nil || !s.view.hasPorts() {
		return placedPort{}, false
	}
	nearest, distance := s.nearestPort(card, p, false)
	return nearest, distance <= portReach
}

func (s *scene) wireAt(p fyne.Position) *Link {
	for _, wire := range slices.Backward(s.graph.Wires) {
		if curve, ok := s.path(wire); ok && curve.Near(p, 7) {
			return &wire.Link
		}
	}
	return nil
}

// insertable tells whether a card could go into a wire: it has both ends, and no wire yet.
func (s *scene) insertable(card *Card) bool {
	return len(card.Inputs) > 0 && len(card.Outputs) > 0 &&
		!slices.ContainsFunc(s.graph.Wires, func(w Wire) bool { return w.From.Card == card.ID || w.To.Card == card.ID })
}

// wireUnder is the wire that passes under the middle of a card. A dashed one carries nothing that a card could take.
func (s *scene) wireUnder(card draw.Rect) *Link {
	middle := s.view.point(card.Center())
	for _, wire := range slices.Backward(s.graph.Wires) {
		if curve, ok := s.path(wire); ok && wire.Style != Dashed && curve.Near(middle, CardHeight/3*s.view.zoom()) {
			return &wire.Link
		}
	}
	return nil
}
