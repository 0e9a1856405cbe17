package kit

import (
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// MenuItem is one line of a menu. Without an Action it is greyed.
type MenuItem struct {
	Label   string
	Hint    string // at the right, such as a shortcut
	Checked bool
	Action  func()
}

// Separator is a rule between items.
var Separator = MenuItem{}

const (
	menuRow     = 28
	menuRule    = 9
	menuPadding = 5
	tallestMenu = 660
)

// menu is every list that pops up: menus, a select's options and completions.
// It covers the window, so that a click anywhere else closes it.
type menu struct {
	widget.BaseWidget
	window fyne.Canvas
	items  []MenuItem
	// input, if set, gets the keys that the list does not use.
	input TextInput
	// bar, if set, is the menu bar that this menu dropped from.
	bar *MenuBar

	box            draw.Rect
	rows           []draw.Rect // of the items from first on
	first, current int
	capacity       int // the items that fit in the window
	typed          typeAhead
}

// ShowMenu pops up a menu at a point of the window.
func ShowMenu(window fyne.Canvas, at fyne.Position, items []MenuItem) {
	newMenu(window, items, 160).open(at, 0)
}

// DropMenu drops a menu down from an object.
func DropMenu(from fyne.CanvasObject, items []MenuItem) { dropMenu(from, items) }

func dropMenu(from fyne.CanvasObject, items []MenuItem) *menu {
	m := newMenu(CanvasOf(from), items, from.Size().Width)
	m.open(absolute(from), from.Size().Height+4)
	return m
}

func newMenu(window fyne.Canvas, items []MenuItem, minWidth float32) *menu {
	const margins = 64 // the header, and a gap at the bottom
	m := &menu{window: window, items: items, box: draw.Rect{W: minWidth, H: 2 * menuPadding}}
	m.current = slices.IndexFunc(items, func(item MenuItem) bool { return item.Checked })
	tallest := min(window.Size().Height-margins, tallestMenu)
	for i, item := range items {
		m.box.W = min(max(m.box.W, ceil(draw.Body.Width(item.Label)+draw.Small.Width(item.Hint))+72), max(minWidth, 440))
		if i == m.capacity && m.box.H+item.height() <= tallest {
			m.box.H += item.height()
			m.capacity++
		}
	}

	m.ExtendBaseWidget(m)
	return m
}

func (item MenuItem) height() float32 {
	if item.Label == "" {
		return menuRule
	}
	return menuRow
}

// open shows the menu under something of the given height, or above it if there is no room.
func (m *menu) open(at fyne.Position, height float32) {
	if len(m.items) == 0 {
		return
	}

	room := m.window.Size()
	m.box.X = max(min(at.X, room.Width-m.box.W-8), 0)
	m.box.Y = at.Y + height
	if m.box.Bottom() > room.Height-8 {
		m.box.Y = max(at.Y-m.box.H-4, 8)
	}

	m.scrollTo(m.current - m.capacity/2)
	m.Resize(room)
	m.window.Overlays().Add(m)
	m.window.Focus(m)
}

func (m *menu) close() { m.window.Overlays().Remove(m) }

func (m *menu) scrollTo(first int) { m.first = max(min(first, m.topWithLast(len(m.items)-1)), 0) }

// topWithLast returns the first item in view when this one is the last.
func (m *menu) topWithLast(last int) int {
	room := m.box.H - 2*menuPadding
	for i := last; i >= 0; i-- {
		room -= m.items[i].height()
		if room < 0 {
			return i + 1
		}
	}
	return 0
}

func (m *menu) moveTo(i int) {
	m.current = i
	m.scrollTo(min(max(m.first, m.topWithLast(i)), i))
	m.Refresh()
}

func (m *menu) choose(i int) {
	if i >= 0 && m.items[i].Action != nil {
		m.close()
		m.items[i].Action()
	}
}

func (m *menu) itemAt(p fyne.Position) int {
	if i := slices.IndexFunc(m.rows, func(r draw.Rect) bool { return r.Contains(p) }); i >= 0 {
		return m.first + i
	}
	return -1
}

func (m *menu) step(by int) {
	for i := m.current + by; i >= 0 && i < len(m.items); i += by {
		if m.items[i].Action != nil {
			m.moveTo(i)
			return
		}
	}
}

func (m *menu) Tapped(e *fyne.PointEvent) {
	if !m.box.Contains(e.Position) {
		m.close()
	}
	m.choose(m.itemAt(e.Position))
}

func (m *menu) TappedSecondary(*fyne.PointEvent) { m.close() }
func (m *menu) MouseIn(*desktop.MouseEvent)      {}
func (m *menu) MouseOut()                        {}
func (m *menu) FocusGained()                     {}
func (m *menu) FocusLost()                       {}
func (m *menu) AcceptsTab() bool                 { return true }

func (m *menu) MouseMoved(e *desktop.MouseEvent) {
	if m.bar != nil {
		m.bar.pointAt(e.AbsolutePosition)
	}
	if i := m.itemAt(e.Position); i >= 0 && i != m.current {
		m.current = i
		m.Refresh()
	}
}

func (m *menu) Scrolled(e *fyne.ScrollEvent) {
	m.scrollTo(m.first - int(e.Scrolled.DY/10))
	m.Refresh()
}

func (m *menu) TypedRune(r rune) {
	if m.input != nil {
		m.close()
		m.input.TypedRune(r)
		return
	}

	if i := m.typed.find(r, time.Now(), m.items, m.current); i >= 0 {
		m.moveTo(i)
	}
}

func (m *menu) TypedShortcut(shortcut fyne.Shortcut) {
	m.close()
	if m.input != nil {
		m.input.TypedShortcut(shortcut)
	}
	if m.bar != nil {
		PassShortcut(m.bar.Container, shortcut)
	}
}

func (m *menu) TypedKey(e *fyne.KeyEvent) {
	switch {
	case e.Name == fyne.KeyEscape:
		m.close()
	case e.Name == fyne.KeyDown:
		m.step(1)
	case e.Name == fyne.KeyUp:
		m.step(-1)
	case IsEnter(e.Name) || e.Name == fyne.KeyTab:
		m.choose(m.current)
	case e.Name == fyne.KeyLeft && m.bar != nil:
		m.bar.step(-1)
	case e.Name == fyne.KeyRight && m.bar != nil:
		m.bar.step(1)
	case m.input != nil:
		m.close()
		m.input.TypedKey(e)
	}
}

func (m *menu) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(m, m.paint, func() fyne.Size { return fyne.Size{} })
}

