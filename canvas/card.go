package canvas

import (
	"cmp"
	"image/color"
	"strconv"
	"strings"

	"stevedore/canvas/draw"
)

// stateMarks give every state a shape of its own, so that none is told by colour alone.
var stateMarks = [...]struct {
	icon  string
	color draw.Color
}{
	Waiting:   {"clock", draw.Faint},
	Running:   {"play", draw.Blue},
	Paused:    {"pause", draw.Amber},
	Succeeded: {"done", draw.Green},
	Warned:    {"warning", draw.Amber},
	Failed:    {"fail", draw.Red},
	Skipped:   {"skip", draw.Faint},
}

func (c *Card) accent() color.Color {
	if c.Disabled || c.Accent == nil {
		return draw.Faint
	}
	return c.Accent
}

func (p painter) paintCard(pen *draw.Pen, card *Card) {
	zoom := p.view.zoom()
	r := p.view.rect(card.bounds())
	outline := draw.Mix(draw.BorderStrong, draw.Surface, 0.75)
	switch {
	case p.selected(card.ID):
		pen.Box(r.Inset(-4), draw.Fade(draw.Blue, 0.18), 10*zoom+4)
		outline = draw.Blue
	case card.State == Running || card.State == Paused || card.State == Failed:
		outline = stateMarks[card.State].color
	}

	if !p.view.detailed() {
		pen.Box(r, draw.Mix(card.accent(), draw.Surface, 0.55), 10*zoom)
		return
	}

	title := draw.Strong.Scaled(zoom)
	if card.Disabled {
		pen.Frame(r, draw.Backdrop, outline, 1, 10*zoom)
		title.Color = draw.Faint
	} else {
		pen.Card(r, outline, 10*zoom)
	}

	pen.Tile(card.Icon, draw.Square(r.X+28*zoom, r.Y+28*zoom, 32*zoom), card.accent())
	p.paintNames(pen, card, r, title)
	p.paintStatus(pen, card, draw.Rect{X: r.X, Y: r.Y + headHeight*zoom, W: r.W, H: r.H - headHeight*zoom})
	p.paintBadges(pen, card, r)
	for _, s := range card.placedPorts() {
		p.paintPort(pen, s)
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

func (p painter) paintStatus(pen *draw.Pen, card *Card, foot draw.Rect) {
	zoom := p.view.zoom()
	font := draw.Caption.Scaled(zoom)
	x := foot.X + 12*zoom
	y := foot.Center().Y - zoom
	pen.Rule(draw.Rect{X: foot.X + 1, Y: foot.Y, W: foot.W - 2, H: 1})
	if mark := stateMarks[card.State]; mark.icon != "" {
		pen.Icon(mark.icon, draw.Square(x+6*zoom, y, 14*zoom), mark.color)
		x += 17 * zoom
	}

	right := foot.Right() - 10*zoom
	if x+font.Width(card.Status+" "+card.Detail) < right {
		pen.TextBefore(card.Detail, right, y, font.In(draw.Faint))
	}

	pen.Text(font.Fit(card.Status, right-x), x, y, font)
}

func (p painter) paintBadges(pen *draw.Pen, card *Card, r draw.Rect) {
	if card.Problems > 0 {
		font := draw.Heading.In(draw.OnAccent)
		text := "! " + strconv.Itoa(card.Problems)
		pen.Pill(text, r.Right()-draw.PillWidth(text, font)+6, r.Y-1, font, draw.Red, draw.Surface)
	}
	if card.Breakpoint {
		mark := draw.Square(r.X+4, r.Y, 20)
		pen.Frame(mark, draw.Amber, draw.Surface, 1, 10)
		pen.Icon("pause", mark.Inset(4), draw.OnAccent)
	}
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
		font = font.Scaled(min(p.view.zoom()+0.1, 1))
		paintPortName(pen, s.Name, at.X-font.Width(s.Name)/2, at.Y+side/2+8, font)
	case s.exit && s.Style == Dashed:
		paintPortName(pen, s.Name, at.X+6, at.Y+side/2+7, font)
	case s.input && len(s.card.Inputs) > 1 && (pointed || p.wiring):
		paintPortName(pen, s.Name, at.X-side/2-3-font.Width(s.Name), at.Y-9, font)
	case !s.input && !s.exit && (len(s.card.Outputs) > 1 || s.Style == Double && pointed):
		paintPortName(pen, cmp.Or(s.Label, s.Name), at.X+side/2+3, at.Y-8, font)
	}
}

// paintPortName clears the wires from behind a name.
func paintPortName(pen *draw.Pen, name string, x, y float32, font draw.Font) {
	pen.Box(draw.Rect{X: x - 1, Y: y - font.Size/2, W: font.Width(name) + 2, H: font.Size + 1}, draw.Backdrop, 0)
	pen.Text(name, x, y, font)
}
