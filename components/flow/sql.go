package flow

import (
	"context"

	"stevedore/components"
	"stevedore/components/internal/usersql"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
)

var sqlSpec = components.Spec{
	Type: "sql", Title: "Execute SQL", Summary: "Run statements on a database", Icon: "sql", Category: components.Flow,
	Role: components.Action, HoldsRows: true,
	Help: "Runs one or more statements in the stage's transaction, so it takes no BEGIN or COMMIT. The server's notices go to the log. " +
		"`${name}` is always a value, `${name:ident}` is a quoted name, and only `${name:raw}` is pasted in as SQL. " +
		"With rows linked to `in`, it runs once for each, and `${row.id}` is the value of that row's column `id`.",
	Caption:  "sql",
	Keywords: []string{"ddl", "statement", "stored procedure", "truncate", "delete", "for each row", "execute row sql"},
	Inputs:   []components.Port{{Name: script.In, Label: "Once for each", Optional: true}},
	Properties: []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Required: true, Variables: true,
			Help: "The database to run them on.",
		},
		{
			Name: "sql", Label: "SQL", Kind: components.SQL, Required: true, Variables: true, RowValues: true,
			Help: "Put a semicolon between statements. ${row.id} is the input row's id, if rows are linked.",
		},
		{
			Name: "file", Label: "SQL file", Kind: components.InputPath, FileOf: "sql", InsteadOf: "sql",
			Help: "A .sql file that holds the statements. It is read when the script starts.",
		},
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
	Connection string `json:"connection"`
	SQL        string `json:"sql"`
	File       string `json:"file"` // the engine has read it into SQL
	Autocommit bool   `json:"autocommit"`

	perRow *rowStatements // nil if no rows are linked
}

var (
	_ builtinapi.AtomicAction      = (*statements)(nil)
	_ builtinapi.SpecialValueTaker = (*statements)(nil)
)

func (*statements) CommitsWithStage() {}

// TakesSpecialValues keeps a column that the SQL does not use from stopping it.
func (s *statements) TakesSpecialValues(_ string, _ record.Schema, column int) bool {
	return !s.perRow.uses(column)
}

func (s *statements) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	in := node.Input(script.In)
	if in == nil {
		return nil, nil
	}

	if s.Autocommit {
		return nil, components.InvalidPropertyf("autocommit", "cannot be on with input rows; %s", commitEachRow)
	}

	s.perRow, err = newRowStatements(node, s.SQL, in)
	if err != nil {
		return nil, components.ErrorIn("sql", err)
	}
	return nil, nil
}

func (s *statements) Run(ctx context.Context, node components.Node) (err error) {
	var result connectors.Result
	switch {
	case s.perRow != nil:
		result, err = s.perRow.run(ctx, s.Connection)
	case s.Autocommit:
		result, err = s.runOutsideTransaction(ctx, node)
	default:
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

// CheckOffline looks for the columns that the SQL uses. Prepare needs no connection.
func (s *statements) CheckOffline(ctx context.Context, node components.Node) ([]builtinapi.PickedColumn, error) {
	_, err := s.Prepare(ctx, node)
	return nil, err
}
