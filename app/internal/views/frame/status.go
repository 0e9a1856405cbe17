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
