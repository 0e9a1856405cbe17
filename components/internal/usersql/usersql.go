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
		if verb, commits := CommitsAtOnce(statement, dialect); commits {
			node.Log(slog.LevelWarn, verb+" commits at once on this database, so a later failure cannot undo it or what came before it")
			node.MarkUnrepeatable()
		}
		if rehearsal, ok := session.(builtinapi.RehearsalSession); ok && !rehearsal.Runs(statement) {
			Skip(node, statement, dialect)
		}
	}
	return sqltext.Run(ctx, session, sql, node.Variable)
}

var ddlWords = []string{"CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "RENAME", "COMMENT"}

// CommitsAtOnce returns a statement's first word, and tells whether this database ends the transaction for it.
func CommitsAtOnce(statement string, dialect connectors.Dialect) (verb string, commits bool) {
	words := sqltext.Words(statement, dialect)
	if len(words) == 0 {
		return "", false
	}

	verb = words[0]
	return verb, dialect.TruncateCommits && verb == "TRUNCATE" || dialect.DDLCommits && slices.Contains(ddlWords, verb)
}

// Skip tells a rehearsal of a statement that was not run.
func Skip(node components.Node, statement string, dialect connectors.Dialect) {
	node.Unchecked("the effect of its SQL, which was not run: " + statement)
	builtinapi.Of(node).SkippedSQL(statement, dialect)
}
