package kit

import (
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/canvas/sketch"
)

// Look is the colours of a button or a select.
type Look struct {
	fill, hover, outline, ink sketch.Color
	font                      sketch.Font
	height, padding           float32
}

// The looks. Those named Bar are for the dark bar at the top of the window.
var (
	Primary   = Look{sketch.Blue, sketch.BlueDeep, sketch.None, sketch.OnAccent, sketch.Strong, ControlHeight, 14}
	Danger    = Look{sketch.Red, sketch.Red, sketch.None, sketch.OnAccent, sketch.Strong, ControlHeight, 14}
	Secondary = Look{sketch.Surface, sketch.Backdrop, sketch.BorderStrong, sketch.Ink, sketch.Body, ControlHeight, 12}
	Quiet     = Look{sketch.None, sketch.Backdrop, sketch.None, sketch.Muted, sketch.Small, 28, 8}
	Link      = Look{sketch.None, sketch.Selected, sketch.None, sketch.Blue, sketch.Label, 20, 4}
	BarRaised = Look{sketch.BarRaised, sketch.BarHover, sketch.None, sketch.OnAccent, sketch.Body, ControlHeight, 12}
	BarQuiet  = Look{sketch.None, sketch.BarRaised, sketch.None, sketch.OnAccent, sketch.Body, ControlHeight, 9}
)

// paint draws the control's box, and returns the font of its text.
func (l Look) paint(pen *sketch.Pen, c *control) sketch.Font {
	fill := l.fill
	outline := l.outline
	font := l.font.In(l.ink)
	switch {
	case c.Disabled() && l.ink == sketch.OnAccent && l.fill != sketch.None:
		pen.Box(pen.Area(), sketch.Fade(sketch.Faint, 0.25), 6)
		return font.In(sketch.Faint)
	case c.Disabled():
		font.Color = sketch.Faint
		if l.ink == sketch.OnAccent {
			font.Color = sketch.Muted
		}
	case c.focused && (l.fill == sketch.Blue || l.fill == sketch.Red): // a blue outline would not show on it
		fill, outline = l.hover, sketch.Ink
	case c.focused:
		fill, outline = l.hover, sketch.Blue
	case c.hovered:
		fill = l.hover
	}
	pen.Frame(pen.Area(), fill, outline, 1, 6)
	return font
}

// Button has a label, an icon or both.
type Button struct {
	control
	OnTap func()

	label, icon string
	look        Look
}

// NewButton returns a button. The icon is named as in package assets.
func NewButton(label, icon string, look Look, tap func()) *Button {
	b := &Button{label: label, icon: icon, look: look, OnTap: tap}
	b.extend(b, func() { call(b.OnTap) })
	return b
}

// NewMenuButton returns a button that drops down a menu.
func NewMenuButton(label, icon string, look Look, items func() []MenuItem) *Button {
	b := NewButton(label, icon, look, nil)
	b.OnTap = func() { DropMenu(b, items()) }
	return b
}

// NewCopyButton returns a button that puts a text on the clipboard, and says for a moment that it has.
func NewCopyButton(label string, look Look, text func() string) *Button {
	var timer background.Job
	b := NewButton(label, "clipboard", look, nil)
	b.OnTap = func() {
		fyne.CurrentApp().Clipboard().SetContent(text())
		b.SetLabel("Copied")
		timer.After(2*time.Second, func() { b.SetLabel(label) })
	}
	return b
}

// SetLabel changes the label.
func (b *Button) SetLabel(label string) {
	b.label = label
	b.Refresh()
}

const iconGap = 5

func (b *Button) iconSide() float32 { return b.look.font.Size + 3 }

func (b *Button) contentWidth() float32 {
	switch {
	case b.icon == "":
		return b.look.font.Width(b.label)
	case b.label == "":
		return b.iconSide()
	}
	return b.iconSide() + iconGap + b.look.font.Width(b.label)
}

// CreateRenderer implements fyne.Widget.
func (b *Button) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *sketch.Pen) {
		font, middle := b.look.paint(pen, &b.control), pen.Area().Center()
		x := middle.X - b.contentWidth()/2
		if b.icon != "" {
			pen.Icon(b.icon, sketch.Square(x+b.iconSide()/2, middle.Y, b.iconSide()), font.Color)
			x += b.iconSide() + iconGap
		}
		pen.Text(b.label, x, middle.Y, font)
	}
	return sketch.NewRenderer(b, paint, func() fyne.Size {
		if b.label == "" {
			return fyne.NewSquareSize(b.look.height)
		}
		return fyne.NewSize(ceil(b.contentWidth()+2*b.look.padding), b.look.height)
	})
}

// Check is a box that is ticked or not.
type Check struct {
	control
	label   string
	checked bool
}

// NewCheck returns a check box that reports what the user makes of it.
func NewCheck(label string, checked bool, changed func(bool)) *Check {
	c := &Check{label: label, checked: checked}
	c.extend(c, func() {
		c.mark(&c.checked, !c.checked)
		notify(changed, c.checked)
	})
	return c
}

// Set changes the tick without reporting it.
func (c *Check) Set(checked bool) { c.mark(&c.checked, checked) }

// CreateRenderer implements fyne.Widget.
func (c *Check) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *sketch.Pen) {
		const y = 12
		box := sketch.Square(8, y, 16)
		if c.focused {
			pen.Box(box.Inset(-3), sketch.Fade(sketch.Blue, 0.2), 6)
		}
		PaintTick(pen, box, c.checked, c.focused || c.hovered && !c.Disabled())
		font := sketch.Body
		if c.Disabled() {
			pen.Box(box, sketch.Fade(sketch.Surface, 0.6), 4)
			font.Color = sketch.Faint
		}
		for i, line := range c.lines() {
			pen.Text(line, checkIndent, y+float32(i)*lineHeight(font), font)
		}
	}
	return sketch.NewRenderer(c, paint, func() fyne.Size {
		return fyne.NewSize(ceil(checkIndent+sketch.Body.Width(c.label)), 6+float32(len(c.lines()))*lineHeight(sketch.Body))
	})
}

// PaintTick draws the box of a check.
func PaintTick(pen *sketch.Pen, box sketch.Rect, checked, pointed bool) {
	switch {
	case checked:
		pen.Box(box, sketch.Blue, 4)
		pen.Icon("check", box.Inset(1), sketch.OnAccent)
	case pointed:
		pen.Frame(box, sketch.Surface, sketch.Blue, 1, 4)
	default:
		pen.Frame(box, sketch.Surface, sketch.Faint, 1, 4)
	}
}

const checkIndent = 24

func (c *Check) lines() []string { return sketch.Body.Wrap(c.label, c.Size().Width-checkIndent) }
