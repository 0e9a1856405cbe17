// Package uitest drives a window that has no display, by the text that it shows.
package uitest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"github.com/stretchr/testify/require"

	"stevedore/app/internal/background"
	"stevedore/app/internal/uitest/screen"
	"stevedore/canvas/draw"
)

const timeout = 30 * time.Second

// UI is a window, with the mouse and keyboard actions of a test.
type UI struct {
	fyne.Window
	t     *testing.T
	queue chan func()
}

// Fyne's test driver runs fyne.Do on the calling goroutine. These two make the test's own goroutine the UI thread.
type (
	queuedApp struct {
		fyne.App
		driver queuedDriver
	}
	queuedDriver struct {
		fyne.Driver
		queue chan func()
	}
)

func (a queuedApp) Driver() fyne.Driver                    { return a.driver }
func (d queuedDriver) DoFromGoroutine(work func(), _ bool) { d.queue <- work }

// New returns an empty window.
func New(t *testing.T) *UI {
	app := test.NewApp()
	app.Settings().SetTheme(draw.Theme{})
	for _, placeholder := range app.Driver().AllWindows() {
		placeholder.Close()
	}
	ui := &UI{Window: app.NewWindow(""), t: t, queue: make(chan func(), 1024)}
	fyne.SetCurrentApp(queuedApp{app, queuedDriver{app.Driver(), ui.queue}})
	background.Dispatch = func(work func()) { ui.queue <- work }
	ui.SetPadded(false)
	return ui
}

// Show puts content in the window, which is tall so that little needs scrolling.
func (ui *UI) Show(content fyne.CanvasObject) {
	ui.SetContent(content)
	ui.Resize(fyne.NewSize(1440, 3000))
}

// Until does the UI thread's work until the condition holds.
func (ui *UI) Until(what string, condition func() bool) {
	ui.t.Helper()
	for deadline := time.After(timeout); !condition(); {
		select {
		case work := <-ui.queue:
			work()
		case <-deadline:
			require.FailNow(ui.t, "gave up waiting for "+what, "the window shows: %s", ui.Text())
		}
	}
}

func (ui *UI) read() []screen.Item {
	// A real driver lays out again whatever has changed its minimum size.
	for _, root := range append([]fyne.CanvasObject{ui.Content()}, ui.Canvas().Overlays().List()...) {
		relayout(root)
	}
	return screen.Read(ui.Canvas())
}

func relayout(o fyne.CanvasObject) {
	var children []fyne.CanvasObject
	switch o := o.(type) {
	case *fyne.Container:
		children = o.Objects
		if o.Layout != nil {
			o.Layout.Layout(children, o.Size())
		}
	case fyne.Widget:
		test.WidgetRenderer(o).Layout(o.Size())
		children = test.WidgetRenderer(o).Objects()
	}

	for _, child := range children {
		relayout(child)
	}
}

// Text is all that can be read, joined by spaces.
func (ui *UI) Text() string {
	var all []string
	for _, item := range ui.read() {
		if item.Text != "" {
			all = append(all, item.Text)
		}
	}
	return strings.Join(all, " ")
}

// Expect waits until the text can be read.
func (ui *UI) Expect(text string) {
	ui.t.Helper()
	ui.Until(text, func() bool { return strings.Contains(ui.Text(), text) })
}

// Find waits for exactly this text, and returns the middle of the frontmost one.
func (ui *UI) Find(text string) fyne.Position {
	ui.t.Helper()
	return ui.area(text).Center()
}

// Outlet is the lone outlet of the card with this title, which must not be selected.
func (ui *UI) Outlet(title string) fyne.Position {
	ui.t.Helper()
	return screen.Outlet(ui.area(title))
}

func (ui *UI) area(text string) (area draw.Rect) {
	ui.t.Helper()
	ui.Until(text, func() bool {
		for _, item := range slices.Backward(ui.read()) {
			area = item.Area
			if item.Text == text {
				return true
			}
		}
		return false
	})
	return area
}

// under returns the frontmost widget of some kind at a point, and the event that it would get there.
func under[T any](ui *UI, at fyne.Position) (found T, event fyne.PointEvent, ok bool) {
	for _, item := range slices.Backward(ui.read()) {
		found, ok = item.Widget.(T)
		if ok && item.Area.Contains(at) {
			return found, eventAt(item.Widget, at), true
		}
	}
	return found, event, false
}

func eventAt(o fyne.CanvasObject, at fyne.Position) fyne.PointEvent {
	return fyne.PointEvent{AbsolutePosition: at, Position: at.Subtract(fyne.CurrentApp().Driver().AbsolutePositionForObject(o))}
}

func (ui *UI) press(at fyne.Position) {
	if target, event, ok := under[desktop.Mouseable](ui, at); ok {
		target.MouseDown(&desktop.MouseEvent{PointEvent: event, Button: desktop.MouseButtonPrimary})
	}
}

// Click clicks each text in turn.
func (ui *UI) Click(texts ...string) {
	ui.t.Helper()
	for _, text := range texts {
		ui.ClickAt(ui.Find(text))
	}
}

// ClickAt clicks a point.
func (ui *UI) ClickAt(at fyne.Position) {
	target, event, tappable := under[fyne.Tappable](ui, at)
	ui.Canvas().Unfocus()
	ui.press(at)
	if tappable {
		target.Tapped(&event)
	}
}

// Drag drags from one point to another.
func (ui *UI) Drag(from, to fyne.Position) {
	ui.t.Helper()
	target, event, ok := under[fyne.Draggable](ui, from)
	require.True(ui.t, ok, "nothing to drag at %v", from)
	ui.press(from)
	target.Dragged(&fyne.DragEvent{PointEvent: fyne.PointEvent{AbsolutePosition: to, Position: event.Position.Add(to.Subtract(from))}})
	target.DragEnd()
}

// Fill replaces the text of the entry under a label.
func (ui *UI) Fill(label, text string) {
	ui.t.Helper()
	ui.ClickAt(ui.Find(label).AddXY(0, 28))
	ui.Shortcut(&fyne.ShortcutSelectAll{})
	ui.Key(fyne.KeyBackspace)
	ui.Type(text)
}

// Type types into whatever has the keyboard.
func (ui *UI) Type(text string) {
	for _, r := range text {
		ui.Canvas().Focused().TypedRune(r)
	}
}

// Paste puts a text in place of all that the focused entry holds.
func (ui *UI) Paste(text string) {
	clipboard := fyne.CurrentApp().Clipboard()
	clipboard.SetContent(text)
	ui.Shortcut(&fyne.ShortcutSelectAll{})
	ui.Shortcut(&fyne.ShortcutPaste{Clipboard: clipboard})
}

// Shortcut gives a shortcut to the focused entry.
func (ui *UI) Shortcut(shortcut fyne.Shortcut) {
	ui.t.Helper()
	entry, ok := ui.Canvas().Focused().(fyne.Shortcutable)
	require.True(ui.t, ok, "no entry has the keyboard")
	entry.TypedShortcut(shortcut)
}

// Key presses a key.
func (ui *UI) Key(name fyne.KeyName) {
	if focused := ui.Canvas().Focused(); focused != nil {
		focused.TypedKey(&fyne.KeyEvent{Name: name})
	} else {
		ui.Canvas().OnTypedKey()(&fyne.KeyEvent{Name: name})
	}
}
