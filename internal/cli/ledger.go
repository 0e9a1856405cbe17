package cli

import (
	"context"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/internal/incremental/ledger"
	"stevedore/internal/workspace/loadstate"
)

func init() { register(newLedgerCommand) }

// ledgerCommand has the filters that both ledger and ledger forget take.
type ledgerCommand struct {
	*invocation
	script, schema, environment string
}

func newLedgerCommand(inv *invocation) *cobra.Command {
	c := &ledgerCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:          "ledger",
		short:        "List the files that staging has loaded",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          c.list,
	})

	flags := command.PersistentFlags()
	flags.StringVar(&c.script, "script", "", "only those of the script of this `NAME`")
	flags.StringVar(&c.schema, "schema", "", "only those of the data schema of this `NAME`")
	flags.StringVar(&c.environment, "env", "", "those of the environment of this `NAME`")

	command.AddCommand(inv.newCommand(commandSpec{
		use:          "forget FILE",
		short:        "Have the next run load a file again, or read a table from its start",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		hasTimeout:   true,
		run:          c.forget,
	}))
	return command
}

func (c *ledgerCommand) list(context.Context, []string) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	return c.print(entries)
}

func (c *ledgerCommand) forget(ctx context.Context, args []string) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}

	setup, err := c.setup("", variableFlags{environment: c.environment})
	if err != nil {
		return err
	}

	latest := map[string]loadstate.LedgerEntry{} // of each activity
	for _, entry := range entries {
		if entry.Name == args[0] {
			latest[entry.Script+entry.Connection+entry.ID()] = entry
		}
	}

	if len(latest) == 0 {
		return usagef("the ledger has no file %q; `stevedore ledger` lists them", args[0])
	}

	var forgotten []loadstate.LedgerEntry
	for _, entry := range latest {
		if err := loadstate.Of(c.workspace).Forget(ctx, setup, entry); err != nil {
			return err
		}
		entry.State = ledger.Forgotten
		forgotten = append(forgotten, entry)
	}

	return c.print(forgotten)
}

// entries returns those that pass the filters.
func (c *ledgerCommand) entries() ([]loadstate.LedgerEntry, error) {
	all, err := loadstate.Of(c.workspace).Ledger()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(e loadstate.LedgerEntry) bool {
		otherScript := c.script != "" && e.Script != c.script
		otherSchema := c.schema != "" && e.Schema != c.schema
		return otherScript || otherSchema || e.Environment != c.environment
	}), nil
}

func (c *ledgerCommand) print(entries []loadstate.LedgerEntry) error {
	if c.asJSON {
		return c.printJSON(entries)
	}

	list := newTable(c.out, "SCRIPT", "SCHEMA", "FILE", "BYTES", "ROWS", "RUN", "STATE", "WATERMARK")
	for _, e := range entries {
		list.row(e.Script, e.Source+"."+e.Schema, e.Name, humanize.Comma(e.Size), humanize.Comma(e.Rows),
			strconv.FormatInt(e.Run, 10), e.State, textOrEmpty(e.Watermark))
	}
	return list.Flush()
}
