package diagram

import (
	"stevedore/canvas/draw"
	"stevedore/internal/engine"
)

// StatusStyle is how a run's status is shown.
type StatusStyle struct {
	Icon  string
	Color draw.Color
	Word  string
}

var statusStyles = map[engine.Status]StatusStyle{
	engine.Running:     {"play", draw.Blue, "Running"},
	engine.Waiting:     {"pause", draw.Amber, "Waiting for a decision"},
	engine.Succeeded:   {"check", draw.Green, "Succeeded"},
	engine.Incomplete:  {"alert", draw.Amber, "Incomplete"},
	engine.Failed:      {"close", draw.Red, "Failed"},
	engine.Cancelled:   {"stop", draw.Muted, "Cancelled"},
	engine.Interrupted: {"alert", draw.Amber, "Interrupted"},
	engine.Partial:     {"alert", draw.Red, "Partly committed"},
	engine.Unknown:     {"alert", draw.Red, "Outcome unknown"},
}

// StyleOf returns how a status is shown. One that a newer program recorded keeps its own word.
func StyleOf(status engine.Status) StatusStyle {
	if style, known := statusStyles[status]; known {
		return style
	}
	return StatusStyle{"clock", draw.Amber, string(status)}
}
