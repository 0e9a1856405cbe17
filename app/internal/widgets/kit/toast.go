package kit

import (
	"time"

	"stevedore/app/internal/background"
	"stevedore/canvas/draw"
)

// Toast is a layer that shows a message for a few seconds, and never takes the mouse.
type Toast struct {
	Picture
	text    string
	warning bool
	timer   background.Job
}

// NewToast returns the layer, to be stacked over a part of the window.
func NewToast() *Toast {
	t := &Toast{}
	t.Extend(t, t.paint)
	return t
}

// Info confirms something.
func (t *Toast) Info(text string) { t.show(text, false) }

// Warn says why something was not done.
func (t *Toast) Warn(text string) { t.show(text, true) }

func (t *Toast) show(text string, bad bool) {
	t.text = text
	t.warning = bad
	t.Refresh()
	readingTime := 3*time.Second + time.Duration(len(text))*60*time.Millisecond
	t.timer.After(readingTime, func() {
		t.text = ""
		t.Refresh()
	})
}

func (t *Toast) paint(pen *draw.Pen) {
	if t.text == "" {
		return
	}

	const leastLeft = 172 // clear of the canvas's zoom control
	font := draw.Body.In(draw.OnAccent)
	area := pen.Area()
	lines := font.Wrap(t.text, min(480, area.W-leastLeft-64))
	box := draw.Rect{H: float32(len(lines))*18 + 20}
	for _, line := range lines {
		box.W = max(box.W, font.Width(line)+54)
	}

	box.X, box.Y = max((area.W-box.W)/2, leastLeft), area.H-box.H-10
	pen.Frame(box, draw.Bar, draw.BarHover, 1, 9)
	icon := "done"
	ink := draw.Green
	if t.warning {
		icon = "warning"
		ink = draw.Amber
	}

	pen.Icon(icon, draw.Square(box.X+21, box.Y+19, 16), draw.Mix(ink, draw.OnAccent, 0.7))
	for i, line := range lines {
		pen.Text(line, box.X+38, box.Y+19+float32(i)*18, font)
	}
}
