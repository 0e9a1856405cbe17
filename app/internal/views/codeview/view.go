// Package codeview shows a script as text in the canvas's place, with remarks that point to its lines.
package codeview

import (
	"regexp"
	"strconv"

	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/app/internal/widgets/textedit"
	"stevedore/canvas/draw"
)

// Remark is a fault in the text, or a warning about it.
type Remark struct {
	Line    int // from 1; 0 if unknown
	Text    string
	Warning bool
}

var linePrefix = regexp.MustCompile(`^line (\d+): `)

// WarningOf reads a warning that may begin with its line.
func WarningOf(text string) Remark {
	r := Remark{Text: text, Warning: true}
	if match := linePrefix.FindStringSubmatch(text); match != nil {
		r.Line, _ = strconv.Atoi(match[1]) // one too large to read is no line
		r.Text = text[len(match[0]):]
	}
	return r
}

// View is the editor, with its remarks under it.
type View struct {
	*fyne.Container
	// OnEdit reports that the user has changed the text.
	OnEdit func()
	// OnFormat asks for the text to be written afresh from the script.
	OnFormat func()

	editor  *textedit.Editor
	remarks *fyne.Container
	search  *kit.Entry
	found   *kit.Text
}

// NewView returns a hidden, empty view.
func NewView() *View {
	const bannerRoom = 59
	v := &View{remarks: kit.Column(0)}
	v.editor = textedit.New("", textedit.JSON)
	v.editor.OnChanged = func(string) { v.OnEdit() }
	v.search = kit.NewEntry("", "Find in the code", func(string) { v.find(0) })
	v.found = kit.NewLabel("", draw.Small)
	v.search.Steer = v.steerSearch
	tools := kit.Row(8, kit.Gap(), v.found, kit.Sized(150, 0, v.search), kit.NewButton("Format", "code", kit.Secondary, func() { v.OnFormat() }), kit.NewCopyButton("Copy", kit.Secondary, v.Text))
	body := kit.Column(0, kit.Sized(0, bannerRoom, kit.Pad(14, 0, tools)), kit.Rule(), kit.Grow(v.editor), v.remarks)
	v.Container = kit.On(draw.Backdrop, body)
	v.Hidden = true
	return v
}

// Search gives the keyboard to the field that finds text.
func (v *View) Search() {
	v.search.Focus()
	v.search.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func (v *View) steerSearch(key *fyne.KeyEvent) bool {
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

// Show lists remarks under the text, and marks their lines.
func (v *View) Show(remarks []Remark) {
	const mostInView, mostListed = 4, 50 // the Problems tab has them all
	marks := map[int]draw.Color{}
	for _, r := range remarks {
		if marks[r.Line] != draw.Red {
			marks[r.Line] = r.color()
		}
	}
	v.editor.Mark(marks)
	rows := kit.Column(5)
	for _, r := range remarks[:min(len(remarks), mostListed)] {
		rows.Objects = append(rows.Objects, v.row(r))
	}
	var list fyne.CanvasObject = kit.Pad(14, 7, rows)
	if len(remarks) > mostInView {
		list = kit.Sized(0, 26*(mostInView+0.5), kit.Scroll(list))
	}
	v.remarks.Objects = []fyne.CanvasObject{kit.Rule(), list}
	v.remarks.Hidden = len(remarks) == 0
	v.Refresh()
}

func (r Remark) color() draw.Color {
	if r.Warning {
		return draw.Amber
	}
	return draw.Red
}

func (v *View) row(r Remark) fyne.CanvasObject {
	icon := "fail"
	if r.Warning {
		icon = "warning"
	}
	row := kit.Row(6, kit.NewPicture(16, 20, func(pen *draw.Pen) { pen.Icon(icon, draw.Square(8, 10, 14), r.color()) }))
	if r.Line > 0 {
		row.Add(kit.NewButton("Line "+strconv.Itoa(r.Line), "", kit.Link, func() { v.GoTo(r.Line) }))
	}
	row.Add(kit.Grow(kit.NewNote(kit.Sentence(r.Text), draw.Small.In(draw.Ink))))
	return row
}
