package textedit

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fyne.io/fyne/v2"

	"stevedore/canvas/draw"
)

const (
	lineHeight     = 18
	gutterWidth    = 46
	margin         = 8
	scrollBarWidth = 12
)

var font = draw.Code.Scaled(1.08)

func cellWidth() float32 {
	const sample = 100
	return font.Width(strings.Repeat("0", sample)) / sample
}

func (e *Editor) gutter() float32 {
	if e.isField() {
		return 0
	}
	return gutterWidth
}

// point is the top left corner of a cell in the view.
func (e *Editor) point(line, column int) fyne.Position {
	return fyne.NewPos(e.gutter()+margin+float32(column)*cellWidth(), margin+float32(line)*lineHeight).Subtract(e.scroll)
}

func (e *Editor) contentSize() fyne.Size {
	if e.isField() {
		return fyne.NewSize(0, 2*margin+float32(len(e.starts))*lineHeight)
	}
	return fyne.NewSize(gutterWidth+4*margin+float32(e.widest)*cellWidth(), 3*margin+float32(len(e.starts))*lineHeight)
}

func (e *Editor) revealCursor() {
	at := e.point(e.position(e.cursor))
	view := e.Size()
	e.scroll.X += min(at.X-e.gutter()-margin, 0) + max(at.X+3*margin-view.Width, 0)
	e.scroll.Y += min(at.Y-margin, 0) + max(at.Y+lineHeight+2*margin-view.Height, 0)
	e.Refresh()
}

// painter draws one frame of an editor.
type painter struct{ *Editor }

func (p painter) paint(pen *draw.Pen) {
	area := pen.Area()
	content := p.contentSize()
	p.scroll = fyne.NewPos(max(min(p.scroll.X, content.Width-area.W), 0), max(min(p.scroll.Y, content.Height-area.H), 0))
	first := max(int((p.scroll.Y-margin)/lineHeight), 0)
	end := min(first+int(area.H/lineHeight)+2, len(p.starts))
	if p.isField() {
		p.paintOutline(pen)
	} else {
		pen.Box(area, draw.Surface, 0)
	}

	for line := first; line < end; line++ {
		p.paintSelection(pen, line)
		p.paintLine(pen, line)
		if area, isFaulty := p.areaOf(line, p.faulty[0], p.faulty[1]); isFaulty {
			pen.Box(draw.Rect{X: area.X, Y: area.Bottom() - 2, W: area.W, H: 2}, draw.Red, 0)
		}
	}

	if p.focused {
		at := p.point(p.position(p.cursor))
		pen.Box(draw.Rect{X: at.X - 1, Y: at.Y, W: 2, H: lineHeight}, draw.Blue, 0)
	}

	if !p.isField() {
		p.paintGutter(pen, first, end)
	}

	if content.Height > area.H {
		at, length := thumb(p.scroll.Y, area.H, content.Height)
		pen.Box(draw.Rect{X: area.W - 8, Y: at, W: 6, H: length}, draw.BorderStrong, 3)
	}

	if content.Width > area.W {
		at, length := thumb(p.scroll.X, area.W, content.Width)
		pen.Box(draw.Rect{X: at, Y: area.H - 8, W: length, H: 6}, draw.BorderStrong, 3)
	}
}

func (p painter) paintGutter(pen *draw.Pen, first, end int) {
	area := pen.Area()
	pen.Box(draw.Rect{W: gutterWidth, H: area.H}, draw.Backdrop, 0)
	for line := first; line < end; line++ {
		row := draw.Rect{Y: p.point(line, 0).Y, W: area.W, H: lineHeight}
		ink := draw.Faint
		if color, marked := p.marks[line+1]; marked {
			pen.Box(row, draw.Fade(color, 0.12), 0)
			pen.Box(draw.Rect{Y: row.Y, W: 3, H: lineHeight}, color, 0)
			ink = color
		}

		number := line + 1
		if line < len(p.Numbers) {
			number = p.Numbers[line]
		}
		if number > 0 {
			pen.TextBefore(strconv.Itoa(number), gutterWidth-margin, row.Center().Y+1, draw.Code.In(ink).Scaled(0.92))
		}
	}
}

// colorsOf colours a line as a part of the whole line that it may be wrapped from.
func (p painter) colorsOf(line int) func(offset int) draw.Color {
	start := p.starts[line]
	wholeStart := strings.LastIndexByte(p.text[:start], '\n') + 1
	whole, _, _ := strings.Cut(p.text[wholeStart:], "\n")
	colorAt := p.syntax.colors(whole)
	return func(offset int) draw.Color { return colorAt(start - wholeStart + offset) }
}

func thumb(scrolled, view, content float32) (at, length float32) {
	length = max(view*view/content, 24)
	return (view - length) * scrolled / (content - view), length
}

func (p painter) paintSelection(pen *draw.Pen, line int) {
	from, to := p.selection()
	if area, isSelected := p.areaOf(line, from, to); isSelected {
		pen.Box(area.Intersect(pen.Area()), draw.Fade(draw.Blue, 0.22), 0)
	}
}

// areaOf returns the cells of a line that are in a range of bytes, if any are.
func (p painter) areaOf(line, from, to int) (area draw.Rect, overlaps bool) {
	start := p.starts[line]
	text := p.line(line)
	if from == to || to <= start || from > start+len(text) {
		return area, false
	}
	left := cellsOf(text[:max(from-start, 0)])
	right := cellsOf(text) + 1
	if to <= start+len(text) {
		right = cellsOf(text[:to-start])
	}
	return draw.Span(p.point(line, left), p.point(line+1, right)), true
}

// paintLine writes the cells in view. Printable ASCII goes in runs of one colour. Any other character
// may come from another font, so it is set in its cell by itself.
func (p painter) paintLine(pen *draw.Pen, line int) {
	origin := p.point(line, 0)
	cell := cellWidth()
	text := p.line(line)
	firstCell := int(p.scroll.X/cell) - 1
	endCell := int((p.scroll.X + pen.Area().W) / cell)
	colorAt := p.colorsOf(line)
	runStart := 0
	runCell := 0
	runColor := draw.None
	column := 0
	write := func(text string, column int, color draw.Color) {
		pen.Text(text, origin.X+float32(column)*cell, origin.Y+lineHeight/2+1, font.In(color))
	}
	for i, r := range text {
		plain := r >= ' ' && r < unicode.MaxASCII && column >= firstCell && column < endCell
		if !plain || colorAt(i) != runColor {
			write(text[runStart:i], runCell, runColor)
			runStart = i
			runCell = column
			runColor = colorAt(i)
		}

		if column >= endCell {
			return
		}

		if !plain {
			if column >= firstCell && r != '\t' {
				write(visible(r), column, colorAt(i))
			}
			_, size := utf8.DecodeRuneInString(text[i:])
			runStart = i + size
			runCell = column + cells(r)
		}

		column += cells(r)
	}

	write(text[runStart:], runCell, runColor)
}

// visible stands in for a character that has no shape, such as a no-break space, which is no space to a parser.
func visible(r rune) string {
	if unicode.IsPrint(r) {
		return string(r)
	}
	return "¤"
}

func (p painter) paintOutline(pen *draw.Pen) {
	outline := draw.BorderStrong
	if p.focused {
		outline = draw.Blue
	}
	pen.Frame(pen.Area(), draw.Surface, outline, 1, 6)
	if p.text == "" {
		pen.Text(font.Fit(p.Placeholder, pen.Area().W-2*margin), margin, margin+lineHeight/2+1, font.In(draw.Faint))
	}
}