func (m *menu) paint(pen *draw.Pen) {
	if m.bar != nil {
		pen.Box(m.bar.titleArea(m.bar.current), draw.Fade(draw.OnAccent, 0.14), 6)
	}
	pen.Card(m.box, draw.BorderStrong, 8)
	m.rows = nil
	y := m.box.Y + menuPadding
	for i := m.first; i < len(m.items) && y+m.items[i].height() <= m.box.Bottom(); i++ {
		row := draw.Rect{X: m.box.X + menuPadding, Y: y, W: m.box.W - 2*menuPadding, H: m.items[i].height()}
		m.items[i].paint(pen, row, i == m.current)
		m.rows = append(m.rows, row)
		y = row.Bottom()
	}

	if count := float32(len(m.items)); m.capacity < len(m.items) {
		track := m.box.Inset(menuPadding)
		length := track.H * float32(len(m.rows)) / count
		thumb := draw.Rect{X: track.Right() - 2, Y: track.Y + track.H*float32(m.first)/count, W: 4, H: length}
		pen.Box(thumb, draw.BorderStrong, 2)
	}
}

func (item MenuItem) paint(pen *draw.Pen, row draw.Rect, current bool) {
	y := row.Center().Y
	font := draw.Body
	switch {
	case item.Label == "":
		pen.Rule(draw.Rect{X: row.X, Y: y, W: row.W, H: 1})
	case item.Action == nil:
		font.Color = draw.Faint
	case current:
		pen.Box(row, draw.Selected, 5)
	}

	if item.Checked {
		pen.Icon("check", draw.Square(row.X+13, y, 14), draw.Blue)
	}

	end := pen.Text(font.Fit(item.Label, row.W-36), row.X+26, y, font)
	if room := row.Right() - end - 24; room > 24 {
		pen.TextBefore(draw.Small.Fit(item.Hint, room), row.Right()-10, y, draw.Small.In(draw.Faint))
	}
}
