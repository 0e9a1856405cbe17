package kit

import (
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"stevedore/app/internal/background"
	"stevedore/canvas/sketch"
)

const (
	gutterWidth = 46
	// textTop is the room that Fyne's entry leaves above its first line.
	textTop = 8
)

// CodeEditor edits many lines of code, beside their numbers. Lines do not wrap.
type CodeEditor struct {
	*fyne.Container
	Entry *Entry

	scroll *container.Scroll
	margin *Picture
	marks  map[int]sketch.Color
	cursor [2]int
}

// NewCodeEditor returns an editor that reports what the user types.
func NewCodeEditor(text string, changed func(string)) *CodeEditor {
	c := &CodeEditor{}
	c.Entry = NewEntry("", "", func(text string) {
		c.fitText()
		notify(changed, text)
	}).Code()
	// The entry's own scrolling cannot be followed from outside, and the line numbers have to.
	c.Entry.MultiLine, c.Entry.Wrapping, c.Entry.Scroll, c.Entry.bare = true, fyne.TextWrapOff, fyne.ScrollNone, true
	c.Entry.Text, c.Entry.OnCursorChanged = text, c.followCursor
	c.scroll, c.margin = container.NewScroll(c.Entry), NewPicture(0, 0, c.paintMargin)
	c.scroll.OnScrolled = func(fyne.Position) { c.margin.Refresh() }
	clip := container.NewClip(c.margin)
	clip.ExtendBaseWidget(clip) // or a size that it is given while hidden never reaches the margin
	c.Container = On(sketch.Surface, container.NewStack(
		container.NewBorder(nil, nil, Sized(gutterWidth, 0, Gap()), nil, c.scroll), clip))
	return c
}

// NewCodeViewer returns an editor whose text can be selected and copied, but not changed.
func NewCodeViewer(text string) *CodeEditor {
	c := NewCodeEditor(text, nil)
	c.Entry.readOnly = true
	return c
}

// Set changes the text without reporting it.
func (c *CodeEditor) Set(text string) {
	if text != c.Entry.Text {
		c.Entry.Set(text)
		c.fitText()
	}
}

// Mark tints lines, which are counted from 1.
func (c *CodeEditor) Mark(lines map[int]sketch.Color) {
	c.marks = lines
	c.margin.Refresh()
}

// GoTo puts the cursor at the start of a line's text, and that line in the middle of the view.
func (c *CodeEditor) GoTo(line int) {
	lines := strings.Split(c.Entry.Text, "\n")
	row := min(max(line, 1), len(lines)) - 1
	c.Entry.CursorRow, c.Entry.CursorColumn = row, len(lines[row])-len(strings.TrimLeft(lines[row], " \t"))
	c.Entry.Focus()
	c.Entry.Refresh()
	c.scrollTo(fyne.NewPos(0, float32(row)*codeLineHeight()-c.scroll.Size().Height/2))
}

func codeLineHeight() float32 {
	return fyne.MeasureText("M", theme.TextSize(), fyne.TextStyle{Monospace: true}).Height
}

func (c *CodeEditor) fitText() {
	c.Entry.Resize(c.Entry.MinSize().Max(c.scroll.Size()))
	c.scrollTo(c.scroll.Offset)
	c.followCursor()
}

func (c *CodeEditor) scrollTo(offset fyne.Position) {
	beyond := c.Entry.Size().Subtract(c.scroll.Size())
	c.scroll.ScrollToOffset(fyne.NewPos(max(min(offset.X, beyond.Width), 0), max(min(offset.Y, beyond.Height), 0)))
	c.margin.Refresh()
}

// followCursor keeps a cursor that has moved in view. Fyne also calls it for one that has not.
func (c *CodeEditor) followCursor() {
	const room = 24
	cursor := [2]int{c.Entry.CursorRow, c.Entry.CursorColumn}
	if cursor == c.cursor {
		return
	}
	c.cursor = cursor
	at, offset, view := c.Entry.CursorPosition(), c.scroll.Offset, c.scroll.Size()
	offset.X = min(max(offset.X, at.X+room-view.Width), at.X-room)
	offset.Y = min(max(offset.Y, at.Y+codeLineHeight()+textTop-view.Height), at.Y-textTop)
	if offset != c.scroll.Offset {
		c.Entry.Resize(c.Entry.MinSize().Max(view))
		c.scrollTo(offset)
	}
}

func (c *CodeEditor) paintMargin(pen *sketch.Pen) {
	area, height, lines := pen.Area(), codeLineHeight(), 1+strings.Count(c.Entry.Text, "\n")
	pen.Box(sketch.Rect{W: gutterWidth, H: area.H}, sketch.Backdrop, 0)
	for line := 1 + max(int((c.scroll.Offset.Y-textTop)/height), 0); line <= lines; line++ {
		row := sketch.Rect{Y: textTop + float32(line-1)*height - c.scroll.Offset.Y, W: area.W, H: height}
		if row.Y > area.H {
			return
		}
		font := sketch.Code.In(sketch.Faint).Scaled(0.92)
		if color, marked := c.marks[line]; marked {
			pen.Box(row, sketch.Fade(color, 0.12), 0)
			pen.Box(sketch.Rect{Y: row.Y, W: 3, H: height}, color, 0)
			font.Color = color
		}
		pen.TextBefore(strconv.Itoa(line), gutterWidth-8, row.Center().Y+1, font)
	}
}

// Framed puts a thin outline around a grid or an editor that stands in a dialog.
func Framed(o fyne.CanvasObject) fyne.CanvasObject { return Outlined(sketch.Surface, Pad(1, 4, o)) }

// NewCopyButton returns a button that puts a text on the clipboard, and says for a moment that it has.
func NewCopyButton(label string, look Look, text func() string) *Button {
	var timer background.Job
	button := NewButton(label, "clipboard", look, nil)
	button.OnTap = func() {
		fyne.CurrentApp().Clipboard().SetContent(text())
		button.SetLabel("Copied")
		timer.After(2*time.Second, func() { button.SetLabel(label) })
	}
	return button
}
