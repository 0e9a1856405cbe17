package mapping

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

// listKeyboard turns keys into selections. list embeds it, and so implements Fyne's interfaces.
type listKeyboard struct {
	list  *list
	shift bool // Shift is down
}

// FocusGained implements fyne.Focusable.
func (k *listKeyboard) FocusGained() {
	k.list.focused = true
	k.list.Refresh()
}

// FocusLost implements fyne.Focusable.
func (k *listKeyboard) FocusLost() {
	k.list.focused = false
	k.shift = false
	k.list.Refresh()
}

// KeyDown implements desktop.Keyable.
func (k *listKeyboard) KeyDown(key *fyne.KeyEvent) { k.shift = k.shift || kit.IsShift(key.Name) }

// KeyUp implements desktop.Keyable.
func (k *listKeyboard) KeyUp(key *fyne.KeyEvent) { k.shift = k.shift && !kit.IsShift(key.Name) }

// TypedRune implements fyne.Focusable.
func (k *listKeyboard) TypedRune(r rune) {
	if r != ' ' {
		kit.Notify(k.list.events.typed, r)
	}
}

// destination returns the row to which a key moves the cursor, if it is such a key.
func (k *listKeyboard) destination(key fyne.KeyName) (place int, moves bool) {
	l := k.list
	place, moves = map[fyne.KeyName]int{
		fyne.KeyUp: l.cursor - 1, fyne.KeyPageUp: l.cursor - l.rowsInView(), fyne.KeyHome: 0,
		fyne.KeyDown: l.cursor + 1, fyne.KeyPageDown: l.cursor + l.rowsInView(), fyne.KeyEnd: l.count - 1,
	}[key]
	return place, moves
}

// TypedKey implements fyne.Focusable.
func (k *listKeyboard) TypedKey(key *fyne.KeyEvent) {
	l := k.list
	l.narrowTo = -1
	place, moves := k.destination(key.Name)
	switch {
	case moves && k.shift:
		l.extendTo(place)
	case moves && len(l.chosen) == 0 && key.Name == fyne.KeyDown && l.cursor == 0:
		l.choose(0)
	case moves:
		l.choose(place)
	case key.Name == fyne.KeySpace:
		l.toggle(l.cursor)
	default:
		k.typedOtherKey(key)
		return
	}
	l.selectionChanged()
}

func (k *listKeyboard) typedOtherKey(key *fyne.KeyEvent) {
	l := k.list
	switch {
	case kit.IsEnter(key.Name):
		l.enter()
		if l.count > 0 {
			kit.Call(l.events.activated)
		}
	case key.Name == fyne.KeyEscape:
		kit.CanvasOf(l).Unfocus() // Fyne tells nobody when a dialog that closes takes the keyboard with it
		kit.PassKey(l, key)
	case l.events.key == nil || !l.events.key(key):
		kit.PassKey(l, key)
	}
}

// TypedShortcut implements fyne.Shortcutable.
func (k *listKeyboard) TypedShortcut(shortcut fyne.Shortcut) {
	l := k.list
	if _, isAll := shortcut.(*fyne.ShortcutSelectAll); isAll {
		l.chooseAll()
		l.selectionChanged()
		return
	}

	key := keyWith(fyne.KeyModifierShortcutDefault, shortcut)
	if place, moves := k.destination(key); moves {
		l.moveCursor(place)
		l.reveal(l.cursor)
	} else if key == fyne.KeySpace {
		l.toggle(l.cursor)
		l.selectionChanged()
	} else {
		l.events.shortcut(shortcut)
	}
}

// keyWith returns a shortcut's key if it has just these modifiers, and otherwise "".
func keyWith(modifiers fyne.KeyModifier, shortcut fyne.Shortcut) fyne.KeyName {
	if custom, ok := shortcut.(*desktop.CustomShortcut); ok && custom.Modifier == modifiers {
		return custom.KeyName
	}
	return ""
}
