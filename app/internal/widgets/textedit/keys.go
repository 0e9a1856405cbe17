package textedit

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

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

// AcceptsTab has Tab indent, except in a field. Shift+Tab still leaves the editor.
func (e *Editor) AcceptsTab() bool { return !e.ReadOnly && !e.shift && !e.isField() }

// KeyDown implements desktop.Keyable.
func (e *Editor) KeyDown(key *fyne.KeyEvent) { e.shift = e.shift || isShift(key) }

// KeyUp implements desktop.Keyable.
func (e *Editor) KeyUp(key *fyne.KeyEvent) { e.shift = e.shift && !isShift(key) }

func isShift(key *fyne.KeyEvent) bool {
	return key.Name == desktop.KeyShiftLeft || key.Name == desktop.KeyShiftRight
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

func (e *Editor) moveLines(by int) {
	line, column := e.position(e.cursor)
	if e.column >= 0 {
		column = e.column
	}
	e.move(e.offset(line+by, column), e.shift)
	e.column = column
}

// TypedRune implements fyne.Focusable.
func (e *Editor) TypedRune(r rune) {
	e.replaceSelection(string(r))
	e.suggest()
}

// TypedKey implements fyne.Focusable.
func (e *Editor) TypedKey(key *fyne.KeyEvent) {
	line, _ := e.position(e.cursor)
	start := e.starts[line]
	indent := e.indent(line)
	page := int(e.Size().Height / lineHeight)
	switch key.Name {
	case fyne.KeyLeft, fyne.KeyRight:
		e.moveSideways(key.Name == fyne.KeyRight)
	case fyne.KeyUp:
		e.moveLines(-1)
	case fyne.KeyDown:
		e.moveLines(1)
	case fyne.KeyPageUp:
		e.moveLines(-page)
	case fyne.KeyPageDown:
		e.moveLines(page)
	case fyne.KeyHome:
		if e.cursor != start+len(indent) {
			start += len(indent)
		}
		e.move(start, e.shift)
	case fyne.KeyEnd:
		e.move(e.lineEnd(line), e.shift)
	case fyne.KeyBackspace, fyne.KeyDelete:
		e.erase(e.step(key.Name == fyne.KeyDelete))
	case fyne.KeyReturn, fyne.KeyEnter:
		e.replaceSelection("\n" + indent[:min(len(indent), e.cursor-start)])
	case fyne.KeyTab:
		e.replaceSelection("  ")
	default:
		kit.PassKey(e, key)
	}
}

func (e *Editor) moveSideways(forward bool) {
	switch start, end := e.selection(); {
	case start == end || e.shift:
		e.move(e.step(forward), e.shift)
	case forward:
		e.move(end, false)
	default:
		e.move(start, false)
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (e *Editor) TypedShortcut(shortcut fyne.Shortcut) {
	switch s := shortcut.(type) {
	case *fyne.ShortcutSelectAll:
		e.selectAll()
	case *fyne.ShortcutCopy:
		e.copySelection()
	case *fyne.ShortcutCut:
		e.cut()
	case *fyne.ShortcutPaste:
		e.paste()
	case *fyne.ShortcutUndo:
		e.undoOrRedo(s, &e.undo, &e.redo)
	case *fyne.ShortcutRedo:
		e.undoOrRedo(s, &e.redo, &e.undo)
	case *desktop.CustomShortcut:
		e.typedCombination(s)
	}
}

func (e *Editor) typedCombination(s *desktop.CustomShortcut) {
	switch selecting := s.Modifier&fyne.KeyModifierShift != 0; s.KeyName {
	case fyne.KeyLeft, fyne.KeyRight:
		e.move(e.stepWord(s.KeyName == fyne.KeyRight), selecting)
	case fyne.KeyBackspace, fyne.KeyDelete:
		e.erase(e.stepWord(s.KeyName == fyne.KeyDelete))
	case fyne.KeyHome:
		e.move(0, selecting)
	case fyne.KeyEnd:
		e.move(len(e.text), selecting)
	case fyne.KeyZ:
		e.undoOrRedo(s, &e.redo, &e.undo)
	default:
		kit.PassShortcut(e, s)
	}
}

func (e *Editor) undoOrRedo(shortcut fyne.Shortcut, from, back *[]change) {
	if e.typed && !e.SharesUndo {
		e.edit(func() { e.revert(from, back) })
	} else {
		kit.PassShortcut(e, shortcut)
	}
}

func (e *Editor) selectAll() {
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
