package operationsview

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"stevedore/app/internal/views/diagram"
	"stevedore/app/internal/widgets/kit"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
)

const separator = "  ·  "

func outcomeOf(run runlist.Run) diagram.Outcome {
	outcome := diagram.OutcomeOf(run.Kind, run.Outline())
	if run.Is(runreport.Running) && run.CancelRequested {
		outcome.Word = "Cancelling"
	}
	return outcome
}

func nameOf(run runlist.Run) string { return fmt.Sprintf("Run %d", run.ID) }

// nearTime writes a time by the user's clock, with a word for its day if that is near.
func nearTime(t time.Time) string {
	for days, word := range map[int]string{-1: "Yesterday", 0: "Today", 1: "Tomorrow"} {
		if time.Now().AddDate(0, 0, days).Format(time.DateOnly) == t.Local().Format(time.DateOnly) {
			return word + t.Local().Format(" 15:04")
		}
	}
	return kit.Timestamp(t)
}

// timeTaken is empty if it is not known.
func timeTaken(run runlist.Run) string {
	if seconds, isKnown := run.Took(); isKnown {
		return kit.Elapsed(seconds)
	}
	return ""
}

func figuresOf(run runlist.Run) string {
	counts := run.Counts
	parts := []string{humanize.Comma(counts.Read) + " read", humanize.Comma(counts.Loaded) + " loaded"}
	if counts.Rejected > 0 {
		parts = append(parts, humanize.Comma(counts.Rejected)+" rejected")
	}

	switch {
	case run.Is(runreport.Running):
		return strings.Join(parts, separator) + separator + timeTaken(run) + " so far"
	case !run.HasReport:
		return "Not counted; some stages may have committed"
	}
	return strings.Join(parts, separator) + separator + timeTaken(run)
}

// tipOf says all that a list knows of a run.
func (a RunActions) tipOf(run runlist.Run) string {
	lines := []string{nameOf(run) + separator + nearTime(run.Started), outcomeOf(run).Word, figuresOf(run), a.Reason(run)}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// nextStep is what a person would most likely do about a run, other than open it. Its label is empty if there is nothing.
func (a RunActions) nextStep(run runlist.Run) (label string, do func()) {
	switch {
	case run.Is(runreport.Running) && run.CancelRequested:
	case run.Is(runreport.Running):
		return "Cancel…", func() { a.Cancel(run) }
	case run.Is(runreport.Waiting):
		return "Decide", func() { a.OpenTask(run) }
	case run.OpenRejects > 0:
		return kit.Count(run.OpenRejects, "open reject"), func() { a.OpenRejects(run) }
	}
	return "", nil
}
