package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/projectstore"
)

func init() { register(newExportCommand) }

type exportCommand struct {
	*invocation
	output string
}

func newExportCommand(inv *invocation) *cobra.Command {
	c := &exportCommand{invocation: inv}
	command := inv.newCommand(definition{
		use:   "export SCRIPT",
		short: "Print a script as JSON",
		args:  cobra.ExactArgs(1),
		run:   c.run,
	})
	command.Flags().StringVarP(&c.output, "output", "o", "", "write it to this `FILE` instead")
	return command
}

func (c *exportCommand) run(_ context.Context, args []string) error {
	s, _, err := c.findScript(args[0], projectstore.Open, variableFlags{})
	if err != nil {
		return err
	}
	if err := s.CheckStorable(); err != nil {
		return err
	}

	document := c.workspace.DataSources().EmbedIn(s).JSON()
	if c.output != "" {
		return c.writeFile(c.output, document)
	}

	_, err = c.out.Write(document)
	return err
}
