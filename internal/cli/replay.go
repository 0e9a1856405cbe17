package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

func init() { register(newReplayCommand) }

type replayCommand struct {
	continuation
	filter            rejectFilterFlags
	fixedPath         string
	assume            assumeFlag
	checkOnly, anyway bool
}

func newReplayCommand(inv *invocation) *cobra.Command {
	c := &replayCommand{continuation: continuation{invocation: inv}}
	command := inv.newCommand(commandSpec{
		use:          "replay RUN",
		short:        "Send a run's open rejects through again, with the script as it is now",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		hasTimeout:   true,
		run:          c.run,
	})
	c.addFlags(command)
	c.filter.addTo(command)
	c.assume.addTo(command)
	command.Flags().StringVar(&c.fixedPath, "fixed", "",
		"take corrections from exported error data in this `FILE`, and replay only the rows that it lists")
	command.Flags().BoolVar(&c.checkOnly, "check", false, "say what the replay would do, or why it would be wrong, and load nothing")
	command.Flags().BoolVar(&c.anyway, "anyway", false, "replay even if the check finds that it may leave a wrong table")
	command.MarkFlagsMutuallyExclusive("check", "fixed")
	return command
}

func (c *replayCommand) run(ctx context.Context, args []string) error {
	runID, given, err := c.parse(args[0])
	if err != nil {
		return err
	}

	query := c.filter.query(runID)
	if c.checkOnly {
		c.promptForPasswords()
		return c.printCheck(c.check(ctx, query, given))
	}

	return c.runJob(ctx, given, c.job, func(options engine.RunOptions) (*jobs.Job, error) {
		if c.fixedPath != "" {
			imported, err := errordata.Of(c.workspace).ImportFixes(ctx, runID, c.fixedPath)
			if err != nil {
				return nil, err
			}
			c.printNotTaken(imported)
			query.IDs = imported.IDs
		}

		if err := stopOf(c.check(ctx, query, given)); err != nil {
			return nil, err
		}

		return jobs.Of(c.workspace).Replay(ctx, query, given, c.assume.verdict, options)
	})
}

// printNotTaken lists all that differs in the file of corrections and is no fix.
func (c *replayCommand) printNotTaken(imported errordata.Imported) {
	for _, warning := range imported.Warnings {
		fmt.Fprintln(c.log, "stevedore:", printable(c.fixedPath+": "+warning))
	}

	if len(imported.Respelled) > 0 {
		fmt.Fprintln(c.log, "stevedore:", printable(c.fixedPath+": these cells are only respelled, and keep their values:"))
	}
	for _, cell := range imported.Respelled {
		text := fmt.Sprintf("line %d: %s stays %q; the file has %q", cell.Line, cell.Column, cell.Exported, cell.Found)
		fmt.Fprintln(c.log, " ", printable(text))
	}
}

func (c *replayCommand) check(ctx context.Context, query projectstore.RejectQuery, given workspace.Setup) jobs.ReplayCheck {
	c.askForSecrets(ctx, query.Run, given)
	depth := engine.CheckInput
	if c.anyway {
		depth = engine.CheckColumns
	}
	return jobs.Of(c.workspace).CheckReplay(ctx, query, given, jobs.CheckOptions{Depth: depth})
}

// stopOf returns the error of a replay that must not run, with the ways to go on.
func stopOf(check jobs.ReplayCheck) error {
	const item = "\n  "
	fullRun := strings.Join(append([]string{""}, check.FullRun...), item)
	switch {
	case check.Refusal != nil:
		return fmt.Errorf("%w%s", check.Refusal, fullRun)
	case check.Doubts != nil:
		return errcode.NotReplayable.Errorf("nothing was replayed; run the whole script again, or replay with --anyway%s%s",
			item+strings.Join(check.Doubts, item), fullRun)
	}
	return nil
}

func (c *replayCommand) printCheck(check jobs.ReplayCheck) error {
	if err := stopOf(check); err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(struct {
			Rows  int      `json:"rows"`
			Notes []string `json:"notes"`
		}{check.Rows, append([]string{}, check.Notes...)})
	}

	fmt.Fprintf(c.out, "%s can be replayed.\n", runreport.Rows(int64(check.Rows)))
	for _, note := range check.Notes {
		fmt.Fprintln(c.out, " ", printable(note))
	}

	return nil
}
