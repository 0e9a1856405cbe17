package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/projectstore"
)

func init() { register(newDismissCommand) }

type dismissCommand struct {
	*invocation
	filter rejectFilterFlags
	undo   bool
}

func newDismissCommand(inv *invocation) *cobra.Command {
	c := &dismissCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "dismiss RUN",
		short:        "Leave rejects out of every replay",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})
	c.filter.addTo(command)
	command.Flags().BoolVar(&c.undo, "undo", false, "open them again")
	return command
}

func (c *dismissCommand) run(_ context.Context, args []string) error {
	run, err := c.findRun(args[0])
	if err != nil {
		return err
	}

	state := projectstore.StateDismissed
	label := "Rejects dismissed"
	if c.undo {
		state = projectstore.StateOpen
		label = "Rejects opened again"
	}

	changed, err := c.workspace.Project.Rejects.SetState(c.filter.query(run.ID), state)
	if err != nil {
		return err
	}

	return c.printChanged(label, changed)
}
