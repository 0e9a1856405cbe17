package builtinapi

import (
	"context"
	"encoding/json"
	"io"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/download"
)

// SourceRunner is the part of a Node that lets its step read through another component.
type SourceRunner interface {
	// RunSource takes a source's step through its whole life, from Prepare to Close.
	RunSource(ctx context.Context, source NestedSource) error
	// Resolve returns what one of another component's properties stands for, as its step would get it.
	Resolve(componentType, property string, written json.RawMessage) (json.RawMessage, error)
}

// NestedSource is a source component that a step runs as a part of its own work.
// The source logs as that step's node. Its rows and rejects go to the Sink, and its progress and variables are dropped.
type NestedSource struct {
	Type       string
	Properties map[string]json.RawMessage // as a script would have them
	Sink       SourceSink
	// TargetConnection is the one that the step writes through. The source shares the transaction only if it reads the same
	// database. Any other gets a read-only session, since joining the transaction would lock it for writing.
	TargetConnection string
	// Listing is handed to a source that is a ListedFileReader.
	Listing FileListing
}

// SourceSink takes what a NestedSource gives.
type SourceSink interface {
	// Begin is given the source's columns, before any row.
	Begin(schema record.Schema) error
	// Rows may change the batch, but must not keep it.
	Rows(ctx context.Context, batch *record.Batch) error

	// The rest stand for the Node's methods of the same names.
	Reject(reject record.Reject, reason error) error
	RejectRow(batch *record.Batch, row int, field string, reason error) error
	RecordFile(file components.InputFile)
	OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Scan, error)
}

// FileListing is what a step has learned about a file by listing its folder.
type FileListing struct {
	// Partitions are the key=value folders that the step's wildcard matched.
	Partitions []wildcard.Partition
	// Cache, for a file in a store, gives the version that was listed. The step closes it.
	Cache *download.Cache
	// Contents, if set, is a file that the step has made itself. The path is then only its name.
	Contents *io.SectionReader
	// EarlierKeys are keys that the source's JSON or XML records have had before. Each is a column, even if no record has it now.
	EarlierKeys []string
}

// ListedFileReader is a source that can read one file which another step has listed.
type ListedFileReader interface {
	// UseListing is called before Prepare.
	UseListing(listing FileListing)
}
