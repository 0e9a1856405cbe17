package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func init() { register(newHistoryCommand) }

type historyCommand struct {
	*invocation
	keepDays int
	isGiven  func(flag string) bool
}

func newHistoryCommand(inv *invocation) *cobra.Command {
	c := &historyCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "history",
		short:        "Show or set how long the project keeps its runs",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          c.run,
	})
	command.Flags().IntVar(&c.keepDays, "keep-days", 0, "delete runs, with their error data, after `N` days, starting now; 0 is never")
	c.isGiven = command.Flags().Changed
	return command
}

func (c *historyCommand) run(context.Context, []string) (err error) {
	days := c.keepDays
	if days < 0 {
		return usagef("--keep-days takes a number of days, or 0 for ever")
	}

	if c.isGiven("keep-days") {
		err = c.workspace.Project.Runs.SetKeepDays(days)
	} else {
		days, err = c.workspace.Project.Runs.KeepDays()
	}

	if err != nil {
		return err
	}

	switch {
	case c.asJSON:
		err = c.printJSON(map[string]int{"keep_days": days})
	case days == 0:
		_, err = fmt.Fprintln(c.out, "Runs are kept for ever.")
	default:
		_, err = fmt.Fprintf(c.out, "Days for which runs are kept: %d\n", days)
	}

	return err
}
