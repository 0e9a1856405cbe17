package kit

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/background"
	"stevedore/canvas/draw"
)

const tipDelay = 600 * time.Millisecond

// iconTips explain the small icons that mean the same wherever they stand.
var iconTips = map[string]string{
	"trash": "Remove this", "variables": "Use a variable or an expression", "folder": "Choose a file from a folder",
	"fit": "Edit in a larger window", "refresh": "Read it again", "plus": "Add another", "help": "Read this component's reference (F1)",
}

// tips is the layer that shows tooltips, which Fyne lacks. An overlay would take the mouse.
type tips struct {
	Picture
	text  string
	about draw.Rect
	timer background.Job
}

// WithTips stacks a window's layers under one for tooltips. The result must be the window's content.
func WithTips(layers ...fyne.CanvasObject) *fyne.Container {
	t := &tips{}
	t.Extend(t, t.paint)
	return container.NewStack(append(layers, t)...)
}

// ShowTip explains a part of an object, once the pointer has rested. An empty text takes the tip away.
func ShowTip(o fyne.CanvasObject, part draw.Rect, text string) {
	window := CanvasOf(o)
	root, stacked := window.Content().(*fyne.Container)
	if !stacked || len(root.Objects) == 0 {
		return
	}

	t, found := root.Objects[len(root.Objects)-1].(*tips)
	if !found {
		return
	}

	t.timer.Cancel()
	if t.text != "" {
		t.text = ""
		t.Refresh()
	}

	if text == "" {
		return
	}

	t.timer.After(tipDelay, func() {
		if window.Overlays().Top() == nil {
			origin := absolute(o)
			t.text = text
			t.about = draw.Rect{X: origin.X + part.X, Y: origin.Y + part.Y, W: part.W, H: part.H}
			t.Refresh()
		}
	})
}

func (t *tips) paint(pen *draw.Pen) {
	if t.text == "" {
		return
	}

	font := draw.Small.In(draw.OnAccent)
	area := pen.Area()
	lines := font.Wrap(t.text, 320)
	box := draw.Rect{Y: t.about.Bottom() + 8, H: float32(len(lines))*17 + 12}
	for _, line := range lines {
		box.W = max(box.W, font.Width(line)+20)
	}

	box.X = max(min(t.about.Center().X-box.W/2, area.W-box.W-6), 6)
	if box.Bottom() > area.H {
		box.Y = t.about.Y - box.H - 8
	}

	pen.Frame(box, draw.BarRaised, draw.BarHover, 1, 6)
	for i, line := range lines {
		pen.Text(line, box.X+10, box.Y+14+float32(i)*17, font)
	}
}
