package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/receipt"
)

func init() { register(newCallsCommand) }

type callsCommand struct {
	*invocation
	onlyFailed bool
}

func newCallsCommand(inv *invocation) *cobra.Command {
	c := &callsCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "calls RUN",
		short:        "Show how each call of a run's loops ended, and which worker made it",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.run,
	})

	command.Flags().BoolVar(&c.onlyFailed, "failed", false, "only those that did not succeed")
	return command
}

func (c *callsCommand) run(_ context.Context, args []string) error {
	run, err := c.findRun(args[0])
	if err != nil {
		return err
	}

	calls, err := receipt.Calls(c.workspace.Project, run.ID, c.onlyFailed, -1)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(calls)
	}
	return printCalls(&c.console, calls)
}

func printCalls(c *console, calls []runreport.Call) error {
	list := newTable(c.out, "NODE", "ITEM", "STATUS", "READ", "LOADED", "REJECTED", "SECONDS", "WORKER", "REASON")
	for _, call := range calls {
		reason := ""
		if call.Error != nil {
			reason = call.Error.Message
		}
		list.row(call.Node, call.Item, string(call.Status),
			humanize.Comma(call.Read), humanize.Comma(call.Loaded), humanize.Comma(call.Rejected),
			fmt.Sprintf("%.2f", call.Seconds), call.Worker, reason)
	}
	return list.Flush()
}
