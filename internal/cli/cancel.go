package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/runlist"
)

func init() { register(newCancelCommand) }

type cancelCommand struct {
	*invocation
	noWait bool
}

func newCancelCommand(inv *invocation) *cobra.Command {
	c := &cancelCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "cancel RUN",
		short:        "Cancel a run that another program is running, and wait for it to roll back",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})
	command.Flags().BoolVar(&c.noWait, "no-wait", false, "only ask it to stop")
	return command
}

func (c *cancelCommand) run(ctx context.Context, args []string) error {
	id, err := parseID(args[0])
	if err != nil {
		return err
	}

	run, err := runlist.Get(c.workspace.Project, id)
	if err != nil {
		return err
	}

	hasBatch, err := c.workspace.Project.Runs.HasOpenBatch(id)
	if err != nil {
		return err
	}
	if hasBatch && !run.Is(runreport.Running) {
		return c.withdraw(ctx, id)
	}

	if err := c.workspace.Project.Runs.RequestCancel(id, run.Attempt, "the command line"); err != nil {
		return err
	}

	run.CancelRequested = true
	if c.noWait {
		return c.print(run)
	}

	run, err = c.awaitEnd(ctx, run)
	if err != nil {
		return err
	}
	if !run.Is(runreport.Cancelled) {
		fmt.Fprintf(c.log, "stevedore: run %d ended before it could be cancelled\n", id)
		c.exitCode = exitFailed
	}
	return c.print(run)
}

func (c *cancelCommand) withdraw(ctx context.Context, id int64) error {
	c.promptForPasswords()
	given, err := c.setup("", variableFlags{})
	if err != nil {
		return err
	}

	report, err := jobs.Of(c.workspace).Withdraw(ctx, id, given)
	if err != nil {
		return err
	}
	if report.Status != runreport.Cancelled {
		return report.Error.Err()
	}

	run, err := runlist.Get(c.workspace.Project, id)
	if err != nil {
		return err
	}
	return c.print(run)
}

// awaitEnd returns the run once the attempt that was asked to stop has ended.
func (c *cancelCommand) awaitEnd(ctx context.Context, asked runlist.Run) (runlist.Run, error) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()

	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return asked, ctx.Err()
		}

		run, err := runlist.Get(c.workspace.Project, asked.ID)
		if err != nil {
			return run, err
		}
		if run.Attempt != asked.Attempt {
			return run, errcode.Busy.Errorf("run %d has stopped, and been resumed since; cancel it again to stop the new attempt", run.ID)
		}
		if !run.Is(runreport.Running) {
			return run, nil
		}
	}
}

func (c *cancelCommand) print(run runlist.Run) error {
	if c.asJSON {
		return c.printJSON(describeBriefly(run))
	}
	return c.printRuns(run)
}
