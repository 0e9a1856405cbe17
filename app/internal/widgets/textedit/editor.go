// Package textedit is an editor for code, with line numbers and colours. It paints only the lines in view.
// Fyne's entry cannot colour text, and lays out every line at each keystroke.
package textedit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Editor edits many lines.
type Editor struct {
	widget.BaseWidget
	// OnChanged reports what the user has made of the text.
	OnChanged func(string)
	// ReadOnly leaves the user only to select and copy.
	ReadOnly bool
	// Complete returns the completions of the text before the cursor.
	Complete func(before string) []kit.Suggestion
	// SharesUndo leaves Undo and Redo to the window, because every keystroke is already an edit of the document.
	SharesUndo bool
	// Placeholder is shown in a field that is empty.
	Placeholder string
	// Numbers, if set, are shown beside the lines in the place of their own. A 0 is left blank.
	Numbers []int

	buffer
	syntax         Syntax
	minRows        int // of a field; 0 if it is none
	marks          map[int]draw.Color
	scroll         fyne.Position
	focused, shift bool
	// column is where the cursor returns to as it passes short lines, or -1.
	column int
	// typed tells that the text has been edited since it was Set. Until then, Undo and Redo go to the window.
	typed bool
	drag  func(to fyne.Position)
}

// New returns an editor.
func New(text string, syntax Syntax) *Editor {
	e := &Editor{syntax: syntax, column: -1}
	e.setText(text)
	e.ExtendBaseWidget(e)
	return e
}

// Text is the text as it stands.
func (e *Editor) Text() string { return e.text }

// Set changes the text without reporting it, and forgets the typing.
func (e *Editor) Set(text string) {
	e.typed = false
	e.undo = nil
	e.redo = nil
	if text != e.text {
		e.reset(text)
		e.Refresh()
	}
}

// Mark tints lines, which are counted from 1.
func (e *Editor) Mark(lines map[int]draw.Color) {
	e.marks = lines
	e.Refresh()
}

// GoTo takes the keyboard, and puts the cursor at the start of a line's text, in the middle of the view.
func (e *Editor) GoTo(line int) {
	line = min(max(line, 1), len(e.starts)) - 1
	e.moveTo(e.starts[line]+len(e.indent(line)), false)
	e.scroll = fyne.NewPos(0, float32(line)*lineHeight-e.Size().Height/2)
	e.Focus()
	e.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (e *Editor) CreateRenderer() fyne.WidgetRenderer {
	return draw.NewRenderer(e, e.paint, e.minSize)
}
