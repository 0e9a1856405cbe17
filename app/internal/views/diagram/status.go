package diagram

import (
	"strings"

	"stevedore/canvas/draw"
	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// Outcome is how a run is shown wherever it is named: in the banner, in lists and on its receipt.
type Outcome struct {
	Icon  string
	Color draw.Color
	Word  string
}

var outcomeByStatus = map[runreport.Status]Outcome{
	runreport.Running:     {"play", draw.Blue, "Running"},
	runreport.Waiting:     {"pause", draw.Amber, "Waiting for a decision"},
	runreport.Succeeded:   {"check", draw.Green, "Succeeded"},
	runreport.Incomplete:  {"half", draw.Pink, "Incomplete"},
	runreport.Failed:      {"close", draw.Red, "Failed"},
	runreport.Cancelled:   {"stop", draw.Muted, "Cancelled"},
	runreport.Interrupted: {"alert", draw.Red, "Interrupted"},
	runreport.Partial:     {"alert", draw.Red, "Partly committed"},
	runreport.Unknown:     {"alert", draw.Red, "Outcome unknown"},
}

// outcomeOfStatus lets a status that a newer program recorded keep its own word.
func outcomeOfStatus(status runreport.Status) Outcome {
	if outcome, known := outcomeByStatus[status]; known {
		return outcome
	}
	return Outcome{"clock", draw.Amber, string(status)}
}

// OutcomeOf says how a run of one of projectstore's kinds stands. Only one in which all went well is green.
func OutcomeOf(kind string, report runreport.Report) Outcome {
	outcome := outcomeOfStatus(report.Status)
	outcome.Word = wordFor(kind, report.Status)
	if report.Status != runreport.Succeeded {
		return outcome
	}

	loadedNothing := report.Loaded == 0
	switch {
	case loadedNothing && kind == projectstore.Replay:
		return Outcome{"alert", draw.Red, "Replay loaded nothing"}
	case loadedNothing && report.Rejected > 0 && kind == projectstore.Rehearsal:
		return Outcome{"alert", draw.Red, "Would load nothing"}
	case loadedNothing && report.Rejected > 0:
		return Outcome{"alert", draw.Red, "Loaded nothing"}
	case hasFailedNode(report):
		return Outcome{"warning", draw.Amber, outcome.Word + " after a failure"}
	case report.Rejected > 0:
		return Outcome{"warning", draw.Amber, outcome.Word + " with rejects"}
	}
	return outcome
}

// hasFailedNode is true of a run that succeeded only because a link recovered from a failure.
func hasFailedNode(report runreport.Report) bool {
	for _, nodes := range []map[string]runreport.NodeReport{report.Nodes, report.Called} {
		for _, node := range nodes {
			if node.Status == runreport.Failed {
				return true
			}
		}
	}
	return false
}

func wordFor(kind string, status runreport.Status) string {
	word := outcomeOfStatus(status).Word
	rehearsal := kind == projectstore.Rehearsal
	replay := kind == projectstore.Replay
	switch {
	case rehearsal && status == runreport.Running:
		return "Rehearsing"
	case rehearsal && status == runreport.Succeeded:
		return "Rehearsed"
	case rehearsal && status == runreport.Failed:
		return "Would fail"
	case rehearsal && status == runreport.Incomplete:
		return "Would be incomplete"
	case rehearsal:
		return "Rehearsal " + strings.ToLower(word)
	case replay && status == runreport.Running:
		return "Replaying"
	case replay && status == runreport.Succeeded:
		return "Replayed"
	case replay:
		return "Replay " + strings.ToLower(word)
	}
	return word
}
