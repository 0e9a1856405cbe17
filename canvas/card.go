package canvas

import (
	"cmp"
	"image/color"
	"slices"
	"strings"

	"stevedore/canvas/draw"
)

// stateMarks give every state a shape of its own, so that none is told by colour alone.
var stateMarks = [...]struct {
	icon  string
	color draw.Color
}{
	Waiting:    {"clock", draw.Faint},
	Running:    {"play", draw.Blue},
	Paused:     {"pause", draw.Amber},
	Succeeded:  {"done", draw.Green},
	Warned:     {"warning", draw.Amber},
	Incomplete: {"half", draw.Pink},
	Failed:     {"fail", draw.Red},
	Skipped:    {"skip", draw.Faint},
	Added:      {"plus", draw.Green},
	Removed:    {"minus", draw.Red},
	Changed:    {"edit", draw.Amber},
}

func (c *Card) accent() color.Color {
	if c.Disabled || c.Accent == nil {
		return draw.Faint
	}
	return c.Accent
}

// standsOut is true of the states that colour a card's outline and its status.
func (s State) standsOut() bool {
	return slices.Contains([]State{Running, Paused, Warned, Incomplete, Failed, Added, Removed, Changed}, s)
}

func (p painter) paintCard(pen *draw.Pen, card *Card) {
	radius := 10 * p.view.zoom()
	r := p.view.cardRect(card)
	_, lit := p.highlight.Cards[card.ID]
	outline := draw.Mix(draw.BorderStrong, draw.Surface, 0.75)
	switch {
	case p.selected(card.ID):
		pen.Box(r.Inset(-4), draw.Fade(draw.Blue, 0.18), radius+4)
		outline = draw.Blue
	case lit:
		outline = draw.Teal
	case card.State.standsOut():
		outline = stateMarks[card.State].color
	}

	switch {
	case p.crowded:
		pen.Box(p.view.rect(card.bounds()), p.plainColor(card), radius)
		return
	case p.view.compact():
		p.paintCompactCard(pen, card, r, outline)
	default:
		p.paintWholeCard(pen, card, r, outline)
	}

	if p.dimmed(card.ID) {
		pen.Box(r.Inset(-1), draw.Fade(draw.Backdrop, 0.6), radius)
	}
	p.paintBadges(pen, card, r)
	if !p.view.hasPorts() {
		return
	}

	for _, s := range card.placedPorts() {
		p.paintPort(pen, s)
	}
}

// paintLines leaves room for the names of the exits.
func (p painter) paintLines(pen *draw.Pen, card *Card) {
	if len(card.Lines) == 0 || !p.view.hasPorts() {
		return
	}

	r := p.view.cardRect(card)
	zoom := max(p.view.zoom(), 0.85)
	font := draw.Caption.Scaled(zoom)
	pitch, margin, width := 18*zoom, 6*zoom, 290*zoom
	list := draw.Rect{X: r.Center().X - width/2, Y: r.Bottom() + 24*zoom, W: width, H: pitch*float32(len(card.Lines)) + 2*margin}
	pen.Frame(list, draw.Surface, draw.Border, 1, 8*zoom)

	left, right := list.X+26*zoom, list.Right()-10*zoom
	for i, line := range card.Lines {
		y := list.Y + margin + pitch*(float32(i)+0.5)
		if mark := stateMarks[line.State]; mark.icon != "" {
			pen.Icon(mark.icon, draw.Square(list.X+15*zoom, y, 13*zoom), mark.color)
		}
		pen.TextBefore(line.Status, right, y, font)
		pen.Text(font.FitBothEnds(line.Name, right-left-font.Width(line.Status+"  ")), left, y, font.In(draw.Ink))
	}
}

// paintHighlightLabel writes under a card on the lit path. While it is pointed at, the names of its exits go there.
func (p painter) paintHighlightLabel(pen *draw.Pen, card *Card) {
	label := p.highlight.Cards[card.ID]
	if label == "" || p.hovered == card.ID || !p.view.hasPorts() {
		return
	}

	r := p.view.cardRect(card)
	font := draw.Font{Size: 10, Color: draw.OnAccent, Style: draw.Strong.Style}
	label = font.FitBothEnds(label, r.W+24)
	pen.Pill(label, r.Center().X-draw.PillWidth(label, font)/2, r.Bottom()+7, font, draw.Teal, draw.Surface)
}

// plainColor is that of a card which is only a box.
func (p painter) plainColor(card *Card) color.Color {
	switch {
	case p.dimmed(card.ID):
		return draw.Border
	case len(p.highlight.Cards) > 0:
		return draw.Teal
	case card.Problems > 0:
		return draw.Red
	case card.State.standsOut():
		return stateMarks[card.State].color
	}
	return draw.Mix(card.accent(), draw.Surface, 0.55)
}

func (p painter) paintWholeCard(pen *draw.Pen, card *Card, r draw.Rect, outline color.Color) {
	zoom := p.view.zoom()
	title := draw.Strong.Scaled(zoom)
	if card.Disabled {
		pen.Frame(r, draw.Backdrop, outline, 1, 10*zoom)
		title.Color = draw.Faint
	} else {
		pen.Card(r, outline, 10*zoom)
	}

	pen.Tile(card.Icon, draw.Square(r.X+28*zoom, r.Y+28*zoom, 32*zoom), card.accent())
	p.paintNames(pen, card, r, title)
	head := (card.height() - (CardHeight - headHeight)) * zoom
	paintStatus(pen, card, draw.Rect{X: r.X, Y: r.Y + head, W: r.W, H: r.H - head}, zoom)
}

