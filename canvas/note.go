package canvas

import (
	"cmp"

	"stevedore/canvas/draw"
)

const (
	noteWidth   = 216
	noteLine    = 18
	notePadding = 12
)

var noteFont = draw.Small.In(draw.Ink)

// wrapNote breaks the text once, at 100%, so that a note keeps its shape at every zoom.
func (c *Card) wrapNote() {
	c.lines = noteFont.Wrap(cmp.Or(c.Title, "Empty note"), noteWidth-2*notePadding-8)
}

func (c *Card) noteBounds() draw.Rect {
	return draw.Rect{X: c.Position.X, Y: c.Position.Y, W: noteWidth, H: 2*notePadding + noteLine*float32(max(len(c.lines), 2))}
}

func (p painter) paintNote(pen *draw.Pen, note *Card) {
	zoom := p.view.zoom()
	r := p.view.rect(note.bounds())
	outline := draw.Mix(draw.Amber, draw.Surface, 0.4)
	if p.selected(note.ID) {
		pen.Box(r.Inset(-4), draw.Fade(draw.Blue, 0.18), 6*zoom+4)
		outline = draw.Blue
	}

	pen.Frame(r, draw.Tint(draw.Amber), outline, 1, 6*zoom)
	if !p.view.hasPorts() {
		return
	}

	font := noteFont.Scaled(zoom)
	if note.Title == "" {
		font.Color = draw.Faint
	}

	for i, line := range note.lines {
		pen.Text(line, r.X+notePadding*zoom, r.Y+(notePadding+noteLine*(float32(i)+0.5))*zoom, font)
	}
}
