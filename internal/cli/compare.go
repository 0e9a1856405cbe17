package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/internal/builtinapi/comparereport"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/comparison"
	"stevedore/internal/workspace/jobs"
)

func init() { register(newCompareCommand) }

type compareCommand struct {
	*invocation
	tables      tableFlags
	environment string
	output      string
	show        int64
	allowExtra  bool
}

func newCompareCommand(inv *invocation) *cobra.Command {
	c := &compareCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "compare --from DB --to DB",
		short:      "Compare two databases value by value, or some of their tables",
		args:       cobra.NoArgs,
		hasTimeout: true,
		run:        c.run,
	})
	command.Long = command.Short + ".\n\nThe exit code is 0 if they are equal, and 1 if they are not or could not be compared."

	c.tables.addTo(command)
	flags := command.Flags()
	flags.StringVar(&c.environment, "env", "", "use the project's environment of this `NAME`")
	flags.StringVarP(&c.output, "output", "o", "", "write every difference to this `FILE` (.csv, .jsonl, .xlsx or .parquet)")
	flags.BoolVar(&c.allowExtra, "allow-extra", false, "a row that only the target has is no difference")
	flags.Int64Var(&c.show, "show", 5, "show the first `N` rows that differ in each table")
	return command
}

func (c *compareCommand) run(ctx context.Context, _ []string) error {
	if c.show < 0 {
		return usagef("--show takes a number of rows")
	}

	setup, properties, err := c.useTables("compare", &c.tables, c.environment)
	if err != nil {
		return err
	}

	properties["allow_extra"] = strconv.AppendBool(nil, c.allowExtra)

	var found comparison.Results
	defer found.Close()
	listener := found.Listener()
	listener.RowsPerTable = max(1, c.show)

	c.promptForPasswords()
	s := comparison.Script("Compare", properties, c.output)
	if err := c.createProjectToRun(s, setup); err != nil {
		return err
	}
	job, err := jobs.Of(c.workspace).New(s, setup, engine.RunOptions{Comparisons: listener, OnLog: c.printLogEntry})
	if err != nil {
		return err
	}

	report := c.execute(ctx, job, &found)
	c.exitCode = exitCodeOf(report)
	if report.Error != nil {
		c.printFailure(report.Error)
		if c.asJSON {
			return c.printJSON(report)
		}
		return nil
	}

	if !found.AreEqual() {
		c.exitCode = exitFailed
	}
	if c.output == "-" {
		c.out = c.log // so that a pipe gets only the rows
	}
	return c.print(report, &found)
}

// printLogEntry leaves out what the summary will say.
func (c *compareCommand) printLogEntry(entry runreport.LogEntry) {
	if entry.Level == slog.LevelWarn.String() && entry.Node != comparison.NodeID {
		c.terminal.interrupt(func() { fmt.Fprintln(c.log, formatLogEntry(entry)) })
	}
}

func (c *compareCommand) execute(ctx context.Context, job *jobs.Job, found *comparison.Results) runreport.Report {
	if c.terminal != nil && !c.quiet {
		defer c.terminal.showProgress(func() runreport.Report {
			report := job.Snapshot()
			report.Read = found.RowsRead()
			return report
		})()
	}

	report, err := job.Execute(ctx)
	if err != nil {
		fmt.Fprintln(c.log, "stevedore: the run is not fully recorded:", printable(err.Error()))
	}
	return report
}

type comparisonJSON struct {
	Run     *int64              `json:"run"`
	Equal   bool                `json:"equal"`
	Seconds float64             `json:"seconds"`
	Tables  []comparedTableJSON `json:"tables"`
}

type comparedTableJSON struct {
	comparereport.Table
	First []comparereport.Line `json:"first_differences"`
}

func (c *compareCommand) print(report runreport.Report, found *comparison.Results) error {
	result := comparisonJSON{Run: report.Run, Equal: found.AreEqual(), Seconds: report.Seconds}
	for i, table := range found.Tables() {
		rows, err := found.Rows(i, 0, int(c.show))
		if err != nil {
			return err
		}

		first := []comparereport.Line{}
		for _, row := range rows {
			first = append(first, table.RowLines(row)...)
		}
		result.Tables = append(result.Tables, comparedTableJSON{table, first})
	}

	if c.asJSON {
		return c.printJSON(result)
	}
	if err := c.printTables(result.Tables); err != nil {
		return err
	}

	for _, table := range result.Tables {
		c.printDifferences(table)
	}

	_, err := fmt.Fprintf(c.out, "\n%s.\n", comparereport.Verdict(found.Tables()))
	return err
}

func (c *compareCommand) printTables(tables []comparedTableJSON) error {
	list := newTable(c.out, "TABLE", "KEY", "SOURCE", "TARGET", "RESULT")
	for _, table := range tables {
		key, source, target := "-", "-", "-"
		if len(table.Key) > 0 {
			key = strings.Join(table.Key, ", ")
		}
		if table.HasRows() {
			source, target = humanize.Comma(table.SourceRows), humanize.Comma(table.TargetRows)
		}
		list.row(table.Name, key, source, target, table.Brief())
	}
	return list.Flush()
}

func (c *compareCommand) printDifferences(table comparedTableJSON) {
	lines := slices.Clone(table.Notes)
	for _, finding := range table.Findings {
		if finding.String() != table.Brief() {
			lines = append(lines, finding.String())
		}
	}
	for _, line := range table.First {
		if text := line.String(); line.Kind != comparereport.Repeated || !slices.Contains(lines, text) {
			lines = append(lines, text)
		}
	}

	more := table.DifferingRows() - c.show
	switch {
	case more <= 0 || c.show == 0:
	case c.output != "":
		lines = append(lines, fmt.Sprintf("… and %s more, in %s", humanize.Comma(more), c.output))
	default:
		lines = append(lines, fmt.Sprintf("… and %s more; keep them all with -o FILE", humanize.Comma(more)))
	}

	if len(lines) > 0 {
		fmt.Fprintf(c.out, "\n%s:\n", printable(table.Name))
	}
	for _, line := range lines {
		fmt.Fprintln(c.out, " ", printable(line))
	}
}
