package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/engine/lineage"
	"stevedore/internal/script"
)

func init() { register(newLineageCommand) }

type lineageCommand struct {
	*invocation
	variables variableFlags
	offline   bool

	script *script.Script
	graph  *lineage.Graph
}

func newLineageCommand(inv *invocation) *cobra.Command {
	c := &lineageCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "lineage SCRIPT [NODE [COLUMN]]",
		short:      "Show where columns come from, and which columns they fill",
		args:       cobra.RangeArgs(1, 3),
		hasTimeout: true,
		run:        c.run,
	})
	c.variables.addTo(command)
	command.Flags().BoolVar(&c.offline, "offline", false, "connect to no database")
	return command
}

func (c *lineageCommand) run(ctx context.Context, args []string) error {
	if err := c.build(ctx, args[0]); err != nil {
		return err
	}

	switch {
	case len(args) == 1:
		return c.printScript()
	case c.script.Node(args[1]) == nil:
		return usagef("%s has no node with the id %q", c.script.Name, args[1])
	case len(args) == 2:
		return c.printNode(args[1])
	}
	return c.printColumn(args[1], args[2])
}

func (c *lineageCommand) build(ctx context.Context, scriptName string) error {
	s, setup, err := c.findScript(scriptName, c.variables)
	if err != nil {
		return err
	}
	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	c.script = s
	c.graph = lineage.Build(e.Components, s, e.Describe(ctx, s, !c.offline), e.Host.DataSource)
	return ctx.Err()
}

// printScript lists the columns that the script fills, and the nodes at which it cannot be followed.
func (c *lineageCommand) printScript() error {
	all := c.graph.All()
	if c.asJSON {
		return c.printJSON(all)
	}

	list := newTable(c.out, "NODE", "FILLS", "FROM", "THROUGH")
	for _, step := range all.Steps {
		if step.Kind == lineage.TargetColumn {
			path := summarize(c.graph.TraceColumns(step.Column))
			list.row(step.Node, qualified(step.Column), path.from, path.through)
		}
	}
	if err := list.Flush(); err != nil {
		return err
	}

	c.printUnknown(all)
	return nil
}

func (c *lineageCommand) printNode(id string) error {
	columns := c.graph.ColumnsOf(id)
	whole := c.graph.TraceColumns(columns...)
	if c.asJSON {
		return c.printJSON(whole)
	}

	list := newTable(c.out, "COLUMN", "FROM", "THROUGH", "FILLS")
	for _, column := range columns {
		if column.Kind != lineage.Unknown {
			path := summarize(c.graph.TraceColumns(column))
			list.row(column.Name, path.from, path.through, path.fills)
		}
	}
	if err := list.Flush(); err != nil {
		return err
	}

	c.printUnknown(whole)
	return nil
}

func (c *lineageCommand) printColumn(id, name string) error {
	trace := c.graph.Trace(id, name)
	if len(trace.Steps) == 0 {
		return noSuchColumn(id, name, c.graph.ColumnsOf(id))
	}
	if c.asJSON {
		return c.printJSON(trace)
	}

	list := newTable(c.out, "NODE", "COLUMN", "STEP")
	for _, step := range trace.Steps {
		list.row(step.Node, cmp.Or(step.Name, "?"), step.Summary())
	}
	return list.Flush()
}

func noSuchColumn(id, name string, columns []lineage.Column) error {
	var names []string
	for _, column := range columns {
		if column.Kind != lineage.Unknown {
			names = append(names, column.Name)
		}
	}

	switch {
	case len(columns) == 0:
		return usagef("%s has no columns", id)
	case len(names) == 0 || columns[0].Kind == lineage.Unknown:
		return fmt.Errorf("the columns of %s are not known: %s", id, columns[0].NotKnown)
	}
	return usagef("%s has no column %q; it has %s", id, name, strings.Join(names, ", "))
}

func (c *lineageCommand) printUnknown(trace lineage.Trace) {
	for _, step := range trace.Steps {
		if step.Kind == lineage.Unknown {
			fmt.Fprintln(c.out, printable(step.Node+": "+step.Summary()))
		}
	}
}

// pathSummary is a trace in three cells of a table.
type pathSummary struct{ from, through, fills string }

func summarize(trace lineage.Trace) pathSummary {
	var from, through, fills []string
	for _, step := range trace.Steps {
		isBefore := step.Side != lineage.Downstream
		switch {
		case isBefore && step.NotKnown != "":
			from = append(from, "not known at "+step.Node)
		case isBefore && step.Kind == lineage.SourceField:
			from = append(from, qualified(step.Column))
		case step.Kind == lineage.ErrorData, step.Kind == lineage.Totals, step.Kind == lineage.Files:
			from = append(from, fmt.Sprintf("%s.%s(%s)", step.Node, step.Kind, step.Name))
		case step.Kind == lineage.Unknown:
			fills = append(fills, "not known at "+step.Node)
		}

		if step.Kind == lineage.TargetColumn {
			fills = append(fills, qualified(step.Column))
		}
		if change := step.Change(); isBefore && change != "" {
			through = append(through, step.Node+": "+change)
		}
	}

	cell := func(parts []string, between string) string {
		return cmp.Or(strings.Join(slices.Compact(parts), between), "-")
	}
	return pathSummary{from: cell(from, ", "), through: cell(through, "; "), fills: cell(fills, ", ")}
}

// qualified names a source field or a target's column with its table or file.
func qualified(column lineage.Column) string {
	return fmt.Sprintf("%s(%s)", cmp.Or(column.Table, column.Node), column.Name)
}
