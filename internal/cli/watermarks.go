package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/loadstate"
)

func init() { register(newWatermarksCommand) }

func newWatermarksCommand(inv *invocation) *cobra.Command {
	command := inv.newCommand(commandSpec{
		use:          "watermarks",
		short:        "List how far each Read table has got with each target",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          func(context.Context, []string) error { return printWatermarks(inv) },
	})
	command.AddCommand(newResetCommand(inv))
	return command
}

func printWatermarks(inv *invocation) error {
	marks, err := loadstate.Of(inv.workspace).Watermarks()
	if err != nil {
		return err
	}
	if inv.asJSON {
		return inv.printJSON(marks)
	}

	list := newTable(inv.out, "SCRIPT", "ENVIRONMENT", "NODE", "TABLE", "COLUMN", "TARGET", "MARK")
	for _, m := range marks {
		value := textOrEmpty(m.Value)
		if m.InDoubt != 0 {
			value += fmt.Sprintf(" (run %d may have moved it)", m.InDoubt)
		}
		list.row(m.Script, m.Environment, m.Node, m.Table, m.Column, m.Target, value)
	}

	return list.Flush()
}

type resetCommand struct {
	*invocation
	to, target, environment string
}

func newResetCommand(inv *invocation) *cobra.Command {
	c := &resetCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "reset SCRIPT [NODE]",
		short:        "Have the next run read every row",
		args:         cobra.RangeArgs(1, 2),
		needsProject: true,
		run:          c.run,
	})

	flags := command.Flags()
	flags.StringVar(&c.to, "to", "", "have it read from this `VALUE` on instead")
	flags.StringVar(&c.target, "target", "", "only the marks whose target, as it is listed, begins with this `TEXT`")
	flags.StringVar(&c.environment, "env", "", "the mark of the environment of this `NAME`")
	return command
}

func (c *resetCommand) run(_ context.Context, args []string) error {
	marks, err := loadstate.Of(c.workspace).Watermarks()
	if err != nil {
		return err
	}

	marks = slices.DeleteFunc(marks, func(m loadstate.Watermark) bool {
		otherNode := len(args) > 1 && m.Node != args[1]
		otherTarget := !strings.HasPrefix(m.Target, c.target)
		return m.Script != args[0] || m.Environment != c.environment || otherNode || otherTarget
	})
	if len(marks) == 0 {
		return usagef("there is no such watermark; `stevedore watermarks` lists them")
	}

	for _, mark := range marks {
		if err := loadstate.Of(c.workspace).SetWatermark(mark, c.to); err != nil {
			return err
		}
	}

	return printWatermarks(c.invocation)
}
