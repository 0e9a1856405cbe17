package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/formats/profile"
)

// FileExaminer is a source that can show its input as it is, and describe its values.
type FileExaminer interface {
	// FirstLines needs no Prepare.
	FirstLines(ctx context.Context, node components.Node, count int) ([]string, error)
	// Profile describes the columns over the first rows or, with a limit of 0, over all. It comes after Prepare.
	Profile(ctx context.Context, limit int) (profile.Profile, error)
	// Findings says how the input is read. It comes after Prepare, even one that has failed.
	Findings() profile.Findings
	// AskEncoding returns nil unless the input looks like text in another encoding. It comes after Prepare.
	AskEncoding(ctx context.Context) *profile.Question
	// LeftOut counts the lines that were no data, such as titles and totals. It comes after Run.
	LeftOut() int64
}

// TableExaminer is a target that can tell, after Prepare and without writing, which rows its table would refuse.
type TableExaminer interface {
	// ExistingTable returns nil if the table is yet to be created.
	ExistingTable() *connectors.Table
	// KeyOf returns the input columns that fill the table's key, and whether a row overwrites an earlier one of its key.
	KeyOf(input record.Schema) (columns []int, overwrites bool)
	// CheckRows rejects the rows that the table's columns would refuse, and drops them from the batch.
	CheckRows(node components.Node, batch *record.Batch) error
}
