package kit

import (
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/canvas/sketch"
)

// Section is a titled part of a form that can be folded away.
func Section(title string, open bool, body fyne.CanvasObject) *fyne.Container {
	section := Column(6)
	heading := NewDrawing(0, 30, func(f *Frame) {
		area, font, icon := f.Area(), sketch.Heading, "right"
		f.Rule(sketch.Rect{W: area.W, H: 1})
		if f.Zone(Zone{Area: area, Tap: func() {
			SetVisible(body, !body.Visible())
			section.Refresh()
		}}) {
			font.Color = sketch.Ink
		}
		if body.Visible() {
			icon = "down"
		}
		f.Text(strings.ToUpper(title), 0, 20, font)
		f.Icon(icon, sketch.Square(area.W-8, 20, 14), font.Color)
	})
	SetVisible(body, open)
	section.Objects = []fyne.CanvasObject{heading, body}
	return section
}

// Action is an icon that does something.
type Action struct {
	Icon string
	Tap  func()
}

// Icons is a row of small actions.
func Icons(height float32, actions ...Action) *Drawing {
	return NewDrawing(24*float32(len(actions)), height, func(f *Frame) {
		for i, action := range actions {
			f.IconButton(action.Icon, 12+24*float32(i), f.Area().H/2, action.Tap)
		}
	})
}
