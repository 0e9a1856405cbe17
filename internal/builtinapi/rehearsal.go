package builtinapi

import (
	"context"

	"stevedore/connectors"
)

// RehearsalTracker is the part of a Node that only a rehearsal needs.
type RehearsalTracker interface {
	// FailAtEnd has a rehearsal read to the end, and then fail as a run would have.
	FailAtEnd(err error)
	// SkippedSQL tells a rehearsal of a statement that it did not run.
	SkippedSQL(statement string, dialect connectors.Dialect)
	// WouldSend lists a statement among those that a run would send.
	WouldSend(statement string)
	// MayDefine tells whether such a statement could have created or altered a table.
	MayDefine(table string) bool
}

// RehearsalSession is every session of a rehearsal.
type RehearsalSession interface {
	connectors.DryRunSession
	// Runs tells whether Exec really runs a statement.
	Runs(statement string) bool
	// ExecUnlisted is Exec for a statement that the rehearsal's report need not show.
	ExecUnlisted(ctx context.Context, statement string) (connectors.Result, error)
}
