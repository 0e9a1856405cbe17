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
)

// MarkDesign adds the number of columns that a check of the script found for each node.
func MarkDesign(g canvas.Graph, design engine.Design) {
	for i := range g.Cards {
		card := &g.Cards[i]
		if columns := len(design.Nodes[card.ID].Output); columns > 0 && !card.Disabled {
			card.Status = kit.Count(columns, "column")
		}
	}
}

// MarkProblems counts each node's errors and warnings on its card, and puts the first few in its tip.
// A check and a run may give the same warning, which counts once.
func MarkProblems(g canvas.Graph, problems []runreport.Problem, describe func(runreport.Problem) string) {
	const maxInTip = 3
	type message struct{ node, text string }
	seen := map[message]bool{}
	byNode := map[string][]runreport.Problem{}
	for _, problem := range problems {
		if key := (message{problem.Node, problem.Message}); !seen[key] || problem.Property != "" {
			seen[key] = true
			byNode[problem.Node] = append(byNode[problem.Node], problem)
		}
	}

	for i := range g.Cards {
		card := &g.Cards[i]
		if card.Disabled {
			continue
		}

		for n, problem := range byNode[card.ID] {
			mark := "\n! "
			if problem.Warning {
				mark = "\nWarning: "
				card.Warnings++
			} else {
				card.Problems++
			}
			if n < maxInTip {
				card.Tip += mark + describe(problem)
			}
		}
	}
}

// MarkRun adds each node's state, and the rows that went along each link.
func MarkRun(g canvas.Graph, run liverun.State) {
	markCards(g, run)
	markStageTimes(g, run.Report)
	markWires(g, run.Report)
}

func markCards(g canvas.Graph, run liverun.State) {
	called := callTotals(run.Report)
	for i := range g.Cards {
		card := &g.Cards[i]
		node, ran := run.Nodes[card.ID]
		node.Rejected += called[card.ID].Rejected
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
			if node.Rejected > 0 {
				card.Alert = humanize.Comma(node.Rejected) + " rejected"
			}
			markTime(card, node)
			markCalls(card, node)

			gotNoRows := len(card.Inputs) > 0 && node.In == 0 && run.Rejected > 0 && run.Loaded == 0
			switch {
			case node.Status != runreport.Succeeded:
			case node.StoppedEarly || called[card.ID].StoppedEarly:
				markStoppedEarly(card, run.Report)
			case gotNoRows:
				card.State = canvas.Warned
				card.Status = "No rows came"
			}
		}
	}
}

// markTime shows the part of its stage's time in which a node worked. That is known once it has ended.
func markTime(card *canvas.Card, node runreport.NodeReport) {
	if node.Status == runreport.Running || node.BusySeconds == 0 || node.Seconds == 0 {
		return
	}
	card.Detail = kit.Elapsed(node.BusySeconds)
	card.Share = float32(min(node.BusySeconds/node.Seconds, 1))
	card.Tip += "\n" + DescribeTime(node)
}

// DescribeTime says in a sentence what the bar on a card shows.
func DescribeTime(node runreport.NodeReport) string {
	return "Busy for " + kit.Elapsed(min(node.BusySeconds, node.Seconds)) + " of its stage's " + kit.Elapsed(node.Seconds) + "."
}

func markStageTimes(g canvas.Graph, run runreport.Report) {
	for i, stage := range g.Groups {
		if seconds := run.Nodes[stage.Cards[0]].Seconds; seconds > 0 {
			g.Groups[i].Label += "  ·  " + kit.Elapsed(seconds)
		}
	}
}

func markWires(g canvas.Graph, run runreport.Report) {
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

// callTotals adds up, for each node that called scripts, what went wrong in them.
func callTotals(report runreport.Report) map[string]runreport.NodeReport {
	totals := map[string]runreport.NodeReport{}
	for path, node := range report.Called {
		caller, _, _ := strings.Cut(path, "/")
		total := totals[caller]
		total.Rejected += node.Rejected
		total.StoppedEarly = total.StoppedEarly || node.StoppedEarly
		totals[caller] = total
	}
	return totals
}

func markStoppedEarly(card *canvas.Card, report runreport.Report) {
	card.State = canvas.Incomplete
	card.Status = "Stopped early"
	card.Detail = ""
	if report.Rehearsal != nil {
		card.Status = "Would stop early"
	}
	if report.Unattempted > 0 {
		card.Tip += "\n! " + kit.Count(report.Unattempted, "row") + " never attempted."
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
		return stateAfterSuccess(node)
	default:
		return canvas.Failed, outcomeOfStatus(node.Status).Word
	}
}

func stateAfterSuccess(node runreport.NodeReport) (canvas.State, string) {
	state := canvas.Succeeded
	if node.Rejected > 0 {
		state = canvas.Warned
	}

	switch {
	case node.Loaded > 0:
		return state, humanize.Comma(node.Loaded) + " loaded"
	case node.Out > 0:
		return state, kit.Count(node.Out, "row")
	case node.Rejected > 0 && node.Rejected == node.In+node.Read:
		return state, "All rejected"
	}

	return state, "Done"
}
