package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/workspace/jobs"
)

func init() { register(newResumeCommand) }

type resumeCommand struct {
	continuation
	latest bool
	assume assumeFlag
}

func newResumeCommand(inv *invocation) *cobra.Command {
	c := &resumeCommand{continuation: continuation{invocation: inv}}
	command := inv.newCommand(commandSpec{
		use:          "resume RUN",
		short:        "Go on with a run that failed or was cut off, skipping the stages that committed",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		hasTimeout:   true,
		run:          c.run,
	})
	c.addFlags(command)
	c.assume.addTo(command)
	command.Flags().BoolVar(&c.latest, "latest", false, "use the scripts as they are now, not as they ran")
	return command
}

func (c *resumeCommand) run(ctx context.Context, args []string) error {
	runID, given, err := c.parse(args[0])
	if err != nil {
		return err
	}
	return c.runJob(ctx, given, c.job, func(options engine.RunOptions) (*jobs.Job, error) {
		c.askForSecrets(ctx, runID, given)
		how := jobs.Resumption{Latest: c.latest, Verdict: c.assume.verdict}
		return jobs.Of(c.workspace).Resume(ctx, runID, given, how, options)
	})
}
