package frame

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/views/dbbrowser"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
)

// SidebarWidth is the sidebar's width until the user changes it.
const SidebarWidth = 222

// Sidebar holds the project's scripts, the palette or the database browser, and the project's connections.
type Sidebar struct {
	fyne.CanvasObject
	Scripts, Connections *NameList
	Palette              *Palette
	Databases            *dbbrowser.Tree

	tabs                  *kit.Tabs
	components, databases kit.Tab
}

// NewSidebar returns a sidebar that offers these components.
func NewSidebar(specs []*components.Spec) *Sidebar {
	s := &Sidebar{
		Scripts:     newNameList("SCRIPTS", "script", "Add a script", 5),
		Connections: newNameList("CONNECTIONS", "table-out", "Add a connection", 3),
		Palette:     newPalette(specs),
		Databases:   dbbrowser.New(),
	}
	s.components = kit.Tab{Title: "Components", Content: s.Palette.box}
	s.databases = kit.Tab{Title: "Databases", Content: s.Databases.Container}
	s.tabs = kit.NewTabs(&s.components, &s.databases)
	s.CanvasObject = kit.Column(0, s.Scripts.box, kit.Rule(), kit.Grow(s.tabs.Container), kit.Rule(), s.Connections.box)
	return s
}

// FindComponent shows the palette, and gives the keyboard to its search.
func (s *Sidebar) FindComponent() {
	s.tabs.Open(&s.components)
	s.Palette.Search.Focus()
}

// ShowDatabases shows the database browser.
func (s *Sidebar) ShowDatabases() { s.tabs.Open(&s.databases) }

// Set changes the lists.
func (s *Sidebar) Set(scripts, connections []Entry) {
	if !slices.Equal(scripts, s.Scripts.entries) || !slices.Equal(connections, s.Connections.entries) {
		s.Scripts.set(scripts)
		s.Connections.set(connections)
		s.Refresh()
	}
}

// Entry is one line of a NameList.
type Entry struct {
	Name, Note string
	Current    bool
}

// NameList is a short list of named things, with a button to add one.
type NameList struct {
	OnAdd  func()
	OnOpen func(name string)
	OnMenu func(name string, at fyne.Position)

	icon, addLabel string
	maxRows        int
	entries        []Entry
	list           *kit.Drawing
	spacer         *kit.Picture
	box            *fyne.Container
}

const nameListRow = 28

func newNameList(title, icon, addLabel string, maxRows int) *NameList {
	s := &NameList{icon: icon, addLabel: addLabel, maxRows: maxRows}
	heading := kit.NewDrawing(0, 28, func(f *kit.Frame) {
		f.Text(title, 18, 14, draw.Heading)
		f.IconButton("plus", f.Area().W-22, 14, func() { s.OnAdd() })
	})
	s.list = kit.NewDrawing(0, nameListRow, s.paint)
	s.spacer = kit.NewPicture(0, nameListRow, func(*draw.Pen) {})
	s.box = kit.Pad(0, 6, kit.Column(0, heading, container.NewStack(s.spacer, kit.Scroll(s.list))))
	return s
}

func (s *NameList) set(entries []Entry) {
	s.entries = entries
	s.list.Minimum.Height = nameListRow * float32(max(len(entries), 1))
	s.spacer.Minimum.Height = min(s.list.Minimum.Height, nameListRow*(float32(s.maxRows)+0.5))
}

func (s *NameList) paint(f *kit.Frame) {
	row := draw.Rect{X: 8, W: f.Area().W - 16, H: nameListRow}
	if len(s.entries) == 0 {
		if f.Zone(kit.Zone{Area: row, Tap: func() { s.OnAdd() }}) {
			f.Box(row, draw.Backdrop, 6)
		}
		f.Text(s.addLabel, 18, nameListRow/2, draw.Body.In(draw.Blue))
	}

	for _, entry := range s.entries {
		font := draw.Body
		ink := draw.Faint
		y := row.Center().Y
		hovered := f.Zone(kit.Zone{
			Area: row,
			Tap:  func() { s.OnOpen(entry.Name) },
			Menu: func(at fyne.Position) { s.OnMenu(entry.Name, at) },
		})
		if entry.Current {
			f.Box(row, draw.Selected, 6)
			font = draw.Strong.In(draw.Blue)
			ink = draw.Blue
		} else if hovered {
			f.Box(row, draw.Backdrop, 6)
		}

		f.Icon(s.icon, draw.Square(25, y, 15), ink)
		right := f.TextBefore(entry.Note, row.Right()-8, y, draw.Caption.In(draw.Faint))
		f.Text(font.Fit(entry.Name, right-44), 40, y, font)
		row.Y += nameListRow
	}
}
