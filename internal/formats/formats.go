// Package formats is what every file format has in common: a Reader gives rows
// of text cells, and a Writer takes batches. Each format is a sub-package, and
// spelling turns the cells into typed values.
package formats

import "stevedore/connectors/record"

// The limits of every reader.
const (
	MaxRowBytes = 32 << 20
	MaxColumns  = 16_384
)

// Cell is one field of a row, as text.
type Cell struct {
	Text []byte
	// Quoted says that the text is meant as it stands: it is not NULL, even if empty.
	Quoted     bool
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
}

// Reader gives a file's rows.
type Reader interface {
	// Next returns io.EOF after the last row.
	Next() (*Row, error)
	// Skipped returns how many rows so far were blank.
	Skipped() int
}

// Writer writes batches of one schema.
type Writer interface {
	// Write passes each row that the format cannot hold to refuse, and stops if that returns an error.
	Write(batch *record.Batch, refuse func(row, column int, reason error) error) error
	// Close completes the file's contents.
	Close() error
}
