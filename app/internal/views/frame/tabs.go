package frame

import (
	"slices"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas/draw"
)

// ScriptTabs is the strip of open scripts above the canvas. It also has the buttons that hide and show the panels.
type ScriptTabs struct {
	*kit.Drawing
	OnOpen, OnClose func(name string)
	// Toggles stand at the right.
	Toggles []Toggle
	entries []Script
}

// Toggle is a button that hides or shows one of the window's panels.
type Toggle struct {
	Icon, Tip string
	IsOn      func() bool
	Flip      func()
}

const tabsHeight, narrowestTab = 34, 96

// NewScriptTabs returns an empty strip.
func NewScriptTabs() *ScriptTabs {
	t := &ScriptTabs{}
	t.Drawing = kit.NewDrawing(0, tabsHeight, t.paint)
	return t
}

// Set changes the tabs.
func (t *ScriptTabs) Set(entries []Script) {
	t.entries = entries
	t.Refresh()
}

// inView are as many tabs as fit, the current one among them.
func (t *ScriptTabs) inView(width float32) []Script {
	room := min(max(int(width/narrowestTab), 1), len(t.entries))
	first := max(slices.IndexFunc(t.entries, func(e Script) bool { return e.Current })-room+1, 0)
	return t.entries[first : first+room]
}

func (t *ScriptTabs) paint(f *kit.Frame) {
	const y = tabsHeight / 2
	area := f.Area()
	x := float32(0)
	f.Box(area, draw.Surface, 0)
	f.Rule(draw.Rect{Y: area.H - 1, W: area.W, H: 1})
	area.W = t.paintToggles(f)
	entries := t.inView(area.W)
	for _, entry := range entries {
		font := draw.Small
		tab := draw.Rect{X: x, W: draw.Round(min(draw.Label.Width(entry.Name)+52, area.W/float32(len(entries)), 240)), H: area.H}
		hovered := f.Zone(kit.Zone{Area: tab, Tap: func() { t.OnOpen(entry.Name) }})
		if entry.Current {
			f.Box(tab, draw.Backdrop, 0)
			f.Box(draw.Rect{X: tab.X, W: tab.W, H: 2}, draw.Blue, 0)
			font = draw.Label.In(draw.Ink)
		}

		f.Rule(draw.Rect{X: tab.Right() - 1, W: 1, H: area.H})
		f.Text(font.Fit(entry.Name, tab.W-48), tab.X+16, y, font)
		switch closable := len(t.entries) > 1; {
		case closable && (hovered || entry.Current && !entry.Edited):
			f.IconButton("close", tab.Right()-18, y, func() { t.OnClose(entry.Name) })
		case entry.Edited:
			f.Box(draw.Square(tab.Right()-18, y, 8), draw.Amber, 4)
		}

		x = tab.Right()
	}
}

// paintToggles returns the width that is left for the tabs.
func (t *ScriptTabs) paintToggles(f *kit.Frame) float32 {
	const pitch = 28
	left := f.Area().W - 8 - pitch*float32(len(t.Toggles))
	for i, toggle := range t.Toggles {
		area := draw.Square(left+pitch*(float32(i)+0.5), tabsHeight/2, 26)
		ink := draw.Faint
		if toggle.IsOn() {
			ink = draw.Blue
		}
		if f.Zone(kit.Zone{Area: area, Tip: toggle.Tip, Tap: toggle.Flip}) {
			f.Box(area, draw.Backdrop, 6)
		}
		f.Icon(toggle.Icon, area.Inset(4), ink)
	}
	return left
}
