package mapping

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/sketch"
)

const (
	rowPitch   = 32
	inputWidth = 250
	linesWidth = 130
)

func inputArea(i int) sketch.Rect {
	return sketch.Rect{Y: float32(i) * rowPitch, W: inputWidth, H: rowPitch - 4}
}

func outputArea(i int, width float32) sketch.Rect {
	const left, scrollBar = inputWidth + linesWidth, 12
	return sketch.Rect{X: left, Y: float32(i) * rowPitch, W: width - left - scrollBar, H: rowPitch - 4}
}

// outputColumns splits an output's line into its name, type, expression, sample and mark.
func outputColumns(area sketch.Rect) (parts [5]sketch.Rect) {
	x := area.X + 14
	for i, share := range [...]float32{0.19, 0.14, 0.26, 0.18, 0.23} {
		width := share * (area.W - 14)
		parts[i] = sketch.Rect{X: x, Y: area.Y, W: width - 10, H: area.H}
		x += width
	}
	return parts
}

func (e *Editor) paintHeadings(pen *sketch.Pen) {
	input := "INPUT"
	titles := [...]string{"OUTPUT", "TYPE", "EXPRESSION", "FIRST RESULT"}
	if e.pairsOnly() {
		input, titles[0], titles[2] = "STREAM FIELD", "TABLE FIELD", "FILLED FROM"
	}
	pen.Text(input, 10, 10, sketch.Heading)
	parts := outputColumns(outputArea(0, pen.Area().W))
	for i, title := range titles {
		pen.Text(title, parts[i].X, 10, sketch.Heading)
	}
}

func (e *Editor) paintSheet(f *kit.Frame) {
	width := f.Area().W
	if len(e.input) == 0 {
		kit.PaintAdvice(f.Pen, sketch.Rect{W: inputWidth, H: 140}, e.noInput)
	}
	if len(e.lines) == 0 {
		area := outputArea(0, width)
		area.H = 140
		kit.PaintAdvice(f.Pen, area, cmp.Or(e.noTable, "Drag an input here, or press Match by name."))
	}
	for i, v := range e.verdicts {
		for _, source := range v.sources {
			stroke := sketch.Stroke{Color: sketch.Wire, Width: 1.5}
			if i == e.selected {
				stroke = sketch.Stroke{Color: sketch.Blue, Width: 2}
			}
			f.Curve(sketch.Across(outlet(source), fyne.NewPos(inputWidth+linesWidth, outputArea(i, width).Center().Y), 24), stroke)
		}
	}
	for i := range e.input {
		e.paintInput(f, i)
	}
	for i := range e.lines {
		e.paintOutput(f, i)
	}
	if e.dragged >= 0 {
		f.Curve(sketch.Across(outlet(e.dragged), e.pointer, 24), sketch.Stroke{Color: sketch.Blue, Width: 2})
	}
}

func outlet(input int) fyne.Position { return fyne.NewPos(inputWidth, inputArea(input).Center().Y) }

func paintPort(pen *sketch.Pen, x, y float32, rim sketch.Color) {
	pen.Frame(sketch.Square(x, y, 10), sketch.Surface, rim, 1.5, 5)
}

func (e *Editor) paintInput(f *kit.Frame, i int) {
	area, field := inputArea(i), e.input[i]
	reach := area
	reach.W += 8
	outline, y := sketch.Border, area.Center().Y
	hovered := f.Zone(kit.Zone{
		Area: reach,
		Drag: func(to fyne.Position) {
			e.dragged, e.pointer = i, e.sheet.Local(to)
			e.sheet.Refresh()
		},
		Drop: func(at fyne.Position) { e.dropInput(i, e.sheet.Local(at)) },
	})
	if hovered || e.selected >= 0 && slices.Contains(e.verdicts[e.selected].sources, i) {
		outline = sketch.Blue
	}
	f.Frame(area, sketch.Backdrop, outline, 1, 6)
	right := f.TextBefore(field.Type.String(), area.Right()-14, y, sketch.Caption)
	f.Text(sketch.Code.Fit(field.Name, right-18), 10, y, sketch.Code)
	paintPort(f.Pen, area.Right(), y, sketch.Wire)
}

func (e *Editor) paintOutput(f *kit.Frame, i int) {
	r := e.lines[i]
	v := e.verdicts[i]
	area := outputArea(i, f.Area().W)
	fill := sketch.Surface
	outline := sketch.Border
	name := sketch.Code
	y := area.Center().Y
	hovered := f.Zone(kit.Zone{Area: area, Tap: func() { e.selectRow(i) }})
	switch {
	case i == e.selected || e.dragged >= 0 && area.Contains(e.pointer):
		fill, outline = sketch.Selected, sketch.Blue
	case hovered:
		fill = sketch.Backdrop
	}
	f.Frame(area, fill, outline, 1, 6)
	source := kit.OneLine(r.expression())
	sourceFont := sketch.Code.In(sketch.Muted)
	switch {
	case r.unmapped:
		name.Color = sketch.Faint
		source = "in the table, not mapped"
		sourceFont = sketch.Small.In(sketch.Faint)
	case r.item < 0:
		source = "kept from the input"
		sourceFont = sketch.Small.In(sketch.Faint)
	}
	parts := outputColumns(area)
	f.Text(name.Fit(r.name, parts[0].W), parts[0].X, y, name)
	f.Text(sketch.Caption.Fit(v.resultType, parts[1].W), parts[1].X, y, sketch.Caption)
	f.Text(sourceFont.Fit(source, parts[2].W), parts[2].X, y, sourceFont)
	if len(v.samples) > 0 {
		v.samples[0].Paint(f.Pen, parts[3])
	}
	if v.mark != "" {
		mark := kit.Cell{Text: v.mark, Icon: "fail", Color: sketch.Red}
		if v.problem.Warning {
			mark.Icon, mark.Color = "warning", sketch.Amber
		}
		mark.Paint(f.Pen, parts[4])
	}
	paintPort(f.Pen, area.X, y, sketch.Wire)
}

func (e *Editor) paintSamples(pen *sketch.Pen) {
	const labelWidth = 110
	area := pen.Area()
	pen.Text("Sample results", 0, area.H/2, sketch.Label)
	if e.selected < 0 {
		return
	}
	samples := e.verdicts[e.selected].samples
	if len(samples) == 0 {
		pen.Text(sketch.Small.Fit(e.noSamples, area.W-labelWidth), labelWidth, area.H/2, sketch.Small.In(sketch.Faint))
	}
	for i, sample := range samples {
		width := (area.W - labelWidth) / float32(len(samples))
		box := sketch.Rect{X: labelWidth + float32(i)*width, W: width - 6, H: area.H}
		pen.Box(box, sketch.Backdrop, 6)
		sample.Paint(pen, sketch.Rect{X: box.X + 10, W: box.W - 20, H: box.H})
	}
}
