package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
)

func init() { register(newReplayCommand) }

type replayCommand struct {
	continuation
	filter    rejectFilterFlags
	fixedPath string
	assume    assumeFlag
}

func newReplayCommand(inv *invocation) *cobra.Command {
	c := &replayCommand{continuation: continuation{invocation: inv}}
	command := inv.newCommand(definition{
		use:          "replay RUN",
		short:        "Send a run's open rejects through again, from the nodes where they failed",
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
	return command
}

func (c *replayCommand) run(ctx context.Context, args []string) error {
	runID, given, err := c.parse(args[0])
	if err != nil {
		return err
	}

	return c.runJob(ctx, given, c.job, func(options engine.RunOptions) (*jobs.Job, error) {
		query := c.filter.query(runID)
		if c.fixedPath != "" {
			listed, err := errordata.Of(c.workspace).ImportFixes(ctx, runID, c.fixedPath)
			if err != nil {
				return nil, err
			}
			query.IDs = listed
		}
		c.askForSecrets(ctx, runID, given)
		return jobs.Of(c.workspace).Replay(ctx, query, given, c.assume.verdict, options)
	})
}
