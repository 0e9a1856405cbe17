package textedit

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"stevedore/app/internal/widgets/kit"
)

func (e *Editor) offsetAt(p fyne.Position) int {
	p = p.Subtract(e.point(0, 0))
	return e.offset(int(p.Y/lineHeight), int(p.X/cellWidth()+0.5))
}

// MouseDown takes hold of a scroll bar, or starts a selection.
func (e *Editor) MouseDown(event *desktop.MouseEvent) {
	e.Focus()
	if event.Button != desktop.MouseButtonPrimary {
		return
	}
	at := event.Position
	view := e.Size()
	content := e.contentSize()
	switch {
	case at.X > view.Width-scrollBarWidth && content.Height > view.Height:
		e.drag = func(to fyne.Position) { e.scroll.Y = to.Y/view.Height*content.Height - view.Height/2 }
	case at.Y > view.Height-scrollBarWidth && content.Width > view.Width:
		e.drag = func(to fyne.Position) { e.scroll.X = to.X/view.Width*content.Width - view.Width/2 }
	default:
		e.moveTo(e.offsetAt(at), event.Modifier&fyne.KeyModifierShift != 0)
		e.drag = func(to fyne.Position) { e.move(e.offsetAt(to), true) }
	}
	e.drag(at)
	e.Refresh()
}

// MouseUp implements desktop.Mouseable.
func (e *Editor) MouseUp(*desktop.MouseEvent) {}

// Dragged implements fyne.Draggable.
func (e *Editor) Dragged(event *fyne.DragEvent) {
	if e.drag != nil {
		e.drag(event.Position)
		e.Refresh()
	}
}

// DragEnd implements fyne.Draggable.
func (e *Editor) DragEnd() { e.drag = nil }

// DoubleTapped selects a word.
func (e *Editor) DoubleTapped(*fyne.PointEvent) {
	e.selectWord()
	e.Refresh()
}

// TappedSecondary offers the clipboard.
func (e *Editor) TappedSecondary(event *fyne.PointEvent) {
	items := []kit.MenuItem{
		{Label: "Copy", Hint: "Ctrl+C", Action: e.copySelection},
		{Label: "Select all", Hint: "Ctrl+A", Action: e.selectAll},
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
func (e *Editor) Scrolled(event *fyne.ScrollEvent) {
	e.scroll = e.scroll.SubtractXY(2*event.Scrolled.DX, 2*event.Scrolled.DY)
	e.Refresh()
}

// Cursor implements desktop.Cursorable.
func (e *Editor) Cursor() desktop.Cursor { return desktop.TextCursor }
