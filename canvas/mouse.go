package canvas

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/canvas/draw"
)

// MouseDown selects, and decides what a drag would do: Fyne's drag events carry no button.
func (b *Board) MouseDown(e *desktop.MouseEvent) {
	at := e.Position
	b.gesture, b.fitted = nil, false
	b.showTip(draw.Rect{}, "")
	switch {
	case e.Button == desktop.MouseButtonTertiary || e.Modifier&fyne.KeyModifierAlt != 0:
		b.gesture = &panGesture{board: b, grip: at.Subtract(b.view.origin)}
	case e.Button == desktop.MouseButtonSecondary:
		b.selectAt(at, false)
		if b.OnMenu != nil {
			b.OnMenu(e.AbsolutePosition)
		}
	case !b.pressControl(at):
		b.press(at, e.Modifier&(fyne.KeyModifierShift|fyne.KeyModifierShortcutDefault) != 0)
	}
}

func (b *Board) press(at fyne.Position, extend bool) {
	if from, ok := b.outputAt(at); ok {
		b.gesture = &wireGesture{board: b, from: from, pointer: at}
		return
	}
	b.selectAt(at, extend)
	if card := b.cardAt(at, 0); card != nil {
		b.gesture = newMoveGesture(b, card.ID, at)
	} else if b.selection.Link == nil {
		b.gesture = &bandGesture{board: b, start: at, pointer: at, kept: b.selection.Cards}
	}
}

func (b *Board) selectAt(at fyne.Position, extend bool) {
	card, cards := b.cardAt(at, 0), b.Selection().Cards
	switch {
	case card == nil && !extend:
		b.userSelect(Selection{Link: b.wireAt(at)})
	case card == nil:
	case extend && b.selected(card.ID):
		b.userSelect(Selection{Cards: slices.DeleteFunc(cards, func(id string) bool { return id == card.ID })})
	case extend:
		b.userSelect(Selection{Cards: append(cards, card.ID)})
	case !b.selected(card.ID):
		b.userSelect(Selection{Cards: []string{card.ID}})
	}
}

// MouseUp implements desktop.Mouseable.
func (b *Board) MouseUp(*desktop.MouseEvent) { b.DragEnd() }

// Dragged implements fyne.Draggable.
func (b *Board) Dragged(e *fyne.DragEvent) {
	if b.gesture != nil {
		b.gesture.drag(e.Position)
		b.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (b *Board) DragEnd() {
	if ended := b.gesture; ended != nil {
		if _, wiring := ended.(*wireGesture); wiring {
			b.hovered = "" // the pointer has left that card, and no event said so
		}
		b.gesture = nil
		ended.finish()
		b.Refresh()
	}
}

// Scrolled pans, or zooms while Ctrl is held.
func (b *Board) Scrolled(e *fyne.ScrollEvent) {
	b.showTip(draw.Rect{}, "")
	keys, ok := fyne.CurrentApp().Driver().(desktop.Driver)
	switch {
	case !ok || keys.CurrentKeyModifiers()&fyne.KeyModifierShortcutDefault == 0:
		b.view.origin = b.view.origin.AddXY(draw.Round(2*e.Scrolled.DX), draw.Round(2*e.Scrolled.DY))
		b.fitted = false
		b.Refresh()
	case e.Scrolled.DY > 0:
		b.zoomAround(1, e.Position)
	case e.Scrolled.DY < 0:
		b.zoomAround(-1, e.Position)
	}
}

// MouseIn implements desktop.Hoverable.
func (b *Board) MouseIn(e *desktop.MouseEvent) { b.MouseMoved(e) }

// MouseMoved shows the exits of the card under the pointer.
func (b *Board) MouseMoved(e *desktop.MouseEvent) {
	_, b.onOutput = b.outputAt(e.Position)
	b.showTip(b.tipAt(e.Position))
	if card := b.cardAt(e.Position, portReach); card != nil {
		b.hover(card.ID)
	} else {
		b.hover("")
	}
}

// MouseOut implements desktop.Hoverable.
func (b *Board) MouseOut() {
	b.hover("")
	b.showTip(draw.Rect{}, "")
}

func (b *Board) tipAt(p fyne.Position) (draw.Rect, string) {
	for _, button := range b.zoomButtons() {
		if button.area.Contains(p) {
			return button.area, button.tip
		}
	}
	if card := b.cardAt(p, 0); card != nil && !b.onOutput {
		return b.view.rect(card.bounds()).Inset(-14), card.Tip // clear of the names of its exits
	}
	return draw.Rect{}, ""
}

func (b *Board) showTip(part draw.Rect, text string) {
	if text != b.tip && b.OnTip != nil {
		b.tip = text
		b.OnTip(part, text)
	}
}

func (b *Board) hover(id string) {
	if id != b.hovered {
		b.hovered = id
		b.Refresh()
	}
}

// Cursor implements desktop.Cursorable.
func (b *Board) Cursor() desktop.Cursor {
	if b.onOutput {
		return desktop.CrosshairCursor
	}
	return desktop.DefaultCursor
}
