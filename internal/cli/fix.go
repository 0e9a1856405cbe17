package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/errordata"
)

func init() { register(newFixCommand) }

type fixCommand struct {
	*invocation
	filter rejectFilterFlags
	fix    errordata.Fix
	undo   bool
}

func newFixCommand(inv *invocation) *cobra.Command {
	c := &fixCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "fix RUN (--to TEXT | --undo)",
		short:        "Correct open rejects, for their replay",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})

	c.filter.addTo(command)
	flags := command.Flags()
	flags.StringVar(&c.fix.Text, "to", "", "the new `TEXT`; an empty value is NULL")
	flags.StringVar(&c.fix.Find, "find", "", "replace only this `TEXT` inside the value")
	flags.StringVar(&c.fix.Field, "in", "", "change the field of this `NAME`, not the bad one")
	flags.BoolVar(&c.fix.Raw, "raw", false, "change the row's source text, not a field")
	flags.BoolVar(&c.undo, "undo", false, "take back the fixes to their fields")
	command.MarkFlagsOneRequired("to", "undo")
	for _, other := range []string{"to", "find", "in", "raw"} {
		command.MarkFlagsMutuallyExclusive("undo", other)
	}
	return command
}

func (c *fixCommand) run(_ context.Context, args []string) error {
	run, err := c.findRun(args[0])
	if err != nil {
		return err
	}

	if c.undo {
		changed, err := errordata.Of(c.workspace).UndoFixes(c.filter.query(run.ID))
		if err != nil {
			return err
		}
		return c.printChanged("Rejects with their fixes undone", int64(changed))
	}

	changed, err := errordata.Of(c.workspace).Fix(c.filter.query(run.ID), c.fix)
	if err != nil {
		return err
	}
	return c.printChanged("Rejects fixed", int64(changed))
}
