package kit

import "stevedore/canvas/draw"

// Excerpt shows a line of source text with one part marked. A long line is cut so that the mark stays in view.
type Excerpt struct {
	Picture
	before, marked, after string
}

// NewExcerpt returns a hidden excerpt.
func NewExcerpt() *Excerpt {
	e := &Excerpt{}
	e.Extend(e, e.paint)
	e.Minimum.Height = 30
	e.Hidden = true
	return e
}

// Set shows the text with the bytes from start to end marked, or hides the excerpt if there is no text.
func (e *Excerpt) Set(text string, start, end int) {
	start = min(max(start, 0), len(text))
	end = min(max(end, start), len(text))
	e.before = OneLine(text[:start])
	e.marked = OneLine(text[start:end])
	e.after = OneLine(text[end:])
	SetVisible(e, text != "")
	e.Refresh()
}

func (e *Excerpt) paint(pen *draw.Pen) {
	area := pen.Area()
	font := draw.Code
	pen.Frame(area, draw.Backdrop, draw.Border, 1, 6)
	y := area.H / 2
	right := area.W - 10
	marked := font.Fit(e.marked, area.W/2)
	before := []rune(e.before)
	room := int((right-font.Width(marked))/font.Width("0")) - 8
	if len(before) > room && room > 0 {
		before = append([]rune("…"), before[len(before)-room:]...)
	}

	x := pen.Text(string(before), 10, y, font)
	if e.before != "" || e.marked != "" {
		width := max(font.Width(marked), 4) + 4
		pen.Frame(draw.Rect{X: x + 1, Y: y - 10, W: width, H: 20}, draw.Tint(draw.Red), draw.Red, 1, 3)
		pen.Text(marked, x+3, y, font.In(draw.Red))
		x += width + 2
	}

	pen.Text(font.Fit(e.after, right-x), x, y, font)
}
