package mapping

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// The filters of the two lists.
const (
	showAll      = "all"
	showUnmapped = "unmapped"
	showLossy    = "lossy"
	showProblems = "problems"
)

const (
	filterWidth    = 150
	headingsHeight = 20
)

func filterOption(value, label string, count int) kit.Option {
	return kit.Option{Value: value, Label: fmt.Sprintf("%s (%d)", label, count)}
}

// tally says how many rows of a list are shown and chosen, if that is not all or one.
func tally(l *list, total int) string {
	switch {
	case len(l.chosen) > 1:
		return fmt.Sprintf("%d selected", len(l.chosen))
	case l.count < total:
		return fmt.Sprintf("%d of %d", l.count, total)
	}
	return ""
}

// inputPane is the left side: the input's columns.
type inputPane struct {
	*fyne.Container
	draft  *draft
	list   *list
	search *searchField
	picker *kit.Select
	tally  *kit.Text

	filter    string
	shown     []int // the input at each place of the list
	names     nameColumn
	noColumns string // what is said while there are none
}

func newInputPane(d *draft, events listEvents, actions ...fyne.CanvasObject) *inputPane {
	p := &inputPane{draft: d, filter: showAll, tally: kit.NewLabel("", draw.Caption)}
	p.list = newList(p.paintRow, events)
	p.list.rowHeight = func() float32 { return p.names.rowHeightIn(p.nameWidth()) }
	narrow := func() {
		p.list.cursor = 0
		p.show(p.selected())
		p.list.selectionChanged()
	}

	p.search = newSearchField("Find an input", p.list, narrow)
	p.picker = kit.NewSelect(nil, showAll, func(filter string) {
		p.filter = filter
		narrow()
		p.list.focus()
	})
	p.picker.Options = p.filters

	title := "INPUT"
	if d.pairsOnly() {
		title = "STREAM FIELD"
	}
	headings := kit.Row(8, kit.Pad(3+rowPadding, 0, kit.NewLabel(title, draw.Heading)), kit.Grow(p.tally), kit.Row(4, actions...))
	p.Container = kit.Column(4,
		kit.Row(6, kit.Grow(p.search.field), kit.Sized(filterWidth, 0, p.picker)), kit.Sized(0, headingsHeight, headings), kit.Grow(p.list))
	return p
}

func (p *inputPane) filters() []kit.Option {
	unmapped := 0
	for _, readers := range p.draft.readers {
		if readers == 0 {
			unmapped++
		}
	}
	return []kit.Option{filterOption(showAll, "All", len(p.draft.readers)), filterOption(showUnmapped, "Unmapped", unmapped)}
}

// selected returns the chosen inputs, from the top.
func (p *inputPane) selected() (inputs []int) {
	for _, place := range p.list.places() {
		inputs = append(inputs, p.shown[place])
	}
	return inputs
}

// placeOf returns -1 for an input that is filtered out.
func (p *inputPane) placeOf(input int) int {
	if place, isShown := slices.BinarySearch(p.shown, input); isShown {
		return place
	}
	return -1
}

// show lists the inputs that pass the search and the filter, and chooses those of them that are given.
func (p *inputPane) show(selected []int) {
	schema := p.draft.input.schema
	var chosen []int
	p.shown = nil
	for i, column := range schema {
		if p.filter == showUnmapped && p.draft.readers[i] > 0 || !p.search.matches(column.Name) {
			continue
		}
		if slices.Contains(selected, i) {
			chosen = append(chosen, len(p.shown))
		}
		p.shown = append(p.shown, i)
	}

	p.list.emptyText = "No input matches."
	if len(schema) == 0 {
		p.list.emptyText = p.noColumns
	}
	p.names = measureNames(schema.Names())
	p.list.reset(len(p.shown), chosen)
	p.picker.Refresh()
}

func (p *inputPane) refresh() {
	p.tally.Set(tally(p.list, len(p.draft.readers)))
	p.list.Refresh()
}

func (p *inputPane) nameWidth() float32 { return min(p.names.widest, insideWidth(p.list.Size().Width)) }

func (p *inputPane) paintRow(pen *draw.Pen, area draw.Rect, place int) {
	column := p.draft.input.schema[p.shown[place]]
	p.names.paint(pen, column.Name, span{width: p.nameWidth()}.in(area), draw.Ink)

	dataType := column.Type.String()
	room := insideWidth(p.list.Size().Width) - p.names.font.Width(column.Name) - columnGap
	if draw.Caption.Width(dataType) <= room {
		pen.TextBefore(dataType, area.Right()-rowPadding, area.Center().Y, draw.Caption)
	}
}
