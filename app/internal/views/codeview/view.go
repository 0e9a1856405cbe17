// Package codeview shows a script as text in the canvas's place, with diagnostics that point to its lines.
package codeview

import (
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/session/documents"
	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
)

// View is the editor, with its diagnostics under it.
type View struct {
	*fyne.Container
	// OnEdit reports that the user has changed the text.
	OnEdit func()
	// OnFormat asks for the text to be written afresh from the script.
	OnFormat func()

	editor      *textedit.Editor
	diagnostics *fyne.Container
	search      *kit.Entry
	found       *kit.Text
}

// NewView returns a hidden, empty view.
func NewView() *View {
	const bannerRoom = 59
	v := &View{diagnostics: kit.Column(0)}
	v.editor = textedit.New("", textedit.JSON)
	v.editor.OnChanged = func(string) { v.OnEdit() }
	v.search = kit.NewEntry("", "Find in the code", func(string) { v.find(0) })
	v.found = kit.NewLabel("", draw.Small)
	v.search.InterceptKey = v.handleSearchKey
	format := kit.NewButton("Format", "code", kit.Secondary, func() { v.OnFormat() })
	tools := kit.Row(8, kit.Gap(), v.found, kit.Sized(150, 0, v.search), format, kit.NewCopyButton("Copy", kit.Secondary, v.Text))
	body := kit.Column(0, kit.Sized(0, bannerRoom, kit.Pad(14, 0, tools)), kit.Rule(), kit.Grow(v.editor), v.diagnostics)
	v.Container = kit.WithBackground(draw.Backdrop, body)
	v.Hidden = true
	return v
}

// Search gives the keyboard to the field that finds text.
func (v *View) Search() {
	v.search.Focus()
	v.search.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (v *View) handleSearchKey(key *fyne.KeyEvent) bool {
	switch key.Name {
	case fyne.KeyReturn, fyne.KeyEnter, fyne.KeyDown:
		v.find(1)
	case fyne.KeyUp:
		v.find(-1)
	case fyne.KeyEscape:
		v.editor.Focus()
	default:
		return false
	}
	return true
}

func (v *View) find(step int) {
	switch number, total := v.editor.Find(v.search.Text, step); {
	case v.search.Text == "":
		v.found.Set("")
	case total == 0:
		v.found.Set("No match")
	default:
		v.found.Set(strconv.Itoa(number) + " of " + strconv.Itoa(total))
	}
	v.Refresh()
}

// Text is the text as it stands.
func (v *View) Text() string { return v.editor.Text() }

// Set changes the text. There is then no typing to undo, so Undo goes to the script's history.
func (v *View) Set(text string) { v.editor.Set(text) }

// GoTo puts the cursor on a line.
func (v *View) GoTo(line int) { v.editor.GoTo(line) }

// Show lists diagnostics under the text, and marks their lines.
func (v *View) Show(diagnostics []documents.Diagnostic) {
	const maxInView, maxListed = 4, 50 // the Problems tab has them all
	marks := map[int]draw.Color{}
	for _, d := range diagnostics {
		if marks[d.Line] != draw.Red {
			marks[d.Line] = colorOf(d)
		}
	}

	v.editor.Mark(marks)
	rows := kit.Column(5)
	for _, d := range diagnostics[:min(len(diagnostics), maxListed)] {
		rows.Objects = append(rows.Objects, v.row(d))
	}

	var list fyne.CanvasObject = kit.Pad(14, 7, rows)
	if len(diagnostics) > maxInView {
		list = kit.Sized(0, 26*(maxInView+0.5), kit.Scroll(list))
	}

	v.diagnostics.Objects = []fyne.CanvasObject{kit.Rule(), list}
	v.diagnostics.Hidden = len(diagnostics) == 0
	v.Refresh()
}

func colorOf(d documents.Diagnostic) draw.Color {
	if d.Warning {
		return draw.Amber
	}
	return draw.Red
}

func (v *View) row(d documents.Diagnostic) fyne.CanvasObject {
	icon := "fail"
	if d.Warning {
		icon = "warning"
	}
	row := kit.Row(6, kit.NewPicture(16, 20, func(pen *draw.Pen) { pen.Icon(icon, draw.Square(8, 10, 14), colorOf(d)) }))
	if d.Line > 0 {
		row.Add(kit.NewButton("Line "+strconv.Itoa(d.Line), "", kit.Link, func() { v.GoTo(d.Line) }))
	}
	row.Add(kit.Grow(kit.NewNote(kit.Sentence(d.Text), draw.Small.In(draw.Ink))))
	return row
}
