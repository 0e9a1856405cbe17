package kit

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// Section is a titled part of a form that can be folded away.
func Section(title string, open bool, body fyne.CanvasObject) *fyne.Container {
	heading := &sectionHeading{title: strings.ToUpper(title), body: body}
	section := Column(6)
	heading.extend(heading, func() {
		SetVisible(body, !body.Visible())
		section.Refresh()
	})
	SetVisible(body, open)
	section.Objects = []fyne.CanvasObject{heading, body}
	return section
}

type sectionHeading struct {
	control
	title string
	body  fyne.CanvasObject
}

func (h *sectionHeading) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(h, func(pen *draw.Pen) {
		area := pen.Area()
		font := draw.Heading
		icon := "right"
		pen.Rule(draw.Rect{W: area.W, H: 1})
		if h.focused {
			pen.Frame(draw.Rect{X: -6, Y: 9, W: area.W + 12, H: 21}, nil, draw.Blue, 1, 5)
		}
		if h.hovered || h.focused {
			font.Color = draw.Ink
		}
		if h.body.Visible() {
			icon = "down"
		}

		pen.Text(h.title, 0, 20, font)
		pen.Icon(icon, draw.Square(area.W-8, 20, 14), font.Color)
	}, func() fyne.Size { return fyne.NewSize(0, 30) })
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

// Unfold opens the sections in root that hide a target, and reports whether root holds it.
func Unfold(root, target fyne.CanvasObject) bool {
	box, isContainer := root.(*fyne.Container)
	if root == target || !isContainer {
		return root == target
	}
	if !slices.ContainsFunc(box.Objects, func(child fyne.CanvasObject) bool { return Unfold(child, target) }) {
		return false
	}

	if heading, isSection := box.Objects[0].(*sectionHeading); isSection && !heading.body.Visible() {
		heading.press()
	}
	return true
}
