package tablewriter

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/sqltext"
)

var definitionWords = []string{"CREATE", "ALTER", "DROP", "TRUNCATE", "GRANT", "REVOKE", "RENAME", "COMMENT"}

// RunSQL runs a user's statements in the stage's transaction, and warns of one that this database cannot roll back.
func RunSQL(ctx context.Context, node components.Node, session connectors.Session, sql string) (connectors.Result, error) {
	dialect := session.Dialect()
	statements, _ := sqltext.Statements(sql, dialect, node.Variable) // Run reports the same fault
	for _, statement := range statements {
		words := sqltext.Words(statement, dialect)
		if len(words) > 0 && (dialect.DDLCommits && slices.Contains(definitionWords, words[0]) || dialect.TruncateCommits && words[0] == "TRUNCATE") {
			node.Log(slog.LevelWarn, words[0]+" commits at once on this database, so a later failure cannot undo it or what came before it")
			node.MarkUnrepeatable()
		}
		if rehearsal, ok := session.(rehearsalSession); ok && !rehearsal.Runs(statement) {
			SkipStatement(node, statement)
		}
	}
	return sqltext.Run(ctx, session, sql, node.Variable)
}

// SkipStatement tells a rehearsal of a statement that was not run.
func SkipStatement(node components.Node, statement string) {
	node.Unchecked("the effect of its SQL, which was not run: " + statement)
	builtinapi.Of(node).SkippedSQL(statement)
}
