package draw

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
)

// Pen draws one frame of a widget. Later strokes cover earlier ones.
type Pen struct {
	area     Rect
	objects  []fyne.CanvasObject
	boxes    pool[canvas.Rectangle]
	texts    pool[canvas.Text]
	lines    pool[canvas.Line]
	pictures rasterCache
}

// pool hands out the same primitives frame after frame.
type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) next() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.used++
	return p.items[p.used-1]
}

// Area is the whole widget.
func (p *Pen) Area() Rect { return p.area }

// Place lays out a child widget.
func (p *Pen) Place(o fyne.CanvasObject, r Rect) {
	r.Place(o)
	p.objects = append(p.objects, o)
}

// Box fills a rectangle with rounded corners.
func (p *Pen) Box(r Rect, fill color.Color, radius float32) { p.Frame(r, fill, nil, 0, radius) }

// Frame draws a rectangle with an outline.
func (p *Pen) Frame(r Rect, fill, outline color.Color, thickness, radius float32) {
	box := p.boxes.next()
	box.FillColor = resolve(fill)
	box.StrokeColor = resolve(outline)
	if resolve(outline).A == 0 { // OpenGL would draw it as a dark fringe
		thickness = 0
	}
	box.StrokeWidth = thickness
	box.CornerRadius = min(radius, Round(r.W)/2, Round(r.H)/2)
	p.Place(box, r)
}

// Rule draws a hairline along r, which is one unit wide or high.
func (p *Pen) Rule(r Rect) { p.Box(r, Border, 0) }

// Line draws a thin straight line.
func (p *Pen) Line(from, to fyne.Position, c color.Color) {
	line := p.lines.next()
	line.Position1 = from
	line.Position2 = to
	line.StrokeColor = resolve(c)
	line.StrokeWidth = 1
	p.objects = append(p.objects, line)
}

// Card draws a raised surface. Fyne has no shadows, so two translucent boxes stand in.
func (p *Pen) Card(r Rect, outline color.Color, radius float32) {
	p.Box(Rect{r.X - 2, r.Y, r.W + 4, r.H + 5}, Shadow, radius+3)
	p.Box(Rect{r.X - 1, r.Y, r.W + 2, r.H + 3}, Shadow, radius+1)
	p.Frame(r, Surface, outline, 1, radius)
}

// Text writes s from x, centred on the line y, and returns where it ends.
func (p *Pen) Text(s string, x, y float32, font Font) float32 {
	if s == "" {
		return x
	}

	text := p.texts.next()
	text.Text = s
	text.TextSize = font.Size
	text.TextStyle = font.Style
	text.Color = resolve(font.Color)
	size := font.measure(s)
	if font.Style.Monospace { // its line has more room above the letters than below
		y--
	}

	text.Move(fyne.NewPos(Round(x), Round(y-size.Height/2)))
	text.Resize(size)
	p.objects = append(p.objects, text)
	return x + size.Width
}

// TextBefore writes s so that it ends at right, and returns where it starts.
func (p *Pen) TextBefore(s string, right, y float32, font Font) float32 {
	x := right - font.Width(s)
	p.Text(s, x, y, font)
	return x
}

// TextAround writes s centred on a point.
func (p *Pen) TextAround(s string, at fyne.Position, font Font) {
	p.Text(s, at.X-font.Width(s)/2, at.Y, font)
}

// PillWidth is the width that Pill gives s.
func PillWidth(s string, font Font) float32 { return Round(font.Width(s) + font.Size*1.3) }

// Pill writes s in a capsule that starts at x, and returns where the capsule ends.
func (p *Pen) Pill(s string, x, y float32, font Font, fill, outline color.Color) float32 {
	height := 2 * Round(font.Size*0.9)
	r := Rect{x, Round(y) - height/2, PillWidth(s, font), height}
	p.Frame(r, fill, outline, 1, height/2)
	p.TextAround(s, r.Center(), font)
	return r.Right()
}

// Tile draws an icon on a square of its own tint.
func (p *Pen) Tile(icon string, r Rect, accent color.Color) {
	p.Box(r, Tint(accent), r.W/4)
	p.Icon(icon, r.snapped().Inset(Round(r.W*0.2)), accent)
}

// NewRenderer makes a widget's renderer out of a function that paints it.
func NewRenderer(owner fyne.CanvasObject, paint func(*Pen), minSize func() fyne.Size) fyne.WidgetRenderer {
	return &renderer{owner: owner, paint: paint, minSize: minSize}
}

type renderer struct {
	owner   fyne.CanvasObject
	paint   func(*Pen)
	minSize func() fyne.Size
	pen     Pen
	// blank is refreshed in the owner's place. Refreshing the owner would drop the texture of every picture in it.
	blank canvas.Rectangle
}

func (r *renderer) Destroy()           {}
func (r *renderer) Layout(fyne.Size)   { r.Refresh() }
func (r *renderer) MinSize() fyne.Size { return r.minSize() }

func (r *renderer) Objects() []fyne.CanvasObject {
	if r.pen.objects == nil { // Fyne drops idle renderers, and does not lay out their replacements
		r.Refresh()
	}
	return r.pen.objects
}

func (r *renderer) Refresh() {
	pen := &r.pen
	// A fresh slice, because Fyne may be walking the old one.
	pen.area = Fill(r.owner.Size())
	pen.objects = make([]fyne.CanvasObject, 0, len(pen.objects))
	pen.boxes.used = 0
	pen.texts.used = 0
	pen.lines.used = 0
	if pen.area.W > 0 && pen.area.H > 0 {
		r.paint(pen)
	}

	unused := pen.pictures.endFrame()
	if window := fyne.CurrentApp().Driver().CanvasForObject(r.owner); window != nil {
		for _, picture := range unused {
			window.Refresh(picture) // frees its texture now rather than in a minute
		}
		window.Refresh(&r.blank)
	}
}
