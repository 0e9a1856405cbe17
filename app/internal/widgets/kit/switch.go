package kit

import "stevedore/canvas/draw"

// Switch is a few labels side by side, of which one is on. It is drawn for the dark bar.
type Switch struct {
	*Drawing
	// OnPick reports a click on a label that is off. It is turned on only by Set.
	OnPick func(index int)

	labels []string
	on     int
}

const switchCell = 64

// NewSwitch returns a switch with its first label on.
func NewSwitch(labels ...string) *Switch {
	s := &Switch{labels: labels}
	s.Drawing = NewDrawing(switchCell*float32(len(labels))+6, controlHeight, s.paintCells)
	return s
}

// Set turns a label on.
func (s *Switch) Set(index int) {
	s.on = index
	s.Refresh()
}

func (s *Switch) paintCells(f *Frame) {
	f.Box(f.Area(), draw.BarRaised, 6)
	for i, label := range s.labels {
		cell := draw.Rect{X: 3 + switchCell*float32(i), Y: 3, W: switchCell, H: controlHeight - 6}
		font := draw.Body.In(draw.BarMuted)
		if i == s.on {
			f.Box(cell, draw.Mix(draw.BarHover, draw.BarMuted, 0.85), 4)
			font.Color = draw.OnAccent
		} else if f.Zone(Zone{Area: cell, Tap: func() { Notify(s.OnPick, i) }}) {
			font.Color = draw.OnAccent
		}
		f.TextAround(label, cell.Center(), font)
	}
}
