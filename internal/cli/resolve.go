package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/engine/history"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
)

func init() { register(newResolveCommand) }

type resolveCommand struct{ continuation }

func newResolveCommand(inv *invocation) *cobra.Command {
	c := &resolveCommand{continuation{invocation: inv}}
	command := inv.newCommand(commandSpec{
		use:          "resolve TASK abort|retry|proceed",
		short:        "Answer a task, and go on with its run",
		args:         cobra.ExactArgs(2),
		needsProject: true,
		hasTimeout:   true,
		run:          c.run,
	})
	c.addFlags(command)
	return command
}

func (c *resolveCommand) run(ctx context.Context, args []string) error {
	taskID, given, err := c.parse(args[0])
	if err != nil {
		return err
	}
	answer := strings.ToLower(args[1])

	return c.runJob(ctx, given, c.job, func(options engine.RunOptions) (*jobs.Job, error) {
		if answer != history.Abort {
			c.askForTaskSecrets(ctx, taskID, given)
		}
		return jobs.Of(c.workspace).Resolve(ctx, taskID, answer, given, options)
	})
}

func (c *resolveCommand) askForTaskSecrets(ctx context.Context, taskID int64, given workspace.Setup) {
	tasks, _ := jobs.Of(c.workspace).Tasks() // the job will report an error
	for _, task := range tasks {
		if task.ID == taskID {
			c.askForSecrets(ctx, task.Run, given)
		}
	}
}
