package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
)

// LockManager is the part of a Node that keeps runs at the same time out of each other's way.
type LockManager interface {
	// LockTable keeps other runs that lock the table waiting until the transaction ends. The session must be the connection's.
	LockTable(ctx context.Context, connection string, session connectors.Session, table connectors.TableName) error
	// HoldLock takes a table's lock on a session of its own until the run ends, or fails if another run keeps it.
	HoldLock(ctx context.Context, connection string, table connectors.TableName, title string) error
	// LockOnThisMachine does the same with a file, where the database has no lock that would do.
	LockOnThisMachine(key, title string) error
	// LockWork keeps the project's other runs from the work of this name until this run has ended for good.
	LockWork(key, title string) error
}

// Locker is a target that takes its locks before any source of its stage is read.
type Locker interface {
	Lock(ctx context.Context, node components.Node) error
}
