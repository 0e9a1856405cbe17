package panels

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// pickList is the narrow list at the left of a panel, of which one item is picked.
type pickList struct {
	box     fyne.CanvasObject
	drawing *kit.Drawing
	items   []pickItem
	picked  int
	onPick  func(index int)
}

type pickItem struct {
	title, note string
	count       string
	color       draw.Color // of the count
}

const pickListWidth, pickRow = 220, 44

func newPickList(onPick func(index int)) *pickList {
	l := &pickList{onPick: onPick}
	l.drawing = kit.NewDrawing(0, 0, l.paint)
	l.box = kit.Scroll(l.drawing)
	return l
}

func (l *pickList) set(items []pickItem, picked int) {
	l.items = items
	l.picked = picked
	l.drawing.Minimum.Height = pickRow*float32(len(items)) + 8
	l.box.Refresh()
}

func (l *pickList) paint(f *kit.Frame) {
	for i, item := range l.items {
		row := draw.Rect{X: 6, Y: 4 + pickRow*float32(i), W: f.Area().W - 14, H: pickRow - 2}
		title := draw.Label.In(draw.Ink)
		hovered := f.Zone(kit.Zone{Area: row, Tap: func() { l.onPick(i) }})
		if i == l.picked {
			f.Box(row, draw.Selected, 6)
			title.Color = draw.Blue
		} else if hovered {
			f.Box(row, draw.Backdrop, 6)
		}

		badge := draw.Heading.In(item.color)
		left := row.Right() - 6 - draw.PillWidth(item.count, badge)
		f.Text(title.Fit(kit.OneLine(item.title), left-row.X-12), row.X+8, row.Y+13, title)
		f.Pill(item.count, left, row.Y+13, badge, draw.Tint(item.color), nil)
		f.Text(draw.Caption.Fit(kit.OneLine(item.note), row.W-16), row.X+8, row.Y+31, draw.Caption)
	}
}
