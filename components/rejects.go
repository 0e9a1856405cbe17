package components

import (
	"context"

	"stevedore/connectors/record"
)

// This file has the optional interfaces of a Step that concern rejected rows.

// OwnErrorRule is a target with a rule of its own in place of the error policy.
type OwnErrorRule interface {
	// ErrorRule is asked once the properties are set.
	ErrorRule() ErrorRule
}

// ErrorRule governs the rows rejected on the way to a target. The zero value keeps them all, with no limit.
type ErrorRule struct {
	// Stop, if set, makes the first reject fail the stage. It is the sentence that follows the reject in the message.
	Stop    string
	Discard bool
	// GiveUpAfter, if set, is the number of rejects past which the target stops loading. Bad rows upstream then count as unattempted.
	GiveUpAfter *int64
}

// RejectObserver is a target that sees each reject on the way to it, one at a time. An error fails the stage.
type RejectObserver interface {
	ObserveReject(reject record.Reject) error
}

// RejectParser is a source that can read its own rejects again, with its present properties and without its input. Prepare is not called.
type RejectParser interface {
	// ReplaySchema returns the schema that it would give now, from the one that it gave then.
	// It has the same columns, perhaps of other types.
	ReplaySchema(node Node, then record.Schema) (record.Schema, error)
	// ParseReject adds a reject's row to the batch, or rejects it again.
	ParseReject(node Node, batch *record.Batch, reject record.Reject) error
}

// RawSplitter is a source whose rows can be made again from their raw text. A row that a later node rejects can then be
// replayed from the source, through nodes that have been corrected since.
type RawSplitter interface {
	// RawLayouts returns what SplitRaw needs, in a form of its own, for each Origin.File. It is asked after Prepare, and after Run.
	RawLayouts() map[string]string
	// SplitRaw takes a reject that has only its origin and raw text, and returns it as the source itself would have rejected it.
	// Row stays nil if the text cannot be split. Prepare is not called, but ReplaySchema is if the source has it.
	SplitRaw(reject record.Reject, layout string) (record.Reject, error)
}

// RowNamer is a RawSplitter whose rows have keys. It is asked on a step with no properties, from any goroutine.
type RowNamer interface {
	// RowKey returns the Key of a reject, or nothing.
	RowKey(raw, layout string) string
}

// FieldLocator is a source that can point to a field in the raw text of one of its rows.
type FieldLocator interface {
	LocateField(reject record.Reject) (mark [2]int, ok bool)
}

// RejectExplainer is a Step that can fetch more about one of its rejects, long after the run. Prepare is not called first.
type RejectExplainer interface {
	ExplainReject(ctx context.Context, node Node, reject record.Reject) (*record.Batch, error)
}
