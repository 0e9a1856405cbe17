package connectors

import (
	"context"

	"stevedore/connectors/record"
)

// BatchWriter is a Session that can load a table in many short transactions, while other sessions do the same.
type BatchWriter interface {
	// Truncate empties a table, and commits.
	Truncate(ctx context.Context, table TableName) error
	// NewBatchLoader takes the session over: from then on, only the loader begins and ends its transactions.
	NewBatchLoader(ctx context.Context, load Load) (BatchLoader, error)
}

// BatchLoader inserts each batch in a transaction of its own.
type BatchLoader interface {
	// CommitBatch inserts a batch whose values have passed the columns' checks,
	// and commits. It returns the rows that were committed and those that were refused.
	//
	// After an error nothing is kept and no lock is held, so after a deadlock
	// (errcode.Deadlock) the batch may be sent again. The exception is a lost reply to
	// COMMIT (errcode.CommitUnknown), which comes with the rows that may have been committed.
	CommitBatch(ctx context.Context, batch *record.Batch) (int64, []Refusal, error)
}
