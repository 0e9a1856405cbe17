package kit

import (
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"stevedore/canvas/draw"
)

// Dialog is a modal card over the window.
type Dialog struct {
	widget.BaseWidget
	// OnDismiss is called when it is closed by Escape, its cross or a Cancel button.
	OnDismiss func()

	window  fyne.Canvas
	size    fyne.Size
	content *fyne.Container
	buttons *fyne.Container
	submit  *Button
}

// NewDialog returns a dialog. With a height of 0 it is as high as its body, which scrolls if the window is lower.
func NewDialog(window fyne.Canvas, title string, width, height float32, body fyne.CanvasObject) *Dialog {
	d := &Dialog{window: window, size: fyne.NewSize(width, height), buttons: Row(8, Gap())}
	body = Pad(20, 16, body)
	if height == 0 {
		body = ScrollPast(math.MaxFloat32, body)
	}
	cross := Icons(24, Action{"close", d.Dismiss})
	d.content = Column(0,
		Pad(20, 14, Row(8, Grow(NewLabel(title, draw.Title)), cross)), Rule(),
		Grow(body), Rule(),
		Pad(20, 12, d.buttons))
	d.ExtendBaseWidget(d)
	return d
}

// WithNote puts a note between the body and the buttons, where it stays in view however the body scrolls.
func (d *Dialog) WithNote(note *Text) *Dialog {
	d.content.Objects[len(d.content.Objects)-1] = Pad(20, 12, Column(10, note, d.buttons))
	return d
}

// AddLeft adds something at the left of the buttons.
func (d *Dialog) AddLeft(o fyne.CanvasObject) *Dialog {
	d.buttons.Objects = append([]fyne.CanvasObject{o}, d.buttons.Objects...)
	return d
}

// Cancel adds a button that dismisses the dialog.
func (d *Dialog) Cancel(label string) *Dialog {
	d.buttons.Add(NewButton(label, "", Secondary, d.Dismiss))
	return d
}

// Button adds a button, whose action is to close the dialog when it sees fit. Enter presses the Primary one.
func (d *Dialog) Button(label string, style ButtonStyle, action func()) *Dialog {
	button := NewButton(label, "", style, action)
	if style == Primary {
		d.submit = button
	}
	return d.Add(button)
}

// Add adds a button that Enter does not press.
func (d *Dialog) Add(button *Button) *Dialog {
	d.buttons.Add(button)
	return d
}

// Answer adds a button that closes the dialog and then acts.
func (d *Dialog) Answer(label string, style ButtonStyle, action func()) *Dialog {
	return d.Button(label, style, func() {
		d.Close()
		Call(action)
	})
}

// Open shows the dialog.
func (d *Dialog) Open() {
	if list, ok := d.window.Overlays().Top().(*menu); ok {
		list.close() // closing it later would take the dialog with it
	}
	d.Resize(d.window.Size())
	d.window.Overlays().Add(d)
}

// Close removes the dialog.
func (d *Dialog) Close() { d.window.Overlays().Remove(d) }

// Dismiss closes the dialog without an answer.
func (d *Dialog) Dismiss() {
	d.Close()
	Call(d.OnDismiss)
}

// HandleKey answers Escape and Enter. The window calls it for the dialog on top.
func (d *Dialog) HandleKey(e *fyne.KeyEvent) {
	switch {
	case e.Name == fyne.KeyEscape:
		d.Dismiss()
	case IsEnter(e.Name) && d.submit != nil:
		d.submit.Tapped(nil)
	}
}

// CreateRenderer implements fyne.Widget.
func (d *Dialog) CreateRenderer() fyne.WidgetRenderer {
	paint := func(pen *draw.Pen) {
		room := pen.Area().Inset(24)
		card := draw.Rect{W: min(d.size.Width, room.W), H: d.size.Height}
		if card.H == 0 {
			d.content.Resize(fyne.NewSize(card.W, d.content.Size().Height))
			card.H = d.content.MinSize().Height
		}
		card.H = min(card.H, room.H)
		card.X, card.Y = room.Center().X-card.W/2, room.Y+(room.H-card.H)*0.4
		pen.Box(pen.Area(), draw.Scrim, 0)
		pen.Card(card, draw.Border, 12)
		pen.Place(d.content, card)
	}
	return draw.NewRenderer(d, paint, func() fyne.Size { return fyne.Size{} })
}

// NewMessage returns a dialog that says something. The caller adds the answers.
func NewMessage(window fyne.Canvas, title, text string) *Dialog {
	return NewDialog(window, title, 480, 0, Column(0, NewNote(text, draw.Body)))
}

// ShowMessage says something that needs no answer.
func ShowMessage(window fyne.Canvas, title, text string) {
	NewMessage(window, title, text).Answer("OK", Primary, nil).Open()
}

// AskText asks for one line. It stays open, and says why, while accept returns an error.
func AskText(window fyne.Canvas, title, label, text, verb string, accept func(string) error) {
	AskTextWithNote(window, title, label, text, verb, "", accept)
}

// AskTextWithNote is AskText with an explanation under the field.
func AskTextWithNote(window fyne.Canvas, title, label, text, verb, note string, accept func(string) error) {
	entry := NewEntry(text, "", nil)
	problem := NewProblemNote()
	d := NewDialog(window, title, 420, 0, Labelled(label, entry, NewNote(note, draw.Small))).WithNote(problem).Cancel("Cancel")
	d.Button(verb, Primary, func() {
		if err := accept(entry.Text); err != nil {
			problem.Set(Sentence(err.Error()))
			return
		}
		d.Close()
	}).Open()
	window.Focus(entry)
	entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}
