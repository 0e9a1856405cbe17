package kit

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/canvas/draw"
)

// Tab is one page of Tabs.
type Tab struct {
	Title   string
	Content fyne.CanvasObject
	Tools   fyne.CanvasObject // at the right of the titles while it is open; may be nil

	badge      string
	badgeColor draw.Color
	isHidden   bool
}

// IsHidden tells whether SetHidden has taken it away.
func (tab *Tab) IsHidden() bool { return tab.isHidden }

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
	t.titles = NewDrawing(0, titlesHeight, t.paint)
	t.bar = container.New(barLayout{t}, t.titles, t.tools)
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
	t.current = tab
	t.tools.Objects = nil
	if tab.Tools != nil {
		t.tools.Add(tab.Tools)
	}
	Replace(t.page, tab.Content)
	t.arrange()
	Call(t.OnChange)
}

// arrange follows a change in the width of the titles or the tools, which may no longer share a line.
func (t *Tabs) arrange() {
	t.bar.Refresh()
	t.Layout.Layout(t.Objects, t.Size())
}

// SetHidden takes a tab other than the first away, or brings it back. If it was open, the first is opened.
func (t *Tabs) SetHidden(tab *Tab, isHidden bool) {
	if tab.isHidden == isHidden {
		return
	}
	tab.isHidden = isHidden
	if tab == t.current {
		t.Open(t.tabs[0])
	}
	t.arrange()
}

func (t *Tabs) shown() []*Tab { return slices.DeleteFunc(slices.Clone(t.tabs), (*Tab).IsHidden) }

// Titles are those of the tabs that are not hidden.
func (t *Tabs) Titles() (titles []string) {
	for _, tab := range t.shown() {
		titles = append(titles, tab.Title)
	}
	return titles
}

// OpenTitled shows the tab with a title.
func (t *Tabs) OpenTitled(title string) { t.Open(t.shown()[slices.Index(t.Titles(), title)]) }

// SetBadge puts a count beside a tab's title, or removes it if the text is empty.
func (t *Tabs) SetBadge(tab *Tab, text string, c draw.Color) {
	if tab.badge == text && tab.badgeColor == c {
		return
	}
	tab.badge = text
	tab.badgeColor = c
	t.arrange()
}

const titlesHeight, toolsHeight, barMargin, titlePadding, leastPadding = 40, 30, 9, 11, 5

// barLayout puts the tools beside the titles or, where they would cover some, under them.
type barLayout struct{ t *Tabs }

func (l barLayout) stacked() bool {
	needed := l.t.titlesWidth(draw.Strong, leastPadding) + l.t.tools.MinSize().Width + 2*barMargin
	return len(l.t.tools.Objects) > 0 && needed > l.t.bar.Size().Width
}

func (l barLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	if l.stacked() {
		return fyne.NewSize(0, titlesHeight+toolsHeight)
	}
	return fyne.NewSize(0, titlesHeight)
}

func (l barLayout) Layout(_ []fyne.CanvasObject, size fyne.Size) {
	width := l.t.tools.MinSize().Width
	titles := draw.Rect{W: size.Width, H: titlesHeight}
	tools := draw.Rect{X: size.Width - width - barMargin, W: width, H: titlesHeight}
	if l.stacked() {
		tools.Y = titlesHeight
		tools.H = toolsHeight
	} else {
		titles.W -= width
	}
	titles.Place(l.t.titles)
	tools.Place(l.t.tools)
}

func (tab *Tab) width(font draw.Font, padding float32) float32 {
	width := draw.Round(font.Width(tab.Title)) + 2*padding
	if tab.badge != "" {
		width += draw.PillWidth(tab.badge, draw.Heading) + 6
	}
	return width
}

func (t *Tabs) titlesWidth(font draw.Font, padding float32) (width float32) {
	for _, tab := range t.shown() {
		width += tab.width(font, padding)
	}
	return width
}

// titleFonts returns smaller ones where the titles would otherwise touch.
func (t *Tabs) titleFonts(room float32) (plain, current draw.Font) {
	if t.titlesWidth(draw.Strong, leastPadding) > room {
		return draw.Small, draw.Small
	}
	return draw.Body, draw.Strong
}

func (t *Tabs) paint(f *Frame) {
	x := float32(barMargin)
	height, room := f.Area().H, f.Area().W-2*barMargin
	plain, current := t.titleFonts(room)
	padding := max(min(titlePadding, draw.Round((room-t.titlesWidth(current, 0))/float32(2*len(t.shown())))), 2)
	for _, tab := range t.shown() {
		area := draw.Rect{X: x, W: tab.width(current, padding), H: height}
		badge := draw.Heading.In(tab.badgeColor)
		if tab.badge != "" {
			f.Pill(tab.badge, area.Right()-padding-draw.PillWidth(tab.badge, badge), height/2, badge, draw.Tint(tab.badgeColor), nil)
		}

		font := plain.In(draw.Muted)
		if f.Zone(Zone{Area: area, Tap: func() { t.Open(tab) }}) {
			font.Color = draw.Ink
		}

		if tab == t.current {
			font = current.In(draw.Blue)
			f.Box(draw.Rect{X: x + padding - 4, Y: height - 2, W: area.W - 2*padding + 8, H: 2}, draw.Blue, 0)
		}

		f.Text(tab.Title, x+padding, height/2, font)
		x = area.Right()
	}
}
