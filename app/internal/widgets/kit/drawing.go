package kit

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Picture is a widget that is painted by a function and lets the mouse through.
type Picture struct {
	widget.BaseWidget
	// Minimum is its minimum size.
	Minimum fyne.Size
	self    fyne.Widget
	paint   func(*draw.Pen)
}

// NewPicture returns a picture of at least that size.
func NewPicture(width, height float32, paint func(*draw.Pen)) *Picture {
	p := &Picture{Minimum: fyne.NewSize(width, height)}
	p.Extend(p, paint)
	return p
}

// Extend readies a picture that is embedded in another widget.
func (p *Picture) Extend(self fyne.Widget, paint func(*draw.Pen)) {
	p.self = self
	p.paint = paint
	p.ExtendBaseWidget(self)
}

// CreateRenderer implements fyne.Widget.
func (p *Picture) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(p.self, p.paint, func() fyne.Size { return p.Minimum })
}

// Zone is a part of a Drawing that answers the mouse. Its callbacks get positions in the window.
type Zone struct {
	Area   draw.Rect
	Cursor desktop.StandardCursor
	Tip    string
	Tap    func()
	Menu   func(at fyne.Position)
	Drag   func(to fyne.Position)
	Drop   func(at fyne.Position)
}

// Frame is a pen that can also mark zones.
type Frame struct {
	*draw.Pen
	drawing *Drawing
}

// Zone marks a zone, above the earlier ones, and reports whether the pointer is in it.
func (f *Frame) Zone(z Zone) (hovered bool) {
	d := f.drawing
	d.zones = append(d.zones, z)
	return d.hovering && z.Area.Contains(d.pointer)
}

// IconButton draws a small icon that can be tapped.
func (f *Frame) IconButton(icon string, x, y float32, tap func()) {
	area := draw.Square(x, y, 24)
	ink := draw.Faint
	if f.Zone(Zone{Area: area, Tip: iconTips[icon], Tap: tap}) {
		f.Box(area, draw.Border, 6)
		ink = draw.Ink
	}
	f.Icon(icon, area.Inset(5), ink)
}

// Drawing is a widget that is painted by a function, which also says where the mouse does what.
// Lists and tabs are drawings, and so cost a few primitives instead of a tree of widgets.
type Drawing struct {
	widget.BaseWidget
	// Minimum is its minimum size.
	Minimum fyne.Size

	paint    func(*Frame)
	zones    []Zone
	pointer  fyne.Position
	hovering bool
	pressed  Zone
	dragged  *fyne.Position
}

// NewDrawing returns a drawing of at least that size.
func NewDrawing(width, height float32, paint func(*Frame)) *Drawing {
	d := &Drawing{Minimum: fyne.NewSize(width, height), paint: paint}
	d.ExtendBaseWidget(d)
	return d
}

// CreateRenderer implements fyne.Widget.
func (d *Drawing) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(d, func(pen *draw.Pen) {
		d.zones = nil
		d.paint(&Frame{Pen: pen, drawing: d})
	}, func() fyne.Size { return d.Minimum })
}

func (d *Drawing) zoneAt(p fyne.Position) Zone {
	for _, z := range slices.Backward(d.zones) {
		if z.Area.Contains(p) {
			return z
		}
	}
	return Zone{}
}

// Tapped implements fyne.Tappable.
func (d *Drawing) Tapped(e *fyne.PointEvent) { Call(d.zoneAt(e.Position).Tap) }

// TappedSecondary implements fyne.SecondaryTappable.
func (d *Drawing) TappedSecondary(e *fyne.PointEvent) {
	Notify(d.zoneAt(e.Position).Menu, e.AbsolutePosition)
}

// MouseDown notes the zone that a drag would start from.
func (d *Drawing) MouseDown(e *desktop.MouseEvent) {
	d.pressed = d.zoneAt(e.Position)
	ShowTip(d, draw.Rect{}, "")
}

// MouseUp implements desktop.Mouseable.
func (d *Drawing) MouseUp(*desktop.MouseEvent) {}

// Dragged implements fyne.Draggable.
func (d *Drawing) Dragged(e *fyne.DragEvent) {
	d.dragged = &e.AbsolutePosition
	Notify(d.pressed.Drag, e.AbsolutePosition)
}

// DragEnd implements fyne.Draggable. A hand that slips a little while it clicks still taps.
func (d *Drawing) DragEnd() {
	switch {
	case d.dragged == nil:
	case d.pressed.Drop != nil:
		d.pressed.Drop(*d.dragged)
	case d.pressed.Area.Contains(d.Local(*d.dragged)):
		Call(d.pressed.Tap)
	}
	d.dragged = nil
}

// Local converts a position in the window to one in the drawing.
func (d *Drawing) Local(p fyne.Position) fyne.Position { return p.Subtract(absolute(d)) }

// MouseIn implements desktop.Hoverable.
func (d *Drawing) MouseIn(e *desktop.MouseEvent) { d.MouseMoved(e) }

// MouseMoved implements desktop.Hoverable.
func (d *Drawing) MouseMoved(e *desktop.MouseEvent) {
	changed := !d.hovering || d.zoneAt(d.pointer).Area != d.zoneAt(e.Position).Area
	d.pointer = e.Position
	d.hovering = true
	if changed {
		zone := d.zoneAt(d.pointer)
		ShowTip(d, zone.Area, zone.Tip)
		d.Refresh()
	}
}

// MouseOut implements desktop.Hoverable.
func (d *Drawing) MouseOut() {
	d.hovering = false
	ShowTip(d, draw.Rect{}, "")
	d.Refresh()
}

// Cursor implements desktop.Cursorable.
func (d *Drawing) Cursor() desktop.Cursor { return d.zoneAt(d.pointer).Cursor }

// Call calls a callback that may be nil.
func Call(callback func()) {
	if callback != nil {
		callback()
	}
}

// Notify is Call for a callback that takes a value.
func Notify[T any](callback func(T), value T) {
	if callback != nil {
		callback(value)
	}
}

func absolute(o fyne.CanvasObject) fyne.Position {
	return fyne.CurrentApp().Driver().AbsolutePositionForObject(o)
}

// CanvasOf is the canvas that shows an object.
func CanvasOf(o fyne.CanvasObject) fyne.Canvas {
	driver := fyne.CurrentApp().Driver()
	if c := driver.CanvasForObject(o); c != nil {
		return c
	}
	return driver.AllWindows()[0].Canvas() // Fyne learns where an object is only when it first paints it
}
