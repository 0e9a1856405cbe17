package frame

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Indicator is an icon with the words that go with it.
type Indicator struct {
	Icon  string
	Color draw.Color
	Text  string
}

// Status is what the status bar shows.
type Status struct {
	Validity        Indicator
	Size, LatestRun string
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
	area := f.Area()
	mark := s.status.Validity
	f.Box(area, draw.Backdrop, 0)
	f.Rule(draw.Rect{W: area.W, H: 1})
	if mark.Text != "" {
		f.Zone(kit.Zone{Area: draw.Rect{W: SidebarWidth, H: area.H}, Tap: s.OnValidity})
		f.Icon(mark.Icon, draw.Square(24, y, 14), mark.Color)
		f.Text(mark.Text, 38, y, draw.Caption)
	}
	f.Text(s.status.Size, SidebarWidth+20, y, draw.Caption)
	f.TextBefore(s.status.LatestRun, area.W-18, y, draw.Caption)
}

// BannerState is what the banner says. Without a text there is no banner.
type BannerState struct {
	Indicator
	Detail   string
	Alert    string  // in red, after the detail
	Progress float64 // from 0 to 1; 0 shows no bar
}

// Banner floats over the canvas's corner and tells how the run is going.
type Banner struct {
	kit.Picture
	state BannerState
}

// NewBanner returns the layer, to be stacked over the canvas.
func NewBanner() *Banner {
	b := &Banner{}
	b.Extend(b, b.paint)
	return b
}

// Set changes what is shown.
func (b *Banner) Set(state BannerState) {
	b.state = state
	b.Refresh()
}

func (b *Banner) paint(pen *draw.Pen) {
	const gap = 14
	if b.state.Text == "" {
		return
	}

	title := draw.Label.In(draw.Ink)
	alarm := draw.Label.In(draw.Red)
	box := draw.Rect{X: 16, Y: 14, W: 34 + title.Width(b.state.Text) + gap + 2, H: 32}
	if b.state.Alert != "" {
		box.W += alarm.Width(b.state.Alert) + gap
	}

	detail := draw.Small.Fit(b.state.Detail, pen.Area().W-box.W-2*box.X-gap)
	if detail != "" {
		box.W += draw.Small.Width(detail) + gap
	}

	pen.Card(box, draw.Border, 16)
	if b.state.Progress > 0 {
		pen.Box(draw.Rect{X: box.X + 14, Y: box.Bottom() - 4, W: (box.W - 28) * float32(min(b.state.Progress, 1)), H: 3}, draw.Blue, 1.5)
	}

	at := fyne.NewPos(box.X+17, box.Center().Y)
	pen.Box(draw.Square(at.X, at.Y, 20), b.state.Color, 10)
	pen.Icon(b.state.Icon, draw.Square(at.X, at.Y, 14), draw.OnAccent)
	x := pen.Text(b.state.Text, box.X+34, at.Y, title) + gap
	if detail != "" {
		x = pen.Text(detail, x, at.Y, draw.Small) + gap
	}

	pen.Text(b.state.Alert, x, at.Y, alarm)
}
