package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

func init() { register(newRunsCommand) }

type runsCommand struct {
	*invocation
	limit        int
	brief        bool
	script       string
	statuses     []string
	since, until string
	openRejects  bool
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
	flags := command.Flags()
	flags.IntVar(&c.limit, "limit", 0, "list at most `N` runs; 0 is all")
	flags.StringVar(&c.script, "script", "", "only the runs of the script of this `NAME`")
	flags.StringSliceVar(&c.statuses, "status", nil, "only those with this `STATUS`; unsuccessful is any that ended short of success")
	flags.StringVar(&c.since, "since", "", "only those that started from this `TIME` on, such as 2026-01-31, yesterday, 12h or 7d")
	flags.StringVar(&c.until, "until", "", "only those that started up to this `TIME`, or on this date at the latest")
	flags.BoolVar(&c.openRejects, "open-rejects", false, "only those with rejects that are neither replayed nor dismissed")
	flags.BoolVar(&c.brief, "brief", false, "with --json, leave out each run's nodes, variables and files, which is much quicker")
	return command
}

func (c *runsCommand) run(_ context.Context, args []string) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return c.list(query)
	}

	if c.script != "" || c.statuses != nil || c.since != "" || c.until != "" || c.openRejects {
		return usagef("give either the number of a run, or the flags that pick runs")
	}
	return c.show(args[0])
}

func (c *runsCommand) query() (query projectstore.RunQuery, err error) {
	if c.limit < 0 {
		return query, usagef("--limit takes a number of runs, or 0 for all")
	}

	query = projectstore.RunQuery{Script: c.script, HasOpenRejects: c.openRejects}
	query.Statuses, err = runlist.ParseStatuses(c.statuses...)
	if err != nil {
		return query, err
	}

	query.Since, query.Before, err = runlist.ParsePeriod(c.since, c.until, time.Now())
	if err != nil {
		return query, err
	}
	return query, c.checkScript()
}

// checkScript keeps a mistyped name from passing for a script that has had no failure.
func (c *runsCommand) checkScript() error {
	if c.script == "" {
		return nil
	}

	withRuns, err := c.workspace.Project.Runs.ScriptNames()
	if err != nil || slices.Contains(withRuns, c.script) {
		return err
	}

	saved, err := c.workspace.Project.Scripts.Names()
	if err != nil || slices.Contains(saved, c.script) {
		return err
	}
	return usagef("the project has no script %q, and no run of one; `stevedore scripts` and `stevedore runs` list them", c.script)
}

func (c *runsCommand) list(query projectstore.RunQuery) error {
	runs, err := runlist.List(c.workspace.Project, query, 0, c.limit)
	switch {
	case err != nil:
		return err
	case !c.asJSON:
		return c.printRuns(runs...)
	case c.brief:
		return printRunsAsJSON(&c.console, runs, func(run runlist.Run) (briefRunJSON, error) { return describeBriefly(run), nil })
	}
	return printRunsAsJSON(&c.console, runs, c.describeRun)
}

func (c *runsCommand) show(number string) error {
	id, err := parseID(number)
	if err != nil {
		return err
	}

	run, err := runlist.Get(c.workspace.Project, id)
	if err != nil {
		return err
	}
	if c.asJSON && c.brief {
		return c.printJSON(describeBriefly(run))
	}

	described, err := c.describeRun(run)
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

	if err := c.printRuns(run); err != nil {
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
