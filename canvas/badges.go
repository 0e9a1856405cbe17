package canvas

import (
	"strconv"

	"stevedore/canvas/draw"
)

// paintBadges lines them up on a card's top edge, from the right.
func (p painter) paintBadges(pen *draw.Pen, card *Card, r draw.Rect) {
	right := r.Right() + 6
	badge := func(icon, text string, fill draw.Color) {
		if !p.view.hasPorts() {
			text = ""
		}
		right = paintBadge(pen, icon, text, right, r.Y-2, fill) - 2
	}

	if card.Problems > 0 {
		badge("fail", strconv.Itoa(card.Problems), draw.Red)
	}
	if card.Warnings > 0 {
		badge("warning", strconv.Itoa(card.Warnings), draw.Amber)
	}
	if card.Alert != "" && p.view.hasPorts() {
		badge("", card.Alert, draw.Amber)
	}

	hasStatusLine := p.view.hasPorts()
	if mark := stateMarks[card.State]; !hasStatusLine && card.State.standsOut() && (card.State != Warned || card.Warnings == 0) {
		badge(mark.icon, "", mark.color)
	}
	if card.Breakpoint {
		paintBadge(pen, "pause", "", r.X+12, r.Y-2, draw.Amber)
	}
}

// paintBadge draws a capsule that ends at right, and returns where it starts.
func paintBadge(pen *draw.Pen, icon, text string, right, y float32, fill draw.Color) float32 {
	const iconSide = 11
	font := draw.Font{Size: 10, Color: draw.OnAccent, Style: draw.Strong.Style}
	r := draw.Square(0, y, 15)
	if text != "" {
		r = draw.Rect{Y: y - 9, W: draw.Round(font.Width(text)) + 14, H: 18}
	}
	if text != "" && icon != "" {
		r.W += iconSide + 1
	}
	r.X = right - r.W

	pen.Frame(r, fill, draw.Surface, 1, r.H/2)
	if icon != "" {
		pen.Icon(icon, draw.Square(r.X+r.H/2+min(r.W-r.H, 1), y, iconSide), draw.OnAccent)
	}
	pen.TextBefore(text, right-7, y, font)
	return r.X
}
