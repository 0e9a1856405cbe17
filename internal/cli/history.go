package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

func (p *program) runsCommand() *cobra.Command {
	var limit int
	command := p.command("runs [RUN]", "List the project's runs, newest first, or show one with its log and variables", cobra.MaximumNArgs(1), func(_ context.Context, args []string) error {
		if err := p.requireProject(projectstore.Open); err != nil {
			return err
		}
		if len(args) == 1 {
			return p.showRun(args[0])
		}
		runs, err := p.Project.Runs("", cmp.Or(limit, -1))
		if err != nil {
			return err
		}
		return p.listRuns(runs)
	})
	command.Flags().IntVar(&limit, "limit", 0, "list at most `N` runs; 0 is all")
	return command
}

type runJSON struct {
	engine.Report
	Kind        string            `json:"kind"`
	Parent      int64             `json:"parent,omitempty"`
	Script      string            `json:"script"`
	Environment string            `json:"environment"`
	Log         []engine.LogEntry `json:"log,omitempty"`
}

func describeRun(run projectstore.Run) (runJSON, error) {
	report, err := workspace.ReportOf(run)
	return runJSON{Report: report, Kind: run.Kind, Parent: run.Parent, Script: run.Script, Environment: run.Environment}, err
}

func (p *program) listRuns(runs []projectstore.Run) (err error) {
	described := make([]runJSON, len(runs))
	for i, run := range runs {
		described[i], err = describeRun(run)
		if err != nil {
			return err
		}
	}
	if p.asJSON {
		return p.printJSON(described)
	}
	list := newTable(p.out, "RUN", "STARTED", "SCRIPT", "STATUS", "ROWS")
	for i, run := range runs {
		if run.Parent != 0 {
			run.Script += fmt.Sprintf(" (replay of %d)", run.Parent)
		} else if run.Kind == projectstore.Rehearsal {
			run.Script += " (rehearsal)"
		}
		rows := describeCounts(described[i].Counts)
		if len(run.Report) == 0 {
			rows = "not counted until it ends; some stages may have committed"
		}
		list.row(strconv.FormatInt(run.ID, 10), run.Started.Local().Format(time.DateTime), run.Script, run.Status, rows)
	}
	return list.Flush()
}

func (p *program) findRun(number string) (projectstore.Run, error) {
	id, err := numberOf(number)
	if err != nil {
		return projectstore.Run{}, err
	}
	return p.Project.Run(id)
}

func (p *program) showRun(number string) error {
	run, err := p.findRun(number)
	if err != nil {
		return err
	}
	described, reportErr := describeRun(run)
	lines, err := p.Project.Log(run.ID)
	err = cmp.Or(reportErr, err)
	if err != nil {
		return err
	}
	for _, line := range lines {
		described.Log = append(described.Log, engine.LogEntry(line))
	}
	if p.asJSON {
		return p.printJSON(described)
	}
	if err := p.listRuns([]projectstore.Run{run}); err != nil {
		return err
	}
	fmt.Fprintln(p.out)
	for _, entry := range described.Log {
		fmt.Fprintln(p.out, formatEntry(entry))
	}
	fmt.Fprintln(p.out)
	return printVariables(p.out, described.Report)
}

func printVariables(out io.Writer, report engine.Report) error {
	all := map[string]record.Value{}
	maps.Copy(all, report.Variables)
	for id, node := range report.Nodes {
		for name, value := range node.Variables {
			all[id+"."+name] = value
		}
	}
	list := newTable(out, "VARIABLE", "VALUE")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !all[name].Null {
			list.row(name, all[name].Text)
		}
	}
	return list.Flush()
}

func (p *program) receiptCommand() *cobra.Command {
	var path string
	command := p.projectCommand("receipt RUN", "Show what a run read, and where every row went", cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		run, err := p.findRun(args[0])
		if err != nil {
			return err
		}
		r, err := receipt.Of(p.Project, run)
		switch {
		case err != nil:
			return err
		case path != "":
			if err := p.CheckNotInput(run.ID, path); err != nil {
				return err
			}
			var page bytes.Buffer
			if err := r.WriteHTML(&page); err != nil {
				return err
			}
			return p.writeFile(path, page.Bytes())
		case p.asJSON:
			return p.printJSON(r)
		}
		return p.printReceipt(run, r)
	})
	command.Flags().StringVarP(&path, "output", "o", "", "save it as this `FILE.html`")
	return command
}

func (p *program) printReceipt(run projectstore.Run, r receipt.Receipt) error {
	if err := p.listRuns([]projectstore.Run{run}); err != nil {
		return err
	}
	balance := "Every row is accounted for."
	revision := fmt.Sprintf("Revision %d.", r.Revision)
	if !r.Balanced {
		balance = "Not every row is accounted for."
	}
	if r.Revision == 0 {
		revision = "Not a saved revision."
	}
	fmt.Fprintf(p.out, "\n%s %s\n\n", revision, balance)
	if shortfall := r.Shortfall(); shortfall != "" {
		fmt.Fprintf(p.out, "%s\n\n", printable(shortfall))
	}
	nodes := newTable(p.out, "NODE", "STATUS", "TAKEN", "PASSED ON", "LOADED", "REJECTED", "FILTERED", "USED UP", "NOT KEPT", "SECONDS")
	for _, line := range r.Lines {
		cells := []string{line.ID, string(line.Status)}
		for _, count := range []int64{line.Taken(), line.Passed(), line.Loaded, line.Rejected, line.Filtered, line.Consumed, line.NotKept()} {
			cells = append(cells, humanize.Comma(count))
		}
		nodes.row(append(cells, fmt.Sprintf("%.2f", line.Seconds))...)
	}
	nodes.row()
	if len(r.Files) > 0 {
		nodes.row("FILE", "BYTES", "SHA-256")
		for _, file := range r.Files {
			nodes.row(file.Name, humanize.Comma(file.Size), file.SHA256)
		}
		nodes.row()
	}
	return cmp.Or(nodes.Flush(), p.printOmissions(r), printVariables(p.out, r.Report))
}

func (p *program) printOmissions(r receipt.Receipt) error {
	if omissions := r.Omissions(); len(omissions) > 0 {
		list := newTable(p.out, "LEFT OUT OF", "LINE", "WHY", "TEXT")
		for _, o := range omissions {
			list.row(o.File, o.Line, o.Reason, o.Text)
		}
		list.row()
		if err := list.Flush(); err != nil {
			return err
		}
	}
	for _, line := range r.Lines {
		for _, remark := range line.Remarks {
			fmt.Fprintf(p.out, "%s\n\n", printable(line.ID+": "+remark))
		}
	}
	return nil
}

func (p *program) historyCommand() *cobra.Command {
	var days int
	var command *cobra.Command
	command = p.projectCommand("history", "Show or set how long the project keeps its runs", cobra.NoArgs, func(context.Context, []string) (err error) {
		if days < 0 {
			return usagef("--keep-days takes a number of days, or 0 for ever")
		}
		if command.Flags().Changed("keep-days") {
			err = p.Project.SetKeepDays(days)
		} else {
			days, err = p.Project.KeepDays()
		}
		switch {
		case err != nil:
			return err
		case p.asJSON:
			return p.printJSON(map[string]int{"keep_days": days})
		case days == 0:
			_, err = fmt.Fprintln(p.out, "Runs are kept for ever.")
		default:
			_, err = fmt.Fprintf(p.out, "Days for which runs are kept: %d\n", days)
		}
		return err
	})
	command.Flags().IntVar(&days, "keep-days", 0, "delete runs, with their error data, after `N` days, starting now; 0 is never")
	return command
}
