package flow

import (
	"context"

	"stevedore/components"
	"stevedore/components/internal/usersql"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/sqltext"
)

var sqlSpec = components.Spec{
	Type: "sql", Title: "Execute SQL", Summary: "Run statements on a database", Icon: "sql", Category: components.Flow,
	Role: components.Action,
	Help: "Runs one or more statements in the stage's transaction, so it takes no BEGIN or COMMIT. The server's notices go to the log. " +
		"`${name}` is always a value, `${name:ident}` is a quoted name, and only `${name:raw}` is pasted in as SQL.",
	Caption:  "sql",
	Keywords: []string{"ddl", "statement", "stored procedure", "truncate", "delete"},
	Properties: []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Required: true, Variables: true,
			Help: "The database to run them on.",
		},
		{Name: "sql", Label: "SQL", Kind: components.SQL, Required: true, Variables: true, Help: "Put a semicolon between statements."},
		{
			Name: "autocommit", Label: "Commit each statement by itself", Kind: components.Boolean, Variables: true, Default: "false",
			Help: "For what cannot run in a transaction: VACUUM, CREATE INDEX CONCURRENTLY, or a procedure that commits. " +
				"A failure undoes none of the earlier statements, and is not retried.",
		},
	},
	Variables: []components.Variable{
		{Name: "row_count", Type: record.Type{Kind: record.Integer}, Help: "The rows that its statements changed or returned."},
		{
			Name: "result",
			Help: "The first value that the last statement returned, as text. Assign it to a script variable to give it a type.",
		},
	},
	New: func() components.Step { return &statements{} },
}

type statements struct {
	noRows
	Connection string `json:"connection"`
	SQL        string `json:"sql"`
	Autocommit bool   `json:"autocommit"`
}

func (s *statements) Run(ctx context.Context, node components.Node) (err error) {
	var result connectors.Result
	if s.Autocommit {
		result, err = s.runOutsideTransaction(ctx, node)
	} else {
		err = node.UseSession(ctx, s.Connection, func(session connectors.Session) (err error) {
			result, err = usersql.Run(ctx, node, session, s.SQL)
			return err
		})
	}

	if err != nil {
		return err
	}

	node.SetVariable("row_count", record.IntValue(result.Rows))
	node.SetVariable("result", record.Value{Null: result.First.Null, Text: result.First.Text})
	return nil
}

func (s *statements) runOutsideTransaction(ctx context.Context, node components.Node) (connectors.Result, error) {
	noResult := connectors.Result{First: record.Value{Null: true}}
	if !node.WritesAlone() { // it would not see that transaction's rows, and could wait for its locks
		return noResult, components.InvalidPropertyf("autocommit",
			"cannot be on in a script that is one transaction; commit each stage instead")
	}

	session, err := node.OpenSession(ctx, s.Connection, node.Rehearsing())
	if err != nil {
		return noResult, err
	}
	defer session.Close()

	if node.Rehearsing() {
		return noResult, s.skip(node, session.Dialect())
	}

	node.MarkUnrepeatable()
	return sqltext.Run(ctx, session, s.SQL, node.Variable)
}

// skip tells a rehearsal of the statements that it cannot run, since it could not undo them.
func (s *statements) skip(node components.Node, dialect connectors.Dialect) error {
	all, err := sqltext.Statements(s.SQL, dialect, node.Variable)
	for _, statement := range all {
		usersql.Skip(node, statement, dialect)
	}
	return err
}
