package kit

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Text is a label that is cut to its width, or a note that wraps. A note with no text hides.
type Text struct {
	widget.BaseWidget
	text  string
	font  draw.Font
	wraps bool

	isName bool

	lines     []string
	wrappedAt float32

	// KeepsHeight has a note keep the room that it once needed, so that what is under it stays still.
	KeepsHeight bool
	mostLines   int
	// cover, if set, is shown in the text's place.
	cover     string
	coverFont draw.Font
}

// NewLabel returns one line of text.
func NewLabel(text string, font draw.Font) *Text {
	t := &Text{text: text, font: font}
	t.ExtendBaseWidget(t)
	return t
}

// NewName returns a label that, where it has too little room, loses its middle instead of its end.
func NewName(name string, font draw.Font) *Text {
	t := NewLabel(name, font)
	t.isName = true
	return t
}

// NewNote returns text that wraps.
func NewNote(text string, font draw.Font) *Text {
	t := NewLabel(text, font)
	t.wraps = true
	t.Hidden = text == ""
	return t
}

// NewProblemNote returns an empty note for what is wrong with some input.
func NewProblemNote() *Text { return NewNote("", draw.Small.In(draw.Red)) }

// Set changes the text.
func (t *Text) Set(text string) { t.SetStyled(text, t.font) }

// SetStyled changes the text and its font.
func (t *Text) SetStyled(text string, font draw.Font) {
	if text != t.text || font != t.font {
		t.text = text
		t.font = font
		t.lines = nil
		SetVisible(t, text != "" || !t.wraps || t.mostLines > 0)
		t.Refresh()
		// Fyne starts no frame for an object that it has never painted, as it has not a hidden or an empty one.
		if driver := fyne.CurrentApp().Driver(); driver.CanvasForObject(t) == nil && len(driver.AllWindows()) > 0 {
			CanvasOf(t).Refresh(t)
		}
	}
}

// Cover shows another text in a note's room, cut to fit it. An empty one brings the note back.
func (t *Text) Cover(text string, font draw.Font) {
	if text != t.cover || font != t.coverFont {
		t.cover = text
		t.coverFont = font
		t.Refresh()
	}
}

func (t *Text) wrapped() []string {
	if width := t.Size().Width; t.lines == nil || width != t.wrappedAt {
		if width != t.wrappedAt {
			t.mostLines = 0
		}
		t.lines = t.font.Wrap(t.text, width)
		t.wrappedAt = width
		if t.KeepsHeight && t.text != "" {
			t.mostLines = max(t.mostLines, len(t.lines))
		}
	}
	return t.lines
}

func lineHeight(font draw.Font) float32 { return draw.Round(font.Size * 1.4) }

func ceil(v float32) float32 { return float32(math.Ceil(float64(v))) }

// CreateRenderer implements fyne.Widget.
func (t *Text) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		if !t.wraps {
			fit := t.font.Fit
			if t.isName {
				fit = t.font.FitBothEnds
			}
			pen.Text(fit(t.text, pen.Area().W), 0, pen.Area().H/2, t.font)
			return
		}
		lines, font := t.wrapped(), t.font
		if t.cover != "" {
			lines, font = t.coverFont.WrapAtMost(t.cover, pen.Area().W, len(lines)), t.coverFont
		}
		for i, line := range lines {
			pen.Text(line, 0, (float32(i)+0.5)*lineHeight(t.font), font)
		}
	}
	return draw.NewRenderer(t, paint, func() fyne.Size {
		if t.wraps {
			return fyne.NewSize(0, float32(max(len(t.wrapped()), t.mostLines))*lineHeight(t.font))
		}
		return fyne.NewSize(ceil(t.font.Width(t.text)), lineHeight(t.font))
	})
}

// NewHelp returns the quiet note that explains a field.
func NewHelp(text string) *Text { return NewNote(text, draw.Caption.In(draw.Faint)) }

// Labelled is a row of a form: a label above its editor.
func Labelled(label string, editor ...fyne.CanvasObject) *fyne.Container {
	return Column(5, append([]fyne.CanvasObject{NewLabel(label, draw.Label)}, editor...)...)
}

// PaintEmptyText says, in the middle of an empty area, what to do next.
func PaintEmptyText(pen *draw.Pen, area draw.Rect, emptyText string) {
	font := draw.Body.In(draw.Muted)
	lines := font.Wrap(emptyText, min(area.W-32, 560))
	for i, line := range lines {
		pen.TextAround(line, area.Center().AddXY(0, 20*(float32(i)-float32(len(lines)-1)/2)), font)
	}
}
