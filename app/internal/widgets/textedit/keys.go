package textedit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

// keyboard turns keys into moves and edits. Editor embeds it, and so implements Fyne's interfaces.
type keyboard struct {
	editor *Editor
	shift  bool // Shift is down
	// column is where the cursor returns to as it passes short lines, or -1.
	column int
}

// AcceptsTab has Tab indent, except in a field. Shift+Tab still leaves the editor.
func (k *keyboard) AcceptsTab() bool { return !k.editor.ReadOnly && !k.shift && !k.editor.isField() }

// KeyDown implements desktop.Keyable.
func (k *keyboard) KeyDown(key *fyne.KeyEvent) { k.shift = k.shift || kit.IsShift(key.Name) }

// KeyUp implements desktop.Keyable.
func (k *keyboard) KeyUp(key *fyne.KeyEvent) { k.shift = k.shift && !kit.IsShift(key.Name) }

func (k *keyboard) moveLines(by int) {
	e := k.editor
	line, column := e.position(e.cursor)
	if k.column >= 0 {
		column = k.column
	}
	e.move(e.offset(line+by, column), k.shift)
	k.column = column
}

// TypedRune implements fyne.Focusable.
func (k *keyboard) TypedRune(r rune) {
	k.editor.replaceSelection(string(r))
	k.editor.suggest()
}

// TypedKey implements fyne.Focusable.
func (k *keyboard) TypedKey(key *fyne.KeyEvent) {
	e := k.editor
	if e.InterceptKey != nil && e.InterceptKey(key) {
		return
	}

	line, _ := e.position(e.cursor)
	start := e.starts[line]
	indent := e.indent(line)
	page := int(e.Size().Height / lineHeight)
	switch key.Name {
	case fyne.KeyLeft, fyne.KeyRight:
		k.moveSideways(key.Name == fyne.KeyRight)
	case fyne.KeyUp:
		k.moveLines(-1)
	case fyne.KeyDown:
		k.moveLines(1)
	case fyne.KeyPageUp:
		k.moveLines(-page)
	case fyne.KeyPageDown:
		k.moveLines(page)
	case fyne.KeyHome:
		if e.cursor != start+len(indent) {
			start += len(indent)
		}
		e.move(start, k.shift)
	case fyne.KeyEnd:
		e.move(e.lineEnd(line), k.shift)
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

func (k *keyboard) moveSideways(forward bool) {
	e := k.editor
	switch start, end := e.selection(); {
	case start == end || k.shift:
		e.move(e.step(forward), k.shift)
	case forward:
		e.move(end, false)
	default:
		e.move(start, false)
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (k *keyboard) TypedShortcut(shortcut fyne.Shortcut) {
	e := k.editor
	switch s := shortcut.(type) {
	case *fyne.ShortcutSelectAll:
		e.SelectAll()
	case *fyne.ShortcutCopy:
		e.copySelection()
	case *fyne.ShortcutCut:
		e.cut()
	case *fyne.ShortcutPaste:
		e.paste()
	case *fyne.ShortcutUndo:
		k.undoOrRedo(s, &e.undo, &e.redo)
	case *fyne.ShortcutRedo:
		k.undoOrRedo(s, &e.redo, &e.undo)
	case *desktop.CustomShortcut:
		k.typedCombination(s)
	}
}

func (k *keyboard) typedCombination(s *desktop.CustomShortcut) {
	e := k.editor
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
		k.undoOrRedo(s, &e.redo, &e.undo)
	default:
		k.pass(s)
	}
}

func (k *keyboard) undoOrRedo(shortcut fyne.Shortcut, from, back *[]change) {
	e := k.editor
	isForOwner := e.OnShortcut != nil && len(*from) == 0
	if e.typed && !e.SharesUndo && !isForOwner {
		e.edit(func() { e.revert(from, back) })
	} else {
		k.pass(shortcut)
	}
}

func (k *keyboard) pass(shortcut fyne.Shortcut) {
	if e := k.editor; e.OnShortcut != nil {
		e.OnShortcut(shortcut)
	} else {
		kit.PassShortcut(e, shortcut)
	}
}
