package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
)

// continuation is what resume, resolve and replay share. Each continues an earlier run.
type continuation struct {
	*invocation
	variables variableFlags
	job       jobOptions
}

func (c *continuation) addFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&c.variables.variables, "var", nil,
		"give a variable again, as `NAME=VALUE`; the run has kept all but its secrets")
	c.job.addRejectsFlag(command)
}

// parse reads the number of the run or the task, and what the flags give again.
func (c *continuation) parse(number string) (id int64, given workspace.Setup, err error) {
	id, err = parseID(number)
	if err != nil {
		return 0, given, err
	}
	given, err = c.setup("", c.variables)
	return id, given, err
}

// askForSecrets asks a person for the secrets that a run did not keep, and adds them to given.
// It ignores errors, which the job will report.
func (c *continuation) askForSecrets(ctx context.Context, runID int64, given workspace.Setup) {
	if !c.terminal.canAsk() {
		return
	}

	run, err := c.workspace.Project.Runs.Get(runID)
	if err != nil {
		return
	}

	missing, _ := jobs.Of(c.workspace).MissingSecrets(run, given)
	for _, variable := range missing {
		answer, answered := c.terminal.ask(ctx, "Secret "+variable.Name, true)
		if !answered || answer == "" { // an empty value would have been kept with the run
			return
		}
		given.Variables[variable.Name] = answer
	}
}
