package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"stevedore/internal/formats"
)

func init() { register(newSchemaCommand) }

type schemaCommand struct {
	*invocation
	variables variableFlags
	asXML     bool
}

func newSchemaCommand(inv *invocation) *cobra.Command {
	c := &schemaCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "schema SCRIPT NODE",
		short:      "Show a node's output schema",
		args:       cobra.ExactArgs(2),
		hasTimeout: true,
		run:        c.run,
	})
	c.variables.addTo(command)
	command.Flags().BoolVar(&c.asXML, "xml", false, "print it as XML")
	return command
}

func (c *schemaCommand) run(ctx context.Context, args []string) error {
	id := args[1]
	s, e, err := c.findNode(args[0], id, c.variables)
	if err != nil {
		return err
	}

	node := e.Describe(ctx, s, true).Nodes[id]
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case node.Unknown != "":
		return fmt.Errorf("the columns of %s are not known: %s", id, node.Unknown)
	case c.asJSON:
		return c.printJSON(node.Output)
	case c.asXML:
		_, err := fmt.Fprint(c.out, formats.SchemaXML(node.Output))
		return err
	}

	list := newTable(c.out, "COLUMN", "TYPE")
	for _, field := range node.Output {
		list.row(field.Name, field.Type.String())
	}

	return list.Flush()
}
