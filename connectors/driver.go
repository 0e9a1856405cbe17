// Package connectors is the contract between the engine and a database: a
// Driver opens Sessions, and a Session may offer optional capabilities.
package connectors

import (
	"context"
	"log/slog"

	"stevedore/connectors/record"
)

// Driver describes one kind of connection.
type Driver struct {
	Kind    string   // such as "postgres"; also the scheme of its URLs
	Title   string   // such as "PostgreSQL"
	Aliases []string // other schemes that it takes
	// File says that the URL is "kind:PATH". Otherwise it is "kind://user:password@host:port/database?option=value".
	File        bool
	DefaultPort int // 0 if it has no port
	Labels      Labels
	Options     []Option
	// A driver has one of these: Open for a database, OpenStore for a store of files, and OpenService for anything else.
	Open        func(ctx context.Context, endpoint Endpoint) (Session, error)
	OpenStore   func(ctx context.Context, endpoint Endpoint) (Store, error)
	OpenService func(ctx context.Context, endpoint Endpoint) (Service, error)

	// Capabilities are those that a property can ask for before anything is opened. The conformance suite checks each claim.
	Capabilities []Capability

	// Traits and Probes are for `stevedore connections verify`.
	Traits Traits
	Probes func() []Probe // may be nil
}

// Labels give the parts of a URL other names in the connection form, such as "Bucket" for the host.
type Labels struct{ Host, Database, User, Password string }

// Option is a URL parameter that the connection form offers.
type Option struct {
	Name, Label, Help string
	Choices           []string // the first is the default; none means free text
	Secret            bool     // a project may hold it only as ${env:NAME}
	// Initial is what the form gives a new connection, where that is safer than the default of a URL.
	Initial string
	File    bool // it is a file's path, which the form offers to choose
}

// Endpoint is where to connect.
type Endpoint struct {
	URL string // with its password; a file's path is absolute
	// ReadOnly is set for sessions that only describe and read. They must create nothing.
	ReadOnly bool
	// Rehearsal is set for a session that will never commit. It must create nothing that outlasts it.
	Rehearsal bool
	// OnWait may be nil. A session that waits for locks by itself calls it when a wait has lasted a second.
	OnWait func(text string)
	// OnNotice may be nil. It takes the server's notices and warnings about the statements given to Exec.
	OnNotice func(text string)
}

// Session is one connection. The engine begins and ends its transactions, and
// never uses it from two goroutines at once.
type Session interface {
	Dialect() Dialect
	// Describe returns the table's columns, or nil if there is no such table.
	Describe(ctx context.Context, name TableName) (*Table, error)
	// Exec runs one statement. Outside a transaction, its effect is committed when it returns.
	Exec(ctx context.Context, statement string) (Result, error)
	NewLoader(ctx context.Context, load Load) (Loader, error)
	Begin(ctx context.Context) error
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

// Load says which columns of which table a Loader fills.
type Load struct {
	Table   *Table
	Columns []Column // in the order of the batches' columns
	// Key, if set, names the Columns by which a row takes the place of the one that the table has.
	Key []string
	// Replaces says that the table has been emptied for these rows.
	Replaces bool
	// KeepSequences leaves the table's sequences as they are, where they would follow the loaded ids.
	KeepSequences bool
	// Alone says that nothing else writes in this transaction, so deferred constraints can be checked row by row.
	Alone bool
	// Inserts asks for INSERT statements, where the loader would otherwise take a bulk path.
	Inserts bool
	// BatchSize is the most rows in one INSERT, for a loader that sends INSERTs.
	BatchSize int
	// TransferStore, if set, is where to leave files for the server to fetch. Only a dialect with Stages gets it.
	TransferStore Store
	// Log, if set, adds a line to the run's log.
	Log func(level slog.Level, text string)
}

// Loader sends rows to a table, inside the session's transaction. If it is an
// io.Closer, it is closed when its node is done, before the commit or the rollback.
type Loader interface {
	// Load sends a batch whose values have passed the columns' checks, and
	// returns the number of rows that the server confirmed. Each row that the
	// server refuses goes to refuse; if that returns an error, Load stops with it.
	Load(ctx context.Context, batch *record.Batch, refuse func(Refusal) error) (int64, error)
}

// Finisher is a Loader that learns what became of its rows only once all are sent. Its Load refuses none.
// Unless the load is Alone, other nodes may use the session between two calls.
type Finisher interface {
	// Finish returns the number of rows that the server confirmed. Refusals
	// come in ascending order, and their Row counts on through all the batches.
	Finish(ctx context.Context, refuse func(Refusal) error) (int64, error)
}

// Completer is a Loader with work to do once every row is in.
type Completer interface {
	Complete(ctx context.Context) error
}

// InsertCounter is a Loader that knows how many of an upsert's rows were new.
type InsertCounter interface {
	Inserted() int64
}

// CycleLoader is a Loader that can take rows which refer to one another.
type CycleLoader interface {
	// LoadJoined is Load, with a mark on each row that must be in one statement with the row before it. It may change the marks.
	LoadJoined(ctx context.Context, batch *record.Batch, joined []bool, refuse func(Refusal) error) (int64, error)
}

// Refusal is a row that the server would not take.
type Refusal struct {
	Row    int    // in the batch
	Column string // empty if unknown
	Err    error
}
