package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/script"
)

func init() { register(newUnloadCommand) }

type unloadCommand struct {
	*invocation
	job     jobOptions
	isGiven func(flag string) bool

	from, environment           string
	schema, table, query, where string
	columns, splitBy            []string
	output, format, delimiter   string
	sheet, store                string
	header, bom                 bool
	maxErrors                   int
}

func newUnloadCommand(inv *invocation) *cobra.Command {
	c := &unloadCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "unload --from DB (--table TABLE | --query SQL) -o FILE",
		short:      "Write a table, or the rows of a query, to a file",
		args:       cobra.NoArgs,
		hasTimeout: true,
		run:        c.run,
	})

	flags := command.Flags()
	flags.StringVar(&c.from, "from", "", "the `DB`: "+databaseHelp)
	flags.StringVar(&c.environment, "env", "", "use the project's environment of this `NAME`")
	flags.StringVar(&c.table, "table", "", "the `TABLE`, or SCHEMA.TABLE")
	flags.StringVar(&c.schema, "schema", "", "the table's `SCHEMA`; with this flag, a dot in --table is part of the name")
	flags.StringSliceVar(&c.columns, "columns", nil, "only these columns of the table, as `A,B`")
	flags.StringVar(&c.where, "where", "", "only the rows that meet this `CONDITION`")
	flags.StringVar(&c.query, "query", "", "one SELECT, as `SQL`, in place of a table")
	flags.StringVarP(&c.output, "output", "o", "",
		"the `FILE`, s3://bucket/key, sftp://host/path, or - for standard output; .gz, .zst or .zip compresses it")
	flags.StringVar(&c.format, "format", "", "the file's `FORMAT`, if its ending names none")
	flags.StringVar(&c.sheet, "sheet", "", "the `NAME` of a workbook's sheet")
	flags.StringSliceVar(&c.splitBy, "split-by", nil, "one file for each value of these columns, as `A,B`; {A} in -o is where a value goes")
	flags.StringVar(&c.delimiter, "delimiter", "", "the `TEXT` between the values of CSV, or tab")
	flags.BoolVar(&c.header, "header", true, "start CSV with the column names")
	flags.BoolVar(&c.bom, "bom", false, "start CSV with a byte order mark, which Excel needs")
	flags.StringVar(&c.store, "s3-connection", "", "write an s3:// or sftp:// path through this `CONNECTION`, a URL or a name")
	flags.IntVar(&c.maxErrors, "max-errors", 0, "keep the file only if at most `N` rows are rejected; -1 is no limit")
	c.job.addRejectsFlag(command)
	c.job.addRehearseFlag(command)
	c.isGiven = flags.Changed
	for _, flag := range []string{"table", "schema", "columns"} {
		command.MarkFlagsMutuallyExclusive("query", flag)
	}
	return command
}

func (c *unloadCommand) run(ctx context.Context, _ []string) error {
	if c.from == "" || c.output == "" || c.table == "" && c.query == "" {
		return usagef("unload needs --from DB, --table TABLE or --query SQL, and -o FILE, " +
			"such as --from sqlite:shop.db --table orders -o orders.csv")
	}
	if err := c.openProject(openIfThere); err != nil {
		return err
	}

	setup, err := c.setup(".", variableFlags{environment: c.environment})
	if err != nil {
		return err
	}
	setup.OneOff = true

	source, err := c.useDatabase(&setup, "source", c.from)
	if err != nil {
		return err
	}

	store := ""
	if c.store != "" {
		store, err = c.useDatabase(&setup, "store", c.store)
		if err != nil {
			return err
		}
	}

	read, write := c.readNode(source), c.writeNode(store)
	s := script.New("Unload " + cmp.Or(c.table, "a query"))
	s.Nodes = []script.Node{read, write}
	s.Links = []script.Link{{From: read.ID, To: write.ID}}
	return c.runScript(ctx, s, setup, c.job)
}

func (c *unloadCommand) readNode(connection string) script.Node {
	schema, table := c.schema, c.table
	if before, after, dotted := strings.Cut(table, "."); dotted && !c.isGiven("schema") {
		schema, table = before, after
	}

	node := script.Node{ID: "read", Type: "table.read"}
	setTexts(&node, map[string]string{"connection": connection, "schema": schema, "table": table, "query": c.query, "where": c.where})
	if len(c.columns) > 0 {
		node.Set("columns", script.PlainList(c.columns))
	}
	return node
}

func (c *unloadCommand) writeNode(store string) script.Node {
	node := script.Node{ID: "unload", Type: "file.write"}
	setTexts(&node, map[string]string{
		"path": c.output, "format": c.format, "sheet": c.sheet, "delimiter": c.delimiter, "connection": store,
	})
	if len(c.splitBy) > 0 {
		node.Set("split_by", script.PlainList(c.splitBy))
	}
	node.Set("max_errors", []byte(strconv.Itoa(c.maxErrors)))
	for name, value := range map[string]bool{"header": c.header, "bom": c.bom} {
		if c.isGiven(name) {
			node.Set(name, strconv.AppendBool(nil, value))
		}
	}
	return node
}

// setTexts sets the properties whose texts are not empty.
func setTexts(node *script.Node, texts map[string]string) {
	for name, text := range texts {
		if text != "" {
			node.Set(name, script.Plain(text))
		}
	}
}
