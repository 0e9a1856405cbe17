package components

import (
	"context"
	"io"
	"log/slog"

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

// Wisher is a Step that knows which columns it would like on "in". Wish runs
// before Prepare, from the targets back to the sources.
type Wisher interface {
	Wish(ctx context.Context, node Node) ([]connectors.Column, error)
}

// Bracketer is a Step with work before any row of its stage moves, and after all have.
type Bracketer interface {
	Start(ctx context.Context, node Node) error
	Finish(ctx context.Context, node Node) error
}

// Locator is a source that can point to a field in the raw text of one of its rows.
type Locator interface {
	Locate(reject record.Reject) (mark [2]int, ok bool)
}

// Inlet is the receiving end of one link.
type Inlet interface {
	Schema() record.Schema
	// ErrorData tells whether the rows come from an errors port.
	ErrorData() bool
	// Each passes every batch to use, which may change or emit it but must not keep it.
	Each(ctx context.Context, use func(*record.Batch) error) error
}

// Outcome is what became of rows that were neither emitted nor rejected.
type Outcome uint8

// The outcomes.
const (
	Filtered Outcome = iota // dropped on purpose
	Consumed                // used up: merged into a group, or read as a reference
	Written                 // confirmed by the target; they count as loaded once committed
	Made                    // about to be emitted though no input row stands behind them, as the totals of an empty input
)

// Node is what the engine offers a Step. Only the engine implements it, so it may gain methods.
type Node interface {
	// Designing tells that this is a description or a preview: a sample will do, and nothing may be written.
	Designing() bool
	// Input returns a port's link, or nil if it has none.
	Input(port string) Inlet
	Inputs(port string) []Inlet
	// Wanted returns the columns that the nodes downstream would like, if any.
	Wanted() []connectors.Column

	// Emit sends the batch's rows on and leaves it empty, ready to be filled again.
	// Rows emitted to a port with no link count as filtered.
	Emit(ctx context.Context, port string, batch *record.Batch) error
	// RejectRow makes an input row error data. If it returns an error, the step must stop with it.
	RejectRow(batch *record.Batch, row int, field string, reason error) error
	// Reject does the same for a source's row that never got into a batch.
	Reject(reject record.Reject, reason error) error
	Count(outcome Outcome, rows int)
	// Progress tells how much of a source has been read, in any unit.
	Progress(done, total int64)
	Log(level slog.Level, text string)

	// Variable reads a variable by the name that stands inside ${...}.
	Variable(name string) (record.Value, error)
	// SetVariable sets one of the Spec's variables. Others see it when the stage ends.
	SetVariable(name string, value record.Value)
	// AssignVariable sets a script variable, converting the value exactly.
	AssignVariable(name string, value record.Value) error
	// Branch picks which of the Spec's Branches fires.
	Branch(port string)

	// Path resolves a path against the script's folder.
	Path(path string) string
	// CreateFile opens a temporary file that takes the path's place when the stage commits.
	CreateFile(path string) (io.Writer, error)
	// UseSession lends the connection's session, which other nodes of the stage
	// share. Outside Wish and Prepare it is in the stage's transaction.
	UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error
	// OpenSession opens a session of the node's own, outside the stage's transaction. The step must close it.
	OpenSession(ctx context.Context, connection string, readOnly bool) (connectors.Session, error)
	// SharesTransaction tells whether another node may write through a connection that this one has used.
	SharesTransaction(connection string) bool
	// WritesAlone tells whether no other node can write in this node's transaction.
	WritesAlone() bool
	// Memory returns the bytes of rows that the node may hold, and whether it may spill past that.
	Memory() (budget int, spill bool)
}
