package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

func init() { register(newValidateCommand) }

type validateCommand struct {
	*invocation
	variables variableFlags
	offline   bool
}

func newValidateCommand(inv *invocation) *cobra.Command {
	c := &validateCommand{invocation: inv}
	command := inv.newCommand(definition{
		use:        "validate SCRIPT",
		short:      "Check a script, and those that it calls, against their files and tables, writing nothing",
		args:       cobra.ExactArgs(1),
		hasTimeout: true,
		run:        c.run,
	})
	c.variables.addTo(command)
	command.Flags().BoolVar(&c.offline, "offline", false, "connect to no database")
	return command
}

type validationJSON struct {
	Valid    bool                `json:"valid"`
	Problems []runreport.Problem `json:"problems"`
}

func (c *validateCommand) run(ctx context.Context, args []string) error {
	s, setup, err := c.findScript(args[0], projectstore.Open, c.variables)
	if err != nil {
		return err
	}

	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	problems := e.Describe(ctx, s, !c.offline).Problems
	if ctx.Err() != nil { // the check was cut short
		return ctx.Err()
	}

	valid := !slices.ContainsFunc(problems, func(problem runreport.Problem) bool { return !problem.Warning })
	if !valid {
		c.exitCode = exitUsage
	}
	if c.asJSON {
		return c.printJSON(validationJSON{Valid: valid, Problems: append([]runreport.Problem{}, problems...)}) // never null
	}

	for _, problem := range problems {
		level := "error:"
		if problem.Warning {
			level = "warning:"
		}
		fmt.Fprintln(c.out, level, printable(problem.String()))
	}

	if valid {
		fmt.Fprintln(c.out, printable(s.Name), "is valid.")
	}

	return nil
}
