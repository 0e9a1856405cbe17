package workspace

import (
	"cmp"

	"stevedore/connectors/record"
	"stevedore/internal/atomicfile"
	"stevedore/internal/engine"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/output"
	"stevedore/internal/formats/workbook"
)

// RejectFile writes error data as CSV, JSON Lines or a workbook, by the path's ending.
type RejectFile struct {
	file    *atomicfile.File
	writer  formats.Writer
	pending *record.Batch
	// forCells is set for a workbook, whose cells cannot hold every text.
	forCells bool
}

// NewRejectFile starts a file, which Close puts in place.
func NewRejectFile(path string) (*RejectFile, error) {
	format, err := output.FormatOf(path)
	if err != nil {
		return nil, err
	}
	f := &RejectFile{pending: record.NewBatch(engine.ErrorSchema()), forCells: format == "xlsx"}
	if f.file, err = atomicfile.Create(path); err != nil {
		return nil, err
	}
	if f.writer, err = output.NewWriter(f.file, path, format, f.pending.Schema, delimited.WriteOptions{Header: true, GuardFormulas: true}); err != nil {
		f.file.Discard()
		return nil, err
	}
	return f, nil
}

// Add appends a reject.
func (f *RejectFile) Add(reject record.Reject) error {
	if f.forCells {
		for _, text := range []*string{&reject.File, &reject.Field, &reject.Value, &reject.Reason, &reject.Raw} {
			*text = workbook.Legible(*text)
		}
	}
	const batchBytes = 64 << 10
	if engine.AppendErrorRow(f.pending, reject); f.pending.Size() < batchBytes {
		return nil
	}
	return f.Flush()
}

// Flush writes the rejects so far.
func (f *RejectFile) Flush() error {
	defer f.pending.Truncate(0)
	return f.writer.Write(f.pending, func(_, _ int, reason error) error { return reason })
}

// Discard drops the file, unless Close has put it in place.
func (f *RejectFile) Discard() { f.file.Discard() }

// Close completes the file.
func (f *RejectFile) Close() error {
	defer f.file.Discard()
	if err := cmp.Or(f.Flush(), f.writer.Close()); err != nil {
		return err
	}
	return f.file.Commit()
}
