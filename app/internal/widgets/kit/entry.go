package kit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Suggestion is one completion of the text at the cursor.
type Suggestion struct {
	Label, Hint string
	Erase       int // characters before the cursor that Text replaces
	Text        string
}

// Entry is a text field with completion, which lets the window's shortcuts through.
type Entry struct {
	widget.Entry
	// Complete returns the completions of the text before the cursor.
	Complete func(before string) []Suggestion
	// SharesUndo leaves Undo and Redo to the window, because every keystroke is already an edit of the document.
	SharesUndo bool
	// InterceptKey, if set, sees each key first, and reports whether it has used it.
	InterceptKey func(*fyne.KeyEvent) bool

	changed func(string)
	action  func()
	muted   bool
	minRows int
}

// NewEntry returns a one-line entry that reports what the user types.
func NewEntry(text, placeholder string, changed func(string)) *Entry {
	e := &Entry{changed: changed}
	e.Text = text
	e.PlaceHolder = placeholder
	e.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	e.ExtendBaseWidget(e)
	e.OnChanged = func(text string) {
		e.growToText()
		if !e.muted {
			Notify(e.changed, text)
		}
	}
	return e
}

// Lines makes the entry wrap, and grow with its text from that many lines.
func (e *Entry) Lines(least int) *Entry {
	e.MultiLine = true
	e.Wrapping = fyne.TextWrapWord
	e.minRows = least
	e.growToText()
	return e
}

// Code gives the entry a fixed-width font.
func (e *Entry) Code() *Entry {
	e.TextStyle.Monospace = true
	return e
}

// WithAction puts a small action inside the entry's right edge. The Down key does it too.
func (e *Entry) WithAction(icon string, tap func()) *Entry {
	e.action = tap
	e.ActionItem = NewDrawing(28, 0, func(f *Frame) {
		if !e.Disabled() {
			f.IconButton(icon, 12, f.Area().H/2, tap)
		}
	})
	return e
}

// ShowOptions drops down a list of texts to choose from, or emptyText if there are none.
func (e *Entry) ShowOptions(options []Option, emptyText string) {
	items := []MenuItem{{Label: emptyText}}
	if len(options) > 0 {
		items = nil
	}
	for _, o := range options {
		items = append(items, MenuItem{Label: o.Label, Hint: o.Hint, Checked: o.Value == e.Text, Action: func() { e.SetText(o.Value) }})
	}
	DropMenu(e, items)
}

func (e *Entry) growToText() {
	const maxRows, narrowest, margins = 24, 256, 28
	if !e.MultiLine {
		return
	}
	font := draw.Font{Size: draw.Body.Size, Style: e.TextStyle}
	rows := len(font.Wrap(e.Text[:min(len(e.Text), 4096)], max(e.Size().Width, narrowest)-margins))
	e.SetMinRowsVisible(min(max(rows, e.minRows), maxRows))
}

// MinSize makes a one-line entry as high as the other controls.
func (e *Entry) MinSize() fyne.Size {
	size := e.Entry.MinSize()
	switch {
	case e.TextStyle.Monospace: // Fyne measures it a little short, and would show a scroll bar
		size.Height = ceil(size.Height) + 2
	case !e.MultiLine:
		size.Height = controlHeight
	}
	return size
}

// CreateRenderer fills the entry's outline. Fyne leaves it transparent, which OpenGL fringes with black.
func (e *Entry) CreateRenderer() fyne.WidgetRenderer {
	renderer := e.Entry.CreateRenderer()
	for _, o := range renderer.Objects() {
		if outline, ok := o.(*canvas.Rectangle); ok && outline.StrokeWidth > 0 {
			outline.FillColor = draw.Surface
		}
	}
	return renderer
}

// AcceptsTab is false even with several lines, so that Tab always moves through a form.
func (e *Entry) AcceptsTab() bool { return false }

// Set changes the text without reporting it.
func (e *Entry) Set(text string) { e.withoutNotifying(func() { e.SetText(text) }) }

func (e *Entry) withoutNotifying(edit func()) {
	e.muted = true
	edit()
	e.muted = false
}

// Focus moves the keyboard to the entry.
func (e *Entry) Focus() { CanvasOf(e).Focus(e) }

// Insert puts text at the cursor, in place of some characters before it.
func (e *Entry) Insert(erase int, text string) {
	e.withoutNotifying(func() {
		for range erase {
			e.Entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyBackspace})
		}
		for _, r := range text {
			e.Entry.TypedRune(r)
		}
	})
	Notify(e.changed, e.Text)
}

// TypedRune implements fyne.Focusable.
func (e *Entry) TypedRune(r rune) {
	e.Entry.TypedRune(r)
	e.suggest()
}

func (e *Entry) suggest() {
	if e.Complete == nil {
		return
	}
	text := []rune(e.Text)
	Suggest(e, draw.Fill(e.Size()), e.Complete(string(text[:min(e.CursorTextOffset(), len(text))])))
}

// TextInput is a text field that takes completions.
type TextInput interface {
	fyne.CanvasObject
	fyne.Focusable
	fyne.Shortcutable
	// Focus moves the keyboard to it.
	Focus()
	// Insert puts text at the cursor, in place of some characters before it.
	Insert(erase int, text string)
}

// Suggest lists completions under a part of a field, which still gets the keys that the list does not use.
func Suggest(field TextInput, under draw.Rect, suggestions []Suggestion) {
	var items []MenuItem
	for _, s := range suggestions {
		items = append(items, MenuItem{Label: s.Label, Hint: s.Hint, Action: func() { field.Insert(s.Erase, s.Text) }})
	}
	list := newMenu(CanvasOf(field), items, under.W)
	list.input = field
	list.current = 0
	list.open(absolute(field).AddXY(under.X, under.Y), under.H+4)
}

// FocusGained implements fyne.Focusable.
func (e *Entry) FocusGained() {
	e.Entry.FocusGained()
	ScrollTo(e)
}

// TypedKey implements fyne.Focusable.
func (e *Entry) TypedKey(key *fyne.KeyEvent) {
	if e.InterceptKey != nil && e.InterceptKey(key) {
		return
	}

	if key.Name == fyne.KeyDown && e.action != nil {
		e.action()
		return
	}

	isFunctionKey := len(key.Name) > 1 && key.Name[0] == 'F'
	unusedEnter := IsEnter(key.Name) && !e.MultiLine && e.OnSubmitted == nil
	if isFunctionKey || unusedEnter || key.Name == fyne.KeyEscape {
		PassKey(e, key)
		return
	}

	e.Entry.TypedKey(key)
}

// TypedShortcut implements fyne.Shortcutable.
func (e *Entry) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutUndo, *fyne.ShortcutRedo:
		if e.SharesUndo {
			PassShortcut(e, shortcut)
			return
		}
	case *desktop.CustomShortcut:
		defer PassShortcut(e, shortcut)
	}
	e.Entry.TypedShortcut(shortcut)
}
