package frame

import (
	"strconv"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// OperationsLink is the sidebar's way to the Operations view. It counts the runs that the view has something to say about.
type OperationsLink struct {
	*kit.Drawing
	OnOpen func()

	count     int
	color     draw.Color
	isServing bool
}

func newOperationsLink() *OperationsLink {
	const height = 34 // that of the tabs beside it
	l := &OperationsLink{}
	l.Drawing = kit.NewDrawing(0, height, l.paint)
	return l
}

// SetCount changes the badge. With 0 there is none.
func (l *OperationsLink) SetCount(count int, color draw.Color) {
	if count != l.count || color != l.color {
		l.count = count
		l.color = color
		l.Refresh()
	}
}

// SetServing shows whether the window is running the schedules.
func (l *OperationsLink) SetServing(isServing bool) {
	if isServing != l.isServing {
		l.isServing = isServing
		l.Refresh()
	}
}

func (l *OperationsLink) paint(f *kit.Frame) {
	area := f.Area()
	y := area.H / 2
	if f.Zone(kit.Zone{Area: area, Tip: "What ran, what needs attention, and what runs next (Ctrl+Shift+O)", Tap: l.OnOpen}) {
		f.Box(area, draw.Backdrop, 0)
	}
	f.Rule(draw.Rect{Y: area.H - 1, W: area.W, H: 1})
	f.Icon("operations", draw.Square(25, y, 16), draw.Blue)
	x := f.Text("Operations", 40, y, draw.Strong)
	if l.isServing {
		mark := draw.Square(x+16, y, 15)
		f.Zone(kit.Zone{Area: mark, Tip: "This window is running the schedules", Tap: l.OnOpen})
		f.Icon("calendar", mark, draw.Green)
	}
	if l.count == 0 {
		return
	}

	const most = 99
	text := strconv.Itoa(min(l.count, most))
	if l.count > most {
		text += "+"
	}
	font := draw.Heading.In(l.color)
	f.Pill(text, area.W-12-draw.PillWidth(text, font), y, font, draw.Tint(l.color), nil)
}
