package diagram

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/software"
	"fyne.io/fyne/v2/test"

	"stevedore/canvas"
	"stevedore/canvas/draw"
)

// singleThreadedApp turns off Fyne's thread checks, which would log an error and apply the theme on another goroutine.
type singleThreadedApp struct{ fyne.App }

func (singleThreadedApp) Metadata() fyne.AppMetadata {
	return fyne.AppMetadata{Migrations: map[string]bool{"fyneDo": true}}
}

// Render paints a graph without a display. It replaces Fyne's current app, so it is not for use beside a window.
func Render(g canvas.Graph) image.Image {
	const margin, longestSide = 64, 8000
	fyne.SetCurrentApp(singleThreadedApp{test.NewApp()})
	fyne.CurrentApp().Settings().SetTheme(draw.Theme{})
	board := canvas.NewBoard()
	board.Static = true
	board.SetGraph(g)
	extent := g.Size()
	size := fyne.NewSize(min(max(extent.Width+2*margin, 480), longestSide), min(max(extent.Height+2*margin, 240), longestSide))
	surface := software.NewCanvas()
	surface.SetPadded(false)
	surface.SetContent(board)
	surface.Resize(size)
	board.Fit()
	return surface.Capture()
}
