// Package formats is what every file format has in common: a Reader gives rows
// of text cells, and a Writer takes batches. Each format is a sub-package, and
// locale turns the cells into typed values.
package formats

import "stevedore/connectors/record"

// The limits of every reader.
const (
	MaxRowBytes = 32 << 20
	MaxColumns  = 16_384
	MaxNesting  = 200
)

// Form is what a file says about a cell's text.
type Form uint8

// The forms.
const (
	Written  Form = iota // free text, as a person or a program wrote it
	Number               // with a decimal point and no grouping, whatever the rest of the column has
	DateTime             // a date or time that is stored as one, in ISO 8601
	Nested               // a JSON object or array
	Hex                  // bytes, as \x and hex digits
	Broken               // no value, such as #N/A; its row has a Fault
)

// Cell is one field of a row, as text.
type Cell struct {
	Text []byte
	// Quoted says that the text is meant as it stands: it is not NULL, even if empty.
	Quoted     bool
	Form       Form
	Start, End int // where it stands in the row's Raw
}

// Row is one record of a file. It is valid until the next is read.
type Row struct {
	Line  int64 // where it starts
	Raw   []byte
	Cells []Cell // one for each column, unless there is a Fault
	// Fault is why the row must be rejected. FaultCell is the cell to blame, or -1.
	Fault     error
	FaultCell int
	// AfterBlank says that a blank row was skipped just before it.
	AfterBlank bool
}

// Fail gives the row a Fault, unless it has one.
func (r *Row) Fail(cell int, fault error) {
	if r.Fault == nil {
		r.Fault, r.FaultCell = fault, cell
	}
}

// Head is what is known of a file before its rows are read.
type Head struct {
	Names []string      // as the file has them; blank where it has none
	Types []record.Type // nil unless the file declares them
	// The cells of the lines that were taken as titles, and of those that the names are from.
	Titles, HeaderRows [][]string
	Notes              []string // what was decided about the file, for the log
	HeaderLine         int64    // where the header starts, or 0

	// Of a workbook: the sheet that is read, and all that it has.
	Sheet  string
	Sheets []string
}

// RowSplitter splits one row's raw text into cells, away from its file.
type RowSplitter interface {
	SplitRow(raw []byte) *Row
}

// Reader gives a file's rows.
type Reader interface {
	// Next returns io.EOF after the last row.
	Next() (*Row, error)
	// Omitted returns what has been left out so far, which a Sink may add to.
	Omitted() *Omissions
}

// Writer writes batches of one schema.
type Writer interface {
	// Write passes each row that the format cannot hold to refuse, and stops if that returns an error.
	Write(batch *record.Batch, refuse func(row, column int, reason error) error) error
	// Close completes the file's contents.
	Close() error
}
