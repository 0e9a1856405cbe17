// Package builtinapi is what the engine's nodes offer the built-in components alone. Unlike components.Node, it may change.
package builtinapi

import (
	"context"
	"encoding/json"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// Node is every components.Node that the engine hands out.
type Node interface {
	components.Node

	// RunScript runs another script as part of this run: its log, rejects and counts join the caller's.
	RunScript(ctx context.Context, call script.Call) error
	// NewStep makes the step of another component, for this one to drive.
	NewStep(componentType string, properties map[string]json.RawMessage) (components.Step, error)
	// Resolve returns what one of another component's properties stands for, as its step would get it.
	Resolve(componentType, property string, written json.RawMessage) (json.RawMessage, error)
	// DataSource finds one of the script's data sources, or else the project's.
	DataSource(name string) (script.Source, error)
	// NodePath names the node uniquely among all that its run can reach.
	NodePath() string
	// Location returns where a connection really leads. It knows more once the connection has been used.
	Location(connection string) watermark.Location
	// OverrideURL returns a connection's URL, with no secret in it, unless the connection is the project's own.
	OverrideURL(connection string) string

	// Redact masks the secrets in a text that is to be stored.
	Redact(text string) string
	// LogAndReport logs what the run's receipt should also say.
	LogAndReport(level slog.Level, text string)
	// SetNaming is for a target's Wish, and Naming returns the strictest that the targets downstream have set.
	SetNaming(rules Naming)
	Naming() Naming

	// LockWork keeps the project's other runs from the work of this name until this run has ended for good.
	LockWork(key, title string) error
	// ExecOnSuccess runs statements in one transaction once the run has succeeded, before anything is kept.
	ExecOnSuccess(connection string, statements ...string)

	Series

	// CanRequestDecision returns why the run could not wait for a person's decision, or nil.
	CanRequestDecision() error
	// RequestDecision has the stage read to its end, roll back, and wait for a decision. Unless strict, one answer is to proceed.
	RequestDecision(strict bool, reason string)
	// ApprovedFiles returns the files of the input that a person chose to proceed with, or nil.
	ApprovedFiles() []components.InputFile
	// FailAtEnd has a rehearsal read to the end, and then fail as a run would have.
	FailAtEnd(err error)
	// SaveRejects makes the rejects so far durable. A target that commits by itself calls it before each commit.
	SaveRejects() error
}

// Naming is what a database demands of the names of columns.
type Naming struct {
	MostBytes   int // 0 is no limit
	IgnoresCase bool
}

// Partitioned is the Node of a Read file whose one file was matched by its driver's own wildcard.
type Partitioned interface {
	Partitions() []wildcard.Partition
}

// Input is every input that the engine hands out.
type Input interface {
	// SoleSender returns the step whose every row is sure to arrive here unchanged, or nil.
	SoleSender() components.Step
	// CountBypassed accounts for rows that went from that step to this node inside a database.
	CountBypassed(rows int64)
	// EachMerged is Each, but passes on all the waiting rows at once, which saves a loader round trips.
	EachMerged(ctx context.Context, use func(*record.Batch) error) error
}

// SpecialValueSource is a source that rejects special values, such as an infinite date, unless its rows go straight to the engine.
type SpecialValueSource interface {
	// AllowSpecialValues is called before Prepare.
	AllowSpecialValues()
}

// SpecialValueTaker is a step that can be given special values. The engine rejects each row that would bring one to any other.
type SpecialValueTaker interface {
	// TakesSpecialValues is asked after Prepare. A step that passes the column on must keep the SpecialValues of its Source.
	TakesSpecialValues(port string, input record.Schema, column int) bool
}

// RehearsalSession is every session of a rehearsal.
type RehearsalSession interface {
	connectors.DryRunSession
	// Runs tells whether Exec really runs a statement.
	Runs(statement string) bool
}

// Of returns a node's privileged side.
func Of(node components.Node) Node { return node.(Node) }
