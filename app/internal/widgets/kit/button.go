package kit

import (
	"time"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/background"
	"stevedore/canvas/draw"
)

// ButtonStyle is the colours of a button or a select.
type ButtonStyle struct {
	fill, hover, outline, ink draw.Color
	font                      draw.Font
	height, padding           float32
}

// The styles. Those named Bar are for the dark bar at the top of the window.
var (
	Primary   = ButtonStyle{draw.Blue, draw.BlueDeep, draw.None, draw.OnAccent, draw.Strong, controlHeight, 14}
	Danger    = ButtonStyle{draw.Red, draw.Red, draw.None, draw.OnAccent, draw.Strong, controlHeight, 14}
	Secondary = ButtonStyle{draw.Surface, draw.Backdrop, draw.BorderStrong, draw.Ink, draw.Body, controlHeight, 12}
	Small     = ButtonStyle{draw.Surface, draw.Backdrop, draw.BorderStrong, draw.Ink, draw.Label, 26, 10}
	Quiet     = ButtonStyle{draw.None, draw.Backdrop, draw.None, draw.Muted, draw.Small, 28, 8}
	Link      = ButtonStyle{draw.None, draw.Selected, draw.None, draw.Blue, draw.Label, 20, 4}
	BarRaised = ButtonStyle{draw.BarRaised, draw.BarHover, draw.None, draw.OnAccent, draw.Body, controlHeight, 12}
	BarQuiet  = ButtonStyle{draw.None, draw.BarRaised, draw.None, draw.OnAccent, draw.Body, controlHeight, 9}
)

// paint draws the control's box, and returns the font of its text.
func (l ButtonStyle) paint(pen *draw.Pen, c *control) draw.Font {
	fill := l.fill
	outline := l.outline
	font := l.font.In(l.ink)
	switch {
	case c.Disabled() && l.ink == draw.OnAccent && l.fill != draw.None:
		pen.Box(pen.Area(), draw.Fade(draw.Faint, 0.25), 6)
		return font.In(draw.Faint)
	case c.Disabled():
		font.Color = draw.Faint
		if l.ink == draw.OnAccent {
			font.Color = draw.Muted
		}
	case c.focused && (l.fill == draw.Blue || l.fill == draw.Red): // a blue outline would not show on it
		fill = l.hover
		outline = draw.Ink
	case c.focused:
		fill = l.hover
		outline = draw.Blue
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

	label, icon     string
	style           ButtonStyle
	underlinesFirst bool // marks the label's first letter as an Alt key
}

// NewButton returns a button. The icon is named as in package assets.
func NewButton(label, icon string, style ButtonStyle, tap func()) *Button {
	b := &Button{label: label, icon: icon, style: style, OnTap: tap}
	b.extend(b, func() { Call(b.OnTap) })
	return b
}

// NewMenuButton returns a button that drops down a menu.
func NewMenuButton(label, icon string, style ButtonStyle, items func() []MenuItem) *Button {
	b := NewButton(label, icon, style, nil)
	b.OnTap = func() { DropMenu(b, items()) }
	return b
}

// NewCopyButton returns a button that puts a text on the clipboard, and says for a moment that it has.
func NewCopyButton(label string, style ButtonStyle, text func() string) *Button {
	var timer background.Job
	b := NewButton(label, "clipboard", style, nil)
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

func (b *Button) iconSide() float32 { return b.style.font.Size + 3 }

func (b *Button) contentWidth() float32 {
	switch {
	case b.icon == "":
		return b.style.font.Width(b.label)
	case b.label == "":
		return b.iconSide()
	}
	return b.iconSide() + iconGap + b.style.font.Width(b.label)
}

// CreateRenderer implements fyne.Widget.
func (b *Button) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		font := b.style.paint(pen, &b.control)
		middle := pen.Area().Center()
		x := middle.X - b.contentWidth()/2
		if b.icon != "" {
			pen.Icon(b.icon, draw.Square(x+b.iconSide()/2, middle.Y, b.iconSide()), font.Color)
			x += b.iconSide() + iconGap
		}
		pen.Text(b.label, x, middle.Y, font)
		if b.underlinesFirst {
			pen.Box(draw.Rect{X: x, Y: middle.Y + 7, W: font.Width(b.label[:1]), H: 1}, draw.BarMuted, 0)
		}
	}
	return draw.NewRenderer(b, paint, func() fyne.Size {
		if b.label == "" {
			return fyne.NewSquareSize(b.style.height)
		}
		return fyne.NewSize(ceil(b.contentWidth()+2*b.style.padding), b.style.height)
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
		c.setFlag(&c.checked, !c.checked)
		Notify(changed, c.checked)
	})
	return c
}

// Set changes the tick without reporting it.
func (c *Check) Set(checked bool) { c.setFlag(&c.checked, checked) }

// CreateRenderer implements fyne.Widget.
func (c *Check) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		const y = 12
		box := draw.Square(8, y, 16)
		if c.focused {
			pen.Box(box.Inset(-3), draw.Fade(draw.Blue, 0.2), 6)
		}

		PaintTick(pen, box, c.checked, c.focused || c.hovered && !c.Disabled())
		font := draw.Body
		if c.Disabled() {
			pen.Box(box, draw.Fade(draw.Surface, 0.6), 4)
			font.Color = draw.Faint
		}

		for i, line := range c.lines() {
			pen.Text(line, checkIndent, y+float32(i)*lineHeight(font), font)
		}
	}
	return draw.NewRenderer(c, paint, func() fyne.Size {
		return fyne.NewSize(ceil(checkIndent+draw.Body.Width(c.label)), 6+float32(len(c.lines()))*lineHeight(draw.Body))
	})
}

// PaintTick draws the box of a check.
func PaintTick(pen *draw.Pen, box draw.Rect, checked, pointed bool) {
	switch {
	case checked:
		pen.Box(box, draw.Blue, 4)
		pen.Icon("check", box.Inset(1), draw.OnAccent)
	case pointed:
		pen.Frame(box, draw.Surface, draw.Blue, 1, 4)
	default:
		pen.Frame(box, draw.Surface, draw.Faint, 1, 4)
	}
}

const checkIndent = 24

func (c *Check) lines() []string { return draw.Body.Wrap(c.label, c.Size().Width-checkIndent) }
