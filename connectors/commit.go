package connectors

import "context"

// CommitVerifier is a Session that can tell, long after, whether one of its transactions committed.
type CommitVerifier interface {
	// TransactionID names the open transaction, or is empty if that has changed nothing. markerPath is
	// the path of a new local file that the session may use, which is kept as long as the id.
	TransactionID(ctx context.Context, markerPath string) (string, error)
	// Committed is asked on another session. It returns an error if nobody can know.
	Committed(ctx context.Context, transactionID string) (bool, error)
}

// GuardTable is the table in which workers guard their commits. It is no part of a database's own data.
const GuardTable = "stevedore_guards"

type commitKey struct{}

// CommitContext returns the context of a Commit. It is never cancelled, since breaking off a COMMIT would leave its outcome unknown.
func CommitContext(ctx context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(ctx), commitKey{}, ctx)
}

// BeforeCommitContext returns the context that CommitContext was given, for a wait that comes before anything is committed.
func BeforeCommitContext(ctx context.Context) context.Context {
	if original, ok := ctx.Value(commitKey{}).(context.Context); ok {
		return original
	}
	return ctx
}
