package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/components"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace/jobs"
)

func init() { register(newLoadCommand) }

type loadCommand struct {
	*invocation
	read    readFlags
	job     jobOptions
	isGiven func(flag string) bool

	url, schema, table, mode    string
	scope, onNewColumn, onWider string
	onMissing                   string
	key                         []string
	maxErrors                   int
	allowEmpty, keepSequences   bool
	check                       bool
}

func newLoadCommand(inv *invocation) *cobra.Command {
	c := &loadCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "load FILE... --to DB --table TABLE",
		short:      "Load files into a table, which is created if it is missing",
		args:       cobra.MinimumNArgs(1),
		hasTimeout: true,
		run:        c.run,
	})

	flags := command.Flags()
	flags.StringVar(&c.url, "to", "", "the `DB`: "+databaseHelp)
	flags.StringVar(&c.table, "table", "", "the `TABLE`, or SCHEMA.TABLE")
	flags.StringVar(&c.schema, "schema", "", "the table's `SCHEMA`; with this flag, a dot in --table is part of the name")
	flags.StringVar(&c.mode, "mode", "append", "append, replace, upsert, sync, update or delete")
	flags.StringSliceVar(&c.key, "key", nil,
		"a `COLUMN` of a new table's primary key, or of the key that the mode goes by; * has sync compare whole rows")
	flags.StringVar(&c.scope, "scope", "", "an SQL `CONDITION` for the table's rows that the files stand for; sync deletes no others")
	flags.StringVar(&c.onMissing, "on-missing", "reject", "for a row whose key update or delete does not find: reject or filter")
	flags.IntVar(&c.maxErrors, "max-errors", 0, "commit only if at most `N` rows are rejected; -1 is no limit")
	flags.BoolVar(&c.allowEmpty, "allow-empty", false, "let replace or sync empty the table when no row loads")
	flags.StringVar(&c.onNewColumn, "on-new-column", "fail", "for a column that the table lacks: fail, add or ignore")
	flags.StringVar(&c.onWider, "on-wider", "reject", "for a value that is too wide for its column: reject or widen")
	flags.BoolVar(&c.keepSequences, "keep-sequences", false, "do not move a serial or identity column's sequence past the loaded ids")
	flags.BoolVar(&c.check, "check", false,
		"load nothing; show how the file is read, the table's columns, and how many rows would be rejected and why")
	c.job.addRejectsFlag(command)
	c.job.addRehearseFlag(command)
	c.read = addReadFlags(command, inv.workspace.Components)
	c.isGiven = flags.Changed
	command.MarkFlagsMutuallyExclusive("check", "rehearse")
	command.MarkFlagsMutuallyExclusive("check", "rejects")
	return command
}

// targetConnection is the name that the script has for a URL in --to.
const targetConnection = "target"

func (c *loadCommand) run(ctx context.Context, paths []string) error {
	if c.url == "" || c.table == "" {
		return usagef("load needs --to URL or a connection's name, and --table TABLE, such as --to sqlite:shop.db --table orders")
	}

	if schema, table, dotted := strings.Cut(c.table, "."); dotted && !c.isGiven("schema") {
		c.schema = schema
		c.table = table
	}

	read, err := c.read.node(paths)
	if err != nil {
		return err
	}

	setup, err := c.setup(".", variableFlags{})
	if err != nil {
		return err
	}

	connection, err := c.useDatabase(&setup, targetConnection, c.url)
	if err != nil {
		return err
	}

	setup.OneOff = true

	write := c.writeNode(connection)
	s := script.New("Load " + c.table)
	s.Nodes = []script.Node{read, write}
	s.Links = []script.Link{{From: read.ID, To: write.ID}}

	c.flagsForAnswer = c.flagsFor
	if c.check {
		return c.showSurvey(ctx, s, setup)
	}
	if err := c.createProjectToRun(s, setup); err != nil {
		return err
	}

	var job *jobs.Job
	err = c.runJob(ctx, setup, c.job, func(options engine.RunOptions) (_ *jobs.Job, err error) {
		job, err = jobs.Of(c.workspace).New(s, setup, options)
		return job, err
	})
	if err == nil && c.mode == "sync" {
		c.printSyncCounts(job.Snapshot().Nodes[write.ID])
	}

	return err
}

// printSyncCounts ends the result with what a sync did to its table.
func (c *loadCommand) printSyncCounts(node runreport.NodeReport) {
	if c.asJSON || c.job.rehearse || node.Status != runreport.Succeeded {
		return
	}
	count := func(name string) string { return node.Variables[name+"_count"].Text }
	fmt.Fprintf(c.out, "Rows added: %s, updated: %s, deleted: %s, unchanged: %s\n",
		count("added"), count("updated"), count("deleted"), count("unchanged"))
}

func (c *loadCommand) writeNode(connection string) script.Node {
	node := script.Node{ID: "load", Type: "table.write", Properties: map[string]json.RawMessage{
		"connection":  script.Plain(connection),
		"schema":      script.Plain(c.schema),
		"table":       script.Plain(c.table),
		"mode":        script.Plain(c.mode),
		"key":         script.PlainList(c.key),
		"create":      strconv.AppendBool(nil, c.mode != "update" && c.mode != "delete"),
		"allow_empty": strconv.AppendBool(nil, c.allowEmpty),
		"max_errors":  []byte(strconv.Itoa(c.maxErrors)),
	}}
	if c.keepSequences {
		node.Set("keep_sequences", []byte("true"))
	}

	optional := map[string]string{"scope": c.scope, "on_missing": c.onMissing, "on_new_column": c.onNewColumn, "on_wider": c.onWider}
	for property, value := range optional {
		if c.isGiven(flagOf(property)) {
			node.Set(property, script.Plain(value))
		}
	}

	return node
}

func flagOf(property string) string { return strings.ReplaceAll(property, "_", "-") }

// flagsFor returns the words that set some properties of Read file or Write table.
func (c *loadCommand) flagsFor(properties map[string]string) (words []string) {
	write := c.workspace.Components.Spec("table.write")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case c.read.spec.Property(name) != nil:
			words = append(words, c.read.flagsFor(map[string]string{name: properties[name]})...)
		case write.Property(name).Kind == components.Boolean:
			words = append(words, "--"+flagOf(name))
		default:
			words = append(words, "--"+flagOf(name), shellWord(properties[name]))
		}
	}
	return words
}
