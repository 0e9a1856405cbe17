package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// controlHeight is the height of buttons, entries and selects.
const controlHeight = 32

// control is what buttons, checks and selects share: they are pressed by mouse or keyboard.
type control struct {
	widget.DisableableWidget
	// Tip is shown when the pointer rests on the control.
	Tip string

	self             fyne.Widget
	press            func()
	hovered, focused bool
}

func (c *control) extend(self fyne.Widget, press func()) {
	c.self = self
	c.press = press
	c.ExtendBaseWidget(self)
}

// SetEnabled enables or disables the control.
func (c *control) SetEnabled(enabled bool) {
	if enabled {
		c.Enable()
	} else {
		c.Disable()
	}
}

// Tapped implements fyne.Tappable.
func (c *control) Tapped(*fyne.PointEvent) {
	ShowTip(c.self, draw.Rect{}, "")
	if !c.Disabled() {
		c.press()
	}
}

// MouseIn implements desktop.Hoverable.
func (c *control) MouseIn(*desktop.MouseEvent) {
	c.setFlag(&c.hovered, true)
	ShowTip(c.self, draw.Fill(c.Size()), c.Tip)
}

// MouseMoved implements desktop.Hoverable.
func (c *control) MouseMoved(*desktop.MouseEvent) {}

// MouseOut implements desktop.Hoverable.
func (c *control) MouseOut() {
	c.setFlag(&c.hovered, false)
	ShowTip(c.self, draw.Rect{}, "")
}

// FocusGained implements fyne.Focusable.
func (c *control) FocusGained() {
	c.setFlag(&c.focused, true)
	ScrollTo(c.self)
}

// FocusLost implements fyne.Focusable.
func (c *control) FocusLost() { c.setFlag(&c.focused, false) }

// TypedRune implements fyne.Focusable.
func (c *control) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (c *control) TypedKey(e *fyne.KeyEvent) {
	if e.Name == fyne.KeySpace || IsEnter(e.Name) {
		c.Tapped(nil)
	} else {
		PassKey(c.self, e)
	}
}

func (c *control) setFlag(flag *bool, value bool) {
	*flag = value
	c.Refresh()
}

// IsEnter is true for both Enter keys.
func IsEnter(name fyne.KeyName) bool { return name == fyne.KeyReturn || name == fyne.KeyEnter }

// IsShift is true for both Shift keys.
func IsShift(name fyne.KeyName) bool {
	return name == desktop.KeyShiftLeft || name == desktop.KeyShiftRight
}

// PassKey hands on a key that the focused widget has no use for. Fyne would drop it.
// Delete is kept back: the user is not looking at the canvas's selection.
func PassKey(from fyne.CanvasObject, e *fyne.KeyEvent) {
	if e.Name != fyne.KeyDelete && e.Name != fyne.KeyBackspace {
		Notify(CanvasOf(from).OnTypedKey(), e)
	}
}

// PassShortcut does the same for a shortcut.
func PassShortcut(from fyne.CanvasObject, shortcut fyne.Shortcut) {
	if window, ok := CanvasOf(from).(fyne.Shortcutable); ok {
		window.TypedShortcut(shortcut)
	}
}
