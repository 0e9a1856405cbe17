package components

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Node is what the engine offers a Step. Only the engine implements it, so it may gain methods.
type Node interface {
	// Designing tells that this is a description or a preview: a sample will do, and nothing may be written.
	Designing() bool
	// Offline tells that the script is only being opened or edited, so nothing may be reached over the network.
	// The Node's own sessions, stores and services refuse by themselves.
	Offline() bool
	// Rehearsing tells that nothing may change.
	// Sessions and files see to that; any other side effect must be left out, and named to Unchecked.
	Rehearsing() bool
	Unchecked(what string)
	// Replaying tells that the rows are an earlier run's rejects, so a target must only add them to what is there.
	Replaying() bool
	// Input returns a port's link, or nil if it has none.
	Input(port string) Inlet
	Inputs(port string) []Inlet
	// RequestedColumns returns the columns that the nodes downstream would like, if any.
	RequestedColumns() []connectors.Column

	// Emit sends the batch's rows on and leaves it empty, ready to be filled again.
	// Rows emitted to a port with no link count as filtered.
	Emit(ctx context.Context, port string, batch *record.Batch) error
	// Drops tells whether rows emitted on a port would only be counted as filtered, so that a step need not gather them.
	Drops(port string) bool
	// RejectRow makes an input row error data. If it returns an error, the step must stop with it.
	RejectRow(batch *record.Batch, row int, field string, reason error) error
	// Reject does the same for a source's row that never got into a batch.
	Reject(reject record.Reject, reason error) error
	// Rejected returns the rows that a target has rejected so far, with those on the way to it.
	Rejected() int64
	Count(outcome Outcome, rows int)
	// RecordFile notes a file that has been read to its end.
	RecordFile(file InputFile)
	// Progress tells how much of a source has been read, in any unit.
	Progress(done, total int64)
	Log(level slog.Level, text string)
	// Note shows a line under a property's field while the script is designed.
	Note(property, text string)

	// Variable reads a variable by the name that stands inside ${...}.
	Variable(name string) (record.Value, error)
	// SetVariable sets one of the Spec's variables. Others see it when the stage ends.
	SetVariable(name string, value record.Value)
	// AssignVariable sets a script variable, converting the value exactly.
	AssignVariable(name string, value record.Value) error
	// LoadState returns what the script's last successful run saved under a key, or nil. It fails without a project.
	LoadState(key string) (json.RawMessage, error)
	// SaveState saves a value in the project, if there is one, once the whole run has succeeded.
	// All nodes of a script share the keys, so start a key with the component's type.
	SaveState(key string, value json.RawMessage)
	// MarkUnrepeatable says that the stage has done what a rollback cannot undo, so that it is not retried.
	MarkUnrepeatable()
	// Branch picks which of the Spec's Branches fires.
	Branch(port string)

	// Path resolves a path against the script's folder.
	Path(path string) string
	// CreateFile opens a temporary file that takes the path's place when the stage commits.
	CreateFile(path string) (io.Writer, error)
	// OpenStore opens a connection that holds files. With no connection, the path's scheme picks the driver, with its defaults.
	// The engine closes it when the transaction ends.
	OpenStore(ctx context.Context, connection, path string) (connectors.Store, error)
	// CreateObject is CreateFile for a path in a store.
	CreateObject(store connectors.Store, path string) (io.Writer, error)
	// UseSession calls use with the connection's session, which other nodes of the stage
	// share. Outside RequestColumns and Prepare it is in the stage's transaction.
	UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error
	// OpenSession opens a session of the node's own, outside the stage's transaction. The step must close it.
	OpenSession(ctx context.Context, connection string, readOnly bool) (connectors.Session, error)
	// OpenService opens a connection that is neither a database nor a store. The engine closes it when the transaction ends.
	OpenService(ctx context.Context, connection string) (connectors.Service, error)
	// SharesTransaction tells whether another node may write through a connection that this one has used.
	SharesTransaction(connection string) bool
	// WritesAlone tells whether no other node can write in this node's transaction.
	WritesAlone() bool
	// Memory returns the bytes of rows that the node may hold, and whether it may spill past that.
	Memory() (budget int, spill bool)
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
	Refused                 // rejected by a server that tells only how many

	// The rest are for a target that CommitsItself, and for an action that fails partway.
	Unattempted // never sent
	RolledBack  // sent, and undone
	InDoubt     // sent, but the reply to COMMIT was lost
)

// InputFile is a file that a run read, as its receipt lists it.
type InputFile struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"` // in hex
	// Blank counts the rows with no value, and LeftOut the other lines that were not read as rows.
	// LeftOutLines has the first 10,000 of those.
	Blank        int64         `json:"blank,omitempty"`
	LeftOut      int64         `json:"left_out,omitempty"`
	LeftOutLines []LeftOutLine `json:"left_out_lines,omitempty"`
}

// LeftOutLine is a line of a file that is no row of data, such as a title or totals.
type LeftOutLine struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}
