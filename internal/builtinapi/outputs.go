package builtinapi

import (
	"context"
	"io"

	"stevedore/connectors"
)

// OutputWriter is the part of a Node for outputs that CreateFile cannot make: many files of one node, and one file of many nodes.
type OutputWriter interface {
	// CreateSplitFile opens a file whose path the rows have chosen, unless the run has another use for that path.
	// Once closed, it waits for the commit without a descriptor of its own.
	CreateSplitFile(file OutputFile) (io.WriteCloser, error)
	// AddSheet writes a workbook anew, with one sheet more than the run has put in it so far.
	AddSheet(ctx context.Context, file OutputFile, name string, write WorkbookFunc) error
}

// OutputFile is a file on this machine, or in a store.
type OutputFile struct {
	Path       string
	Store      connectors.Store // nil for a file on this machine
	Connection string           // of the store
	IsSplit    bool             // the rows have chosen the path
}

// Sheet is one sheet of a workbook. Its Checksum finds it in the earlier workbook, and is empty for the sheet that is being added.
type Sheet struct {
	Name     string
	Checksum string
}

// WorkbookFunc writes a workbook of these sheets, and returns the checksum of the new one.
// earlier is the workbook that has the others, and nil if there are none.
type WorkbookFunc func(out io.Writer, sheets []Sheet, earlier io.Reader) (checksum string, err error)

// FileTarget is a Step that writes its rows to the files of one path.
type FileTarget interface {
	// Output is asked as PathUser's Paths is.
	Output() PathUse
}
