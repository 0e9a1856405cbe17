package components

import (
	"context"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Step is one node's behaviour. A new one is made each time the node is
// described or run. If it is an io.Closer, it is closed afterwards.
type Step interface {
	// Prepare checks the properties against the inputs' schemas and returns the
	// output schema. It also runs while the script is designed, so it never writes.
	Prepare(ctx context.Context, node Node) (record.Schema, error)
	// Run does the work. It must read every input to its end, and emit, reject or count each row.
	Run(ctx context.Context, node Node) error
}

// ColumnRequester is a Step that knows which columns it would like on "in". RequestColumns
// runs before Prepare, from the targets back to the sources.
type ColumnRequester interface {
	RequestColumns(ctx context.Context, node Node) ([]connectors.Column, error)
}

// StageHooks is a Step with work before any row of its stage moves, and after all have.
type StageHooks interface {
	Start(ctx context.Context, node Node) error
	Finish(ctx context.Context, node Node) error
}

// RehearsalFallback is a target whose own way of writing cannot be rehearsed or replayed.
type RehearsalFallback interface {
	// FallbackStep returns a step that fills the same table in the stage's transaction.
	FallbackStep() Step
}

// DDLProvider is a target that can write the SQL which makes its table fit its input. It is asked even if Prepare failed.
type DDLProvider interface {
	DDL(ctx context.Context, node Node) (string, error)
}
