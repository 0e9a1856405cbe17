package cli

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// This file has the commands for data sources, and for how far they have been loaded.

func (p *program) sourcesCommand() *cobra.Command {
	command := p.projectCommand("sources", "List the project's data sources; `import` adds those that a script carries", cobra.NoArgs, func(context.Context, []string) error { return p.printSources() })
	var sampled script.DataSchema
	var connection string
	sample := p.command("sample LOCATION", "Print a data schema whose fields are read from a sample", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		setup, err := p.setup(".")
		err = cmp.Or(err, p.openProject(projectstore.Open))
		if err == nil && (sampled.Files == "") == (sampled.Table == "") {
			err = usagef("give either --files or --table")
		}
		if err == nil {
			sampled.Fields, err = p.SampleFields(ctx, setup, script.Source{Location: args[0], Connection: connection}, sampled)
		}
		if err != nil {
			return err
		}
		return p.printJSON(sampled)
	})
	sample.Flags().StringVar(&sampled.Name, "name", "sample", "the schema's `NAME`")
	sample.Flags().StringVar(&sampled.Files, "files", "", "the files in the location, as a `PATTERN`")
	sample.Flags().StringVar(&sampled.Table, "table", "", "the `TABLE`, if the location is a database's schema")
	sample.Flags().StringVar(&connection, "from", "", "the `NAME` of the database's or S3's connection")
	command.AddCommand(sample, p.projectCommand("delete NAME", "Delete a data source", cobra.ExactArgs(1), func(_ context.Context, args []string) error {
		if _, err := p.Source(args[0]); err != nil {
			return err
		}
		if err := p.Project.DeleteSource(args[0]); err != nil {
			return err
		}
		return p.printSources()
	}))
	return command
}

func (p *program) printSources() error {
	sources, err := p.Sources()
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(sources)
	}
	list := newTable(p.out, "SOURCE", "SCHEMA", "READS", "STRATEGY", "KEY")
	for _, source := range sources {
		for _, schema := range source.Schemas {
			list.row(source.Name, schema.Name, path.Join(source.Connection, source.Location, schema.Files+schema.Table), cmp.Or(schema.Strategy, script.Full), fmt.Sprint(schema.Key))
		}
	}
	return list.Flush()
}

func (p *program) ledgerCommand() *cobra.Command {
	var scriptName, schema string
	picked := func() ([]workspace.LedgerEntry, error) {
		entries, err := p.Ledger()
		return slices.DeleteFunc(entries, func(e workspace.LedgerEntry) bool {
			return scriptName != "" && e.Script != scriptName || schema != "" && e.Schema != schema || e.Environment != p.environment
		}), err
	}
	command := p.projectCommand("ledger", "List the files that staging has loaded", cobra.NoArgs, func(context.Context, []string) error {
		entries, err := picked()
		if err != nil {
			return err
		}
		return p.printLedger(entries)
	})
	command.PersistentFlags().StringVar(&scriptName, "script", "", "only those of the script of this `NAME`")
	command.PersistentFlags().StringVar(&schema, "schema", "", "only those of the data schema of this `NAME`")
	command.PersistentFlags().StringVar(&p.environment, "env", "", "those of the environment of this `NAME`")
	command.AddCommand(p.projectCommand("forget FILE", "Have the next run load a file again, or read a table from its start", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		entries, err := picked()
		setup, setupErr := p.setup("")
		err = cmp.Or(err, setupErr)
		if err != nil {
			return err
		}
		latest := map[string]workspace.LedgerEntry{} // of each activity
		for _, entry := range entries {
			if entry.Name == args[0] {
				latest[entry.Script+entry.Connection+entry.ID()] = entry
			}
		}
		if len(latest) == 0 {
			return usagef("the ledger has no file %q; `stevedore ledger` lists them", args[0])
		}
		entries = entries[:0]
		for _, entry := range latest {
			if err := p.Forget(ctx, setup, entry); err != nil {
				return err
			}
			entry.State = ledger.Forgotten
			entries = append(entries, entry)
		}
		return p.printLedger(entries)
	}))
	return command
}

func (p *program) printLedger(entries []workspace.LedgerEntry) error {
	if p.asJSON {
		return p.printJSON(entries)
	}
	list := newTable(p.out, "SCRIPT", "SCHEMA", "FILE", "BYTES", "ROWS", "RUN", "STATE", "WATERMARK")
	for _, e := range entries {
		list.row(e.Script, e.Source+"."+e.Schema, e.Name, humanize.Comma(e.Size), humanize.Comma(e.Rows), strconv.FormatInt(e.Run, 10), e.State, *cmp.Or(e.Watermark, new("")))
	}
	return list.Flush()
}

func (p *program) watermarksCommand() *cobra.Command {
	var from, target string
	command := p.projectCommand("watermarks", "List how far each Read table has got with each target", cobra.NoArgs, func(context.Context, []string) error { return p.printWatermarks() })
	reset := p.projectCommand("reset SCRIPT [NODE]", "Have the next run read every row", cobra.RangeArgs(1, 2), func(_ context.Context, args []string) error {
		marks, err := p.Watermarks()
		marks = slices.DeleteFunc(marks, func(m workspace.Watermark) bool {
			return m.Script != args[0] || len(args) > 1 && m.Node != args[1] || m.Environment != p.environment || !strings.HasPrefix(m.Target, target)
		})
		if err == nil && len(marks) == 0 {
			err = usagef("there is no such watermark; `stevedore watermarks` lists them")
		}
		for i := 0; i < len(marks) && err == nil; i++ {
			err = p.SetWatermark(marks[i], from)
		}
		if err != nil {
			return err
		}
		return p.printWatermarks()
	})
	reset.Flags().StringVar(&from, "to", "", "have it read from this `VALUE` on instead")
	reset.Flags().StringVar(&target, "target", "", "only the marks whose target, as it is listed, begins with this `TEXT`")
	reset.Flags().StringVar(&p.environment, "env", "", "the mark of the environment of this `NAME`")
	command.AddCommand(reset)
	return command
}

func (p *program) printWatermarks() error {
	marks, err := p.Watermarks()
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(marks)
	}
	list := newTable(p.out, "SCRIPT", "ENVIRONMENT", "NODE", "TABLE", "COLUMN", "TARGET", "MARK")
	for _, m := range marks {
		value := *cmp.Or(m.Value, new(""))
		if m.InDoubt != 0 {
			value += fmt.Sprintf(" (run %d may have moved it)", m.InDoubt)
		}
		list.row(m.Script, m.Environment, m.Node, m.Table, m.Column, m.Target, value)
	}
	return list.Flush()
}
