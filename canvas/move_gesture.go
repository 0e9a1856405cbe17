package canvas

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// guideReach is how near, on the screen, a card must come to another's row or column to snap into it.
const guideReach = 6

// moveGesture moves the selection. The card under the pointer lines up with the others in view.
type moveGesture struct {
	board   *Board
	dragged string
	start   fyne.Position
	offset  fyne.Position
	from    map[string]fyne.Position
	guides  []draw.Rect // in graph coordinates
}

func newMoveGesture(b *Board, dragged string, at fyne.Position) *moveGesture {
	g := &moveGesture{board: b, dragged: dragged, start: b.view.toGraph(at), from: map[string]fyne.Position{}}
	for _, id := range b.selection.Cards {
		g.from[id] = b.cards[id].Position
	}
	return g
}

func (g *moveGesture) drag(to fyne.Position) {
	b := g.board
	g.offset = snap(b.view.toGraph(to).Subtract(g.start))
	g.guides = nil
	if from, moves := g.from[g.dragged]; moves {
		g.offset = g.align(from.Add(g.offset)).Subtract(from)
	}
	g.apply()
	if card := b.cards[g.dragged]; card != nil && len(g.from) == 1 && b.insertable(card) {
		b.dropTarget = b.wireUnder(card.bounds())
	}
}

// align pulls a position into the nearest row and column of the cards that stand still.
func (g *moveGesture) align(at fyne.Position) fyne.Position {
	b := g.board
	lined := at
	reachX := guideReach / b.view.zoom()
	reachY := guideReach / b.view.zoom()
	var column, row *Card
	for i := range b.graph.Cards {
		card := &b.graph.Cards[i]
		if _, moves := g.from[card.ID]; moves || !b.view.rect(card.bounds()).Overlaps(draw.Fill(b.Size())) {
			continue
		}

		if d := max(card.Position.X-at.X, at.X-card.Position.X); d < reachX {
			column = card
			reachX = d
			lined.X = card.Position.X
		}

		if d := max(card.Position.Y-at.Y, at.Y-card.Position.Y); d < reachY {
			row = card
			reachY = d
			lined.Y = card.Position.Y
		}
	}

	if column != nil {
		g.guides = append(g.guides, draw.Span(lined, column.Position, lined.AddXY(0, CardHeight), column.Position.AddXY(0, CardHeight)))
	}
	if row != nil {
		g.guides = append(g.guides, draw.Span(lined, row.Position, lined.AddXY(CardWidth, 0), row.Position.AddXY(CardWidth, 0)))
	}

	return lined
}

func (g *moveGesture) apply() map[string]fyne.Position {
	moved := make(map[string]fyne.Position, len(g.from))
	for id, from := range g.from {
		if card := g.board.cards[id]; card != nil {
			card.Position = from.Add(g.offset)
			moved[id] = card.Position
		}
	}

	g.board.outlines = nil
	return moved
}

func (g *moveGesture) finish() {
	b := g.board
	dropTarget := g.board.dropTarget
	b.dropTarget = nil
	switch {
	case g.offset.IsZero():
	case dropTarget != nil && b.OnInsert != nil:
		b.OnInsert(g.dragged, g.apply()[g.dragged], *dropTarget)
	case b.OnMove != nil:
		b.OnMove(g.apply())
	}
}

func (g *moveGesture) paint(pen *draw.Pen) {
	for _, guide := range g.guides {
		r := g.board.view.rect(guide)
		pen.Box(draw.Rect{X: r.X, Y: r.Y, W: max(r.W, 1), H: max(r.H, 1)}, draw.Pink, 0)
	}
}

// HighlightDropTarget marks the wire that a card dropped at a point of the window would go into, and returns it. It may be nil.
func (b *Board) HighlightDropTarget(absolute fyne.Position) *Link {
	var dropTarget *Link
	if at, inside := b.DropPosition(absolute); inside {
		dropTarget = b.wireUnder((&Card{Position: at}).bounds())
	}
	b.dropTarget = dropTarget
	b.Refresh()
	return dropTarget
}

// ClearDropTarget takes away the mark that HighlightDropTarget made.
func (b *Board) ClearDropTarget() {
	b.dropTarget = nil
	b.Refresh()
}

// Neighbour is the nearest card in a direction from another, or empty if there is none.
func (b *Board) Neighbour(id string, direction fyne.Delta) (nearest string) {
	from := b.cards[id]
	least := float32(0)
	if from == nil {
		return ""
	}

	for _, card := range b.graph.Cards {
		d := card.Position.Subtract(from.Position)
		along := d.X*direction.DX + d.Y*direction.DY
		across := d.X*direction.DY + d.Y*direction.DX
		cost := along + 3*max(across, -across)
		if max(across, -across) > along { // one that lies more to the side comes last
			cost *= 10
		}
		if along > 0 && (nearest == "" || cost < least) {
			nearest = card.ID
			least = cost
		}
	}

	return nearest
}
