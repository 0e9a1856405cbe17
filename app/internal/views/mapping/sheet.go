package mapping

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

const (
	rowPitch   = 32
	inputWidth = 250
	linesWidth = 130
)

func inputArea(i int) draw.Rect {
	return draw.Rect{Y: float32(i) * rowPitch, W: inputWidth, H: rowPitch - 4}
}

func outputArea(i int, width float32) draw.Rect {
	const left, scrollBar = inputWidth + linesWidth, 12
	return draw.Rect{X: left, Y: float32(i) * rowPitch, W: width - left - scrollBar, H: rowPitch - 4}
}

// outputColumns splits an output's line into its name, type, expression, sample and mark.
func outputColumns(area draw.Rect) (parts [5]draw.Rect) {
	x := area.X + 14
	for i, share := range [...]float32{0.19, 0.14, 0.26, 0.18, 0.23} {
		width := share * (area.W - 14)
		parts[i] = draw.Rect{X: x, Y: area.Y, W: width - 10, H: area.H}
		x += width
	}
	return parts
}

func (e *Editor) paintHeadings(pen *draw.Pen) {
	input := "INPUT"
	titles := [...]string{"OUTPUT", "TYPE", "EXPRESSION", "FIRST RESULT"}
	if e.pairsOnly() {
		input = "STREAM FIELD"
		titles[0] = "TABLE FIELD"
		titles[2] = "FILLED FROM"
	}
	pen.Text(input, 10, 10, draw.Heading)
	parts := outputColumns(outputArea(0, pen.Area().W))
	for i, title := range titles {
		pen.Text(title, parts[i].X, 10, draw.Heading)
	}
}

func (e *Editor) paintSheet(f *kit.Frame) {
	width := f.Area().W
	if len(e.input) == 0 {
		kit.PaintEmptyText(f.Pen, draw.Rect{W: inputWidth, H: 140}, e.noInput)
	}

	if len(e.lines) == 0 {
		area := outputArea(0, width)
		area.H = 140
		kit.PaintEmptyText(f.Pen, area, cmp.Or(e.noTable, "Drag an input here, or press Match by name."))
	}

	for i, v := range e.checks {
		for _, source := range v.sources {
			stroke := draw.Stroke{Color: draw.Wire, Width: 1.5}
			if i == e.selected {
				stroke = draw.Stroke{Color: draw.Blue, Width: 2}
			}
			f.Curve(draw.Across(outlet(source), fyne.NewPos(inputWidth+linesWidth, outputArea(i, width).Center().Y), 24), stroke)
		}
	}

	for i := range e.input {
		e.paintInput(f, i)
	}

	for i := range e.lines {
		e.paintOutput(f, i)
	}

	if e.dragged >= 0 {
		f.Curve(draw.Across(outlet(e.dragged), e.pointer, 24), draw.Stroke{Color: draw.Blue, Width: 2})
	}
}

func outlet(input int) fyne.Position { return fyne.NewPos(inputWidth, inputArea(input).Center().Y) }

func paintPort(pen *draw.Pen, x, y float32, rim draw.Color) {
	pen.Frame(draw.Square(x, y, 10), draw.Surface, rim, 1.5, 5)
}

func (e *Editor) paintInput(f *kit.Frame, i int) {
	area := inputArea(i)
	field := e.input[i]
	reach := area
	reach.W += 8
	outline := draw.Border
	y := area.Center().Y
	hovered := f.Zone(kit.Zone{
		Area: reach,
		Drag: func(to fyne.Position) {
			e.dragged = i
			e.pointer = e.sheet.Local(to)
			e.sheet.Refresh()
		},
		Drop: func(at fyne.Position) { e.dropInput(i, e.sheet.Local(at)) },
	})
	if hovered || e.selected >= 0 && slices.Contains(e.checks[e.selected].sources, i) {
		outline = draw.Blue
	}

	f.Frame(area, draw.Backdrop, outline, 1, 6)
	right := f.TextBefore(field.Type.String(), area.Right()-14, y, draw.Caption)
	f.Text(draw.Code.Fit(field.Name, right-18), 10, y, draw.Code)
	paintPort(f.Pen, area.Right(), y, draw.Wire)
}

func (e *Editor) paintOutput(f *kit.Frame, i int) {
	r := e.lines[i]
	v := e.checks[i]
	area := outputArea(i, f.Area().W)
	fill := draw.Surface
	outline := draw.Border
	name := draw.Code
	y := area.Center().Y
	hovered := f.Zone(kit.Zone{Area: area, Tap: func() { e.selectRow(i) }})
	switch {
	case i == e.selected || e.dragged >= 0 && area.Contains(e.pointer):
		fill = draw.Selected
		outline = draw.Blue
	case hovered:
		fill = draw.Backdrop
	}

	f.Frame(area, fill, outline, 1, 6)
	source := kit.OneLine(r.expression())
	sourceFont := draw.Code.In(draw.Muted)
	switch {
	case r.unmapped:
		name.Color = draw.Faint
		source = "in the table, not mapped"
		sourceFont = draw.Small.In(draw.Faint)
	case r.item < 0:
		source = "kept from the input"
		sourceFont = draw.Small.In(draw.Faint)
	}

	parts := outputColumns(area)
	f.Text(name.Fit(r.name, parts[0].W), parts[0].X, y, name)
	f.Text(draw.Caption.Fit(v.resultType, parts[1].W), parts[1].X, y, draw.Caption)
	f.Text(sourceFont.Fit(source, parts[2].W), parts[2].X, y, sourceFont)
	if len(v.samples) > 0 {
		v.samples[0].Paint(f.Pen, parts[3])
	}

	if v.label != "" {
		label := kit.Cell{Text: v.label, Icon: "fail", Color: draw.Red}
		if v.problem.Warning {
			label.Icon = "warning"
			label.Color = draw.Amber
		}
		label.Paint(f.Pen, parts[4])
	}

	paintPort(f.Pen, area.X, y, draw.Wire)
}

func (e *Editor) paintSamples(pen *draw.Pen) {
	const labelWidth = 110
	area := pen.Area()
	pen.Text("Sample results", 0, area.H/2, draw.Label)
	if e.selected < 0 {
		return
	}

	samples := e.checks[e.selected].samples
	if len(samples) == 0 {
		pen.Text(draw.Small.Fit(e.noSamples, area.W-labelWidth), labelWidth, area.H/2, draw.Small.In(draw.Faint))
	}

	for i, sample := range samples {
		width := (area.W - labelWidth) / float32(len(samples))
		box := draw.Rect{X: labelWidth + float32(i)*width, W: width - 6, H: area.H}
		pen.Box(box, draw.Backdrop, 6)
		sample.Paint(pen, draw.Rect{X: box.X + 10, W: box.W - 20, H: box.H})
	}
}
