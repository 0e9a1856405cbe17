package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/testcase"
)

func init() { register(newPreviewCommand) }

type previewCommand struct {
	*invocation
	variables variableFlags
	read      readFlags
	isGiven   func(flag string) bool

	limit    int
	nodeID   string
	profile  bool
	valuesOf string
	testPath string
}

func newPreviewCommand(inv *invocation) *cobra.Command {
	c := &previewCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "preview FILE",
		short:      "Show a file's columns, first rows and rejects, or those of a script's node",
		args:       cobra.ExactArgs(1),
		hasTimeout: true,
		run:        c.run,
	})

	flags := command.Flags()
	flags.IntVar(&c.limit, "limit", 20, "show `N` rows; 0 is every row")
	flags.StringVar(&c.nodeID, "node", "", "take FILE as a script, and show the rows of the node with this `ID`")
	flags.BoolVar(&c.profile, "profile", false, "describe each column's values and suggest fixes, over every row unless --limit is given")
	flags.StringVar(&c.valuesOf, "values", "",
		"list the different values of this `COLUMN` that reach the node, as Pivot's names; in a sample, or with --limit 0 in every row")
	flags.StringVar(&c.testPath, "save-test", "",
		"with --node: make a test, `NAME.test.json`, of the first rows of the sources and what reaches the node now")
	c.variables.addTo(command)
	c.read = addReadFlags(command, inv.workspace.Components)
	c.isGiven = flags.Changed
	return command
}

func (c *previewCommand) run(ctx context.Context, args []string) error {
	if c.limit < 0 {
		return usagef("--limit takes a number of rows, or 0 for all")
	}

	s, setup, err := c.scriptFor(args[0])
	if err != nil {
		return err
	}

	if c.testPath != "" {
		return c.saveTest(ctx, s, setup)
	}

	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	isFile := c.nodeID == ""
	nodeID := c.nodeID
	if isFile {
		nodeID = s.Nodes[0].ID
	}
	if c.profile {
		return c.showProfile(ctx, e, s, nodeID)
	}
	if c.valuesOf != "" {
		return c.showValues(ctx, e, s, nodeID)
	}

	preview, err := e.Preview(ctx, s, nodeID, engine.PreviewOptions{Limit: c.limit, Whole: isFile || c.limit == 0})
	if err != nil {
		return err
	}

	return printPreview(&c.console, preview)
}

func (c *previewCommand) saveTest(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	if c.nodeID == "" || s.Node(c.nodeID) == nil {
		return usagef("--save-test needs a script, and --node with the id of one of its nodes")
	}

	c.promptForPasswords()
	gaps, err := testcase.Maker{Workspace: c.workspace, Setup: setup, Script: s, Node: c.nodeID}.Make(ctx, c.testPath)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printSavedFile(c.testPath)
	}
	_, err = fmt.Fprintln(c.out, printable(testcase.MadeMessage(c.testPath, gaps)))
	return err
}

// showValues prints a JSON list, which can be pasted into a script.
func (c *previewCommand) showValues(ctx context.Context, e *engine.Engine, s *script.Script, nodeID string) error {
	if c.nodeID == "" {
		return usagef("--values needs a script, and --node")
	}

	values, err := e.ValuesOf(ctx, s, nodeID, c.valuesOf, c.limit == 0)
	if err != nil {
		return err
	}
	if values.Sampled {
		fmt.Fprintln(c.log, "note: these are the values of a sample; --limit 0 reads every row")
	}
	return c.printJSON(append([]string{}, values.Texts...))
}

// scriptFor returns the script that the argument names or, without --node, one that only reads that file.
func (c *previewCommand) scriptFor(argument string) (*script.Script, workspace.Setup, error) {
	if c.nodeID != "" {
		return c.findScript(argument, c.variables)
	}

	c.flagsForAnswer = c.read.flagsFor
	read, err := c.read.node([]string{argument})
	s := script.New("Preview")
	s.Nodes = []script.Node{read}
	return s, workspace.Setup{}, err
}

type previewJSON struct {
	Schema  record.Schema   `json:"schema"`
	Rows    [][]*string     `json:"rows"`
	Rejects []record.Reject `json:"rejects"`
}

func printPreview(c *console, preview engine.Preview) error {
	for _, warning := range preview.Warnings {
		fmt.Fprintln(c.log, "warning:", printable(warning))
	}

	for _, note := range preview.Notes {
		fmt.Fprintln(c.log, "note:", printable(note))
	}

	rows := make([][]*string, preview.Rows.Len())
	for i := range rows {
		rows[i] = preview.Rows.Row(i)
	}

	if c.asJSON {
		schema := slices.Clone(preview.Rows.Schema)
		for i := range schema {
			schema[i].Source = record.SourceType{} // only the engine needs it
		}
		return c.printJSON(previewJSON{Schema: schema, Rows: rows, Rejects: preview.Rejects})
	}

	if err := printRows(c.out, preview.Rows.Schema, rows); err != nil {
		return err
	}
	if len(preview.Rejects) == 0 {
		return nil
	}

	fmt.Fprintf(c.out, "\nRejected so far: %d\n", len(preview.Rejects))
	return printRejects(c.out, preview.Rejects[:min(shownRejects, len(preview.Rejects))])
}

func printRows(out io.Writer, schema record.Schema, rows [][]*string) error {
	list := newTable(out, schema.Names()...)
	cells := make([]string, len(schema))
	for i, field := range schema {
		cells[i] = field.Type.String()
	}

	list.row(cells...)

	for _, row := range rows {
		for i, value := range row {
			cells[i] = "∅"
			if value != nil {
				cells[i] = shortened(*value)
			}
		}
		list.row(cells...)
	}

	return list.Flush()
}
