package diagram

import (
	"image"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/software"
	"fyne.io/fyne/v2/test"

	"stevedore/canvas"
	"stevedore/canvas/sketch"
)

// Render paints a graph without a display. It replaces Fyne's current app, so it is not for use beside a window.
func Render(g canvas.Graph) image.Image {
	const margin, longestSide = 64, 8000
	test.NewApp().Settings().SetTheme(sketch.Theme{})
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
