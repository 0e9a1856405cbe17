package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/copying"
)

func init() { register(newCopyCommand) }

type copyCommand struct {
	*invocation
	tables         tableFlags
	job            jobOptions
	environment    string
	store, workers string

	mode, onNewColumn, onWider string
	jobs, maxErrors            int
	splitRows                  int64
	verify, allowEmpty         bool
	noSnapshot, plan           bool
}

func newCopyCommand(inv *invocation) *cobra.Command {
	c := &copyCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "copy --from DB --to DB",
		short:      "Copy a database, or some of its tables, with their keys, indexes and sequences",
		args:       cobra.NoArgs,
		hasTimeout: true,
		run:        c.run,
	})

	c.tables.addTo(command)
	flags := command.Flags()
	flags.StringVar(&c.mode, "mode", "create", "for a table that the target has: create (it must be empty), append, replace or sync")
	flags.BoolVar(&c.verify, "verify", false, "compare the two sides afterwards, and fail if any value differs")
	flags.IntVar(&c.jobs, "jobs", 4, "copy `N` tables at once")
	flags.StringVar(&c.workers, "workers", "", "have workers copy the tables, through this Temporal `CONNECTION`, a URL or a name")
	flags.Int64Var(&c.splitRows, "split-rows", 5_000_000, "read a table of at least `N` rows in four ranges at once; 0 is never")
	flags.IntVar(&c.maxErrors, "max-errors", 0, "commit a table only if at most `N` of its rows are rejected; -1 is no limit")
	flags.StringVar(&c.onNewColumn, "on-new-column", "add", "for a column that the target's table lacks: add, fail or ignore")
	flags.StringVar(&c.onWider, "on-wider", "widen", "for a value that is too wide for its column: widen or reject")
	flags.BoolVar(&c.allowEmpty, "allow-empty", false, "let replace and sync empty a table whose source has no rows")
	flags.BoolVar(&c.noSnapshot, "no-snapshot", false, "read each table as it is when its turn comes, and not all at one moment")
	flags.BoolVar(&c.plan, "plan", false, "only show the plan and its DDL")
	flags.StringVar(&c.store, "s3-connection", "", "load Redshift by COPY through this S3 `CONNECTION`, a URL or a name")
	flags.StringVar(&c.environment, "env", "", "use the project's environment of this `NAME`")
	c.job.addRejectsFlag(command)
	c.job.addRehearseFlag(command)
	command.MarkFlagsMutuallyExclusive("plan", "rehearse")
	return command
}

func (c *copyCommand) run(ctx context.Context, _ []string) error {
	if err := c.openProject(openIfThere); err != nil {
		return err
	}

	setup, properties, err := c.useTables("copy", &c.tables, c.environment)
	if err != nil {
		return err
	}

	if c.store != "" {
		store, err := c.useDatabase(&setup, "store", c.store)
		if err != nil {
			return fmt.Errorf("--s3-connection: %w", err)
		}
		properties["s3_connection"] = script.Plain(store)
	}

	if c.workers != "" {
		workers, err := c.useDatabase(&setup, "workers", c.workers)
		if err != nil {
			return fmt.Errorf("--workers: %w", err)
		}
		properties["workers"] = script.Plain(workers)
	}

	properties["mode"] = script.Plain(c.mode)
	properties["verify"] = strconv.AppendBool(nil, c.verify)
	properties["jobs"] = strconv.AppendInt(nil, int64(c.jobs), 10)
	properties["split_rows"] = strconv.AppendInt(nil, c.splitRows, 10)
	properties["max_errors"] = strconv.AppendInt(nil, int64(c.maxErrors), 10)
	properties["on_new_column"] = script.Plain(c.onNewColumn)
	properties["on_wider"] = script.Plain(c.onWider)
	properties["allow_empty"] = strconv.AppendBool(nil, c.allowEmpty)
	properties["snapshot"] = strconv.AppendBool(nil, !c.noSnapshot)
	s := copying.Script("Copy tables", properties)

	if c.plan || c.job.rehearse && !c.asJSON {
		if err := c.printPlan(ctx, s, setup); err != nil || c.plan {
			return err
		}
	}
	return c.runScript(ctx, s, setup, c.job)
}

func (c *copyCommand) printPlan(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	c.promptForPasswords()
	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	plan, err := e.Define(ctx, s, copying.NodeID)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(plan)
	}

	c.job.shownSQL = plan.SQL
	for line := range strings.Lines(plan.SQL) {
		fmt.Fprintln(c.out, printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
	}
	if !c.plan {
		fmt.Fprintln(c.out)
	}
	return nil
}
