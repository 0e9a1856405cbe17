package canvas

import (
	"cmp"
	"image/color"
	"strconv"
	"strings"

	"stevedore/canvas/sketch"
)

// stateMarks give every state a shape of its own, so that none is told by colour alone.
var stateMarks = [...]struct {
	icon  string
	color sketch.Color
}{
	Waiting:   {"clock", sketch.Faint},
	Running:   {"play", sketch.Blue},
	Paused:    {"pause", sketch.Amber},
	Succeeded: {"done", sketch.Green},
	Warned:    {"warning", sketch.Amber},
	Failed:    {"fail", sketch.Red},
	Skipped:   {"skip", sketch.Faint},
}

func (c *Card) accent() color.Color {
	if c.Disabled || c.Accent == nil {
		return sketch.Faint
	}
	return c.Accent
}

func (b *Board) paintCard(pen *sketch.Pen, card *Card) {
	zoom, r := b.view.zoom(), b.view.rect(card.bounds())
	outline := sketch.Mix(sketch.BorderStrong, sketch.Surface, 0.75)
	switch {
	case b.selected(card.ID):
		pen.Box(r.Inset(-4), sketch.Fade(sketch.Blue, 0.18), 10*zoom+4)
		outline = sketch.Blue
	case card.State == Running || card.State == Paused || card.State == Failed:
		outline = stateMarks[card.State].color
	}
	if !b.view.detailed() {
		pen.Box(r, sketch.Mix(card.accent(), sketch.Surface, 0.55), 10*zoom)
		return
	}
	title := sketch.Strong.Scaled(zoom)
	if card.Disabled {
		pen.Frame(r, sketch.Backdrop, outline, 1, 10*zoom)
		title.Color = sketch.Faint
	} else {
		pen.Card(r, outline, 10*zoom)
	}
	pen.Tile(card.Icon, sketch.Square(r.X+28*zoom, r.Y+28*zoom, 32*zoom), card.accent())
	b.paintNames(pen, card, r, title)
	b.paintStatus(pen, card, sketch.Rect{X: r.X, Y: r.Y + headHeight*zoom, W: r.W, H: r.H - headHeight*zoom})
	b.paintBadges(pen, card, r)
	for _, s := range card.sockets() {
		b.paintSocket(pen, s)
	}
}

// paintNames writes the title, on two smaller lines if one cannot hold it, and the caption under it.
func (b *Board) paintNames(pen *sketch.Pen, card *Card, r sketch.Rect, title sketch.Font) {
	zoom := b.view.zoom()
	caption := sketch.Caption.Scaled(zoom)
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

func (b *Board) paintStatus(pen *sketch.Pen, card *Card, foot sketch.Rect) {
	zoom := b.view.zoom()
	font := sketch.Caption.Scaled(zoom)
	x := foot.X + 12*zoom
	y := foot.Center().Y - zoom
	pen.Rule(sketch.Rect{X: foot.X + 1, Y: foot.Y, W: foot.W - 2, H: 1})
	if mark := stateMarks[card.State]; mark.icon != "" {
		pen.Icon(mark.icon, sketch.Square(x+6*zoom, y, 14*zoom), mark.color)
		x += 17 * zoom
	}
	right := foot.Right() - 10*zoom
	if x+font.Width(card.Status+" "+card.Detail) < right {
		pen.TextBefore(card.Detail, right, y, font.In(sketch.Faint))
	}
	pen.Text(font.Fit(card.Status, right-x), x, y, font)
}

func (b *Board) paintBadges(pen *sketch.Pen, card *Card, r sketch.Rect) {
	if card.Problems > 0 {
		font := sketch.Heading.In(sketch.OnAccent)
		text := "! " + strconv.Itoa(card.Problems)
		pen.Pill(text, r.Right()-sketch.PillWidth(text, font)+6, r.Y-1, font, sketch.Red, sketch.Surface)
	}
	if card.Breakpoint {
		mark := sketch.Square(r.X+4, r.Y, 20)
		pen.Frame(mark, sketch.Amber, sketch.Surface, 1, 10)
		pen.Icon("pause", mark.Inset(4), sketch.OnAccent)
	}
}

func (b *Board) paintSocket(pen *sketch.Pen, s socket) {
	_, wiring := b.gesture.(*wireGesture)
	pointed := b.hovered == s.card.ID && !wiring
	if s.exit && !pointed && !b.wired[s.end()] {
		return
	}
	at := b.view.point(s.at)
	side := 2 * sketch.Round(6*b.view.zoom())
	rim := s.Style.color()
	if s.card.Disabled {
		rim = sketch.BorderStrong
	}
	radius := side / 2
	if s.Style == Dashed || s.Aside {
		radius = 3
	}
	pen.Frame(sketch.Square(at.X, at.Y, side), sketch.Surface, rim, max(1.5, 2*b.view.zoom()), radius)

	// A lone input or output needs no name.
	font := sketch.Font{Size: 10, Color: sketch.Muted}.Scaled(max(b.view.zoom(), 0.9))
	switch {
	case s.exit && pointed:
		font = font.Scaled(min(b.view.zoom()+0.1, 1))
		paintPortName(pen, s.Name, at.X-font.Width(s.Name)/2, at.Y+side/2+8, font)
	case s.exit && s.Style == Dashed:
		paintPortName(pen, s.Name, at.X+6, at.Y+side/2+7, font)
	case s.input && len(s.card.Inputs) > 1 && (pointed || wiring):
		paintPortName(pen, s.Name, at.X-side/2-3-font.Width(s.Name), at.Y-9, font)
	case !s.input && !s.exit && (len(s.card.Outputs) > 1 || s.Style == Double && pointed):
		paintPortName(pen, cmp.Or(s.Label, s.Name), at.X+side/2+3, at.Y-8, font)
	}
}

// paintPortName clears the wires from behind a name.
func paintPortName(pen *sketch.Pen, name string, x, y float32, font sketch.Font) {
	pen.Box(sketch.Rect{X: x - 1, Y: y - font.Size/2, W: font.Width(name) + 2, H: font.Size + 1}, sketch.Backdrop, 0)
	pen.Text(name, x, y, font)
}
