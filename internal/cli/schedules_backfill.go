package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
	"stevedore/internal/workspace/runlist"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

type scheduleBackfillCommand struct {
	*invocation
	from, to                         string
	failed, again, dryRun, queueOnly bool
}

func newScheduleBackfillCommand(inv *invocation) *cobra.Command {
	c := &scheduleBackfillCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "backfill NAME",
		short:        "Run a schedule's past slots that have had no run, oldest first, each with its own ${today}",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})

	flags := command.Flags()
	flags.StringVar(&c.from, "from", "", "the first `TIME` or day, in the schedule's zone")
	flags.StringVar(&c.to, "to", "", "the last `TIME` or day; by default, now")
	flags.BoolVar(&c.failed, "failed", false, "also run the slots whose runs did not succeed, from the start")
	flags.BoolVar(&c.again, "again", false, "also run the slots that have had a run")
	flags.BoolVar(&c.dryRun, "dry-run", false, "list the slots, and run nothing")
	flags.BoolVar(&c.queueOnly, "queue", false, "only queue the slots, for a server to run")
	return command
}

func (c *scheduleBackfillCommand) run(ctx context.Context, args []string) error {
	name := args[0]
	s, err := c.schedules().Get(name)
	if err != nil {
		return err
	}
	backfill, err := c.backfill(s.Zone())
	if err != nil {
		return err
	}
	server, err := c.newServer(scheduler.ServerOptions{})
	if err != nil {
		return err
	}

	queued, err := c.schedules().Backfill(name, backfill)
	if err != nil {
		return err
	}
	if len(queued) == 0 && !c.asJSON {
		fmt.Fprintln(c.out, "The range has no slot that is yet to run; --failed or --again takes those that have had a run.")
		return nil
	}
	if c.dryRun || c.queueOnly || len(queued) == 0 {
		return c.printOccurrences(queued)
	}

	ended, err := server.RunBackfill(ctx, name, queued)
	if err != nil {
		return err
	}
	c.exitCode = c.worstExitCode(ended)
	return c.printOccurrences(ended)
}

func (c *scheduleBackfillCommand) backfill(zone *time.Location) (b scheduler.Backfill, err error) {
	b = scheduler.Backfill{To: time.Now(), DryRun: c.dryRun}
	switch {
	case c.again:
		b.Repeat = scheduler.RepeatAll
	case c.failed:
		b.Repeat = scheduler.RepeatFailed
	}

	if c.from == "" {
		return b, usagef("give the first day or time with --from")
	}

	from, before, err := runlist.ParsePeriod(c.from, c.to, b.To.In(zone))
	b.From = from
	if !before.IsZero() {
		b.To = before.Add(-time.Nanosecond)
	}
	return b, err
}

// worstExitCode is that of the run which most needs a person.
func (c *scheduleBackfillCommand) worstExitCode(ended []projectstore.Occurrence) int {
	had := map[int]bool{}
	for _, o := range ended {
		run, _ := c.workspace.Project.Runs.Get(o.Run) // without its run, an occurrence still has its outcome
		report, _ := receipt.ReportOf(run)
		report.Status = runreport.Status(o.Outcome)
		had[exitCodeOf(report)] = true
	}

	for _, code := range []int{exitFailed, exitUsage, exitIncomplete, exitWaiting, exitWithRejects} {
		if had[code] {
			return code
		}
	}
	return exitSucceeded
}
