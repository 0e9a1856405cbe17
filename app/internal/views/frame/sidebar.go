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
	Operations  *OperationsLink
	Scripts     *ScriptList
	Connections *NameList
	Palette     *Palette
	Databases   *dbbrowser.Tree

	tabs                  *kit.Tabs
	components, databases kit.Tab
}

// NewSidebar returns a sidebar that offers these components. It keeps the height of the list of scripts in scriptsHeight.
func NewSidebar(specs []*components.Spec, scriptsHeight *float32) *Sidebar {
	s := &Sidebar{
		Operations:  newOperationsLink(),
		Scripts:     newScriptList(),
		Connections: newNameList("CONNECTIONS", "table-out", "Add a connection", 2),
		Palette:     newPalette(specs),
		Databases:   dbbrowser.New(),
	}
	s.components = kit.Tab{Title: "Components", Content: s.Palette.box}
	s.databases = kit.Tab{Title: "Databases", Content: s.Databases.Container}
	s.tabs = kit.NewTabs(&s.components, &s.databases)
	const leastScripts, leastPalette = 70, 230
	pane := kit.Pane{Edge: kit.Top, Extent: scriptsHeight, Usual: s.Scripts.usualHeight, Least: leastScripts, LeastRest: leastPalette}
	lists := pane.Dock(s.Scripts.box, s.tabs.Container)
	s.CanvasObject = kit.Column(0, s.Operations.Drawing, kit.Grow(lists), kit.Rule(), s.Connections.box)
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
func (s *Sidebar) Set(scripts []Script, connections []Entry) {
	if !slices.Equal(scripts, s.Scripts.scripts) || !slices.Equal(connections, s.Connections.entries) {
		s.Scripts.set(scripts)
		s.Connections.set(connections)
		s.Refresh()
	}
}

// Entry is one line of a NameList.
type Entry struct{ Name, Note string }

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
	heading := listHeading(title, func() { s.OnAdd() })
	s.list = kit.NewDrawing(0, nameListRow, s.paint)
	s.spacer = kit.NewPicture(0, nameListRow, func(*draw.Pen) {})
	s.box = kit.Pad(0, 6, kit.Column(0, heading, container.NewStack(s.spacer, kit.Scroll(s.list))))
	return s
}

func listHeading(title string, add func()) *kit.Drawing {
	return kit.NewDrawing(0, nameListRow, func(f *kit.Frame) {
		f.Text(title, 18, nameListRow/2, draw.Heading)
		f.IconButton("plus", f.Area().W-22, nameListRow/2, add)
	})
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
		y := row.Center().Y
		hovered := f.Zone(kit.Zone{
			Area: row,
			Tap:  func() { s.OnOpen(entry.Name) },
			Menu: func(at fyne.Position) { s.OnMenu(entry.Name, at) },
		})
		if hovered {
			f.Box(row, draw.Backdrop, 6)
		}

		f.Icon(s.icon, draw.Square(25, y, 15), draw.Faint)
		right := f.TextBefore(entry.Note, row.Right()-8, y, draw.Caption.In(draw.Faint))
		f.Text(draw.Body.Fit(entry.Name, right-44), 40, y, draw.Body)
		row.Y += nameListRow
	}
}
