// Package watermark is how far a table has been read into one target.
//
// A mark has a floor. Every row below it has been dealt with, and none can still commit there. From the floor up,
// and for the rows with no value, the mark has a fingerprint of each row. A run reads those rows again, and takes
// the ones that have no fingerprint. That is how a tie, a late commit and a value from the future all arrive once.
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

	// Condition is the where or the query as it was sent. Reach changes whenever it could take in other rows below the floor.
	Condition string `json:"condition,omitempty"`
	Reach     string `json:"reach,omitempty"`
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

// IsReset tells whether the mark is as From left it.
func (m Mark) IsReset() bool {
	return m.Value != nil && m.Progress.Version != "" && m.Progress.Reach == ""
}

// Digest stands for some texts.
func Digest(texts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}
