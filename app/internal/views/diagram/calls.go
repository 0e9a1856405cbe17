package diagram

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/widgets/kit"
	"stevedore/canvas"
	"stevedore/internal/engine/runreport"
)

// markCalls counts a loop's calls on its card, and lists its workers under it.
func markCalls(card *canvas.Card, node runreport.NodeReport) {
	calls := node.Calls
	ended := calls.Succeeded + calls.Failed
	switch {
	case ended == 0:
	case calls.Failed > 0:
		card.Status = humanize.Comma(calls.Failed) + " of " + humanize.Comma(ended) + " failed"
	case node.Status == runreport.Running:
		card.Status = humanize.Comma(ended) + " done"
	}

	const mostListed = 8
	for i, worker := range node.Workers {
		line := lineOf(worker)
		card.Tip += "\n" + line.Name + ": " + line.Status
		if i < mostListed {
			card.Lines = append(card.Lines, line)
		}
	}
	if more := len(node.Workers) - mostListed; more > 0 {
		card.Lines = append(card.Lines, canvas.Line{Name: fmt.Sprintf("and %d more", more)})
	}
}

func lineOf(worker runreport.Worker) canvas.Line {
	line := canvas.Line{Name: worker.Name, State: canvas.Succeeded, Status: humanize.Comma(worker.Succeeded) + " done"}
	if worker.Failed > 0 {
		line.State = canvas.Failed
		line.Status += " · " + humanize.Comma(worker.Failed) + " failed"
	}
	if rows := worker.Loaded + worker.Written; rows > 0 {
		line.Status += " · " + kit.Count(rows, "row")
	}

	switch {
	case worker.Running > 0:
		line.State = canvas.Running
	case worker.Succeeded+worker.Failed == 0: // others have taken over its calls
		line.State = canvas.Skipped
	}
	return line
}
