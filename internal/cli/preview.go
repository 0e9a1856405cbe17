package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func (p *program) previewCommand() *cobra.Command {
	var limit int
	var nodeID string
	var profiled bool
	var command *cobra.Command
	command = p.command("preview FILE", "Show a file's columns, first rows and rejects, or those of a script's node", cobra.ExactArgs(1), func(ctx context.Context, args []string) (err error) {
		if limit < 0 {
			return usagef("--limit takes a number of rows, or 0 for all")
		}
		s := script.New("Preview")
		setup := workspace.Setup{}
		options := engine.PreviewOptions{Limit: limit, Whole: nodeID == "" || limit == 0}
		if nodeID != "" {
			s, setup, err = p.findScript(args[0], projectstore.Open)
		} else {
			s.Nodes = make([]script.Node, 1)
			s.Nodes[0], err = p.readNode(command, args)
			nodeID, p.answersAreFlags = s.Nodes[0].ID, true
		}
		if err != nil {
			return err
		}
		e, err := p.Engine(setup)
		if err != nil {
			return err
		}
		if profiled {
			if !command.Flags().Changed("limit") {
				limit = 0
			}
			return p.showProfile(ctx, e, s, nodeID, limit)
		}
		preview, err := e.Preview(ctx, s, nodeID, options)
		if err != nil {
			return err
		}
		return p.printPreview(preview)
	})
	command.Flags().IntVar(&limit, "limit", 20, "show `N` rows; 0 is every row")
	command.Flags().StringVar(&nodeID, "node", "", "take FILE as a script, and show the rows of the node with this `ID`")
	command.Flags().BoolVar(&profiled, "profile", false, "describe each column's values and suggest fixes, over every row unless --limit is given")
	p.addVariableFlags(command)
	p.addReadFlags(command)
	return command
}

func (p *program) printPreview(preview engine.Preview) error {
	for _, warning := range preview.Warnings {
		fmt.Fprintln(p.log, "warning:", printable(warning))
	}
	for _, note := range preview.Notes {
		fmt.Fprintln(p.log, "note:", printable(note))
	}
	schema := preview.Rows.Schema
	rows := make([][]*string, preview.Rows.Len())
	for i := range rows {
		rows[i] = preview.Rows.Row(i)
	}
	if p.asJSON {
		schema = slices.Clone(schema)
		for i := range schema {
			schema[i].Source = record.SourceType{} // which is for the engine
		}
		return p.printJSON(struct {
			Schema  record.Schema   `json:"schema"`
			Rows    [][]*string     `json:"rows"`
			Rejects []record.Reject `json:"rejects"`
		}{schema, rows, preview.Rejects})
	}
	grid := newTable(p.out, schema.Names()...)
	cells := make([]string, len(schema))
	for i, field := range schema {
		cells[i] = field.Type.String()
	}
	grid.row(cells...)
	for _, row := range rows {
		for i, value := range row {
			cells[i] = "∅"
			if value != nil {
				cells[i] = shortened(*value)
			}
		}
		grid.row(cells...)
	}
	if err := grid.Flush(); err != nil || len(preview.Rejects) == 0 {
		return err
	}
	fmt.Fprintf(p.out, "\nRejected so far: %d\n", len(preview.Rejects))
	rejects := newRejectTable(p.out)
	for _, reject := range preview.Rejects[:min(shownRejects, len(preview.Rejects))] {
		rejects.reject(reject)
	}
	return rejects.Flush()
}
