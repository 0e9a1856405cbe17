package mapping

import (
	"cmp"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/internal/expr"
)

// outputFilters are in the order in which they are offered.
var outputFilters = []struct {
	value, label string
	passes       func(line) bool
}{
	{showAll, "All", func(line) bool { return true }},
	{showUnmapped, "Unmapped", func(l line) bool { return l.unmapped }},
	{showLossy, "May not fit", func(l line) bool { return l.isLossy }},
	{showProblems, "Errors", func(l line) bool { return l.isError() }},
}

// outputPane is the right side: the outputs, and the table's columns that none fills.
type outputPane struct {
	*fyne.Container
	draft    *draft
	list     *list
	search   *searchField
	picker   *kit.Select
	headings *kit.Picture

	filter  string
	shown   []line
	names   nameColumn
	noTable string // why a FieldMap has no table
}

func newOutputPane(d *draft, events listEvents) *outputPane {
	p := &outputPane{draft: d, filter: showAll}
	p.list = newList(p.paintRow, events)
	p.list.rowHeight = func() float32 { return p.names.rowHeightIn(p.columns().name.width) }
	p.headings = kit.NewPicture(0, headingsHeight, p.paintHeadings)
	narrow := func() {
		p.list.cursor = 0
		p.show(keysOf(p.selected()), false)
		p.list.selectionChanged()
	}

	p.search = newSearchField("Find an output, by its name or expression", p.list, narrow)
	if d.pairsOnly() {
		p.search.PlaceHolder = "Find a table field"
	} else {
		p.list.footer = "Drop an input here to add it"
	}
	p.picker = kit.NewSelect(nil, showAll, func(filter string) {
		p.filter = filter
		narrow()
		p.list.focus()
	})
	p.picker.Options = p.filters

	p.Container = kit.Column(4, kit.Row(6, kit.Grow(p.search.field), kit.Sized(filterWidth, 0, p.picker)), p.headings, kit.Grow(p.list))
	return p
}

func (p *outputPane) filters() (options []kit.Option) {
	for _, filter := range outputFilters {
		count := 0
		for _, l := range p.draft.lines {
			if filter.passes(l) {
				count++
			}
		}
		options = append(options, filterOption(filter.value, filter.label, count))
	}
	return options
}

func (p *outputPane) passes(l line) bool {
	for _, filter := range outputFilters {
		if filter.value == p.filter && !filter.passes(l) {
			return false
		}
	}
	return p.search.matches(l.name + " " + l.source)
}

func (p *outputPane) selectedLines() (lines []line) {
	for _, place := range p.list.places() {
		lines = append(lines, p.shown[place])
	}
	return lines
}

func (p *outputPane) selected() (rows []row) {
	for _, l := range p.selectedLines() {
		rows = append(rows, l.row)
	}
	return rows
}

// show lists the lines that pass the search and the filter, and chooses some of them.
// After an edit those stay even if they pass no longer, so that a row does not vanish while it is worked on.
func (p *outputPane) show(selected []rowKey, keepsSelected bool) {
	isSelected := map[rowKey]bool{}
	for _, key := range selected {
		isSelected[key] = true
	}

	var chosen []int
	var names []string
	p.shown = nil
	for _, l := range p.draft.lines {
		names = append(names, l.name)
		if !p.passes(l) && (!keepsSelected || !isSelected[l.key()]) {
			continue
		}
		if isSelected[l.key()] {
			chosen = append(chosen, len(p.shown))
		}
		p.shown = append(p.shown, l)
	}

	p.list.emptyText = "No output matches."
	if len(names) == 0 {
		p.list.emptyText = cmp.Or(p.noTable, "Drag an input here, or press Match by name.")
	}
	p.names = measureNames(names)
	p.list.reset(len(p.shown), chosen)
	p.picker.Refresh()
}

func (p *outputPane) refresh() {
	p.headings.Refresh()
	p.list.Refresh()
}

// outputsAbove counts the outputs that come before a place of the list, with those that are filtered out.
func (p *outputPane) outputsAbove(place int) (count int) {
	for _, l := range p.draft.lines {
		if place < len(p.shown) && l.key() == p.shown[place].key() {
			break
		}
		if !l.unmapped {
			count++
		}
	}
	return count
}

func (p *outputPane) columns() outputColumns { return layOutOutputs(p.list.Size().Width, p.names) }

func (p *outputPane) paintHeadings(pen *draw.Pen) {
	name, expression := "OUTPUT", "EXPRESSION"
	if p.draft.pairsOnly() {
		name, expression = "TABLE FIELD", "FILLED FROM"
	}

	area := draw.Rect{X: 3, H: headingsHeight}
	write := func(title string, column span) float32 {
		if column.width <= 0 {
			return 0
		}
		return pen.Text(title, column.in(area).X, area.Center().Y, draw.Heading)
	}

	c := layOutOutputs(pen.Area().W, p.names)
	end := write(name, c.name)
	pen.Text(tally(p.list, len(p.draft.lines)), end+columnGap, area.Center().Y, draw.Caption)
	write("TYPE", c.dataType)
	write(expression, c.expression)
	write("FIRST RESULT", c.sample)
}

func (p *outputPane) paintRow(pen *draw.Pen, area draw.Rect, place int) {
	l := p.shown[place]
	c := p.columns()
	y := area.Center().Y
	ink := draw.Ink
	if l.unmapped {
		ink = draw.Muted
	}
	p.names.paint(pen, l.name, c.name.in(area), ink)

	if c.dataType.width > 0 {
		pen.Text(draw.Caption.Fit(l.resultType, c.dataType.width), c.dataType.in(area).X, y, draw.Caption)
	}
	source, font := describeSource(l, c.expression.width)
	pen.Text(font.Fit(source, c.expression.width), c.expression.in(area).X, y, font)
	if len(l.samples) > 0 && c.sample.width > 0 {
		l.samples[0].Paint(pen, c.sample.in(area))
	}

	if l.label == "" {
		return
	}
	mark := markOf(l.rowCheck)
	if c.mark.width == markIconWidth {
		pen.Icon(mark.Icon, draw.Square(c.mark.in(area).Center().X, y, 15), mark.Color)
	} else {
		mark.Paint(pen, c.mark.in(area))
	}
}

func markOf(check rowCheck) kit.Cell {
	if check.problem.Warning {
		return kit.Cell{Text: check.label, Icon: "warning", Color: draw.Amber}
	}
	return kit.Cell{Text: check.label, Icon: "fail", Color: draw.Red}
}

// describeSource cuts a long expression in the middle, since long names differ most at their ends.
func describeSource(r line, width float32) (string, draw.Font) {
	quiet := draw.Small.In(draw.Faint)
	switch {
	case r.unmapped:
		return "not mapped", quiet
	case r.item == 0:
		return "kept from the input", quiet
	case r.source == "" && len(r.sources) == 0 && r.isError():
		return "none", quiet
	case r.source == "" || r.source == expr.QuoteColumn(r.name):
		return "same name", quiet
	}

	font := draw.Code.In(draw.Muted)
	text := []rune(kit.OneLine(r.source))
	if room := int(width/font.Width("0000000000")*10) - 1; len(text) > room+1 && room > 0 {
		return string(text[:room/3]) + "…" + string(text[len(text)-(room-room/3):]), font
	}
	return string(text), font
}
