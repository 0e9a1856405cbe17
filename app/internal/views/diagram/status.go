package diagram

import (
	"stevedore/canvas/sketch"
	"stevedore/internal/engine"
)

// StatusLook is how a run's status is shown.
type StatusLook struct {
	Icon  string
	Color sketch.Color
	Word  string
}

var statusLooks = map[engine.Status]StatusLook{
	engine.Running:     {"play", sketch.Blue, "Running"},
	engine.Waiting:     {"pause", sketch.Amber, "Waiting for a decision"},
	engine.Succeeded:   {"check", sketch.Green, "Succeeded"},
	engine.Incomplete:  {"alert", sketch.Amber, "Incomplete"},
	engine.Failed:      {"close", sketch.Red, "Failed"},
	engine.Cancelled:   {"stop", sketch.Muted, "Cancelled"},
	engine.Interrupted: {"alert", sketch.Amber, "Interrupted"},
	engine.Partial:     {"alert", sketch.Red, "Partly committed"},
	engine.Unknown:     {"alert", sketch.Red, "Outcome unknown"},
}

// Look returns how a status is shown. One that a newer program recorded keeps its own word.
func Look(status engine.Status) StatusLook {
	if look, known := statusLooks[status]; known {
		return look
	}
	return StatusLook{"clock", sketch.Amber, string(status)}
}
