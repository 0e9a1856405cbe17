package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

func init() { register(newRunCommand) }

type runCommand struct {
	*invocation
	variables variableFlags
	job       jobOptions
}

func newRunCommand(inv *invocation) *cobra.Command {
	c := &runCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "run SCRIPT",
		short:      "Run a script: a JSON file, or a name in the project",
		args:       cobra.ExactArgs(1),
		hasTimeout: true,
		run:        c.run,
	})
	c.variables.addTo(command)
	c.job.addRejectsFlag(command)
	c.job.addRehearseFlag(command)
	command.Flags().StringArrayVar(&c.job.breakAt, "break", nil,
		"pause before the stage of the node with this `ID`, and show the variables")
	return command
}

func (c *runCommand) run(ctx context.Context, args []string) error {
	if err := c.openProject(openIfThere); err != nil {
		return err
	}
	s, setup, err := c.lookUpScript(args[0], c.variables)
	if err != nil {
		return err
	}
	if err := c.askForVariables(ctx, s, setup); err != nil {
		return err
	}

	for _, id := range c.job.breakAt {
		if s.Node(id) == nil {
			return usagef("--break: %s has no node with the id %q", s.Name, id)
		}
	}

	return c.runScript(ctx, s, setup, c.job)
}

// askForVariables asks a person for the required variables that have no value, and adds them to the setup.
func (c *runCommand) askForVariables(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}
	if !c.terminal.canAsk() {
		return nil
	}

	for _, variable := range e.MissingVariables(s) {
		prompt := strings.TrimSpace(fmt.Sprintf("%s %s (%s)", variable.Comment, variable.Name, variable.Type))
		answer, given := c.terminal.ask(ctx, prompt, s.Secrecy().IsSecret(variable.Name))
		if !given {
			break // the run reports what is missing
		}
		setup.Variables[variable.Name] = answer
	}

	return nil
}
