// Package watermark records how far a table has been read into one target, so that the next run loads only new rows.
//
// A mark has a floor: every row below that value has been dealt with, and none can still commit there. From the floor up,
// and for the rows with no value, the mark has a fingerprint of each row. A run reads those rows again, and takes
// the ones that have no fingerprint. That is how a tie, a late commit and a value from the future all arrive once.
//
// What a project stores:
//
//   - Mark: the greatest value that was read, and the floor.
//   - Fingerprint: digests of one row's identity and contents. A Fingerprinter makes them.
//   - Feed: one flow of rows from a source to a target, with its Mark.
//   - Dataset: a feed's source or target, which is a table, a query or a file.
//   - Location: the server, database or folder in which a Dataset is.
//   - Delivery: rows that a run handed on in a file or a work table, and the Consumers that have yet to use them.
//
// What one run works with, in this order:
//
//   - Request: the source's description of itself, by which the engine looks for its feeds.
//   - Match: which stored feed, if any, a feed continues.
//   - Scan: the run's one pass over the source, for all its targets.
//   - Cursor: where the Scan starts for the targets that have had the same rows.
//   - Comparison: finds the new rows among those that are read again, given the RelativePosition of each to the mark.
//
// Projects store these types as JSON, so a field's tag must not change.
package watermark

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"stevedore/connectors/record"
)

// Mark is stored as JSON, with its fingerprints beside it.
type Mark struct {
	Node   string  `json:"node"`
	Table  string  `json:"table"`
	Column string  `json:"column"`
	Value  *string `json:"value"` // the greatest that was read, and is not in the future; nil if there was none
	// Ties are a format 1 mark's fingerprints, until it next moves.
	Ties     []byte   `json:"ties,omitempty"`
	Progress Progress `json:"progress,omitzero"`
}

// Progress is the part of a mark that only a run needs.
type Progress struct {
	// Version is the same for the targets that have had the same rows. It is empty in format 1.
	Version string  `json:"version,omitempty"`
	Floor   *string `json:"floor,omitempty"` // nil is below every value
	// NextFloor becomes the floor once the Transactions that were open when it was chosen have ended.
	NextFloor    *string `json:"next_floor,omitempty"`
	Transactions string  `json:"transactions,omitempty"`

	// Columns are those that the fingerprints cover, and Key those of them that identify a row, if any do.
	Columns []string `json:"columns,omitempty"`
	Key     []string `json:"key,omitempty"`
	// Types are the one that the value is compared in, and then the key's.
	Types []record.Type `json:"types,omitempty"`

	// Condition is the where or the query as it was sent.
	Condition string `json:"condition,omitempty"`
	// ConditionDigest is a digest that changes whenever the condition could take in other rows below the floor.
	ConditionDigest string `json:"reach,omitempty"`
	// Start is the value from which Read API's first run asked for records. It is empty if that asked for all.
	Start string `json:"start,omitempty"`
}

// Floor returns the least value that the next run reads, or nil.
func (m Mark) Floor() *string {
	if m.Progress.Version == "" {
		return m.Value
	}
	return m.Progress.Floor
}

// From returns the mark of a target that needs the rows from a value on. It keeps the fingerprints of the rows that have none.
func (m Mark) From(value string) Mark {
	old := m.Progress
	m.Value, m.Ties = &value, nil
	m.Progress = Progress{Version: rand.Text(), Floor: &value, Columns: old.Columns, Key: old.Key, Types: old.Types}
	return m
}

// FillFrom gives a mark that has no columns yet the source, columns and key of the next one.
func (m *Mark) FillFrom(next Mark) {
	if m.Progress.Columns != nil {
		return
	}

	m.Node = next.Node
	m.Table = next.Table
	m.Column = next.Column
	m.Progress.Columns = next.Progress.Columns
	m.Progress.Key = next.Progress.Key
}

// IsReset tells whether the mark is as From left it.
func (m Mark) IsReset() bool {
	return m.Value != nil && m.Progress.Version != "" && m.Progress.ConditionDigest == ""
}

// Digest returns a short hash of some texts.
func Digest(texts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}
