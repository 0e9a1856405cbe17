package diagram

import (
	"stevedore/canvas/draw"
	"stevedore/internal/engine"
)

// StatusLook is how a run's status is shown.
type StatusLook struct {
	Icon  string
	Color draw.Color
	Word  string
}

var statusLooks = map[engine.Status]StatusLook{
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

// Look returns how a status is shown. One that a newer program recorded keeps its own word.
func Look(status engine.Status) StatusLook {
	if look, known := statusLooks[status]; known {
		return look
	}
	return StatusLook{"clock", draw.Amber, string(status)}
}
