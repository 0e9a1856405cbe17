// Package kit holds the window's general widgets. They are passive: each shows what it is given
// and reports through callbacks, and none knows about scripts or data.
package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Column stacks objects at their own heights. It takes whatever width it is given,
// so that a long text wraps or is cut instead of widening the window.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(columnLayout{gap}, objects...)
}

// Row puts objects side by side at their own widths, centred vertically.
func Row(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(rowLayout{gap: gap}, objects...)
}

// TopRow is a Row whose objects line up at the top, as fields with help texts of different lengths should.
func TopRow(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(rowLayout{gap: gap, atTop: true}, objects...)
}

// Grow gives an object an equal share of the room left in a Row or Column.
func Grow(o fyne.CanvasObject) *fyne.Container { return container.New(growLayout{}, o) }

// Gap is empty room that grows.
func Gap() fyne.CanvasObject { return Grow(layout.NewSpacer()) }

// Pad puts a margin around an object.
func Pad(horizontal, vertical float32, o fyne.CanvasObject) *fyne.Container {
	return Inset(horizontal, vertical, horizontal, vertical, o)
}

// Inset puts a margin of its own on each side of an object.
func Inset(left, top, right, bottom float32, o fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(top, bottom, left, right), o)
}

// Sized fixes an object's width, its height or both. A zero leaves that one to the object.
func Sized(width, height float32, o fyne.CanvasObject) *fyne.Container {
	return container.New(&sizedLayout{size: fyne.NewSize(width, height)}, o)
}

// WithBackground puts an object on a plain background.
func WithBackground(background draw.Color, o fyne.CanvasObject) *fyne.Container {
	return container.NewStack(NewPicture(0, 0, func(pen *draw.Pen) { pen.Box(pen.Area(), background, 0) }), o)
}

// Outlined puts an object in a box with rounded corners.
func Outlined(fill draw.Color, o fyne.CanvasObject) *fyne.Container {
	return container.NewStack(NewPicture(0, 0, func(pen *draw.Pen) { pen.Frame(pen.Area(), fill, draw.Border, 1, 8) }), o)
}

// Framed puts a thin outline around a grid or an editor that stands in a dialog.
func Framed(o fyne.CanvasObject) fyne.CanvasObject { return Outlined(draw.Surface, Pad(1, 4, o)) }

// Rule is a hairline across a Column.
func Rule() fyne.CanvasObject {
	return NewPicture(1, 1, func(pen *draw.Pen) { pen.Rule(pen.Area()) })
}

// Replace changes what a container holds.
func Replace(c *fyne.Container, objects ...fyne.CanvasObject) {
	c.Objects = objects
	c.Refresh()
}

// SetVisible shows or hides an object.
func SetVisible(o fyne.CanvasObject, visible bool) {
	switch {
	case visible == o.Visible():
	case visible:
		o.Show()
		o.Refresh() // a container's Show repaints nothing
	default:
		o.Hide()
	}
}

// Scroll scrolls its content vertically, also while the pointer is over an Entry, which would swallow the wheel.
func Scroll(content fyne.CanvasObject) *fyne.Container {
	scroll := container.NewVScroll(content)
	onScroll := func(dy float32) { scroll.Scrolled(&fyne.ScrollEvent{Scrolled: fyne.NewDelta(0, 2*dy)}) }
	return container.NewStack(scroll, newWheelCatcher(onScroll))
}

// ScrollPast asks for enough height that its content need not scroll, up to a limit.
func ScrollPast(height float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(fitContentLayout{content: content, tallest: height}, Scroll(content))
}

type fitContentLayout struct {
	growLayout
	content fyne.CanvasObject
	tallest float32
}

func (l fitContentLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	size := l.content.MinSize()
	size.Height = min(size.Height, l.tallest)
	return size
}

type wheelCatcher struct {
	widget.BaseWidget
	onScroll func(dy float32)
}

func newWheelCatcher(onScroll func(dy float32)) *wheelCatcher {
	w := &wheelCatcher{onScroll: onScroll}
	w.ExtendBaseWidget(w)
	return w
}

func (w *wheelCatcher) Scrolled(e *fyne.ScrollEvent) { w.onScroll(e.Scrolled.DY) }

func (w *wheelCatcher) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(layout.NewSpacer())
}

type growLayout struct{}

func (growLayout) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }
func (growLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	draw.Fill(size).Place(objects[0])
}

func grows(o fyne.CanvasObject) bool {
	c, ok := o.(*fyne.Container)
	return ok && c.Layout == growLayout{}
}

type sizedLayout struct {
	growLayout
	size fyne.Size
}

func (l *sizedLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	size := objects[0].MinSize()
	if l.size.Width > 0 {
		size.Width = l.size.Width
	}
	if l.size.Height > 0 {
		size.Height = l.size.Height
	}
	return size
}

// distribute places the visible objects along one axis: fixed ones get their length, growing ones split the rest.
func distribute(objects []fyne.CanvasObject, total, gap float32, length func(fyne.CanvasObject) float32,
	place func(o fyne.CanvasObject, at, length float32),
) {
	rest := total + gap
	growing := float32(0)
	for _, o := range objects {
		switch {
		case !o.Visible():
		case grows(o):
			rest -= gap
			growing++
		default:
			rest -= gap + length(o)
		}
	}

	var at float32
	for _, o := range objects {
		if !o.Visible() {
			continue
		}
		extent := length(o)
		if grows(o) {
			extent = max(rest/growing, 0)
		}
		place(o, at, extent)
		at += extent + gap
	}
}

type columnLayout struct{ gap float32 }

func (l columnLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	height := -l.gap
	for _, o := range objects {
		if o.Visible() {
			height += o.MinSize().Height + l.gap
		}
	}
	return fyne.NewSize(0, max(height, 0))
}

func (l columnLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	for _, o := range objects { // wrapped text knows its height only once it has its width
		o.Resize(fyne.NewSize(draw.Round(size.Width), o.Size().Height))
	}
	distribute(objects, size.Height, l.gap, func(o fyne.CanvasObject) float32 { return o.MinSize().Height },
		func(o fyne.CanvasObject, y, height float32) { draw.Rect{Y: y, W: size.Width, H: height}.Place(o) })
}

type rowLayout struct {
	gap   float32
	atTop bool
}

func (l rowLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	size := fyne.NewSize(-l.gap, 0)
	for _, o := range objects {
		if !o.Visible() {
			continue
		}
		least := o.MinSize()
		if grows(o) {
			least.Width = 0
		}
		size = fyne.NewSize(size.Width+least.Width+l.gap, max(size.Height, least.Height))
	}
	return size.Max(fyne.Size{})
}

func (l rowLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	distribute(objects, size.Width, l.gap, func(o fyne.CanvasObject) float32 { return o.MinSize().Width },
		func(o fyne.CanvasObject, x, width float32) {
			height := o.MinSize().Height
			area := draw.Rect{X: x, W: width, H: height}
			if !l.atTop {
				area.Y = (size.Height - height) / 2
			}
			area.Place(o)
		})
}

// SideBySide puts an object of its own width to the left of one that takes the rest, both at full height.
func SideBySide(gap float32, left, rest fyne.CanvasObject) *fyne.Container {
	return container.New(sideBySideLayout{gap: gap}, left, rest)
}

type sideBySideLayout struct {
	growLayout
	gap float32
}

func (l sideBySideLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	width := objects[0].MinSize().Width
	draw.Rect{W: width, H: size.Height}.Place(objects[0])
	draw.Rect{X: width + l.gap, W: size.Width - width - l.gap, H: size.Height}.Place(objects[1])
}
