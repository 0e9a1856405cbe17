package frame

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/sketch"
)

// Mark is an icon with the words that go with it.
type Mark struct {
	Icon  string
	Color sketch.Color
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
	f.Box(area, sketch.Backdrop, 0)
	f.Rule(sketch.Rect{W: area.W, H: 1})
	if mark.Text != "" {
		f.Zone(kit.Zone{Area: sketch.Rect{W: SidebarWidth, H: area.H}, Tap: s.OnValidity})
		f.Icon(mark.Icon, sketch.Square(24, y, 14), mark.Color)
		f.Text(mark.Text, 38, y, sketch.Caption)
	}
	f.Text(s.status.Size, SidebarWidth+20, y, sketch.Caption)
	f.TextBefore(s.status.Latest, area.W-18, y, sketch.Caption)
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

func (b *Banner) paint(pen *sketch.Pen) {
	const gap = 14
	if b.news.Text == "" {
		return
	}
	title := sketch.Label.In(sketch.Ink)
	alarm := sketch.Label.In(sketch.Red)
	box := sketch.Rect{X: 16, Y: 14, W: 34 + title.Width(b.news.Text) + gap + 2, H: 32}
	if b.news.Alarm != "" {
		box.W += alarm.Width(b.news.Alarm) + gap
	}
	detail := sketch.Small.Fit(b.news.Detail, pen.Area().W-box.W-2*box.X-gap)
	if detail != "" {
		box.W += sketch.Small.Width(detail) + gap
	}
	pen.Card(box, sketch.Border, 16)
	if b.news.Progress > 0 {
		pen.Box(sketch.Rect{X: box.X + 14, Y: box.Bottom() - 4, W: (box.W - 28) * float32(min(b.news.Progress, 1)), H: 3}, sketch.Blue, 1.5)
	}
	at := fyne.NewPos(box.X+17, box.Center().Y)
	pen.Box(sketch.Square(at.X, at.Y, 20), b.news.Color, 10)
	pen.Icon(b.news.Icon, sketch.Square(at.X, at.Y, 14), sketch.OnAccent)
	x := pen.Text(b.news.Text, box.X+34, at.Y, title) + gap
	if detail != "" {
		x = pen.Text(detail, x, at.Y, sketch.Small) + gap
	}
	pen.Text(b.news.Alarm, x, at.Y, alarm)
}
