package mapping

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

const (
	plainRowHeight = 22
	listMargin     = 3 // above the first row
	scrollBarWidth = 10
)

// list is rows of one height, of which several can be chosen by mouse or keyboard. It paints only those in view.
type list struct {
	widget.BaseWidget
	selection
	listKeyboard
	listMouse
	events listEvents

	rowHeight func() float32
	emptyText string
	// footer, if set, is a line after the last row that cannot be chosen.
	footer   string
	paintRow func(pen *draw.Pen, area draw.Rect, place int)
	// isMarked tints a row that is not chosen.
	isMarked func(place int) bool

	top     int
	focused bool
}

// listEvents are what a list reports. Each may be nil, apart from shortcut.
type listEvents struct {
	selected, scrolled func()
	activated          func() // by Enter or a double click
	// key gets the keys that the list has no use for, and reports whether it has one.
	key      func(*fyne.KeyEvent) bool
	shortcut func(fyne.Shortcut)
	typed    func(rune)
	// The rest get positions in the window.
	menu, dragged, dropped func(at fyne.Position)
}

func newList(paintRow func(pen *draw.Pen, area draw.Rect, place int), events listEvents) *list {
	l := &list{paintRow: paintRow, events: events}
	l.rowHeight = func() float32 { return plainRowHeight }
	l.isMarked = func(int) bool { return false }
	l.listKeyboard = listKeyboard{list: l}
	l.listMouse = listMouse{list: l, hovered: -1, narrowTo: -1}
	l.reset(0, nil)
	l.ExtendBaseWidget(l)
	return l
}

func (l *list) focus() { kit.CanvasOf(l).Focus(l) }

// enter takes the keyboard, and chooses the row at the cursor if none is chosen.
func (l *list) enter() {
	l.focus()
	if len(l.chosen) == 0 {
		l.choose(l.cursor)
		l.selectionChanged()
	}
}

func (l *list) selectionChanged() {
	l.reveal(l.cursor)
	kit.Call(l.events.selected)
}

func (l *list) rowsInView() int { return max(int((l.Size().Height-2*listMargin)/l.rowHeight()), 1) }

// length counts the footer too.
func (l *list) length() int {
	if l.footer != "" && l.count > 0 {
		return l.count + 1
	}
	return l.count
}

// firstInView allows for the list having shrunk, or its room having grown, since it was scrolled.
func (l *list) firstInView() int { return max(min(l.top, l.length()-l.rowsInView()), 0) }

func (l *list) isInView(place int) bool {
	return place >= l.firstInView() && place < l.firstInView()+l.rowsInView()
}

func (l *list) scrollTo(top int) {
	l.top = top
	l.top = l.firstInView()
	l.Refresh()
	kit.Call(l.events.scrolled)
}

func (l *list) reveal(place int) {
	l.scrollTo(min(max(l.firstInView(), place-l.rowsInView()+1), place))
}

func (l *list) rowArea(place int) draw.Rect {
	y := listMargin + float32(place-l.firstInView())*l.rowHeight()
	return draw.Rect{X: 3, Y: y, W: l.Size().Width - 3 - scrollBarWidth, H: l.rowHeight()}
}

// placeAt may be past the last row.
func (l *list) placeAt(y float32) int {
	return l.firstInView() + int(max(y-listMargin, 0)/l.rowHeight())
}

// CreateRenderer implements fyne.Widget.
func (l *list) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(l, l.paint, func() fyne.Size { return fyne.NewSize(0, plainRowHeight) })
}

func (l *list) paint(pen *draw.Pen) {
	area := pen.Area()
	outline := draw.BorderStrong
	if l.focused {
		outline = draw.Blue
	}
	pen.Frame(area, draw.Surface, outline, 1, 6)
	if l.count == 0 {
		kit.PaintEmptyText(pen, area, l.emptyText)
	}

	for place := l.firstInView(); place < l.count && l.isInView(place); place++ {
		l.paintBehind(pen, place)
		l.paintRow(pen, l.rowArea(place), place)
	}

	if last := l.rowArea(l.count); l.length() > l.count && l.isInView(l.count) {
		pen.Text(l.footer, last.X+rowPadding, last.Center().Y, draw.Small.In(draw.Faint))
	}
	if l.length() > l.rowsInView() {
		pen.Box(l.thumb(), draw.BorderStrong, 3)
	}
}

func (l *list) paintBehind(pen *draw.Pen, place int) {
	var fill color.Color = draw.Surface
	switch {
	case l.chosen[place]:
		fill = draw.Mix(draw.Blue, draw.Surface, 0.18)
	case l.isMarked(place):
		fill = draw.Selected
	case place == l.hovered:
		fill = draw.Backdrop
	}

	if l.focused && place == l.cursor {
		pen.Frame(l.rowArea(place), fill, draw.Blue, 1, 3)
	} else if fill != draw.Surface {
		pen.Box(l.rowArea(place), fill, 3)
	}
}

func (l *list) thumb() draw.Rect {
	track := l.Size().Height - 2*listMargin
	length := max(track*float32(l.rowsInView())/float32(l.length()), 24)
	share := float32(l.firstInView()) / float32(l.length()-l.rowsInView())
	return draw.Rect{X: l.Size().Width - scrollBarWidth + 2, Y: listMargin + share*(track-length), W: 5, H: length}
}
