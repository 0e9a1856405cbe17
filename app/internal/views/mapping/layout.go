package mapping

import (
	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

// This file shares out the dialog's width. Names come first: they are never cut, and the other columns make room for them.

const (
	rowPadding = 9
	typeWidth  = 84
	columnGap  = 10
	nameLine   = 16 // the height that each further line of a name adds to a row
)

// nameColumn is how the names of one list are written.
type nameColumn struct {
	font   draw.Font
	widest float32
}

// measureNames takes a narrower font than that of code for long names.
func measureNames(names []string) nameColumn {
	const longestInCode = 290
	column := nameColumn{font: draw.Code, widest: widest(names, draw.Code)}
	if column.widest > longestInCode {
		column.font = draw.Small.In(draw.Ink)
		column.widest = widest(names, column.font)
	}
	return column
}

func widest(names []string, font draw.Font) (width float32) {
	for _, name := range names {
		width = max(width, font.Width(name))
	}
	return draw.Round(width + 1)
}

// linesIn returns how many lines the widest name takes in some width.
func (c nameColumn) linesIn(width float32) int {
	const most, wasted = 4, 0.8 // a line that breaks at a space is not full
	if c.widest <= width {
		return 1
	}
	return min(int(c.widest/max(width*wasted, 1))+1, most)
}

func (c nameColumn) rowHeightIn(width float32) float32 {
	return plainRowHeight + nameLine*float32(c.linesIn(width)-1)
}

func (c nameColumn) paint(pen *draw.Pen, name string, area draw.Rect, ink draw.Color) {
	lines := []string{name}
	if c.font.Width(name) > area.W {
		lines = c.font.WrapAtMost(name, area.W, c.linesIn(area.W))
	}
	for i, text := range lines {
		pen.Text(text, area.X, area.Center().Y+nameLine*(float32(i)-float32(len(lines)-1)/2), c.font.In(ink))
	}
}

// insideWidth is what is left for the columns of a list of some width.
func insideWidth(listWidth float32) float32 { return listWidth - 3 - scrollBarWidth - 2*rowPadding }

// span is the left edge and the width of a column in a row. One with no width is left out.
type span struct{ x, width float32 }

func (s span) in(row draw.Rect) draw.Rect {
	return draw.Rect{X: row.X + rowPadding + s.x, Y: row.Y, W: s.width, H: row.H}
}

type outputColumns struct{ name, dataType, expression, sample, mark span }

const markIconWidth = 16

func layOutOutputs(listWidth float32, names nameColumn) (c outputColumns) {
	const leastName, leastExpression, markWidth = 130, 130, 150
	width := insideWidth(listWidth)
	c.name.width = min(max(names.widest, leastName), width-leastExpression-markIconWidth-2*columnGap)
	c.mark.width = markIconWidth

	spare := width - c.name.width - leastExpression - markIconWidth - 2*columnGap
	if spare >= typeWidth+columnGap {
		c.dataType.width = typeWidth
		spare -= typeWidth + columnGap
	}
	if spare >= markWidth+60 {
		c.mark.width = markWidth
		spare -= markWidth - markIconWidth
	}
	if spare >= 190 {
		c.sample.width = draw.Round(spare * 0.5)
		spare -= c.sample.width + columnGap
	}
	c.expression.width = leastExpression + spare

	var x float32
	for _, column := range []*span{&c.name, &c.dataType, &c.expression, &c.sample, &c.mark} {
		column.x = x
		if column.width > 0 {
			x += column.width + columnGap
		}
	}
	return c
}

// sidesLayout puts one object on the side of the inputs and one on that of the outputs. A third lies over the whole.
type sidesLayout struct{ inputs *inputPane }

func (l sidesLayout) widths(total float32) (left, between float32) {
	const least, roomy = 320, 400
	wanted := l.inputs.names.widest + columnGap + typeWidth - insideWidth(0)
	left = draw.Round(min(max(wanted, least), total*0.44))
	if left > roomy {
		return left, 40
	}
	return left, 80
}

func (l sidesLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	left, between := l.widths(size.Width)
	draw.Rect{W: left, H: size.Height}.Place(objects[0])
	draw.Rect{X: left + between, W: size.Width - left - between, H: size.Height}.Place(objects[1])
	for _, over := range objects[2:] {
		draw.Fill(size).Place(over)
		over.Refresh()
	}
}

func (sidesLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.Size{} }

// heightLayout gives an object a height that the user can change.
type heightLayout struct{ height float32 }

func (l *heightLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	draw.Fill(size).Place(objects[0])
}

func (l *heightLayout) MinSize([]fyne.CanvasObject) fyne.Size { return fyne.NewSize(0, l.height) }
