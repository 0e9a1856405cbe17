package canvas

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Board shows a Graph. It is one widget that hit-tests the graph and draws only what is in view,
// because Fyne repaints every object it is given, on screen or not.
type Board struct {
	widget.BaseWidget

	// Static leaves out the zoom control and the minimap, for pictures.
	Static bool
	// Hint is shown while the graph is empty.
	Hint string

	// CheckLink says why the wire being dragged could not end where it points, or returns nil.
	CheckLink func(Link) error
	// OnLink asks for a new wire, whether or not CheckLink objected.
	OnLink func(Link)
	// OnMove asks for new positions, by card, when a drag ends.
	OnMove func(map[string]fyne.Position)
	// OnInsert takes the place of OnMove when a card with no wires is let go on a wire.
	OnInsert func(card string, at fyne.Position, into Link)
	// OnWireDropped reports a wire let go on empty space, with the position for a card that would take it.
	OnWireDropped func(from End, at fyne.Position)
	// OnTip asks for a tooltip about a part of the board, or for none if the text is empty.
	OnTip func(part draw.Rect, text string)
	// OnSelect reports that the user changed the selection.
	OnSelect func(Selection)
	// OnOpen reports a double click on a card.
	OnOpen func(card string)
	// OnMenu asks for a context menu for the selection, at a point of the window.
	OnMenu func(fyne.Position)

	scene
	mouse
	// fitted keeps the whole graph in view as the board is resized.
	fitted bool
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	b := &Board{}
	b.view.level = actualSize
	b.mouse = mouse{board: b}
	b.ExtendBaseWidget(b)
	return b
}

// SetGraph replaces what is shown. Whatever is gone drops out of the selection.
func (b *Board) SetGraph(g Graph) {
	b.setGraph(g)
	if move, ok := b.gesture.(*moveGesture); ok {
		move.apply() // progress may redraw the graph in mid-drag
	}
	b.Select(b.selection)
}

// SetHighlight lights up a path, or none if it has no cards.
func (b *Board) SetHighlight(h Highlight) {
	b.highlight = h
	b.Refresh()
}

// Selection is what is selected.
func (b *Board) Selection() Selection {
	return Selection{Cards: slices.Clone(b.selection.Cards), Link: b.selection.Link}
}

// Select changes the selection without calling OnSelect.
func (b *Board) Select(s Selection) {
	s.Cards = slices.DeleteFunc(slices.Clone(s.Cards), func(id string) bool { return b.cards[id] == nil })
	if s.Link != nil && !slices.ContainsFunc(b.graph.Wires, func(w Wire) bool { return w.Link == *s.Link }) {
		s.Link = nil
	}
	b.setSelection(s)
	b.Refresh()
}

func (b *Board) userSelect(s Selection) {
	b.Select(s)
	if b.OnSelect != nil {
		b.OnSelect(b.Selection())
	}
}

// CreateRenderer implements fyne.Widget.
func (b *Board) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(b, b.paint, func() fyne.Size { return fyne.NewSize(CardWidth, CardHeight) })
}
