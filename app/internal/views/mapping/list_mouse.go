package mapping

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// listMouse turns pointer events into selections, drags and scrolling. list embeds it, and so implements Fyne's interfaces.
type listMouse struct {
	list    *list
	hovered int // a row, or -1
	// narrowTo is a chosen row that has been pressed, or -1. A click chooses it alone, and a drag takes all that are chosen.
	narrowTo int
	// lastPresses are the rows of the last two plain presses. Fyne takes any two quick clicks on a widget for a double click.
	lastPresses [2]int

	pressedAt, pointer fyne.Position // in the window
	holds              held
	wheel              float32 // what has been scrolled short of a whole row
}

// held is what a drag would move.
type held uint8

const (
	heldNothing held = iota
	heldThumb
	heldRows
	heldRowsMoving
)

// MouseDown chooses rows, or takes hold of the scroll bar.
func (m *listMouse) MouseDown(event *desktop.MouseEvent) {
	l := m.list
	l.focus()
	place := l.placeAt(event.Position.Y)
	m.holds = heldNothing
	m.narrowTo = -1
	m.pressedAt = event.AbsolutePosition
	m.lastPresses = [2]int{m.lastPresses[1], -1}

	switch {
	case event.Position.X > l.Size().Width-scrollBarWidth && l.length() > l.rowsInView():
		m.holds = heldThumb
		m.dragThumb(event.Position.Y)
	case place >= l.count:
	case event.Modifier&fyne.KeyModifierShift != 0:
		l.extendTo(place)
		l.selectionChanged()
	case event.Modifier&fyne.KeyModifierShortcutDefault != 0:
		l.toggle(place)
		l.selectionChanged()
	default:
		m.pressRow(place, event.Button == desktop.MouseButtonPrimary)
	}
}

func (m *listMouse) pressRow(place int, isPrimary bool) {
	l := m.list
	if isPrimary {
		m.holds = heldRows
		m.lastPresses[1] = place
	}

	if !l.chosen[place] {
		l.choose(place)
		l.selectionChanged()
	} else if isPrimary {
		m.narrowTo = place
	}
}

// MouseUp implements desktop.Mouseable.
func (m *listMouse) MouseUp(*desktop.MouseEvent) {
	if m.holds != heldRowsMoving {
		m.Tapped(nil) // Fyne holds a tap back while it waits for a second one
	}
}

// Tapped implements fyne.Tappable.
func (m *listMouse) Tapped(*fyne.PointEvent) {
	if place := m.narrowTo; place >= 0 {
		m.narrowTo = -1
		m.list.choose(place)
		m.list.selectionChanged()
	}
}

// DoubleTapped implements fyne.DoubleTappable.
func (m *listMouse) DoubleTapped(*fyne.PointEvent) {
	if m.lastPresses[0] >= 0 && m.lastPresses[0] == m.lastPresses[1] {
		kit.Call(m.list.events.activated)
	}
}

// TappedSecondary implements fyne.SecondaryTappable.
func (m *listMouse) TappedSecondary(event *fyne.PointEvent) {
	if len(m.list.chosen) > 0 {
		kit.Notify(m.list.events.menu, event.AbsolutePosition)
	}
}

// Dragged implements fyne.Draggable. A hand that slips a little while it clicks drags nothing.
func (m *listMouse) Dragged(event *fyne.DragEvent) {
	const slip = 6
	m.pointer = event.AbsolutePosition
	switch {
	case m.holds == heldThumb:
		m.dragThumb(event.Position.Y)
	case m.holds == heldRowsMoving, m.holds == heldRows && draw.Distance(m.pressedAt, m.pointer) > slip:
		m.holds = heldRowsMoving
		m.narrowTo = -1
		kit.Notify(m.list.events.dragged, m.pointer)
	}
}

func (m *listMouse) dragThumb(y float32) {
	l := m.list
	l.scrollTo(int(y/l.Size().Height*float32(l.length())) - l.rowsInView()/2)
}

// DragEnd implements fyne.Draggable.
func (m *listMouse) DragEnd() {
	if m.holds == heldRowsMoving {
		kit.Notify(m.list.events.dropped, m.pointer)
	}
	m.holds = heldNothing
}

// Scrolled implements fyne.Scrollable, which also clips the rows.
func (m *listMouse) Scrolled(event *fyne.ScrollEvent) {
	const perRow = 8 // a notch of the wheel is 25
	m.wheel -= event.Scrolled.DY
	rows := int(m.wheel / perRow)
	m.wheel -= float32(rows) * perRow
	m.hovered = -1
	m.list.scrollTo(m.list.firstInView() + rows)
}

// MouseIn implements desktop.Hoverable.
func (m *listMouse) MouseIn(event *desktop.MouseEvent) { m.MouseMoved(event) }

// MouseMoved implements desktop.Hoverable.
func (m *listMouse) MouseMoved(event *desktop.MouseEvent) { m.hover(m.list.placeAt(event.Position.Y)) }

// MouseOut implements desktop.Hoverable.
func (m *listMouse) MouseOut() { m.hover(-1) }

func (m *listMouse) hover(place int) {
	if place != m.hovered {
		m.hovered = place
		m.list.Refresh()
	}
}

// areaInWindow is where an object is.
func areaInWindow(o fyne.CanvasObject) draw.Rect {
	at := fyne.CurrentApp().Driver().AbsolutePositionForObject(o)
	return draw.Rect{X: at.X, Y: at.Y, W: o.Size().Width, H: o.Size().Height}
}
