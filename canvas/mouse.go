package canvas

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/canvas/draw"
)

// mouse turns Fyne's pointer events into gestures and selections. Board embeds it, and so implements Fyne's interfaces.
type mouse struct {
	board    *Board
	gesture  gesture // nil unless a button is down
	hovered  string  // the card under the pointer
	onOutput bool    // the pointer is on a port from which a wire can be dragged
	tip      string
	pressed  [2]string // the cards under the last two presses
}

// MouseDown selects, and decides what a drag would do: Fyne's drag events carry no button.
func (m *mouse) MouseDown(e *desktop.MouseEvent) {
	b := m.board
	at := e.Position
	m.gesture = nil
	b.fitted = false
	m.showTip(draw.Rect{}, "")
	m.pressed = [2]string{m.pressed[1], ""}
	if card := b.cardAt(at, 0); card != nil {
		m.pressed[1] = card.ID
	}
	switch {
	case e.Button == desktop.MouseButtonTertiary || e.Modifier&fyne.KeyModifierAlt != 0:
		m.gesture = &panGesture{board: b, grip: at.Subtract(b.view.origin)}
	case e.Button == desktop.MouseButtonSecondary:
		m.selectAt(at, false)
		if b.OnMenu != nil {
			b.OnMenu(e.AbsolutePosition)
		}
	case !m.pressControl(at):
		m.press(at, e.Modifier&(fyne.KeyModifierShift|fyne.KeyModifierShortcutDefault) != 0)
	}
}

func (m *mouse) press(at fyne.Position, extend bool) {
	b := m.board
	if from, ok := b.outputAt(at); ok {
		m.gesture = &wireGesture{board: b, from: from, pointer: at}
		return
	}
	m.selectAt(at, extend)
	if card := b.cardAt(at, 0); card != nil {
		m.gesture = newMoveGesture(b, card.ID, at)
	} else if b.selection.Link == nil {
		m.gesture = &bandGesture{board: b, start: at, pointer: at, kept: b.selection.Cards}
	}
}

func (m *mouse) selectAt(at fyne.Position, extend bool) {
	b := m.board
	card := b.cardAt(at, 0)
	cards := b.Selection().Cards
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

// DoubleTapped implements fyne.DoubleTappable.
func (m *mouse) DoubleTapped(e *fyne.PointEvent) {
	b := m.board
	card := b.cardAt(e.Position, 0)
	isOnControl := slices.ContainsFunc(b.zoomButtons(), func(button zoomButton) bool { return button.area.Contains(e.Position) })
	// Fyne also counts quick clicks on two different cards as a double click.
	if card != nil && card.ID == m.pressed[0] && card.ID == m.pressed[1] && !isOnControl && b.OnOpen != nil {
		b.OnOpen(card.ID)
	}
}

// MouseUp implements desktop.Mouseable.
func (m *mouse) MouseUp(*desktop.MouseEvent) { m.DragEnd() }

// Dragged implements fyne.Draggable.
func (m *mouse) Dragged(e *fyne.DragEvent) {
	if m.gesture != nil {
		m.gesture.drag(e.Position)
		m.board.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (m *mouse) DragEnd() {
	if ended := m.gesture; ended != nil {
		if _, wiring := ended.(*wireGesture); wiring {
			m.hovered = "" // the pointer has left that card, and no event said so
		}
		m.gesture = nil
		ended.finish()
		m.board.Refresh()
	}
}

// Scrolled pans, or zooms while Ctrl is held.
func (m *mouse) Scrolled(e *fyne.ScrollEvent) {
	b := m.board
	m.showTip(draw.Rect{}, "")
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
func (m *mouse) MouseIn(e *desktop.MouseEvent) { m.MouseMoved(e) }

// MouseMoved shows the exits of the card under the pointer.
func (m *mouse) MouseMoved(e *desktop.MouseEvent) {
	_, m.onOutput = m.board.outputAt(e.Position)
	m.showTip(m.tipAt(e.Position))
	if card := m.board.cardAt(e.Position, portReach); card != nil {
		m.hover(card.ID)
	} else {
		m.hover("")
	}
}

// MouseOut implements desktop.Hoverable.
func (m *mouse) MouseOut() {
	m.hover("")
	m.showTip(draw.Rect{}, "")
}

func (m *mouse) tipAt(p fyne.Position) (draw.Rect, string) {
	b := m.board
	for _, button := range b.zoomButtons() {
		if button.area.Contains(p) {
			return button.area, button.tip
		}
	}
	if card := b.cardAt(p, 0); card != nil && !m.onOutput {
		return b.view.cardRect(card).Inset(-14), card.Tip // clear of the names of its exits
	}
	return draw.Rect{}, ""
}

func (m *mouse) showTip(part draw.Rect, text string) {
	if text != m.tip && m.board.OnTip != nil {
		m.tip = text
		m.board.OnTip(part, text)
	}
}

func (m *mouse) hover(id string) {
	if id != m.hovered {
		m.hovered = id
		m.board.Refresh()
	}
}

// Cursor implements desktop.Cursorable.
func (m *mouse) Cursor() desktop.Cursor {
	if m.onOutput {
		return desktop.CrosshairCursor
	}
	return desktop.DefaultCursor
}

// pressControl reports whether the press was on the zoom control or the minimap.
func (m *mouse) pressControl(at fyne.Position) bool {
	b := m.board
	if b.Static {
		return false
	}

	for _, button := range b.zoomButtons() {
		if button.area.Contains(at) {
			button.press()
			return true
		}
	}

	overview, shown := b.minimap()
	if !shown || !overview.frame.Contains(at) {
		return false
	}

	m.gesture = overview
	m.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{Position: at}})
	return true
}
