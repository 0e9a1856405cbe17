package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace"
)

func init() { register(newDemoCommand) }

type demoCommand struct {
	*invocation
	open bool
}

func newDemoCommand(inv *invocation) *cobra.Command {
	c := &demoCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "demo [DIR]",
		short:      "Write the sample project and run it",
		args:       cobra.MaximumNArgs(1),
		hasTimeout: true,
		run:        c.run,
	})
	command.Flags().BoolVar(&c.open, "open", false, "open it in the designer instead of running it")
	return command
}

func (c *demoCommand) run(ctx context.Context, args []string) (err error) {
	dir := "stevedore-demo"
	if len(args) == 1 {
		dir = args[0]
	}

	c.projectPath, err = workspace.WriteSample(dir)
	if err != nil {
		return err
	}
	if c.open {
		return c.window.Open(c.projectPath)
	}

	s, setup, err := c.findScript(workspace.SampleScript, variableFlags{})
	if err != nil {
		return err
	}

	err = c.runScript(ctx, s, setup, jobOptions{})
	if c.exitCode == exitWithRejects { // the sample's rows are bad on purpose
		c.exitCode = exitSucceeded
		fmt.Fprintf(c.log, "\nOpen it in the designer: stevedore %s\n", c.projectPath)
	}

	return err
}
