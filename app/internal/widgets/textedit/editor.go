// Package textedit is an editor for code, with line numbers and colours. It paints only the lines in view.
// Fyne's entry cannot colour text, and lays out every line at each keystroke.
package textedit

import (
	"strings"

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
	// InterceptKey, if set, sees each key first, and reports whether it has used it.
	InterceptKey func(*fyne.KeyEvent) bool
	// OnShortcut, if set, gets the shortcuts that would go to the window, and Undo and Redo once no typing is left for them.
	OnShortcut func(fyne.Shortcut)
	// Placeholder is shown in a field that is empty.
	Placeholder string
	// Numbers, if set, are shown beside the lines in the place of their own. A 0 is left blank.
	Numbers []int

	buffer
	keyboard
	mouse
	syntax  Syntax
	minRows int // of a field; 0 if it is none
	marks   map[int]draw.Color
	faulty  [2]int // the range of bytes that is underlined
	scroll  fyne.Position
	focused bool
	// typed tells that the text has been edited since it was Set. Until then, Undo and Redo go to the window.
	typed bool
}

// New returns an editor.
func New(text string, syntax Syntax) *Editor {
	e := &Editor{syntax: syntax}
	e.keyboard = keyboard{editor: e, column: -1}
	e.mouse = mouse{editor: e}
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

// Underline marks a range of bytes as the place of a fault. An empty range marks none.
func (e *Editor) Underline(span [2]int) {
	e.faulty = span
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
	return draw.NewRenderer(e, painter{e}.paint, e.minSize)
}

// FocusGained implements fyne.Focusable.
func (e *Editor) FocusGained() {
	e.focused = true
	if e.isField() {
		kit.ScrollTo(e)
	}
	e.Refresh()
}

// FocusLost implements fyne.Focusable.
func (e *Editor) FocusLost() {
	e.focused = false
	e.shift = false
	e.Refresh()
}

// edit makes a change, unless the text is read-only.
func (e *Editor) edit(change func()) {
	if e.ReadOnly {
		return
	}
	before := e.text
	change()
	e.move(e.cursor, true)
	if e.text != before {
		e.typed = true
		if e.OnChanged != nil {
			e.OnChanged(e.text)
		}
	}
}

func (e *Editor) replaceSelection(text string) { e.edit(func() { e.insert(text) }) }

// erase removes the selection or, if there is none, the text between the cursor and a place.
func (e *Editor) erase(to int) {
	e.edit(func() {
		if e.cursor == e.anchor {
			e.anchor = to
		}
		e.insert("")
	})
}

func (e *Editor) move(to int, selecting bool) {
	e.moveTo(to, selecting)
	e.column = -1
	e.revealCursor()
}

// SelectAll selects the whole text.
func (e *Editor) SelectAll() {
	e.anchor = 0
	e.cursor = len(e.text)
	e.Refresh()
}

func (e *Editor) copySelection() {
	if text := e.selected(); text != "" {
		fyne.CurrentApp().Clipboard().SetContent(text)
	}
}

func (e *Editor) cut() {
	e.copySelection()
	e.replaceSelection("")
}

func (e *Editor) paste() {
	if text := fyne.CurrentApp().Clipboard().Content(); text != "" {
		e.replaceSelection(strings.ReplaceAll(text, "\r\n", "\n"))
	}
}
