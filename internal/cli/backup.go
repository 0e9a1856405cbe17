package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func init() { register(newBackupCommand) }

type backupCommand struct {
	*invocation
	output string
}

func newBackupCommand(inv *invocation) *cobra.Command {
	c := &backupCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "backup -o FILE.stv",
		short:        "Copy the project, even while it is in use",
		args:         cobra.NoArgs,
		needsProject: true,
		hasTimeout:   true,
		run:          c.run,
	})
	command.Flags().StringVarP(&c.output, "output", "o", "", "the `FILE.stv` to write; it may be an earlier backup")
	_ = command.MarkFlagRequired("output") // the flag exists
	return command
}

func (c *backupCommand) run(ctx context.Context, _ []string) error {
	setup, err := c.setup("", variableFlags{})
	if err != nil {
		return err
	}
	if err := c.workspace.Backup(ctx, setup, c.output); err != nil {
		return err
	}

	if c.asJSON {
		return c.printSavedFile(c.output)
	}

	_, err = fmt.Fprintf(c.out, "Copied the project to %s.\n", printable(c.output))
	return err
}
