package kit

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/app/internal/background"
	"stevedore/canvas/draw"
)

// PickerItem is one line of a picker.
type PickerItem struct {
	Icon  string
	Color draw.Color
	Label string
	// Detail follows the label, and is searched too.
	Detail string
	Hint   string // at the right, such as a shortcut
	// Keywords are other words that find it.
	Keywords []string
	// OnlyIfSought keeps it out of the list until something is typed.
	OnlyIfSought bool
	Action       func()
}

// The list keeps its height as it narrows.
const pickerRow, pickerRows, fewestRows, pickerWidth, pickerTop = 36, 10, 4, 600, 72

// picker is a list that narrows as the user types.
type picker struct {
	widget.BaseWidget
	window     fyne.Canvas
	all, shown []PickerItem
	current    int
	list       *List
	content    *fyne.Container
	card       draw.Rect
	query      *Entry
	refocusing background.Job
}

// ShowPicker lets the user pick from a list by typing a few letters.
func ShowPicker(window fyne.Canvas, prompt string, all []PickerItem) {
	f := &picker{window: window, all: all}
	f.ExtendBaseWidget(f)
	f.list = NewList(pickerRow, f.paintRow)
	f.list.EmptyText = "Nothing matches. Try fewer letters, or another word."
	query := NewEntry("", prompt, f.filter)
	f.query = query
	query.InterceptKey = f.handleKey
	keys := NewLabel("↑ ↓ to choose  ·  Enter to take it  ·  Esc to close", draw.Caption.In(draw.Faint))
	f.content = Column(0, Pad(10, 10, query), Grow(f.list.Container), Pad(18, 8, keys))
	f.filter("")
	f.Resize(window.Size())
	window.Overlays().Add(f)
	window.Focus(query)
	f.refocusing.After(0, query.Focus) // if a mouse button's release opened it, Fyne takes the keyboard away again
}

// ranks is the number of results that rank can give for a match.
const ranks = 5

// rank is lower for a better match, and negative for none. Every word of the query must occur.
func (found PickerItem) rank(query string, words []string) int {
	if query == "" && found.OnlyIfSought {
		return -1
	}

	label := strings.ToLower(found.Label)
	holdsAll := func(text string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	switch {
	case strings.TrimSuffix(label, "…") == query:
		return 0
	case strings.HasPrefix(label, query):
		return 1
	case holdsAll(label):
		return 2
	case MatchesKeyword(found.Keywords, query):
		return 3
	case holdsAll(strings.ToLower(label + " " + found.Detail + " " + strings.Join(found.Keywords, " "))):
		return 4
	}
	return -1
}

// MatchesKeyword tells whether a query in lower case is the start of one of the keywords.
func MatchesKeyword(keywords []string, query string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.HasPrefix(strings.ToLower(keyword), query) })
}

func (f *picker) filter(query string) {
	query = strings.ToLower(strings.TrimSpace(query))
	words := strings.Fields(query)
	var byRank [ranks][]PickerItem
	for _, item := range f.all {
		if rank := item.rank(query, words); rank >= 0 {
			byRank[rank] = append(byRank[rank], item)
		}
	}

	f.shown = slices.Concat(byRank[:]...)
	f.list.SetCount(len(f.shown))
	f.moveTo(0)
	f.Refresh()
}

func (f *picker) moveTo(index int) {
	f.current = max(min(index, len(f.shown)-1), 0)
	f.list.Reveal(f.current)
}

func (f *picker) handleKey(key *fyne.KeyEvent) bool {
	steps := map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -pickerRows, fyne.KeyPageDown: pickerRows}
	switch {
	case steps[key.Name] != 0:
		f.moveTo(f.current + steps[key.Name])
	case key.Name == fyne.KeyEscape:
		f.close()
	case IsEnter(key.Name):
		f.choose(f.current)
	default:
		return false
	}
	return true
}

func (f *picker) close() {
	f.refocusing.Cancel()
	f.window.Overlays().Remove(f)
}

func (f *picker) choose(index int) {
	if index < len(f.shown) {
		f.close()
		f.shown[index].Action()
	}
}

func (f *picker) Tapped(e *fyne.PointEvent) {
	if f.card.Contains(e.Position) {
		f.query.Focus()
	} else {
		f.close()
	}
}

func (f *picker) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(f, func(pen *draw.Pen) {
		area := pen.Area()
		height := f.content.MinSize().Height + pickerRow*float32(min(max(len(f.all), fewestRows), pickerRows)-1)
		f.card = draw.Rect{X: (area.W - pickerWidth) / 2, Y: pickerTop, W: pickerWidth, H: height}
		pen.Box(area, draw.Scrim, 0)
		pen.Card(f.card, draw.BorderStrong, 12)
		pen.Place(f.content, f.card)
	}, func() fyne.Size { return fyne.Size{} })
}

func (f *picker) paintRow(frame *Frame, row draw.Rect, index int) {
	found := f.shown[index]
	y := row.Center().Y
	hovered := frame.Zone(Zone{Area: row, Tap: func() { f.choose(index) }})
	if index == f.current {
		frame.Frame(row, draw.Selected, draw.Mix(draw.Blue, draw.Surface, 0.4), 1, 7)
	} else if hovered {
		frame.Box(row, draw.Backdrop, 7)
	}

	frame.Tile(found.Icon, draw.Square(row.X+20, y, 24), found.Color)
	right := frame.TextBefore(found.Hint, row.Right()-12, y, draw.Small.In(draw.Faint)) - 12
	x := frame.Text(draw.Body.Fit(found.Label, right-row.X-42), row.X+42, y, draw.Body) + 10
	if right-x > 40 {
		frame.Text(draw.Small.Fit(found.Detail, right-x), x, y, draw.Small)
	}
}
