package kit

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// Segments is a few choices of equal weight, side by side in a form.
type Segments struct {
	control

	labels []string
	on     int
	picked func(index int)
}

// NewSegments returns the control, which reports what the user picks.
func NewSegments(labels []string, on int, picked func(index int)) *Segments {
	s := &Segments{labels: labels, on: on, picked: picked}
	s.extend(s, func() { s.pick((s.on + 1) % len(labels)) })
	return s
}

func (s *Segments) pick(index int) {
	if index != s.on && index >= 0 && index < len(s.labels) {
		s.on = index
		s.Refresh()
		s.picked(index)
	}
}

// Tapped implements fyne.Tappable.
func (s *Segments) Tapped(e *fyne.PointEvent) {
	s.pick(int(e.Position.X / s.Size().Width * float32(len(s.labels))))
}

// TypedKey implements fyne.Focusable.
func (s *Segments) TypedKey(e *fyne.KeyEvent) {
	switch e.Name {
	case fyne.KeyLeft:
		s.pick(s.on - 1)
	case fyne.KeyRight:
		s.pick(s.on + 1)
	default:
		s.control.TypedKey(e)
	}
}

// CreateRenderer implements fyne.Widget.
func (s *Segments) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		area := pen.Area()
		outline := draw.Border
		if s.focused {
			outline = draw.Blue
		}
		pen.Frame(area, draw.Backdrop, outline, 1, 7)

		width := area.W / float32(len(s.labels))
		for i, label := range s.labels {
			cell := draw.Rect{X: width * float32(i), W: width, H: area.H}.Inset(3)
			font := draw.Body.In(draw.Muted)
			if i == s.on {
				pen.Frame(cell, draw.Surface, draw.BorderStrong, 1, 5)
				font = draw.Strong.In(draw.Blue)
			}
			pen.TextAround(font.Fit(label, cell.W-8), cell.Center(), font)
		}
	}
	return draw.NewRenderer(s, paint, func() fyne.Size { return fyne.NewSize(0, controlHeight) })
}
