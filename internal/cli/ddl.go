package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func init() { register(newDDLCommand) }

type ddlCommand struct {
	*invocation
	variables variableFlags
	apply     bool
}

func newDDLCommand(inv *invocation) *cobra.Command {
	c := &ddlCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "ddl SCRIPT NODE",
		short:      "Show the SQL that creates a target's table or adds its missing columns, and the columns whose types differ",
		args:       cobra.ExactArgs(2),
		hasTimeout: true,
		run:        c.run,
	})
	c.variables.addTo(command)
	command.Flags().BoolVar(&c.apply, "run", false, "also run it")
	return command
}

func (c *ddlCommand) run(ctx context.Context, args []string) error {
	id := args[1]
	s, e, err := c.findNode(args[0], id, c.variables)
	if err != nil {
		return err
	}

	ddl, err := e.Define(ctx, s, id)
	if err != nil {
		return err
	}

	if c.apply {
		if err := e.Apply(ctx, ddl); err != nil {
			return err
		}
	}

	if c.asJSON {
		return c.printJSON(ddl)
	}

	_, err = fmt.Fprint(c.out, ddl.SQL)
	return err
}
