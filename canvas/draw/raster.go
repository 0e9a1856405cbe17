package draw

import (
	"bytes"
	"fmt"
	"image"
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"github.com/fyne-io/oksvg"
	"github.com/srwiley/rasterx"
	"golang.org/x/image/math/fixed"

	"stevedore/assets"
)

// A shape is something Fyne has no primitive for. Equal subjects look the same, so they are drawn only once.
type shape interface {
	draw(img *image.RGBA, scale float64)
}

type pictureKey struct {
	shape shape
	size  fyne.Size
}

// rasterCache keeps a frame's rasters for the next one, where most of them have at most moved.
type rasterCache struct {
	previous, current map[pictureKey][]*canvas.Raster
}

func (g *rasterCache) raster(key pictureKey) *canvas.Raster {
	var raster *canvas.Raster
	if kept := g.previous[key]; len(kept) > 0 {
		raster = kept[0]
		g.previous[key] = kept[1:]
	} else {
		raster = canvas.NewRaster(func(w, h int) image.Image {
			img := image.NewRGBA(image.Rect(0, 0, w, h))
			key.shape.draw(img, float64(w)/float64(key.size.Width))
			return img
		})
	}

	if g.current == nil {
		g.current = map[pictureKey][]*canvas.Raster{}
	}

	g.current[key] = append(g.current[key], raster)
	return raster
}

// endFrame ends a frame, and returns the rasters that it no longer used.
func (g *rasterCache) endFrame() (unused []*canvas.Raster) {
	for _, rasters := range g.previous {
		unused = append(unused, rasters...)
	}
	g.previous = g.current
	g.current = nil
	return unused
}

func (p *Pen) picture(s shape, r Rect) {
	r = r.snapped()
	if r.W > 0 && r.H > 0 {
		p.Place(p.pictures.raster(pictureKey{s, fyne.NewSize(r.W, r.H)}), r)
	}
}

func newDasher(img *image.RGBA) *rasterx.Dasher {
	w, h := img.Rect.Dx(), img.Rect.Dy()
	return rasterx.NewDasher(w, h, rasterx.NewScannerGV(w, h, img, img.Rect))
}

// Icon draws the named icon of package assets.
func (p *Pen) Icon(name string, r Rect, c color.Color) { p.picture(icon{name, resolve(c)}, r) }

type icon struct {
	name  string
	color color.NRGBA
}

func (i icon) draw(img *image.RGBA, _ float64) {
	hex := fmt.Sprintf("#%02x%02x%02x", i.color.R, i.color.G, i.color.B)
	svg, err := oksvg.ReadReplacingCurrentColor(bytes.NewReader(assets.Icon(i.name)), hex)
	if err != nil {
		fyne.LogError("icon "+i.name, err)
		return
	}
	side := float64(img.Rect.Dx())
	for n := range svg.SVGPaths { // oksvg scales the paths but not their strokes
		svg.SVGPaths[n].LineWidth = max(1.2, 1.1*svg.SVGPaths[n].LineWidth*side/svg.ViewBox.W)
	}
	svg.SetTarget(0, 0, side, side)
	svg.Draw(newDasher(img), 1)
}

// Stroke is how a curve is drawn.
type Stroke struct {
	Color  color.Color
	Width  float32
	Dash   float32 // the length of a dash; 0 is a solid line
	Hollow bool    // hollow, so that it reads as a double line
	Arrow  bool    // ends in an arrowhead
}

// Curve strokes c, as far as it lies inside the widget.
func (p *Pen) Curve(c Curve, stroke Stroke) {
	for i := range c {
		c[i] = fyne.NewPos(Round(c[i].X), Round(c[i].Y))
	}
	r := c.Bounds().Inset(-Round(5 * stroke.Width))
	if r.W > p.area.W || r.H > p.area.H { // short curves stay whole, so that panning only moves them
		r = r.Intersect(p.area)
	}
	for i := range c {
		c[i] = c[i].SubtractXY(r.X, r.Y)
	}
	stroke.Color = resolve(stroke.Color)
	p.picture(strokedCurve{c, stroke}, r)
}

type strokedCurve struct {
	curve  Curve
	stroke Stroke
}

func (s strokedCurve) draw(img *image.RGBA, scale float64) {
	point := func(p fyne.Position) fixed.Point26_6 {
		return rasterx.ToFixedP(float64(p.X)*scale, float64(p.Y)*scale)
	}
	dasher := newDasher(img)
	line := func(c color.Color, width float32, dashes []float64, path func()) {
		dasher.Clear()
		dasher.SetStroke(fixed.Int26_6(float64(width)*scale*64), 0, rasterx.RoundCap, nil, nil, rasterx.Round, dashes, 0)
		dasher.SetColor(c)
		path()
		dasher.Stop(false)
		dasher.Draw()
	}
	curve := func() {
		dasher.Start(point(s.curve[0]))
		dasher.CubeBezier(point(s.curve[1]), point(s.curve[2]), point(s.curve[3]))
	}
	width := s.stroke.Width
	switch {
	case s.stroke.Hollow:
		line(s.stroke.Color, 2.6*width, nil, curve)
		line(Surface, width, nil, curve)
	case s.stroke.Dash > 0:
		line(s.stroke.Color, width, []float64{float64(s.stroke.Dash) * scale}, curve)
	default:
		line(s.stroke.Color, width, nil, curve)
	}

	if s.stroke.Arrow {
		tip := s.curve[3]
		tail := s.curve.At(0.94)
		unit := width / max(Distance(tail, tip), 0.01)
		dx, dy := (tip.X-tail.X)*unit, (tip.Y-tail.Y)*unit
		line(s.stroke.Color, width, nil, func() {
			dasher.Start(point(tip.AddXY(-3.2*dx+2.6*dy, -3.2*dy-2.6*dx)))
			dasher.Line(point(tip))
			dasher.Line(point(tip.AddXY(-3.2*dx-2.6*dy, -3.2*dy+2.6*dx)))
		})
	}
}

// Dots covers r with a grid of dots, the first in its corner.
func (p *Pen) Dots(r Rect, pitch float32, c color.Color) { p.picture(dots{pitch, resolve(c)}, r) }

type dots struct {
	pitch float32
	color color.NRGBA
}

func (d dots) draw(img *image.RGBA, scale float64) {
	step := float64(d.pitch) * scale
	side := int(2 * scale)
	for y := 0.0; y < float64(img.Rect.Dy()); y += step {
		for x := 0.0; x < float64(img.Rect.Dx()); x += step {
			for i := range side * side {
				img.Set(int(x)+i%side, int(y)+i/side, d.color)
			}
		}
	}
}

// Points marks many points in r, which is at most 255 units wide and high, with one picture.
func (p *Pen) Points(r Rect, points []fyne.Position, c color.Color) {
	packed := make([]byte, 0, 2*len(points))
	for _, at := range points {
		packed = append(packed, uint8(at.X-r.X), uint8(at.Y-r.Y))
	}
	p.picture(pointCloud{string(packed), resolve(c)}, r)
}

type pointCloud struct {
	points string // x and y, a byte each, because a shape must be comparable
	color  color.NRGBA
}

func (s pointCloud) draw(img *image.RGBA, scale float64) {
	ink := color.RGBAModel.Convert(s.color)
	side := int(2 * scale)
	for n := 0; n < len(s.points); n += 2 {
		for i := range side * side {
			img.Set(int(float64(s.points[n])*scale)+i%side, int(float64(s.points[n+1])*scale)+i/side, ink)
		}
	}
}
