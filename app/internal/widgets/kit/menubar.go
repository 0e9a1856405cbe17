package kit

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// Menu is a title of a MenuBar. Its items are asked for each time it opens.
type Menu struct {
	Title string
	Items func() []MenuItem
}

// MenuBar is a row of titles that drop menus down. While one is open, the pointer and the arrow keys move to the others.
// Each title's first letter is underlined: the window opens its menu on Alt and that letter.
type MenuBar struct {
	*fyne.Container

	menus   []Menu
	current int
	open    *menu
}

// NewMenuBar returns a bar that is drawn for the dark header.
func NewMenuBar(menus []Menu) *MenuBar {
	bar := &MenuBar{Container: Row(0), menus: menus}
	for i, menu := range menus {
		title := NewButton(menu.Title, "", BarQuiet, func() { bar.Open(i) })
		title.underlinesFirst = true
		bar.Add(title)
	}
	return bar
}

// Open drops down the menu with this index, in place of any other of the bar's.
func (b *MenuBar) Open(index int) {
	if b.open != nil {
		b.open.close()
	}

	b.current = index
	b.open = dropMenu(b.Objects[index], b.menus[index].Items())
	b.open.bar = b
	b.open.current = -1 // a tick here shows a state, and is no place to start from
	b.open.scrollTo(0)
	b.open.Refresh()
}

func (b *MenuBar) step(by int) { b.Open((b.current + by + len(b.menus)) % len(b.menus)) }

// titleArea is where a title lies in the window.
func (b *MenuBar) titleArea(index int) draw.Rect {
	title := b.Objects[index]
	corner := absolute(b.Container).Add(title.Position())
	return draw.Span(corner, corner.Add(title.Size()))
}

func (b *MenuBar) pointAt(pointer fyne.Position) {
	for i := range b.menus {
		if i != b.current && b.titleArea(i).Contains(pointer) {
			b.Open(i)
		}
	}
}
