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
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/copying"
	"stevedore/internal/workspace/receipt"
)

// runPrinter prints one run: its log as it goes, and then its report.
type runPrinter struct {
	*console
	projectPath string
	rejectsPath string // empty if there is no such file, or it is incomplete
	shownSQL    string
	notCarried  map[string][]string // by the id of each Copy
	lastError   string              // that the log has shown
}

func (p *runPrinter) printLogEntry(entry runreport.LogEntry) {
	// A copy in a called script is not in the report's list, so its lines stay in the log.
	if what, isNotCarried := strings.CutPrefix(entry.Message, copying.NotCarriedPrefix); isNotCarried && !p.asJSON &&
		!strings.Contains(entry.Node, "/") {
		p.notCarried[entry.Node] = append(p.notCarried[entry.Node], what)
		return
	}

	switch entry.Level {
	case slog.LevelDebug.String():
		return
	case slog.LevelInfo.String():
		if p.quiet {
			return
		}
	case slog.LevelError.String():
		p.lastError = entry.Message
	}
	p.terminal.interrupt(func() { fmt.Fprintln(p.log, formatLogEntry(entry)) })
}

func formatLogEntry(entry runreport.LogEntry) string {
	text := entry.Message
	if entry.Node != "" {
		text = entry.Node + ": " + text
	}
	return fmt.Sprintf("%s %-5s %s", entry.Time.Local().Format(time.TimeOnly), entry.Level, printable(text))
}

func (p *runPrinter) printReport(report runreport.Report, firstRejects []record.Reject) error {
	if wroteRowsToStdout(report) {
		p.out = p.log // so that a pipe gets only the rows
	}
	if report.Error != nil && report.Error.Message != p.lastError && report.Task == nil {
		p.printFailure(report.Error)
	}

	p.printAnswers(report.Error)
	if p.asJSON {
		return p.printJSON(report)
	}

	if err := p.printCopies(report); err != nil {
		return err
	}
	if report.Error != nil && report.Read == 0 && report.Rehearsal == nil {
		return nil
	}

	p.printSummary(report)
	err := p.printFirstRejects(report, firstRejects)
	if report.Task != nil {
		fmt.Fprintf(p.out, "\nAnswer it: stevedore resolve %d ANSWER --project %s\n", *report.Task, p.projectPath)
	}

	if report.Rehearsal != nil {
		isShown := func(statement string) bool { return strings.Contains(p.shownSQL, statement+";\n") }
		p.printSection("SQL that it would send", slices.DeleteFunc(report.Rehearsal.SQL, isShown))
		p.printSection("Not checked", report.Rehearsal.Unchecked)
	}

	return err
}

func wroteRowsToStdout(report runreport.Report) bool {
	for _, node := range report.Nodes {
		if node.Variables["file_path"].Text == "-" {
			return true
		}
	}
	return false
}

func (p *runPrinter) printSummary(report runreport.Report) {
	title := "The run"
	if report.Run != nil {
		title = fmt.Sprintf("Run %d", *report.Run)
	}

	counts := describeCounts(report.Counts)
	if report.Rehearsal != nil {
		fmt.Fprintf(p.out, "Nothing was changed. A run would have %s: %s\n", rehearsedEnding(report.Status), counts)
	} else {
		fmt.Fprintf(p.out, "%s %s in %.2f s: %s\n", title, endings[report.Status], report.Seconds, counts+describeLeftOut(report.Files))
	}

	if shortfall := receipt.Shortfall(report); shortfall != "" {
		fmt.Fprintln(p.out, printable(shortfall))
	}
}

// printFirstRejects also says where the rest are.
func (p *runPrinter) printFirstRejects(report runreport.Report, first []record.Reject) error {
	if len(first) == 0 {
		return nil
	}

	slices.SortStableFunc(first, func(a, b record.Reject) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	fmt.Fprintln(p.out)
	err := printRejects(p.out, first)

	unshown := report.Rejected - int64(len(first))
	more := humanize.Comma(unshown)
	switch {
	case unshown <= 0:
	case p.rejectsPath != "":
		fmt.Fprintf(p.out, "… and %s more, in %s\n", more, p.rejectsPath)
	case report.Run != nil:
		fmt.Fprintf(p.out, "… and %s more: stevedore rejects %d --project %s\n", more, *report.Run, p.projectPath)
	default:
		fmt.Fprintf(p.out, "… and %s more; keep them all with --rejects FILE or --project FILE.stv\n", more)
	}

	return err
}

func (p *runPrinter) printSection(title string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(p.out, "\n%s:\n", title)
	}
	for _, line := range lines {
		fmt.Fprintln(p.out, " ", printable(line))
	}
}

var endings = map[runreport.Status]string{
	runreport.Succeeded:  "succeeded",
	runreport.Incomplete: "ended incomplete",
	runreport.Failed:     "failed",
	runreport.Cancelled:  "was cancelled",
	runreport.Waiting:    "stopped to wait for a decision",
	runreport.Partial:    "was only partly committed",
	runreport.Unknown:    "has an unknown outcome",
}

func rehearsedEnding(status runreport.Status) string {
	switch status {
	case runreport.Incomplete:
		return endings[status]
	case runreport.Cancelled:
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

func describeCounts(c runreport.Counts) string {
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
