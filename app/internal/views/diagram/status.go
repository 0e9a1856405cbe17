package diagram

import (
	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
)

// StatusStyle is how a run's status is shown.
type StatusStyle struct {
	Icon  string
	Color draw.Color
	Word  string
}

var statusStyles = map[runreport.Status]StatusStyle{
	runreport.Running:     {"play", draw.Blue, "Running"},
	runreport.Waiting:     {"pause", draw.Amber, "Waiting for a decision"},
	runreport.Succeeded:   {"check", draw.Green, "Succeeded"},
	runreport.Incomplete:  {"alert", draw.Amber, "Incomplete"},
	runreport.Failed:      {"close", draw.Red, "Failed"},
	runreport.Cancelled:   {"stop", draw.Muted, "Cancelled"},
	runreport.Interrupted: {"alert", draw.Amber, "Interrupted"},
	runreport.Partial:     {"alert", draw.Red, "Partly committed"},
	runreport.Unknown:     {"alert", draw.Red, "Outcome unknown"},
}

// StyleOf returns how a status is shown. One that a newer program recorded keeps its own word.
func StyleOf(status runreport.Status) StatusStyle {
	if style, known := statusStyles[status]; known {
		return style
	}
	return StatusStyle{"clock", draw.Amber, string(status)}
}
