package connectors

import (
	"context"

	"stevedore/connectors/record"
)

// Session is one connection. The engine begins and ends its transactions, and
// never uses it from two goroutines at once.
type Session interface {
	Dialect() Dialect
	// Describe returns the table's columns, or nil if there is no such table.
	Describe(ctx context.Context, name TableName) (*Table, error)
	// Exec runs one statement. Outside a transaction, its effect is committed when it returns.
	Exec(ctx context.Context, statement string) (Result, error)
	// NewLoader is called inside the transaction that the rows will be part of.
	NewLoader(ctx context.Context, load Load) (Loader, error)
	Begin(ctx context.Context) error
	// Commit must tell a refusal from a lost reply. Package errcode lists the kinds of error for each.
	Commit(ctx context.Context) error
	// Close rolls back whatever was not committed.
	Close() error
}

// Result is what a statement gave.
type Result struct {
	Rows  int64        // changed or returned
	First record.Value // the first row's first value, or NULL
}

// Browser is a Session that can list what it holds.
type Browser interface {
	// Version returns the server's name and version.
	Version(ctx context.Context) (string, error)
	Schemas(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, schema string) ([]string, error)
}

// TypeFinder is a Session of a database in which users can define types.
type TypeFinder interface {
	// TypeExists takes the Name of a record.SourceType.
	TypeExists(ctx context.Context, name string) (bool, error)
}

// Reader is a Session that can stream a query's rows.
type Reader interface {
	// DescribeQuery returns a query's columns, and changes nothing.
	DescribeQuery(ctx context.Context, query string) (record.Schema, error)
	// Read passes each row to use, as text that the schema's columns can take, with nil for NULL.
	// The cells are valid until use returns. After an error, the session may be fit only to be closed.
	Read(ctx context.Context, query string, schema record.Schema, use func(cells [][]byte) error) error
}

// Snapshotter is a Reader whose sessions can all read the database as it was at one moment.
type Snapshotter interface {
	// ExportSnapshot fixes this session's view, and names it for as long as the session is open.
	ExportSnapshot(ctx context.Context) (string, error)
	UseSnapshot(ctx context.Context, name string) error
}

// SnapshotReserver is a Snapshotter that must prepare for all of a snapshot's readers when it takes the snapshot.
// Any number of sessions may still use that snapshot, but the reads of more than were reserved for wait their turn.
type SnapshotReserver interface {
	// ReserveSnapshotSessions comes before ExportSnapshot, and says how many other sessions will read at once.
	ReserveSnapshotSessions(count int)
}

// Sampler is a Reader that can pass on no row until it has them all, so a preview must tell it how many will do.
type Sampler interface {
	// Sample makes each later Read end after at most this many rows.
	Sample(rows int)
}

// StatementTrier is a Session whose transaction can go on after a statement that some row's values have made fail.
type StatementTrier interface {
	// TryExec is Exec for a statement about some rows. If a row is at fault, it undoes the statement, and returns the reason for a reject.
	TryExec(ctx context.Context, statement string) (result Result, refusal, err error)
}
