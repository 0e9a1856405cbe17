package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

func init() { register(newRejectsCommand) }

type rejectsCommand struct {
	*invocation
	filter rejectFilterFlags

	output, state, sort string
	groups              bool
	explain             int
}

func newRejectsCommand(inv *invocation) *cobra.Command {
	c := &rejectsCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "rejects RUN",
		short:        "Show a run's error data",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})

	c.filter.addTo(command)
	flags := command.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "write it to this `FILE` (.csv, .jsonl or .xlsx), with the rows' own columns")
	flags.StringVar(&c.state, "state", "", "only those in this `STATE`: open, replayed or dismissed")
	flags.StringVar(&c.sort, "sort", "", "sort by this `COLUMN`, or by -COLUMN for the other way round")
	flags.BoolVar(&c.groups, "groups", false, "count them by node, field and code")
	flags.IntVar(&c.explain, "explain", 0, "ask the server for the details of the `N`th reject, such as Redshift's STL_LOADERROR_DETAIL")
	return command
}

var rejectStates = []string{projectstore.StateOpen, projectstore.StateReplayed, projectstore.StateDismissed}

func (c *rejectsCommand) run(ctx context.Context, args []string) error {
	run, err := c.findRun(args[0])
	if err != nil {
		return err
	}

	query := c.filter.query(run.ID)
	query.SortBy, query.Descending = strings.CutPrefix(c.sort, "-")
	query.State = c.state

	switch {
	case c.state != "" && !slices.Contains(rejectStates, c.state):
		return usagef("--state takes open, replayed or dismissed")
	case c.sort != "" && !slices.Contains(projectstore.RejectOrders(), query.SortBy):
		return usagef("--sort takes one of %s", strings.Join(projectstore.RejectOrders(), ", "))
	case c.explain != 0:
		return c.explainOne(ctx, run, query)
	case c.groups:
		return c.printGroups(query)
	case c.output != "":
		return c.save(query)
	case c.asJSON:
		return c.streamJSON(query)
	}

	return c.list(query)
}

func (c *rejectsCommand) list(query projectstore.RejectQuery) error {
	const rowsAligned = 1000 // aligning holds them in memory
	origins, err := c.workspace.Project.Rejects.Origins(query.Run)
	if err != nil {
		return err
	}

	list := newTable(c.out, append([]string{"ID", "STATE"}, rejectHeadings(origins)...)...)
	count := 0
	err = c.workspace.Project.Rejects.Each(query, 0, -1, func(r projectstore.Reject) error {
		if r.Fixed && r.State == projectstore.StateOpen {
			r.State += ", fixed"
		}
		list.row(append([]string{strconv.FormatInt(r.ID, 10), r.State}, rejectCells(r.Reject, origins)...)...)
		count++
		if count%rowsAligned == 0 {
			return list.Flush()
		}
		return nil
	})
	flushErr := list.Flush()
	return cmp.Or(err, flushErr)
}

// streamJSON prints one JSON list without holding it in memory.
func (c *rejectsCommand) streamJSON(query projectstore.RejectQuery) error {
	fmt.Fprint(c.out, "[")
	separator := ""
	err := c.workspace.Project.Rejects.Each(query, 0, -1, func(reject projectstore.Reject) error {
		fmt.Fprint(c.out, separator)
		separator = ","
		return c.printJSON(reject)
	})
	fmt.Fprintln(c.out, "]")
	return err
}

func (c *rejectsCommand) printGroups(query projectstore.RejectQuery) error {
	groups, err := c.workspace.Project.Rejects.Groups(query)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(groups)
	}

	list := newTable(c.out, "ROWS", "OPEN", "NODE", "FIELD", "CODE", "FIRST REASON")
	for _, g := range groups {
		list.row(strconv.Itoa(g.Count), strconv.Itoa(g.Open), g.Node, g.Field, g.Code, g.Reason)
	}

	return list.Flush()
}

func (c *rejectsCommand) save(query projectstore.RejectQuery) error {
	setup, err := c.setup("", variableFlags{})
	if err != nil {
		return err
	}
	// The export checks the path too, but does not know the databases of --connection.
	if err := c.workspace.CheckOutput(setup, c.output); err != nil {
		return err
	}
	if err := errordata.Of(c.workspace).Export(query, c.output); err != nil {
		return err
	}
	return c.printSavedFile(c.output)
}

func (c *rejectsCommand) explainOne(ctx context.Context, run projectstore.Run, query projectstore.RejectQuery) error {
	var reject *record.Reject
	err := c.workspace.Project.Rejects.Each(query, c.explain-1, 1, func(found projectstore.Reject) error {
		reject = &found.Reject
		return nil
	})
	if err != nil {
		return err
	}
	if reject == nil || c.explain < 1 {
		return usagef("run %d has no reject number %d", run.ID, c.explain)
	}

	s, err := script.Parse(run.Document)
	if err != nil {
		return err
	}

	given, err := c.setup("", variableFlags{})
	if err != nil {
		return err
	}

	setup, err := jobs.Of(c.workspace).Recall(run, given)
	if err != nil {
		return err
	}

	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	details, err := e.Explain(ctx, s, *reject)
	if err != nil {
		return err
	}

	return printPreview(&c.console, engine.Preview{Rows: details, Rejects: []record.Reject{}})
}
