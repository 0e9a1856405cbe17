package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/canvas/sketch"
)

// Tab is one page of Tabs.
type Tab struct {
	Title   string
	Content fyne.CanvasObject
	Tools   fyne.CanvasObject // at the right of the titles while it is open; may be nil

	badge      string
	badgeColor sketch.Color
}

// Tabs shows one of several pages.
type Tabs struct {
	*fyne.Container
	// OnChange reports that another page is open.
	OnChange func()

	tabs        []*Tab
	current     *Tab
	titles      *Drawing
	tools, page *fyne.Container
	bar         *fyne.Container
}

// NewTabs returns tabs with the first one open.
func NewTabs(tabs ...*Tab) *Tabs {
	t := &Tabs{tabs: tabs, tools: Row(0), page: container.NewStack()}
	t.titles = NewDrawing(0, 40, t.paint)
	t.bar = Row(0, Grow(Sized(0, 40, container.NewClip(t.titles))), Pad(8, 0, t.tools))
	t.Container = Column(0, t.bar, Rule(), Grow(t.page))
	t.Open(tabs[0])
	return t
}

// Current is the open tab.
func (t *Tabs) Current() *Tab { return t.current }

// Open shows a tab.
func (t *Tabs) Open(tab *Tab) {
	if tab == t.current {
		return
	}
	t.current, t.tools.Objects = tab, nil
	if tab.Tools != nil {
		t.tools.Add(tab.Tools)
	}
	Replace(t.page, tab.Content)
	t.bar.Refresh()
	call(t.OnChange)
}

// SetBadge puts a count beside a tab's title, or removes it if the text is empty.
func (t *Tabs) SetBadge(tab *Tab, text string, c sketch.Color) {
	tab.badge, tab.badgeColor = text, c
	t.titles.Refresh()
}

func (t *Tabs) paint(f *Frame) {
	const padding = 11
	x, height := float32(9), f.Area().H
	for _, tab := range t.tabs {
		area := sketch.Rect{X: x, W: sketch.Round(sketch.Strong.Width(tab.Title)) + 2*padding, H: height}
		badge := sketch.Heading.In(tab.badgeColor)
		if tab.badge != "" {
			area.W += sketch.PillWidth(tab.badge, badge) + 6
			f.Pill(tab.badge, area.Right()-padding-sketch.PillWidth(tab.badge, badge), height/2, badge, sketch.Tint(tab.badgeColor), nil)
		}
		font := sketch.Body.In(sketch.Muted)
		if f.Zone(Zone{Area: area, Tap: func() { t.Open(tab) }}) {
			font.Color = sketch.Ink
		}
		if tab == t.current {
			font = sketch.Strong.In(sketch.Blue)
			f.Box(sketch.Rect{X: x + padding - 4, Y: height - 2, W: area.W - 2*padding + 8, H: 2}, sketch.Blue, 0)
		}
		f.Text(tab.Title, x+padding, height/2, font)
		x = area.Right()
	}
}
