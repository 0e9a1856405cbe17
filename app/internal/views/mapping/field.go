package mapping

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

// field is an entry that gives Undo and the other shortcuts to the editor. A kit.Entry gives them to the window, which
// ignores them while a dialog is open.
type field struct {
	kit.Entry
	shortcut func(fyne.Shortcut)
	isSet    bool // the text is being set, and not typed
}

func newField(placeholder string, changed func(string), shortcut func(fyne.Shortcut)) *field {
	f := &field{shortcut: shortcut}
	f.PlaceHolder = placeholder
	f.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	f.OnChanged = func(text string) {
		if !f.isSet {
			changed(text)
		}
	}
	f.ExtendBaseWidget(f)
	return f
}

// show changes the text without reporting it.
func (f *field) show(text string) {
	if text != f.Text {
		f.isSet = true
		f.SetText(text)
		f.isSet = false
	}
}

// focus takes the keyboard, with the text selected.
func (f *field) focus() {
	kit.CanvasOf(f).Focus(f)
	f.Entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// TypedShortcut implements fyne.Shortcutable.
func (f *field) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutUndo, *fyne.ShortcutRedo:
		f.shortcut(shortcut)
	case *desktop.CustomShortcut:
		f.Entry.TypedShortcut(shortcut)
		f.shortcut(shortcut)
	default:
		f.Entry.TypedShortcut(shortcut)
	}
}

// searchField narrows a list. Down and Enter go to that list, and typing in the list comes here.
type searchField struct {
	*field
	words []string
}

func newSearchField(placeholder string, results *list, changed func()) *searchField {
	s := &searchField{}
	s.field = newField(placeholder, func(text string) {
		s.words = strings.Fields(strings.ToLower(text))
		changed()
	}, results.events.shortcut)

	s.InterceptKey = func(key *fyne.KeyEvent) bool {
		switch {
		case key.Name == fyne.KeyEscape && s.Text != "":
			s.SetText("")
		case key.Name == fyne.KeyEscape:
			results.focus()
		case key.Name == fyne.KeyDown || kit.IsEnter(key.Name):
			results.enter()
		default:
			return false
		}
		return true
	}
	results.events.typed = func(r rune) {
		s.focus()
		s.TypedRune(r)
	}
	return s
}

// matches tells whether a text has every word that was typed, in any letter case.
func (s *searchField) matches(text string) bool {
	if len(s.words) > 0 {
		text = strings.ToLower(text)
	}
	for _, word := range s.words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
