package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
)

// Inlet is every input that the engine hands out.
type Inlet interface {
	// SoleSender returns the step whose every row is sure to arrive here unchanged, or nil.
	SoleSender() components.Step
	// KeyedSource returns the sender if it is one, and streams its rows here alone. Otherwise it returns nil.
	KeyedSource() KeyedSource
	// RejectedBefore counts the rows that have been rejected on their way here, so far.
	RejectedBefore() int64
	// HasOnlyNewRows tells whether some of its rows come from a source with a watermark.
	HasOnlyNewRows() bool
	// CountBypassed accounts for rows that went from that step to this node inside a database.
	CountBypassed(rows int64)
	// EachMerged is Each, but passes on all the waiting rows at once, which saves a loader round trips.
	EachMerged(ctx context.Context, use func(*record.Batch) error) error
}
