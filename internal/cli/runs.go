package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

func init() { register(newRunsCommand) }

type runsCommand struct {
	*invocation
	limit int
}

func newRunsCommand(inv *invocation) *cobra.Command {
	c := &runsCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "runs [RUN]",
		short:        "List the project's runs, newest first, or show one with its log, times and variables",
		args:         cobra.MaximumNArgs(1),
		needsProject: true,
		run:          c.run,
	})
	command.Flags().IntVar(&c.limit, "limit", 0, "list at most `N` runs; 0 is all")
	return command
}

func (c *runsCommand) run(_ context.Context, args []string) error {
	if len(args) == 1 {
		return c.show(args[0])
	}

	const noLimit = -1
	runs, err := c.workspace.Project.Runs.List("", cmp.Or(c.limit, noLimit))
	if err != nil {
		return err
	}
	return printRuns(&c.console, runs)
}

func (c *runsCommand) show(number string) error {
	run, err := c.findRun(number)
	if err != nil {
		return err
	}

	described, err := describeRun(run)
	if err != nil {
		return err
	}

	lines, err := c.workspace.Project.Runs.Log(run.ID)
	if err != nil {
		return err
	}

	for _, line := range lines {
		described.Log = append(described.Log, runreport.LogEntry(line))
	}

	if c.asJSON {
		return c.printJSON(described)
	}

	if err := printRuns(&c.console, []projectstore.Run{run}); err != nil {
		return err
	}

	fmt.Fprintln(c.out)
	for _, entry := range described.Log {
		fmt.Fprintln(c.out, formatLogEntry(entry))
	}

	fmt.Fprintln(c.out)
	if err := printTimes(c.out, described.Report); err != nil {
		return err
	}

	fmt.Fprintln(c.out)
	return printVariables(c.out, described.Report)
}

type runJSON struct {
	runreport.Report
	Kind        string               `json:"kind"`
	Parent      int64                `json:"parent,omitempty"`
	Script      string               `json:"script"`
	Environment string               `json:"environment"`
	Log         []runreport.LogEntry `json:"log,omitempty"`
}

func describeRun(run projectstore.Run) (runJSON, error) {
	report, err := receipt.ReportOf(run)
	return runJSON{Report: report, Kind: run.Kind, Parent: run.Parent, Script: run.Script, Environment: run.Environment}, err
}

func printRuns(c *console, runs []projectstore.Run) (err error) {
	described := make([]runJSON, len(runs))
	for i, run := range runs {
		described[i], err = describeRun(run)
		if err != nil {
			return err
		}
	}

	if c.asJSON {
		return c.printJSON(described)
	}

	list := newTable(c.out, "RUN", "STARTED", "SCRIPT", "STATUS", "ROWS")
	for i, run := range runs {
		title := run.Script
		if run.Parent != 0 {
			title += fmt.Sprintf(" (replay of %d)", run.Parent)
		} else if run.Kind == projectstore.Rehearsal {
			title += " (rehearsal)"
		}
		rows := describeCounts(described[i].Counts)
		if len(run.Report) == 0 {
			rows = "not counted until it ends; some stages may have committed"
		}
		list.row(strconv.FormatInt(run.ID, 10), run.Started.Local().Format(time.DateTime), title, run.Status, rows)
	}

	return list.Flush()
}

// printTimes lists the nodes that ran, the busiest first.
func printTimes(out io.Writer, report runreport.Report) error {
	ids := slices.Sorted(maps.Keys(report.Nodes))
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(report.Nodes[b].BusySeconds, report.Nodes[a].BusySeconds) })

	list := newTable(out, "NODE", "STATUS", "BUSY", "ITS STAGE")
	for _, id := range ids {
		if node := report.Nodes[id]; node.BusySeconds > 0 {
			list.row(id, string(node.Status), fmt.Sprintf("%.2f s", node.BusySeconds), fmt.Sprintf("%.2f s", node.Seconds))
		}
	}
	return list.Flush()
}

func printVariables(out io.Writer, report runreport.Report) error {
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
