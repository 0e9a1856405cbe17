package frame

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Mark is an icon with the words that go with it.
type Mark struct {
	Icon  string
	Color draw.Color
	Text  string
}

// Status is what the status bar shows.
type Status struct {
	Validity     Mark
	Size, Latest string
}

// StatusBar is the strip at the bottom of the window.
type StatusBar struct {
	fyne.CanvasObject
	// OnValidity reports a click on the script's validity.
	OnValidity func()
	status     Status
}

// NewStatusBar returns an empty status bar.
func NewStatusBar() *StatusBar {
	s := &StatusBar{}
	s.CanvasObject = kit.NewDrawing(0, 28, s.paint)
	return s
}

// Set changes what is shown.
func (s *StatusBar) Set(status Status) {
	s.status = status
	s.Refresh()
}

func (s *StatusBar) paint(f *kit.Frame) {
	const y = 14
	area, mark := f.Area(), s.status.Validity
	f.Box(area, draw.Backdrop, 0)
	f.Rule(draw.Rect{W: area.W, H: 1})
	if mark.Text != "" {
		f.Zone(kit.Zone{Area: draw.Rect{W: SidebarWidth, H: area.H}, Tap: s.OnValidity})
		f.Icon(mark.Icon, draw.Square(24, y, 14), mark.Color)
		f.Text(mark.Text, 38, y, draw.Caption)
	}
	f.Text(s.status.Size, SidebarWidth+20, y, draw.Caption)
	f.TextBefore(s.status.Latest, area.W-18, y, draw.Caption)
}

// News is what the banner says. Without a text there is no banner.
type News struct {
	Mark
	Detail   string
	Alarm    string  // in red, after the detail
	Progress float64 // from 0 to 1; 0 shows no bar
}

// Banner floats over the canvas's corner and tells how the run is going.
type Banner struct {
	kit.Picture
	news News
}

// NewBanner returns the layer, to be stacked over the canvas.
func NewBanner() *Banner {
	b := &Banner{}
	b.Extend(b, b.paint)
	return b
}

// Set changes what is shown.
func (b *Banner) Set(news News) {
	b.news = news
	b.Refresh()
}

func (b *Banner) paint(pen *draw.Pen) {
	const gap = 14
	if b.news.Text == "" {
		return
	}
	title := draw.Label.In(draw.Ink)
	alarm := draw.Label.In(draw.Red)
	box := draw.Rect{X: 16, Y: 14, W: 34 + title.Width(b.news.Text) + gap + 2, H: 32}
	if b.news.Alarm != "" {
		box.W += alarm.Width(b.news.Alarm) + gap
	}
	detail := draw.Small.Fit(b.news.Detail, pen.Area().W-box.W-2*box.X-gap)
	if detail != "" {
		box.W += draw.Small.Width(detail) + gap
	}
	pen.Card(box, draw.Border, 16)
	if b.news.Progress > 0 {
		pen.Box(draw.Rect{X: box.X + 14, Y: box.Bottom() - 4, W: (box.W - 28) * float32(min(b.news.Progress, 1)), H: 3}, draw.Blue, 1.5)
	}
	at := fyne.NewPos(box.X+17, box.Center().Y)
	pen.Box(draw.Square(at.X, at.Y, 20), b.news.Color, 10)
	pen.Icon(b.news.Icon, draw.Square(at.X, at.Y, 14), draw.OnAccent)
	x := pen.Text(b.news.Text, box.X+34, at.Y, title) + gap
	if detail != "" {
		x = pen.Text(detail, x, at.Y, draw.Small) + gap
	}
	pen.Text(b.news.Alarm, x, at.Y, alarm)
}
