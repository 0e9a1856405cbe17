package sqltext

import (
	"context"
	"fmt"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// Run runs a user's SQL. It returns the rows of all its statements together, and the last one's first value.
func Run(ctx context.Context, session connectors.Session, sql string, lookup template.Lookup) (connectors.Result, error) {
	statements, err := Statements(sql, session.Dialect(), lookup)
	if err != nil {
		return connectors.Result{First: record.Value{Null: true}}, err
	}
	return RunEach(ctx, session.Exec, statements)
}

// Exec runs one statement, as a session does.
type Exec func(ctx context.Context, statement string) (connectors.Result, error)

// RunEach is Run for statements that are bound already.
func RunEach(ctx context.Context, exec Exec, statements []string) (connectors.Result, error) {
	total := connectors.Result{First: record.Value{Null: true}}
	for i, statement := range statements {
		result, err := exec(ctx, statement)
		if err != nil && len(statements) > 1 {
			return total, fmt.Errorf("statement %d: %w", i+1, err)
		}
		if err != nil {
			return total, err
		}
		total = connectors.Result{Rows: total.Rows + result.Rows, First: result.First}
	}

	return total, nil
}

// Commit runs finished statements in a transaction of their own. After an error, closing the session rolls it back.
func Commit(ctx context.Context, session connectors.Session, statements ...string) error {
	if err := session.Begin(ctx); err != nil {
		return err
	}

	for _, statement := range statements {
		if _, err := session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return session.Commit(ctx)
}
