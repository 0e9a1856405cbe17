// Package screen reads the text that a window shows, so that tests find their way as a user does: by what is written.
package screen

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/test"

	"stevedore/canvas/draw"
)

// Item is a piece of text, or a widget, and the part of the window where it can be seen.
type Item struct {
	Text   string
	Area   draw.Rect
	Widget fyne.Widget `json:"-"`
}

// Read lists, from back to front, what is in reach: the top dialog or menu if there is one, or else the content.
func Read(window fyne.Canvas) []Item {
	root := window.Overlays().Top()
	if root == nil {
		root = window.Content()
	}
	return collect(nil, root, fyne.Position{}, draw.Fill(window.Size()))
}

// Outlet is where a card's lone outlet lies at 100% zoom, given the area of its title.
func Outlet(title draw.Rect) fyne.Position { return fyne.NewPos(title.X+116, title.Center().Y+22) }

// appendText joins a text to one that it touches, as the coloured parts of a line of code do.
func appendText(items []Item, next Item) []Item {
	if len(items) > 0 {
		last := &items[len(items)-1]
		if gap := next.Area.X - last.Area.Right(); last.Text != "" && last.Area.Y == next.Area.Y && max(gap, -gap) < 1.5 {
			last.Text += next.Text
			last.Area = last.Area.Union(next.Area)
			return items
		}
	}
	return append(items, next)
}

func collect(items []Item, o fyne.CanvasObject, origin fyne.Position, clip draw.Rect) []Item {
	if o == nil || !o.Visible() {
		return items
	}

	origin = origin.Add(o.Position())
	area := draw.Rect{X: origin.X, Y: origin.Y, W: o.Size().Width, H: o.Size().Height}.Intersect(clip)
	var children []fyne.CanvasObject
	switch o := o.(type) {
	case *canvas.Text:
		if o.Text != "" && area.W > 0 && area.H > o.Size().Height/2 {
			items = appendText(items, Item{Text: o.Text, Area: area})
		}
	case *fyne.Container:
		children = o.Objects
	case fyne.Widget:
		items = append(items, Item{Area: area, Widget: o})
		children = test.WidgetRenderer(o).Objects()
	}

	switch o.(type) {
	case fyne.Scrollable, *container.Clip:
		clip = area
	}

	for _, child := range children {
		items = collect(items, child, origin, clip)
	}

	return items
}
