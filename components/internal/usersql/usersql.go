// Package usersql runs the SQL that a user has typed into a property.
package usersql

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/sqltext"
)

// Run runs statements in the stage's transaction, and warns of one that this database cannot roll back.
func Run(ctx context.Context, node components.Node, session connectors.Session, sql string) (connectors.Result, error) {
	dialect := session.Dialect()
	statements, _ := sqltext.Statements(sql, dialect, node.Variable) // sqltext.Run reports the same fault
	for _, statement := range statements {
		if words := sqltext.Words(statement, dialect); len(words) > 0 && commitsAtOnce(dialect, words[0]) {
			node.Log(slog.LevelWarn, words[0]+" commits at once on this database, so a later failure cannot undo it or what came before it")
			node.MarkUnrepeatable()
		}
		if rehearsal, ok := session.(builtinapi.RehearsalSession); ok && !rehearsal.Runs(statement) {
			Skip(node, statement, dialect)
		}
	}
	return sqltext.Run(ctx, session, sql, node.Variable)
}

var ddlWords = []string{"CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "RENAME", "COMMENT"}

func commitsAtOnce(dialect connectors.Dialect, firstWord string) bool {
	if dialect.TruncateCommits && firstWord == "TRUNCATE" {
		return true
	}
	return dialect.DDLCommits && slices.Contains(ddlWords, firstWord)
}

// Skip tells a rehearsal of a statement that was not run.
func Skip(node components.Node, statement string, dialect connectors.Dialect) {
	node.Unchecked("the effect of its SQL, which was not run: " + statement)
	builtinapi.Of(node).SkippedSQL(statement, dialect)
}
