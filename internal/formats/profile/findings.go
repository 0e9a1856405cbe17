package profile

import (
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Findings is how a file is read: what its options say and, where they are open, what the file showed.
// A field that does not apply to its format, or is not known, is empty.
type Findings struct {
	Format      string        `json:"format"`
	Encoding    string        `json:"encoding,omitempty"`
	Delimiter   string        `json:"delimiter,omitempty"`
	HeaderLine  int64         `json:"header_line,omitempty"` // 0 if it has no header
	Sheet       string        `json:"sheet,omitempty"`
	Sheets      []string      `json:"sheets,omitempty"`
	DateOrder   string        `json:"date_order,omitempty"`   // dmy, mdy or Mixed
	DecimalMark string        `json:"decimal_mark,omitempty"` // a point, a comma or Mixed
	Columns     []FoundColumn `json:"columns"`
	Questions   []Question    `json:"questions,omitempty"`
}

// Mixed stands for a convention that differs from column to column.
const Mixed = "mixed"

// FoundColumn is one of a file's columns.
type FoundColumn struct {
	Original string      `json:"original"` // as the file has it, or column_1 and so on
	Name     string      `json:"name"`     // empty if it is left out
	Type     record.Type `json:"type"`
	// Doubt says why it is text, although its values look like another type.
	Doubt string `json:"doubt,omitempty"`
	// ChangedCode describes a value such as 01234, whose spelling the type that the user gave would lose.
	ChangedCode string `json:"changed_code,omitempty"`
}

// Question is what a file leaves open without stopping a run. Until it is answered, rows are rejected or a column is text.
type Question struct {
	Property string           `json:"property"` // that the answers set
	Text     string           `json:"text"`
	Answers  []errcode.Answer `json:"answers"`
}