// paintCompactCard keeps the name at a size that can be read, and leaves out the rest as the room shrinks.
func (p painter) paintCompactCard(pen *draw.Pen, card *Card, r draw.Rect, outline color.Color) {
	const statusHeight, statusScale = 17, 0.85
	font := draw.Font{Size: min(max(draw.Round(r.W/7), 9), 11), Color: draw.Ink, Style: draw.Strong.Style}
	fill := draw.Tint(card.accent())
	if card.Disabled {
		font.Color = draw.Faint
	}
	pen.Frame(r, fill, outline, 1, 10*p.view.zoom())

	head := r
	if p.view.hasPorts() {
		head.H -= statusHeight
		paintStatus(pen, card, draw.Rect{X: r.X - 4, Y: head.Bottom(), W: r.W + 8, H: statusHeight}, statusScale)
		head.X, head.W = r.X+4, r.W-8
	}
	if r.W < 50 {
		font.Style = draw.Body.Style // it is narrower
	}

	lineHeight := font.Size + 1
	if width := head.W - 3; width != card.nameWidth {
		card.name = font.WrapAtMost(cmp.Or(card.CompactTitle, card.Title), width, max(int((head.H-1)/lineHeight), 1))
		card.nameWidth = width
	}
	for i, line := range card.name {
		pen.TextAround(line, head.Center().AddXY(0, lineHeight*(float32(i)-float32(len(card.name)-1)/2)), font)
	}
}

// paintNames writes the title, on two smaller lines if one cannot hold it, and the caption under it.
func (p painter) paintNames(pen *draw.Pen, card *Card, r draw.Rect, title draw.Font) {
	zoom := p.view.zoom()
	caption := draw.Caption.Scaled(zoom)
	left := r.X + 52*zoom
	width := r.W - 59*zoom
	rest := card.Title
	titleY := r.Y + 20*zoom
	captionY := r.Y + 37*zoom
	if title.Width(rest) > width {
		title.Size--
		if first := title.Wrap(rest, width)[0]; first != rest {
			pen.Text(first, left, r.Y+14*zoom, title)
			rest = strings.TrimSpace(rest[len(first):])
			titleY = r.Y + 28*zoom
			captionY = r.Y + 44*zoom
		}
	}

	pen.Text(title.Fit(rest, width), left, titleY, title)
	pen.Text(caption.Fit(card.Caption, width), left, captionY, caption)
}

func paintStatus(pen *draw.Pen, card *Card, foot draw.Rect, scale float32) {
	font := draw.Caption.Scaled(scale)
	x := foot.X + 12*scale
	y := foot.Center().Y - scale
	right := foot.Right() - 10*scale
	pen.Rule(draw.Rect{X: x, Y: foot.Y, W: right - x, H: 1})
	if card.Share > 0 {
		pen.Box(draw.Rect{X: x, Y: foot.Y - 1, W: max((right-x)*card.Share, 3), H: 3}, draw.Mix(draw.Blue, draw.Surface, 0.7), 1.5)
	}

	mark := stateMarks[card.State]
	if mark.icon != "" {
		pen.Icon(mark.icon, draw.Square(x+6*scale, y, 14*scale), mark.color)
		x += 17 * scale
	}
	if x+font.Width(card.Status+" "+card.Detail) < right {
		pen.TextBefore(card.Detail, right, y, font.In(draw.Faint))
	}
	if card.State.standsOut() {
		font.Color = mark.color
	}
	pen.Text(font.Fit(card.Status, right-x), x, y, font)
}

func (p painter) paintPort(pen *draw.Pen, s placedPort) {
	pointed := p.hovered == s.card.ID && !p.wiring
	if s.exit && !pointed && !p.wired[s.end()] {
		return
	}

	at := p.view.point(s.at)
	side := 2 * draw.Round(6*p.view.zoom())
	rim := s.Style.color()
	if s.card.Disabled {
		rim = draw.BorderStrong
	}

	radius := side / 2
	if s.Style == Dashed || s.Secondary {
		radius = 3
	}

	pen.Frame(draw.Square(at.X, at.Y, side), draw.Surface, rim, max(1.5, 2*p.view.zoom()), radius)

	// A lone input or output needs no name.
	font := draw.Font{Size: 10, Color: draw.Muted}.Scaled(max(p.view.zoom(), 0.9))
	switch {
	case s.exit && pointed:
		const roomyExits = 4.4 // the names of more would touch
		font = font.Scaled(min(p.view.zoom()+0.1, 1) * min(roomyExits/float32(len(s.card.Exits)), 1))
		paintPortName(pen, s.Name, at.X-font.Width(s.Name)/2, at.Y+side/2+8, font)
	case s.exit && s.Style != Alert && p.highlight.Cards[s.card.ID] == "":
		paintPortName(pen, s.Name, at.X+6, at.Y+side/2+7, font)
	case s.input && len(s.card.Inputs) > 1 && (pointed || p.wiring):
		paintPortName(pen, s.Name, at.X-side/2-3-font.Width(s.Name), at.Y-9, font)
	case !s.input && !s.exit && (len(s.card.Outputs) > 1 || s.Style == Double && pointed):
		y := at.Y + 9 // above the port it would lie under the count on the first one's wire
		switch {
		case len(s.card.Outputs) > 2: // between two ports it could be taken for either's
			y = at.Y
		case s.Name == s.card.Outputs[0].Name:
			y = at.Y - 8
		}
		paintPortName(pen, cmp.Or(s.Label, s.Name), at.X+side/2+3, y, font)
	}
}

// paintPortName clears the wires from behind a name.
func paintPortName(pen *draw.Pen, name string, x, y float32, font draw.Font) {
	pen.Box(draw.Rect{X: x - 1, Y: y - font.Size/2, W: font.Width(name) + 2, H: font.Size + 1}, draw.Backdrop, 0)
	pen.Text(name, x, y, font)
}
