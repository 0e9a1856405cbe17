package cli

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"stevedore/internal/script"
	"stevedore/projectstore"
)

func init() { register(newSourcesCommand) }

type sourcesCommand struct{ *invocation }

func newSourcesCommand(inv *invocation) *cobra.Command {
	c := sourcesCommand{inv}
	command := inv.newCommand(commandSpec{
		use:          "sources",
		short:        "List the project's data sources; `import` adds those that a script carries",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          c.list,
	})
	command.AddCommand(newSampleCommand(inv), inv.newCommand(commandSpec{
		use:          "delete NAME",
		short:        "Delete a data source",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.delete,
	}))
	return command
}

func (c sourcesCommand) list(context.Context, []string) error { return c.print() }

func (c sourcesCommand) delete(_ context.Context, args []string) error {
	if _, err := c.workspace.DataSources().Get(args[0]); err != nil {
		return err
	}
	if err := c.workspace.Project.Sources.Delete(args[0]); err != nil {
		return err
	}
	return c.print()
}

func (c sourcesCommand) print() error {
	sources, err := c.workspace.DataSources().All()
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(sources)
	}

	list := newTable(c.out, "SOURCE", "SCHEMA", "READS", "STRATEGY", "KEY")
	for _, source := range sources {
		for _, schema := range source.Schemas {
			reads := path.Join(source.Connection, source.Location, schema.Files+schema.Table)
			list.row(source.Name, schema.Name, reads, cmp.Or(schema.Strategy, script.Full), fmt.Sprint(schema.Key))
		}
	}

	return list.Flush()
}

type sampleCommand struct {
	*invocation
	schema script.DataSchema
	from   string
}

func newSampleCommand(inv *invocation) *cobra.Command {
	c := &sampleCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "sample LOCATION",
		short:      "Print a data schema whose fields are read from a sample",
		args:       cobra.ExactArgs(1),
		hasTimeout: true,
		run:        c.run,
	})

	flags := command.Flags()
	flags.StringVar(&c.schema.Name, "name", "sample", "the schema's `NAME`")
	flags.StringVar(&c.schema.Files, "files", "", "the files in the location, as a `PATTERN`")
	flags.StringVar(&c.schema.Table, "table", "", "the `TABLE`, if the location is a database's schema")
	flags.StringVar(&c.from, "from", "", "the `NAME` of the connection: a database, SFTP or S3")
	return command
}

func (c *sampleCommand) run(ctx context.Context, args []string) error {
	setup, err := c.setup(".", variableFlags{})
	if err != nil {
		return err
	}
	if err := c.openProject(projectstore.Open); err != nil {
		return err
	}
	if (c.schema.Files == "") == (c.schema.Table == "") {
		return usagef("give either --files or --table")
	}

	source := script.Source{Location: args[0], Connection: c.from}
	c.schema.Fields, err = c.workspace.SampleFields(ctx, setup, source, c.schema)
	if err != nil {
		return err
	}

	return c.printJSON(c.schema)
}
