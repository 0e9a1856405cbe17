package connectors

import (
	"context"
	"log/slog"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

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
	// SoleWriter says that nothing else writes in this transaction, so deferred constraints can be checked row by row.
	SoleWriter bool
	// Inserts asks for INSERT statements, where the loader would otherwise take a bulk path.
	Inserts bool
	// BatchSize is the most rows in one INSERT, for a loader that sends INSERTs.
	BatchSize int
	// TransferStore, if set, is where to leave files for the server to fetch. Only a dialect with LoadsFromStore gets it.
	TransferStore Store
	// Log, if set, adds a line to the run's log.
	Log func(level slog.Level, text string)
}

// MissingKeyIndex returns the error for an upsert whose Key the table does not enforce.
func (l Load) MissingKeyIndex() error {
	return errcode.ColumnMismatch.Errorf("upsert needs a primary key or unique index of %s on exactly (%s); add one, or choose another key",
		l.Table.Name, strings.Join(l.Key, ", "))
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
// Unless the load is the SoleWriter, other nodes may use the session between two calls.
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
	// LoadGrouped is Load, with a mark on each row that must be in one statement with the row before it. It may change the marks.
	LoadGrouped(ctx context.Context, batch *record.Batch, joined []bool, refuse func(Refusal) error) (int64, error)
}

// Refusal is a row that the server would not take.
type Refusal struct {
	Row    int    // in the batch
	Column string // empty if unknown
	Err    error
}
