package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/workspace/receipt"
)

func (p *program) logEntry(entry engine.LogEntry) {
	if entry.Level == slog.LevelDebug.String() || p.quiet && entry.Level == slog.LevelInfo.String() {
		return
	}
	if entry.Level == slog.LevelError.String() {
		p.lastError = entry.Message
	}
	p.terminal.interrupt(func() { fmt.Fprintln(p.log, formatEntry(entry)) })
}

func formatEntry(entry engine.LogEntry) string {
	text := entry.Message
	if entry.Node != "" {
		text = entry.Node + ": " + text
	}
	return fmt.Sprintf("%s %-5s %s", entry.Time.Local().Format(time.TimeOnly), entry.Level, printable(text))
}

// printFailure keeps the indented lines of a list of problems, which cannot pass for lines of the log.
func (p *program) printFailure(failure *engine.Failure) {
	fmt.Fprintln(p.log, "stevedore:", strings.ReplaceAll(printable(failure.Message), `\n  `, "\n  "))
}

// printAnswers shows the flags that would settle a doubt about a file, for a command that takes them.
func (p *program) printAnswers(failure *engine.Failure) {
	if failure == nil || !p.answersAreFlags {
		return
	}
	for _, answer := range failure.Answers {
		fmt.Fprintf(p.log, "  %s\n", printable(answer.Label+": "+strings.Join(p.flagsFor(answer.Properties), " ")))
	}
}

func (p *program) printReport(report engine.Report, first []record.Reject, rejectsPath string) error {
	p.leaveOutputToRows(report)
	if report.Error != nil && report.Error.Message != p.lastError && report.Task == nil {
		p.printFailure(report.Error)
	}
	p.printAnswers(report.Error)
	if p.asJSON {
		return p.printJSON(report)
	}
	if report.Error != nil && report.Read == 0 && report.Rehearsal == nil {
		return nil
	}
	title := "The run"
	if report.Run != nil {
		title = fmt.Sprintf("Run %d", *report.Run)
	}
	if report.Rehearsal != nil {
		fmt.Fprintf(p.out, "Nothing was changed. A run would have %s: %s\n", rehearsedEnding(report.Status), describeCounts(report.Counts))
		defer p.printRehearsal(report.Rehearsal)
	} else {
		fmt.Fprintf(p.out, "%s %s in %.2f s: %s\n", title, endings[report.Status], report.Seconds, describeCounts(report.Counts)+describeLeftOut(report.Files))
	}
	if shortfall := receipt.Shortfall(report); shortfall != "" {
		fmt.Fprintln(p.out, printable(shortfall))
	}
	if report.Task != nil {
		defer fmt.Fprintf(p.out, "\nAnswer it: stevedore resolve %d ANSWER --project %s\n", *report.Task, p.projectPath)
	}
	if len(first) == 0 {
		return nil
	}
	fmt.Fprintln(p.out)
	slices.SortStableFunc(first, func(a, b record.Reject) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	rejects := newRejectTable(p.out)
	for _, reject := range first {
		rejects.reject(reject)
	}
	err := rejects.Flush()
	switch more := humanize.Comma(report.Rejected - int64(len(first))); {
	case more == "0":
	case rejectsPath != "":
		fmt.Fprintf(p.out, "… and %s more, in %s\n", more, rejectsPath)
	case report.Run != nil:
		fmt.Fprintf(p.out, "… and %s more: stevedore rejects %d --project %s\n", more, *report.Run, p.projectPath)
	default:
		fmt.Fprintf(p.out, "… and %s more; keep them all with --rejects FILE or --project FILE.stv\n", more)
	}
	return err
}

func (p *program) printRehearsal(rehearsal *engine.Rehearsal) {
	for _, section := range []struct {
		title string
		lines []string
	}{{"SQL that it would send", rehearsal.SQL}, {"Not checked", rehearsal.Unchecked}} {
		if len(section.lines) > 0 {
			fmt.Fprintf(p.out, "\n%s:\n", section.title)
		}
		for _, line := range section.lines {
			fmt.Fprintln(p.out, " ", printable(line))
		}
	}
}

var endings = map[engine.Status]string{
	engine.Succeeded: "succeeded", engine.Incomplete: "ended incomplete", engine.Failed: "failed", engine.Cancelled: "was cancelled",
	engine.Waiting: "stopped to wait for a decision", engine.Partial: "was only partly committed", engine.Unknown: "has an unknown outcome",
}

func rehearsedEnding(status engine.Status) string {
	switch status {
	case engine.Incomplete:
		return endings[status]
	case engine.Cancelled:
		return "been cancelled"
	}
	return string(status)
}

func describeLeftOut(files []components.InputFile) string {
	var lines int64
	for _, file := range files {
		lines += file.LeftOut
	}
	switch lines {
	case 0:
		return ""
	case 1:
		return "; 1 line left out"
	}
	return "; " + humanize.Comma(lines) + " lines left out"
}

func describeCounts(c engine.Counts) string {
	text := fmt.Sprintf("%s read, %s loaded, %s rejected", humanize.Comma(c.Read), humanize.Comma(c.Loaded), humanize.Comma(c.Rejected))
	for _, part := range []struct {
		count int64
		label string
	}{
		{c.Filtered, "filtered"}, {c.Consumed, "used up"}, {c.Copied, "copied"},
		{c.RolledBack, "rolled back"}, {c.Unattempted, "not attempted"}, {c.InDoubt, "in doubt"},
	} {
		if part.count > 0 {
			text += ", " + humanize.Comma(part.count) + " " + part.label
		}
	}
	return text
}
