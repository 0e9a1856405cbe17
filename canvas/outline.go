package canvas

import (
	"cmp"
	"slices"

	"stevedore/canvas/draw"
)

// The room between an outline and its cards, at 100% zoom. The label stands on the top edge.
const outlineSide, outlineTop, outlineBottom = 14, 28, 14

// outline is the shape around a group's cards: the union of some rectangles, in graph coordinates.
type outline struct {
	parts []draw.Rect
	label string
	// labelled are the parts that carry the label: one, unless the shape is in pieces.
	labelled []draw.Rect
}

func padded(cards draw.Rect) draw.Rect {
	return draw.Rect{X: cards.X - outlineSide, Y: cards.Y - outlineTop, W: cards.W + 2*outlineSide, H: cards.H + outlineTop + outlineBottom}
}

// placedOutlines gives each group a rectangle or, where that would take in another's card, a shape that follows its wires.
func (s *scene) placedOutlines() []outline {
	if s.outlines != nil {
		return s.outlines
	}

	for _, group := range s.graph.Groups {
		members := make(map[string]bool, len(group.Cards))
		var whole draw.Rect
		for _, id := range group.Cards {
			if card := s.cards[id]; card != nil {
				whole = cmp.Or(whole, card.bounds()).Union(card.bounds())
				members[id] = true
			}
		}

		parts := []draw.Rect{padded(whole)}
		if others := s.cardsIn(parts[0], members); len(others) > 0 {
			parts = s.partsAlongWires(group, members, others)
		}
		s.outlines = append(s.outlines, outline{parts: parts, label: group.Label, labelled: firstOfEachPiece(parts)})
	}
	return s.outlines
}

// cardsIn returns where the cards that touch an area lie, but for the members. A lone member has nothing to avoid.
func (s *scene) cardsIn(area draw.Rect, members map[string]bool) (others []draw.Rect) {
	if len(members) < 2 {
		return nil
	}
	for i := range s.graph.Cards {
		if card := &s.graph.Cards[i]; !card.Note && card.bounds().Overlaps(area) && !members[card.ID] {
			others = append(others, card.bounds())
		}
	}
	return others
}

// partsAlongWires has a rectangle for the two ends of each wire that avoids the others, and one for each card that is left.
func (s *scene) partsAlongWires(group Group, members map[string]bool, others []draw.Rect) (parts []draw.Rect) {
	covered := map[string]bool{}
	for _, wire := range s.graph.Wires {
		if !members[wire.From.Card] || !members[wire.To.Card] {
			continue
		}
		both := padded(s.cards[wire.From.Card].bounds().Union(s.cards[wire.To.Card].bounds()))
		if !slices.ContainsFunc(others, both.Overlaps) {
			parts = append(parts, both)
			covered[wire.From.Card] = true
			covered[wire.To.Card] = true
		}
	}

	for _, id := range group.Cards {
		if members[id] && !covered[id] {
			parts = append(parts, padded(s.cards[id].bounds()))
		}
	}
	return parts
}

// firstOfEachPiece returns the parts that touch none which is higher up or, at the same height, further left.
func firstOfEachPiece(parts []draw.Rect) (first []draw.Rect) {
	slices.SortFunc(parts, func(a, b draw.Rect) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) })
	for i, part := range parts {
		if !slices.ContainsFunc(parts[:i], part.Overlaps) {
			first = append(first, part)
		}
	}
	return first
}

// paintOutline draws all the borders first, so that the fills cover those inside the shape.
func (p painter) paintOutline(pen *draw.Pen, o outline) {
	radius := 14 * p.view.zoom()
	border := draw.Mix(draw.BorderStrong, draw.Backdrop, 0.8)
	fill := draw.Mix(draw.BorderStrong, draw.Backdrop, 0.14)
	var inView []draw.Rect
	for _, part := range o.parts {
		if !p.view.hasPorts() { // there is no label, and the cards may have spread
			across := 0.7 * p.view.spread()
			part = draw.Rect{X: part.X - across, Y: part.Y + (outlineTop-outlineBottom)/2, W: part.W + 2*across, H: part.H}
		}
		if r := p.view.rect(part); r.Overlaps(pen.Area()) {
			inView = append(inView, r.Intersect(pen.Area().Inset(-2*radius))) // a shape costs time by its area
		}
	}

	for _, r := range inView {
		pen.Frame(r, fill, border, 1, radius)
	}
	if len(inView) > 1 {
		for _, r := range inView {
			pen.Box(r.Inset(1), fill, radius)
		}
	}
}

func (p painter) paintOutlineLabel(pen *draw.Pen, o outline) {
	font := draw.Font{Size: 10, Color: draw.Faint, Style: draw.Heading.Style}
	for _, part := range o.labelled {
		if r := p.view.rect(part); r.Overlaps(pen.Area()) {
			label := font.Fit(o.label, r.W-18)
			pen.Box(draw.Rect{X: r.X + 8, Y: r.Y - 5, W: font.Width(label) + 8, H: 10}, draw.Backdrop, 4)
			pen.Text(label, r.X+12, r.Y-1, font)
		}
	}
}
