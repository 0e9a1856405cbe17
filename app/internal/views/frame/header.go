// Package frame is the frame around the canvas: the header, the sidebar, the run banner and the status bar.
package frame

import (
	"fyne.io/fyne/v2"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// Phase is how far a run has got, which decides the header's buttons.
type Phase int

// The phases.
const (
	Idle Phase = iota
	Running
	Paused
)

// HeaderState is what the header shows.
type HeaderState struct {
	Project, Script  string
	Unsaved          bool
	CanUndo, CanRedo bool
	CanRun, InCode   bool
	Phase            Phase
	// ScriptHidden leaves only the menus.
	ScriptHidden bool
}

// Header is the dark bar at the top.
type Header struct {
	fyne.CanvasObject
	Find, Undo, Redo, Rehearse, Run, Cancel, Step, Continue *kit.Button
	Environment                                             *kit.Select
	View                                                    *kit.Switch
	Menus                                                   *kit.MenuBar

	state                      HeaderState
	row, tools, environmentBox *fyne.Container
}

// NewHeader returns a header whose buttons have yet to be given their actions.
func NewHeader(menus []kit.Menu, chooseEnvironment func(string)) *Header {
	h := &Header{
		Find:        kit.NewButton("", "search", kit.BarQuiet, nil),
		Undo:        kit.NewButton("", "undo", kit.BarQuiet, nil),
		Redo:        kit.NewButton("", "redo", kit.BarQuiet, nil),
		Run:         kit.NewButton("Run", "play", kit.Primary, nil),
		Rehearse:    kit.NewButton("Rehearse", "validate", kit.BarRaised, nil),
		Cancel:      kit.NewButton("Cancel", "stop", kit.Danger, nil),
		Step:        kit.NewButton("Step", "step", kit.BarRaised, nil),
		Continue:    kit.NewButton("Continue", "play", kit.Primary, nil),
		View:        kit.NewSwitch("Canvas", "Code"),
		Environment: kit.NewSelect(nil, "", chooseEnvironment),
	}
	h.Environment.Style = kit.BarRaised
	h.Find.Tip = "Find a command, a component, a script or a column (Ctrl+K)"
	h.Undo.Tip = "Undo (Ctrl+Z)"
	h.Redo.Tip = "Redo (Ctrl+Y)"
	h.Run.Tip = "Run the script as it stands (F5)"
	h.Rehearse.Tip = "See what a run would load and reject, and change nothing (F7)"
	h.Step.Tip = "Run one stage (F10)"
	h.Continue.Tip = "Run to the next breakpoint (F5)"
	h.Cancel.Tip = "Stop, and roll back what is not committed"
	h.Environment.Tip = "The environment gives other values to variables and connections"
	h.Menus = kit.NewMenuBar(menus)

	h.environmentBox = kit.Sized(144, 0, h.Environment)
	icons := kit.Row(0, h.Find, h.Undo, h.Redo)
	h.tools = kit.Row(8, icons, h.View.Drawing, h.environmentBox, h.Step, h.Continue, h.Cancel, h.Rehearse, h.Run)
	location := kit.NewPicture(0, 32, h.paintLocation)
	h.row = kit.Row(8, kit.NewPicture(brandWidth, 32, paintBrand), h.Menus.Container, kit.Grow(location), h.tools)
	h.CanvasObject = kit.WithBackground(draw.Bar, kit.Pad(14, 10, h.row))
	h.Set(HeaderState{})
	return h
}

// Set changes what is shown.
func (h *Header) Set(state HeaderState) {
	h.state = state
	h.Undo.SetEnabled(state.CanUndo)
	h.Redo.SetEnabled(state.CanRedo)
	h.Run.SetEnabled(state.CanRun)
	h.Rehearse.SetEnabled(state.CanRun)
	h.View.Set(0)
	if state.InCode {
		h.View.Set(1)
	}

	h.Environment.SetEnabled(state.Phase == Idle)
	const roomForAll = 1160
	kit.SetVisible(h.environmentBox, state.Phase != Paused || h.row.Size().Width > roomForAll)
	kit.SetVisible(h.Rehearse, state.Phase == Idle)
	kit.SetVisible(h.Run, state.Phase == Idle)
	kit.SetVisible(h.Cancel, state.Phase != Idle)
	kit.SetVisible(h.Step, state.Phase == Paused)
	kit.SetVisible(h.Continue, state.Phase == Paused)
	kit.SetVisible(h.tools, !state.ScriptHidden)
	h.row.Refresh()
}

const brandWidth = 132

func paintBrand(pen *draw.Pen) {
	pen.Icon("logo", draw.Square(17, 16, 32), nil)
	pen.Text("Stevedore", 42, 16, draw.Title.In(draw.OnAccent).Scaled(1.13))
}

func (h *Header) paintLocation(pen *draw.Pen) {
	const y, pillRoom, minNameRoom = 16, 130, 60
	if h.state.ScriptHidden || pen.Area().W < pillRoom-48 {
		return
	}

	muted := draw.Body.In(draw.BarMuted)
	strong := draw.Strong.In(draw.OnAccent)
	room := pen.Area().W - pillRoom
	pen.Box(draw.Rect{Y: 6, W: 1, H: 20}, draw.BarHover, 0)
	x := float32(0)
	if room > minNameRoom {
		x = pen.Text(muted.Fit(h.state.Project, room/2), 18, y, muted)
		x = pen.Text("/", x+10, y, muted)
		x = pen.Text(strong.Fit(h.state.Script, room-x+30), x+10, y, strong)
	}

	if h.state.Unsaved {
		pen.Pill("Unsaved", x+12, y, draw.Caption.In(draw.Mix(draw.Amber, draw.OnAccent, 0.55)), draw.BarRaised, nil)
	} else {
		pen.Pill("Saved", x+12, y, draw.Caption.In(draw.BarMuted), draw.BarRaised, nil)
	}
}
