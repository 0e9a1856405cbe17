package diagram

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/session/liverun"
	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
)

// MarkDesign adds what a check of the script found: column counts and problems.
func MarkDesign(g canvas.Graph, design engine.Design) {
	const maxInTip = 3
	problems := map[string][]string{}
	for _, problem := range design.Problems {
		if !problem.Warning {
			problems[problem.Node] = append(problems[problem.Node], kit.Sentence(problem.Message))
		}
	}

	for i := range g.Cards {
		card := &g.Cards[i]
		if card.Disabled {
			continue
		}
		card.Problems = len(problems[card.ID])
		for _, problem := range problems[card.ID][:min(card.Problems, maxInTip)] {
			card.Tip += "\n! " + problem
		}
		if columns := len(design.Nodes[card.ID].Output); columns > 0 {
			card.Status = kit.Count(columns, "column")
		}
	}
}

// MarkRun adds each node's state, and the rows that went along each link.
func MarkRun(g canvas.Graph, run liverun.State) {
	for i := range g.Cards {
		card := &g.Cards[i]
		node, ran := run.Nodes[card.ID]
		switch {
		case card.Disabled || !ran:
		case slices.Contains(run.PausedAt, card.ID):
			card.State = canvas.Paused
			card.Status = "Paused"
		default:
			card.State, card.Status = stateOf(node)
			if count, loaded := strings.CutSuffix(card.Status, " loaded"); loaded && run.Rehearsal != nil {
				card.Status = count + " would load"
			}
			if node.Seconds > 0 {
				card.Detail = kit.Elapsed(node.Seconds)
			}
			if node.Status == runreport.Succeeded && stoppedEarly(run.Report, card.ID) {
				markStoppedEarly(card, run.Report)
			}
		}
	}

	rows := map[[2]string]int64{}
	for _, link := range run.Links {
		rows[[2]string{link.From, link.To}] = link.Rows
	}

	for i := range g.Wires {
		wire := &g.Wires[i]
		link := Link(wire.Link)
		sender := run.Nodes[wire.From.Card].Status
		count, counted := rows[[2]string{link.From, link.To}]
		switch {
		case !counted || wire.Label != "" || sender == runreport.Pending || sender == runreport.Skipped:
		case wire.Style == canvas.Alert && count > 0:
			wire.Label = humanize.Comma(count) + " rejected"
		case wire.Style == canvas.Solid || wire.Style == canvas.Double:
			wire.Label = humanize.Comma(count)
		}
	}
}

// stoppedEarly tells whether a node did so, or one in a script that it called.
func stoppedEarly(report runreport.Report, id string) bool {
	for path, node := range report.Called {
		if node.StoppedEarly && strings.HasPrefix(path, id+"/") {
			return true
		}
	}
	return report.Nodes[id].StoppedEarly
}

func markStoppedEarly(card *canvas.Card, report runreport.Report) {
	card.State = canvas.Warned
	card.Status = "Stopped early"
	card.Detail = ""
	if report.Rehearsal != nil {
		card.Status = "Would stop early"
	}
	if shortfall := receipt.Shortfall(report); shortfall != "" {
		card.Tip += "\n! " + shortfall
	}
}

func stateOf(node runreport.NodeReport) (canvas.State, string) {
	switch node.Status {
	case runreport.Pending:
		return canvas.Waiting, "Pending"
	case runreport.Waiting:
		return canvas.Paused, "Needs a decision"
	case runreport.Running:
		return canvas.Running, "Running"
	case runreport.Skipped:
		return canvas.Skipped, "Skipped"
	case runreport.RolledBack:
		return canvas.Warned, "Rolled back"
	case runreport.Cancelled:
		return canvas.Skipped, "Cancelled"
	case runreport.Succeeded:
		return outcomeOf(node)
	default:
		return canvas.Failed, StyleOf(node.Status).Word
	}
}

func outcomeOf(node runreport.NodeReport) (canvas.State, string) {
	state := canvas.Succeeded
	if node.Rejected > 0 {
		state = canvas.Warned
	}

	switch {
	case node.Loaded > 0:
		return state, humanize.Comma(node.Loaded) + " loaded"
	case node.Rejected > 0:
		return state, humanize.Comma(node.Rejected) + " rejected"
	case node.Out > 0:
		return state, kit.Count(node.Out, "row")
	}

	return state, "Done"
}
