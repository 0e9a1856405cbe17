package connectors

import "context"

// Rehearser is a Session that can check rows as a load would, and leave no trace.
// Without one, a rehearsal makes only the checks of each column.
type Rehearser interface {
	// Rehearse returns the session to use in its place, in a transaction that is never committed. If that is a
	// DryRunSession, it is given only SELECT statements; otherwise it runs everything. It passes each thing that it
	// cannot check to unchecked.
	Rehearse(unchecked func(what string)) Session
}

// DryRunSession is a Session in a rehearsal that is given no DDL or DELETE, and is told what they would have done.
type DryRunSession interface {
	// SimulateCreate gives it a new table, and what would stand between the brackets of its definition.
	SimulateCreate(ctx context.Context, table Table, definition string) error
	SimulateEmpty(ctx context.Context, table *Table) error
}
