package textedit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

// mouse turns pointer events into selections and scrolling. Editor embeds it, and so implements Fyne's interfaces.
type mouse struct {
	editor *Editor
	drag   func(to fyne.Position) // nil unless a button is down
}

func (m *mouse) offsetAt(p fyne.Position) int {
	p = p.Subtract(m.editor.point(0, 0))
	return m.editor.offset(int(p.Y/lineHeight), int(p.X/cellWidth()+0.5))
}

// MouseDown takes hold of a scroll bar, or starts a selection.
func (m *mouse) MouseDown(event *desktop.MouseEvent) {
	e := m.editor
	e.Focus()
	if event.Button != desktop.MouseButtonPrimary {
		return
	}

	at := event.Position
	view := e.Size()
	content := e.contentSize()
	switch {
	case at.X > view.Width-scrollBarWidth && content.Height > view.Height:
		m.drag = func(to fyne.Position) { e.scroll.Y = to.Y/view.Height*content.Height - view.Height/2 }
	case at.Y > view.Height-scrollBarWidth && content.Width > view.Width:
		m.drag = func(to fyne.Position) { e.scroll.X = to.X/view.Width*content.Width - view.Width/2 }
	default:
		e.moveTo(m.offsetAt(at), event.Modifier&fyne.KeyModifierShift != 0)
		m.drag = func(to fyne.Position) { e.move(m.offsetAt(to), true) }
	}

	m.drag(at)
	e.Refresh()
}

// MouseUp implements desktop.Mouseable.
func (m *mouse) MouseUp(*desktop.MouseEvent) {}

// Dragged implements fyne.Draggable.
func (m *mouse) Dragged(event *fyne.DragEvent) {
	if m.drag != nil {
		m.drag(event.Position)
		m.editor.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (m *mouse) DragEnd() { m.drag = nil }

// DoubleTapped selects a word.
func (m *mouse) DoubleTapped(*fyne.PointEvent) {
	m.editor.selectWord()
	m.editor.Refresh()
}

// TappedSecondary offers the clipboard.
func (m *mouse) TappedSecondary(event *fyne.PointEvent) {
	e := m.editor
	items := []kit.MenuItem{
		{Label: "Copy", Hint: "Ctrl+C", Action: e.copySelection},
		{Label: "Select all", Hint: "Ctrl+A", Action: e.SelectAll},
	}
	if !e.ReadOnly {
		items = []kit.MenuItem{
			{Label: "Cut", Hint: "Ctrl+X", Action: e.cut},
			items[0],
			{Label: "Paste", Hint: "Ctrl+V", Action: e.paste},
			items[1],
		}
	}

	kit.ShowMenu(kit.CanvasOf(e), event.AbsolutePosition, items)
}

// Scrolled implements fyne.Scrollable, which also clips the text.
func (m *mouse) Scrolled(event *fyne.ScrollEvent) {
	e := m.editor
	e.scroll = e.scroll.SubtractXY(2*event.Scrolled.DX, 2*event.Scrolled.DY)
	e.Refresh()
}

// Cursor implements desktop.Cursorable.
func (m *mouse) Cursor() desktop.Cursor { return desktop.TextCursor }
