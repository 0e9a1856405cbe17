// Package survey gathers what a load of a file would come to: how the file is read, and which rows would be rejected.
package survey

import (
	"cmp"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/formats/profile"
)

// Report is a survey, as far as it has got.
type Report struct {
	profile.Findings
	// Table is nil if the survey had no target.
	Table *Table `json:"table,omitempty"`

	Rows     int64    `json:"rows"`
	Rejected int64    `json:"rejected"`
	Reasons  []Reason `json:"reasons"` // the commonest first
	// Overwritten counts the rows that an upsert would write over with a later row of the same key.
	Overwritten int64 `json:"overwritten"`
	// LeftOut counts the lines that are no data, such as titles and totals.
	LeftOut int64 `json:"left_out"`

	First []Row `json:"-"`
	// Progress is the share of the input that has been read, from 0 to 1.
	Progress float64 `json:"-"`
}

// Table is what is known of the target.
type Table struct {
	Exists bool `json:"exists"`
	// Columns and Key are those of a table that exists.
	Columns record.Schema `json:"columns,omitempty"`
	Key     []string      `json:"key,omitempty"`
	// SQL would create it, or add the columns that it lacks.
	SQL string `json:"sql,omitempty"`
	// Err is why the load could not start.
	Err error `json:"-"`
	// Unreached says that Err came before the table could be looked at.
	Unreached bool `json:"-"`
}

// Reason is the rows that would be rejected for one fault of one column, or of the whole row.
type Reason struct {
	Column   string    `json:"column"`
	Code     string    `json:"code"`
	Text     string    `json:"reason"` // as the first of them has it
	Rows     int64     `json:"rows"`
	Examples []Example `json:"examples"` // the first of them
	// Varied says that their values are not all the same text.
	Varied bool `json:"-"`
}

// Example is one row of a Reason. Its Value is the whole row if the Reason has no column.
type Example struct {
	profile.Example
	Reason string `json:"reason"`
}

// Row is one of the file's first rows.
type Row struct {
	Line   int64
	Values []*string // nil if the row could not be split into its columns
	// Reject is set if it would be rejected.
	Reject *record.Reject
}

// FirstRows is how many rows a Report shows, and MostExamples how many of each Reason.
const FirstRows, MostExamples = 100, 50

func commonestFirst(reasons []Reason) []Reason {
	sorted := append([]Reason{}, reasons...)
	slices.SortStableFunc(sorted, func(a, b Reason) int { return cmp.Compare(b.Rows, a.Rows) })
	return sorted
}
