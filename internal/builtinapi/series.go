package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/keyset"
)

// Series is what keeps a run right beside the runs before it, after it, and at the same time.
type Series interface {
	// OpenWatermarks finds the marks of a source's targets. Each moves on to next when its target commits.
	OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Reading, error)
	// LeaveForNextRun says that rows will not reach the targets downstream, and so must be read again.
	LeaveForNextRun(origins []record.Origin)
	// MarkCommitted says that a node which commits as it goes has committed these rows.
	MarkCommitted(origins []record.Origin)
	// CreatedTable has every source start from its first row for that table.
	CreatedTable(connection string, table connectors.TableName) error

	// LockTable keeps other runs that lock the table waiting until the transaction ends. The session must be the connection's.
	LockTable(ctx context.Context, connection string, session connectors.Session, table connectors.TableName) error
	// HoldLock takes a table's lock on a session of its own until the run ends, or fails if another run keeps it.
	HoldLock(ctx context.Context, connection string, table connectors.TableName, title string) error
	// LockOnThisMachine does the same with a file, where the database has no lock that would do.
	LockOnThisMachine(key, title string) error

	// NoteWrite records a write by a node that is no TableWriter.
	NoteWrite(write components.TableWrite)
	// KeyLog returns where an upsert lists its keys, or nil if nothing would keep them.
	KeyLog() *keyset.Log
	// NewerRows adds what has been written to a replay's table since its rejects failed. It returns false if some keys are not known.
	NewerRows(newer *keyset.Newer) (complete bool, err error)

	// SkippedSQL tells a rehearsal of a statement that it did not run. MayDefine tells whether one could have made or altered a table.
	SkippedSQL(statement string)
	MayDefine(table string) bool
}

// Locker is a target that takes its locks before any source of its stage is read.
type Locker interface {
	Lock(ctx context.Context, node components.Node) error
}

// Incremental is a source that may have a watermark.
type Incremental interface{ HasWatermark() bool }

// Limiter is a step that calls PassOver.
type Limiter interface{ LeavesRowsForNextRun() }
