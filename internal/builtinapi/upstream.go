package builtinapi

import "stevedore/connectors/record"

// UpstreamInspector is the part of a Node that knows what happens to rows on their way to it.
type UpstreamInspector interface {
	// MissingRows says why some of the sources' rows may not reach the node, rejects apart. It is "" if all do.
	// Some reasons are known only once the input has been read.
	MissingRows() string
	// RejectedEarlier counts the rows that earlier stages rejected on their way here. A RejectObserver sees none of them.
	RejectedEarlier() int64
	// ColumnInRejects returns where one node's rejects have the value that a column of the inlet "in" would have had, or -1.
	ColumnInRejects(nodePath, column string) int
}

// PartialSource is a source that may read only some of its rows. It is asked once the properties are set.
type PartialSource interface {
	// ReadsOnlySome returns the property that chooses the rows, or "".
	ReadsOnlySome() string
}

// IncompleteSource is a source that may leave out a file which it has found. It is asked after Prepare.
type IncompleteSource interface {
	// UnreadFile says which file it leaves out and why, or is "".
	UnreadFile() string
}

// ColumnPasser is a step that passes some columns on unchanged, though its Spec does not say KeepsColumns.
type ColumnPasser interface {
	// PassedColumn returns the column of the input that one of the output is, or -1. It is asked after Prepare.
	PassedColumn(input record.Schema, output int) int
}
