package draw

import (
	"math"

	"fyne.io/fyne/v2"
)

// Rect is a rectangle given by its top left corner and its size.
type Rect struct{ X, Y, W, H float32 }

// Fill is the rectangle that covers a widget of that size.
func Fill(size fyne.Size) Rect { return Rect{W: size.Width, H: size.Height} }

// Square is the square with the given side around a centre.
func Square(x, y, side float32) Rect { return Rect{x - side/2, y - side/2, side, side} }

// Span is the smallest rectangle that holds all the points.
func Span(first fyne.Position, others ...fyne.Position) Rect {
	r := Rect{X: first.X, Y: first.Y}
	for _, p := range others {
		r = r.Union(Rect{X: p.X, Y: p.Y})
	}
	return r
}

// Right is the x of the right edge.
func (r Rect) Right() float32 { return r.X + r.W }

// Bottom is the y of the bottom edge.
func (r Rect) Bottom() float32 { return r.Y + r.H }

// Center is the middle point.
func (r Rect) Center() fyne.Position { return fyne.NewPos(r.X+r.W/2, r.Y+r.H/2) }

// Inset moves every edge inward; a negative distance grows the rectangle.
func (r Rect) Inset(d float32) Rect { return Rect{r.X + d, r.Y + d, r.W - 2*d, r.H - 2*d} }

// Contains reports whether p lies in r.
func (r Rect) Contains(p fyne.Position) bool {
	return p.X >= r.X && p.X < r.Right() && p.Y >= r.Y && p.Y < r.Bottom()
}

// Overlaps reports whether r and o share any point.
func (r Rect) Overlaps(o Rect) bool {
	return r.X <= o.Right() && o.X <= r.Right() && r.Y <= o.Bottom() && o.Y <= r.Bottom()
}

// Union is the smallest rectangle that holds both.
func (r Rect) Union(o Rect) Rect {
	x, y := min(r.X, o.X), min(r.Y, o.Y)
	return Rect{x, y, max(r.Right(), o.Right()) - x, max(r.Bottom(), o.Bottom()) - y}
}

// Intersect is the part that r and o share. Its size is negative if there is none.
func (r Rect) Intersect(o Rect) Rect {
	x, y := max(r.X, o.X), max(r.Y, o.Y)
	return Rect{x, y, min(r.Right(), o.Right()) - x, min(r.Bottom(), o.Bottom()) - y}
}

// snapped aligns r to whole units: text and hairlines blur between pixels.
func (r Rect) snapped() Rect { return Rect{Round(r.X), Round(r.Y), Round(r.W), Round(r.H)} }

// Place gives the object this position and size.
func (r Rect) Place(o fyne.CanvasObject) {
	r = r.snapped()
	o.Move(fyne.NewPos(r.X, r.Y))
	o.Resize(fyne.NewSize(r.W, r.H))
}

// Round is the nearest whole number.
func Round(v float32) float32 { return float32(math.Floor(float64(v) + 0.5)) }

// Distance is the length of the line from a to b.
func Distance(a, b fyne.Position) float32 {
	return float32(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}

// Curve is a cubic Bézier curve: its start, two control points and its end.
type Curve [4]fyne.Position

// Across is the S-shaped curve that leaves from and reaches to horizontally.
func Across(from, to fyne.Position, minBend float32) Curve {
	bend := max((to.X-from.X)/2, minBend, min((from.X-to.X)/2, 4*minBend))
	return Curve{from, from.AddXY(bend, 0), to.SubtractXY(bend, 0), to}
}

// At is the point at t, which runs from 0 to 1.
func (c Curve) At(t float32) fyne.Position {
	u := 1 - t
	var p fyne.Position
	for i, weight := range [4]float32{u * u * u, 3 * u * u * t, 3 * u * t * t, t * t * t} {
		p = p.AddXY(weight*c[i].X, weight*c[i].Y)
	}
	return p
}

// Bounds holds the whole curve.
func (c Curve) Bounds() Rect { return Span(c[0], c[1:]...) }

// Near reports whether the curve passes within reach of p.
func (c Curve) Near(p fyne.Position, reach float32) bool {
	bounds := c.Bounds()
	if !bounds.Inset(-reach).Contains(p) {
		return false
	}
	steps := 8 + int(2*(bounds.W+bounds.H)/reach)
	for i := range steps + 1 {
		if Distance(c.At(float32(i)/float32(steps)), p) <= reach {
			return true
		}
	}
	return false
}
