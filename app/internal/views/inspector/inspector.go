// Package inspector is the panel at the right, which edits whatever is selected: a node, a link, or the script itself.
package inspector

import (
	"image/color"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
	"stevedore/components"
	"stevedore/internal/script/edit"
)

// Width is the inspector's width until the user changes it.
const Width = 312

// Inspector turns what the user types into commands.
type Inspector struct {
	*fyne.Container
	// OnEdit asks for a change to the script.
	OnEdit func(edit.Command)
	// OnBreakpoint asks for a breakpoint to be set on a node, or cleared.
	OnBreakpoint func(node string, on bool)
	// OnHelp and OnChangeID ask for the shown node's reference, and for its id to be changed.
	OnHelp, OnChangeID func()

	subject  string // what is shown, so that the scroll position can be kept while it stays
	heading  heading
	top      *kit.Drawing
	name     *kit.Entry // of the node that is shown, or nil
	figures  []Figure
	timing   string
	body     *fyne.Container
	scroll   *fyne.Container
	problems *problemList
	form     *form.Form
}

type heading struct {
	icon, title, summary string
	accent               color.Color
}

// Figure is one of the counts that a run leaves on a node.
type Figure struct {
	Label string
	Count int64
	Color draw.Color
}

const headingHeight, figuresHeight, timingHeight = 70, 60, 18

// New returns an empty inspector.
func New() *Inspector {
	in := &Inspector{body: kit.Column(14), scroll: kit.Column(0)}
	in.problems = newProblemList(in.GoTo)
	in.top = kit.NewDrawing(0, headingHeight, in.paintTop)
	in.Container = kit.Column(0, in.top, kit.Rule(), kit.Grow(in.scroll), in.problems.Container)
	return in
}

func (in *Inspector) show(subject string, h heading, f *form.Form, parts ...fyne.CanvasObject) {
	in.heading = h
	in.form = f
	in.name = nil
	in.problems.set(nil)
	in.body.Objects = parts
	if subject != in.subject {
		in.subject = subject
		in.scroll.Objects = []fyne.CanvasObject{kit.Grow(kit.Scroll(kit.Pad(18, 14, in.body)))}
	}
	in.Refresh()
}

// ShowHint shows only what to do next.
func (in *Inspector) ShowHint(icon, title, hint string) {
	in.show("advice", heading{icon, title, "", draw.Blue}, nil, kit.NewNote(hint, draw.Body.In(draw.Muted)))
}

// ShowNote edits a note on the canvas.
func (in *Inspector) ShowNote(id, text string) {
	write := func(text string) { in.OnEdit(edit.WriteNote(id, text)) }
	entry := form.DocumentEntry(text, "What the next person should know", write).Lines(6)
	in.show("note", heading{"note", "Note", "It has no effect on a run", draw.Amber}, nil, kit.Labelled("Text", entry))
}

// Focus gives the keyboard to the first property, or else to whatever field comes first.
func (in *Inspector) Focus() {
	if in.form == nil || !kit.FocusFirst(in.form.Container) {
		kit.FocusFirst(in.body)
	}
}

// FocusName selects the shown node's name, to be typed over.
func (in *Inspector) FocusName() {
	if in.name == nil { // the code view is open, though a node is still selected behind it
		return
	}
	in.name.Focus()
	in.name.TypedShortcut(&fyne.ShortcutSelectAll{})
}

// GoTo gives the keyboard to a property of what is shown or, counted from 1, to one of its items.
func (in *Inspector) GoTo(property string, item int) {
	if in.form != nil {
		in.form.GoTo(property, item)
	}
}

// SetProblems marks each problem's field and lists the problems under the form. Each note goes under its field.
func (in *Inspector) SetProblems(problems []form.Problem, notes map[string]string) {
	if in.form != nil {
		in.form.SetNotes(notes)
		in.form.Update(problems)
	}
	in.problems.set(problems)
	in.Layout.Layout(in.Objects, in.Size())
}

// SetFigures shows counts under the heading, with a line about the node's time.
func (in *Inspector) SetFigures(figures []Figure, timing string) {
	in.figures = figures
	in.timing = timing
	in.top.Minimum.Height = headingHeight
	if len(figures) > 0 {
		in.top.Minimum.Height += figuresHeight
	}
	if timing != "" {
		in.top.Minimum.Height += timingHeight
	}
	in.Layout.Layout(in.Objects, in.Size())
	in.top.Refresh()
}

func (in *Inspector) paintTop(pen *kit.Frame) {
	const margin, gap = 18, 8
	h := in.heading
	width := pen.Area().W
	if h.title == "" {
		return
	}

	pen.Tile(h.icon, draw.Rect{X: margin, Y: 16, W: 38, H: 38}, h.accent)
	y := float32(26)
	if h.summary == "" {
		y = 35
	}
	if in.name != nil {
		pen.IconButton("help", width-26, 26, in.OnHelp)
	}

	pen.Text(draw.Title.Fit(h.title, width-108), 68, y, draw.Title)
	pen.Text(draw.Small.Fit(h.summary, width-78), 68, 45, draw.Small)
	pen.Text(draw.Caption.Fit(in.timing, width-2*margin), margin, pen.Area().H-14, draw.Caption)

	tile := draw.Rect{X: margin, Y: headingHeight - 4, W: (width-2*margin+gap)/float32(max(len(in.figures), 1)) - gap, H: 52}
	for _, figure := range in.figures {
		pen.Box(tile, draw.Backdrop, 8)
		count := humanize.Comma(figure.Count)
		font := draw.Title.In(figure.Color)
		for font.Size > 9 && font.Width(count) > tile.W-14 {
			font.Size--
		}
		pen.Text(count, tile.X+10, tile.Y+19, font)
		pen.Text(figure.Label, tile.X+10, tile.Y+38, draw.Caption)
		tile.X += tile.W + gap
	}
}

// choice edits a setting that is stored as nothing while it has its first choice.
func choice(setting components.Property, value string, changed func(string)) fyne.CanvasObject {
	setting.Default = setting.Choices[0]
	return labelled(setting, form.NewChoice(setting, value, func(value string) {
		if value == setting.Default {
			value = ""
		}
		changed(value)
	}))
}

func labelled(setting components.Property, editor fyne.CanvasObject) fyne.CanvasObject {
	return kit.Labelled(setting.Label, editor, kit.NewHelp(setting.Help))
}
