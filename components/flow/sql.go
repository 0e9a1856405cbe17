package flow

import (
	"context"

	"stevedore/components"
	"stevedore/components/internal/target"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

var sqlSpec = components.Spec{
	Type: "sql", Title: "Execute SQL", Summary: "Run statements on a database", Icon: "sql", Category: components.Flow, Role: components.Action,
	Help: "Runs one or more statements in the stage's transaction, so it takes no BEGIN or COMMIT. " +
		"`${name}` is always a value, `${name:ident}` is a quoted name, and only `${name:raw}` is pasted in as SQL.",
	Caption: "sql",
	Properties: []components.Property{
		{Name: "connection", Label: "Connection", Kind: components.Connection, Required: true, Variables: true},
		{Name: "sql", Label: "SQL", Kind: components.SQL, Required: true, Variables: true, Help: "Put a semicolon between statements."},
	},
	Variables: []components.Variable{
		{Name: "row_count", Type: record.Type{Kind: record.Integer}, Help: "The rows that its statements changed or returned."},
		{Name: "result", Help: "The first value that the last statement returned, as text. Assign it to a script variable to give it a type."},
	},
	New: func() components.Step { return &statements{} },
}

type statements struct {
	noRows
	Connection string `json:"connection"`
	SQL        string `json:"sql"`
}

func (s *statements) Run(ctx context.Context, node components.Node) error {
	return node.UseSession(ctx, s.Connection, func(session connectors.Session) error {
		result, err := target.RunSQL(ctx, node, session, s.SQL)
		if err == nil {
			node.SetVariable("row_count", record.IntValue(result.Rows))
			node.SetVariable("result", record.Value{Null: result.First.Null, Text: result.First.Text})
		}
		return err
	})
}
