package workspace

import (
	"cmp"

	"stevedore/connectors/record"
	"stevedore/internal/atomicfile"
	"stevedore/internal/engine"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/output"
	"stevedore/internal/formats/workbook"
	"stevedore/internal/spool"
	"stevedore/projectstore"
)

// RejectFile writes error data as CSV, JSON Lines or a workbook, by the path's ending.
// It gathers the rows first, since a stage that is tried again takes its rejects back.
type RejectFile struct {
	file    *atomicfile.File
	format  string
	pending *record.Batch
	added   int64
	queue   *spool.Queue
}

// NewRejectFile starts a file, which Close puts in place.
func NewRejectFile(path string) (*RejectFile, error) {
	return newRejectFile(path, engine.ErrorSchema())
}

func newRejectFile(path string, schema record.Schema) (*RejectFile, error) {
	format, err := output.FormatOf(path)
	if err != nil {
		return nil, err
	}
	f := &RejectFile{format: format, pending: record.NewBatch(schema), queue: newRejectQueue(schema)}
	f.file, err = atomicfile.Create(path)
	return f, err
}

func newRejectQueue(schema record.Schema) *spool.Queue {
	const inMemory = 1 << 20
	return spool.New(schema, inMemory, true)
}

// Add appends a reject.
func (f *RejectFile) Add(reject record.Reject) error {
	if f.format == "xlsx" { // whose cells cannot hold every text
		for _, text := range []*string{&reject.File, &reject.Field, &reject.Value, &reject.Reason, &reject.Raw} {
			*text = workbook.Legible(*text)
		}
	}
	const batchBytes = 64 << 10
	f.added++
	if engine.AppendErrorRow(f.pending, reject); f.pending.Size() < batchBytes {
		return nil
	}
	return f.flush()
}

func (f *RejectFile) flush() error {
	defer f.pending.Truncate(0)
	return f.queue.Push(f.pending)
}

// drain passes on the first rows, and drops the rest.
func (f *RejectFile) drain(rows int64, use func(*record.Batch) error) error {
	err := f.flush()
	for more := true; more && err == nil && rows > 0; rows -= int64(f.pending.Len()) {
		if more, err = f.queue.Pop(f.pending); more {
			f.pending.Truncate(int(min(rows, int64(f.pending.Len()))))
			err = use(f.pending)
		}
	}
	f.pending.Truncate(0)
	f.queue.Close()
	return err
}

// Retract keeps only the first rejects.
func (f *RejectFile) Retract(kept int64) error {
	shorter := newRejectQueue(f.pending.Schema)
	err := f.drain(kept, shorter.Push)
	f.queue, f.added = shorter, kept
	return err
}

// Discard drops the file, unless Close has put it in place.
func (f *RejectFile) Discard() {
	f.queue.Close()
	f.file.Discard()
}

// Close completes the file.
func (f *RejectFile) Close() error {
	defer f.Discard()
	writer, err := output.NewWriter(f.file, f.file.Path(), f.format, f.pending.Schema, delimited.WriteOptions{Header: true, GuardFormulas: true})
	if err != nil {
		return err
	}
	err = f.drain(f.added, func(batch *record.Batch) error {
		return writer.Write(batch, func(_, _ int, reason error) error { return reason })
	})
	if err := cmp.Or(err, writer.Close()); err != nil {
		return err
	}
	return f.file.Commit()
}

// ExportRejects writes the error data that a query picks to a file, with each reject's id in a last column.
func (w *Workspace) ExportRejects(rejects projectstore.RejectQuery, path string) error {
	file, err := newRejectFile(path, append(engine.ErrorSchema(), record.Field{Name: "id", Type: record.Type{Kind: record.Integer}}))
	if err != nil {
		return err
	}
	defer file.Discard()
	err = w.Project.EachReject(rejects, 0, -1, func(r projectstore.Reject) error {
		file.pending.Columns[len(file.pending.Columns)-1].AppendInt(r.ID)
		return file.Add(r.Reject)
	})
	if err != nil {
		return err
	}
	return file.Close()
}
