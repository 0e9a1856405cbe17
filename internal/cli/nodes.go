package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/formats"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// This file has the commands that ask about one node of a script.

func (p *program) nodeCommand(use, short string, run func(ctx context.Context, e *engine.Engine, s *script.Script, id string) error) *cobra.Command {
	command := p.command(use, short, cobra.ExactArgs(2), func(ctx context.Context, args []string) error {
		s, setup, err := p.findScript(args[0], projectstore.Open)
		if err != nil {
			return err
		}
		if s.Node(args[1]) == nil {
			return usagef("%s has no node with the id %q", s.Name, args[1])
		}
		e, err := p.Engine(setup)
		if err != nil {
			return err
		}
		return run(ctx, e, s, args[1])
	})
	p.addVariableFlags(command)
	return command
}

func (p *program) schemaCommand() *cobra.Command {
	var asXML bool
	command := p.nodeCommand("schema SCRIPT NODE", "Show a node's output schema", func(ctx context.Context, e *engine.Engine, s *script.Script, id string) error {
		node := e.Describe(ctx, s, true).Nodes[id]
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case node.Unknown != "":
			return fmt.Errorf("the columns of %s are not known: %s", id, node.Unknown)
		case p.asJSON:
			return p.printJSON(node.Output)
		case asXML:
			_, err := fmt.Fprint(p.out, formats.SchemaXML(node.Output))
			return err
		}
		list := newTable(p.out, "COLUMN", "TYPE")
		for _, field := range node.Output {
			list.row(field.Name, field.Type.String())
		}
		return list.Flush()
	})
	command.Flags().BoolVar(&asXML, "xml", false, "print it as XML")
	return command
}

func (p *program) ddlCommand() *cobra.Command {
	var apply bool
	command := p.nodeCommand("ddl SCRIPT NODE", "Show the SQL that creates a target's table, or adds its missing columns", func(ctx context.Context, e *engine.Engine, s *script.Script, id string) error {
		definition, err := e.Define(ctx, s, id)
		if err == nil && apply {
			err = e.Apply(ctx, definition)
		}
		if err != nil {
			return err
		}
		if p.asJSON {
			return p.printJSON(definition)
		}
		_, err = fmt.Fprint(p.out, definition.SQL)
		return err
	})
	command.Flags().BoolVar(&apply, "run", false, "also run it")
	return command
}
