package kit

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"stevedore/app/internal/background"
)

// walk visits what is visible in an object, each with the innermost scroll around it, until visit returns false.
func walk(o fyne.CanvasObject, parent *container.Scroll, visit func(fyne.CanvasObject, *container.Scroll) bool) bool {
	if o == nil || !o.Visible() {
		return true
	}
	if !visit(o, parent) {
		return false
	}

	var children []fyne.CanvasObject
	switch o := o.(type) {
	case *fyne.Container:
		children = o.Objects
	case *container.Scroll:
		children = []fyne.CanvasObject{o.Content}
		parent = o
	case *container.Clip:
		children = []fyne.CanvasObject{o.Content}
	case *Dialog:
		children = []fyne.CanvasObject{o.content}
	}

	for _, child := range children {
		if !walk(child, parent, visit) {
			return false
		}
	}

	return true
}

// ScrollTo brings an object into view. Fyne moves the keyboard to a field without doing so.
func ScrollTo(target fyne.CanvasObject) {
	const above, below = 36, 48 // room for its label and its notes
	window := CanvasOf(target)
	root := window.Overlays().Top()
	if root == nil {
		root = window.Content()
	}

	walk(root, nil, func(o fyne.CanvasObject, scroll *container.Scroll) bool {
		if o != target || scroll == nil {
			return o != target
		}
		top := absolute(o).Y - absolute(scroll).Y
		switch past := top + min(o.Size().Height, controlHeight) - scroll.Size().Height; {
		case top < 0:
			scroll.ScrollToOffset(scroll.Offset.AddXY(0, max(top-above, -scroll.Offset.Y)))
		case past > 0:
			scroll.ScrollToOffset(scroll.Offset.AddXY(0, past+below))
		}
		return false
	})
}

// FocusFirst gives the keyboard to the first field in an object, passing over buttons. It reports whether there was one.
func FocusFirst(in fyne.CanvasObject) bool {
	return !walk(in, nil, func(o fyne.CanvasObject, _ *container.Scroll) bool {
		field, takesKeys := o.(fyne.Focusable)
		if _, isButton := o.(*Button); !takesKeys || isButton {
			return true
		}
		CanvasOf(o).Focus(field)
		return false
	})
}

// GoTo gives the keyboard to the first field in an object that has just been added or shown, and scrolls to it.
func GoTo(target fyne.CanvasObject) {
	const untilLaidOut = 60 * time.Millisecond // Fyne places it in its next frame
	if FocusFirst(target) {
		target, _ = CanvasOf(target).Focused().(fyne.CanvasObject)
	}
	if target != nil {
		new(background.Job).After(untilLaidOut, func() { ScrollTo(target) })
	}
}

// SetAllEnabled enables or disables every control in an object.
func SetAllEnabled(in fyne.CanvasObject, enabled bool) {
	walk(in, nil, func(o fyne.CanvasObject, _ *container.Scroll) bool {
		switch control, ok := o.(fyne.Disableable); {
		case !ok || control.Disabled() != enabled:
		case enabled:
			control.Enable()
		default:
			control.Disable()
		}
		return true
	})
}
