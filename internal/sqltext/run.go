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
	total := connectors.Result{First: record.Value{Null: true}}
	statements, err := Statements(sql, session.Dialect(), lookup)
	for i, statement := range statements {
		result, err := session.Exec(ctx, statement)
		if err != nil && len(statements) > 1 {
			return total, fmt.Errorf("statement %d: %w", i+1, err)
		}
		if err != nil {
			return total, err
		}
		total = connectors.Result{Rows: total.Rows + result.Rows, First: result.First}
	}

	return total, err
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
