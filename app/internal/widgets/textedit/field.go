package textedit

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

const maxFieldRows = 24

// NewField returns an editor that stands in a form: it has an outline and no line numbers, wraps, and grows from that many rows.
func NewField(text string, syntax Syntax, minRows int, changed func(string)) *Editor {
	e := New(text, syntax)
	e.minRows = minRows
	e.OnChanged = changed
	return e
}

func (e *Editor) isField() bool { return e.minRows > 0 }

// Resize wraps a field's text to its width.
func (e *Editor) Resize(size fyne.Size) {
	if columns := int((size.Width - 2*margin) / cellWidth()); e.isField() && columns != e.wrapAt && columns > tabCells {
		e.wrapAt = columns
		e.setText(e.text)
	}
	e.BaseWidget.Resize(size)
}

func (e *Editor) minSize() fyne.Size {
	if !e.isField() {
		return fyne.NewSize(0, lineHeight)
	}
	return fyne.NewSize(0, float32(min(max(len(e.starts), e.minRows), maxFieldRows))*lineHeight+2*margin)
}

// Focus moves the keyboard to the editor.
func (e *Editor) Focus() { kit.CanvasOf(e).Focus(e) }

// Insert puts text at the cursor, in place of some characters before it.
func (e *Editor) Insert(erase int, text string) {
	for range erase {
		e.cursor = e.step(false)
	}
	e.replaceSelection(text)
}

// Surround puts texts on either side of the selection. It leaves the cursor before the second, where more can be typed.
func (e *Editor) Surround(before, after string) {
	e.replaceSelection(before + e.selected() + after)
	if !e.ReadOnly {
		e.move(e.cursor-len(after), false)
	}
}

// MoveToEnd puts the cursor after the text.
func (e *Editor) MoveToEnd() { e.move(len(e.text), false) }

func (e *Editor) suggest() {
	if e.Complete == nil || e.ReadOnly {
		return
	}
	suggestions := e.Complete(e.text[:e.cursor])
	at := e.point(e.position(e.cursor))
	if len(suggestions) > 0 {
		e.shift = false // the list gets the key's release
		kit.Suggest(e, draw.Rect{X: max(at.X-40, 0), Y: at.Y, W: 200, H: lineHeight}, suggestions)
	}
}
