package errordata

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/engine"
	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/writers"
	"stevedore/internal/formats/xlsx"
	"stevedore/internal/spill/spool"
)

// File writes error data as CSV, JSON Lines or a workbook, by the path's ending.
// It gathers the rows first, since a stage that is tried again takes its rejects back.
//
// A run saves it before each commit. CSV and JSON Lines grow at their end. The other formats can only be
// written whole, which is done each time the rows have doubled; in between, new rows go to an overflow file.
type File struct {
	path, format string
	pending      *record.Batch
	all          *spool.Queue
	unsaved      *spool.Queue // the rows that Save can append

	added, saved int64
	inFile       int64 // of the saved rows, those that are not in the overflow file
	// canAppend says that the files hold the first saved rows, and nothing else.
	canAppend bool
}

// NewFile checks that the file can be written. It leaves an older one alone until Save or Close.
func NewFile(path string) (*File, error) {
	return newFile(path, engine.ErrorSchema())
}

func newFile(path string, schema record.Schema) (*File, error) {
	format, err := writers.FormatOf(path)
	if err != nil {
		return nil, err
	}
	if err := atomicfile.Check(path); err != nil {
		return nil, err
	}

	f := &File{path: path, format: format}
	f.start(schema)
	return f, nil
}

func (f *File) start(schema record.Schema) {
	f.pending = record.NewBatch(schema)
	f.all = newRejectQueue(schema)
	f.unsaved = newRejectQueue(schema)
	f.canAppend = false
}

func newRejectQueue(schema record.Schema) *spool.Queue {
	const inMemory = 1 << 20
	queue := spool.New(schema, inMemory, true)
	queue.KeepRead()
	return queue
}

// Add appends a reject. If the first has a key, the file gets a last column for keys.
func (f *File) Add(reject record.Reject) error {
	hasKeys := f.pending.Schema.Index(keyColumn) >= 0
	if !hasKeys && reject.Key != "" && f.added == 0 {
		f.Discard()
		f.start(append(engine.ErrorSchema(), record.Field{Name: keyColumn}))
		hasKeys = true
	}

	switch {
	case !hasKeys:
		return f.add(reject, nil)
	case reject.Key == "":
		return f.add(reject, []*string{nil})
	}

	return f.add(reject, []*string{&reject.Key})
}

// add takes the values of the columns that follow those of an errors port.
func (f *File) add(reject record.Reject, more []*string) error {
	legible := func(text string) string { return text }
	if f.format == formats.Excel { // whose cells cannot hold every text
		legible = xlsx.Legible
	}

	columns := f.pending.Columns[len(f.pending.Columns)-len(more):]
	for i, text := range more {
		if text == nil {
			columns[i].AppendNull()
		} else if columns[i].Type.Kind == record.Text {
			columns[i].AppendBytes([]byte(legible(*text)))
		} else if err := columns[i].AppendText([]byte(*text)); err != nil {
			return err
		}
	}

	for _, text := range []*string{&reject.File, &reject.Field, &reject.Value, &reject.Reason, &reject.Raw} {
		*text = legible(*text)
	}

	const batchBytes = 64 << 10
	f.added++
	engine.AppendErrorRow(f.pending, reject)
	if f.pending.Size() < batchBytes {
		return nil
	}
	return f.flush()
}

// flush keeps the pending rows if it fails, so that the file is never written without them.
func (f *File) flush() error {
	if err := f.all.Push(f.pending); err != nil {
		return err
	}
	if f.canAppend && f.unsaved.Push(f.pending) != nil {
		f.canAppend = false
	}
	f.pending.Truncate(0)
	return nil
}

// eachBatch passes on a queue's rows, and leaves them in it.
func (f *File) eachBatch(queue *spool.Queue, use func(*record.Batch) error) error {
	defer queue.Rewind()
	batch := record.NewBatch(f.pending.Schema)
	for {
		more, err := queue.Pop(batch)
		if !more || err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// Retract keeps only the first rejects.
func (f *File) Retract(kept int64) error {
	if kept == f.added {
		return nil
	}
	if err := f.flush(); err != nil {
		return err
	}

	shorter := newRejectQueue(f.pending.Schema)
	left := kept
	err := f.eachBatch(f.all, func(batch *record.Batch) error {
		batch.Truncate(int(min(left, int64(batch.Len()))))
		left -= int64(batch.Len())
		return shorter.Push(batch)
	})
	if err != nil {
		shorter.Close()
		return err
	}

	f.all.Close()
	f.all = shorter
	f.added = kept
	f.canAppend = false
	return nil
}

// Save makes the rejects so far durable, and puts the file in place if there are any.
func (f *File) Save(ctx context.Context) error {
	if f.added == f.saved && (f.canAppend || f.added == 0) {
		return nil
	}
	if err := f.flush(); err != nil {
		return err
	}

	const sheetRows = 1 << 20 // past that a workbook cannot be written, which must be known before the commit
	hasDoubled := f.added >= 2*f.inFile
	overfillsSheet := f.format == formats.Excel && f.added >= sheetRows
	switch {
	case f.canAppend && f.growsAtEnd():
		return f.appendTo(ctx, f.path, f.format)
	case f.canAppend && !hasDoubled && !overfillsSheet:
		return f.appendTo(ctx, f.overflowPath(), formats.CSV)
	}

	return f.rewrite(ctx)
}

func (f *File) growsAtEnd() bool {
	return f.format == formats.CSV || f.format == formats.JSONLines
}

// overflowPath is hidden, so that no wildcard finds it.
func (f *File) overflowPath() string {
	dir, name := filepath.Split(f.path)
	return dir + "." + name + ".rest.csv"
}

func (f *File) appendTo(ctx context.Context, path, format string) error {
	startsOverflow := path != f.path && f.saved == f.inFile
	f.canAppend = false // until it has worked
	err := atomicfile.Append(path, startsOverflow, func(out io.Writer) error {
		return f.write(ctx, out, path, format, startsOverflow, f.unsaved)
	})
	if err != nil {
		return err
	}
	if path == f.path {
		f.inFile = f.added
	}

	f.markSaved()
	return nil
}

func (f *File) rewrite(ctx context.Context) error {
	file, err := atomicfile.Create(f.path)
	if err != nil {
		return err
	}
	defer file.Discard()

	if err := f.write(ctx, file, f.path, f.format, true, f.all); err != nil {
		return err
	}
	if err := file.CommitDurably(); err != nil {
		return err
	}
	if f.inFile < f.saved {
		_ = os.Remove(f.overflowPath()) // its rows are in the file now
	}

	f.inFile = f.added
	f.markSaved()
	return nil
}

func (f *File) markSaved() {
	f.unsaved.Close()
	f.unsaved = newRejectQueue(f.pending.Schema)
	f.saved = f.added
	f.canAppend = true
}

func (f *File) write(ctx context.Context, out io.Writer, path, format string, header bool, rows *spool.Queue) error {
	options := delimited.WriteOptions{Header: header, GuardFormulas: true}
	writer, err := writers.NewWriter(formats.Cancellable(ctx, out), path, format, f.pending.Schema, options)
	if err != nil {
		return err
	}

	err = f.eachBatch(rows, func(batch *record.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return writer.Write(batch, func(_, _ int, reason error) error {
			return errcode.FileUnwritable.Errorf("cannot write %s: %w", path, reason)
		})
	})
	closeErr := writer.Close()
	return cmp.Or(err, closeErr)
}

// Discard drops the rows that have not been saved.
func (f *File) Discard() {
	f.all.Close()
	f.unsaved.Close()
}

// Close completes the file, even with no row in it.
func (f *File) Close(ctx context.Context) error {
	defer f.Discard()
	if f.canAppend && (f.growsAtEnd() || f.inFile == f.added) {
		return f.explain(f.Save(ctx))
	}
	if err := f.flush(); err != nil {
		return f.explain(err)
	}
	return f.explain(f.rewrite(ctx))
}

// explain says where the saved rows are, after a failure to complete the file.
func (f *File) explain(err error) error {
	switch {
	case err == nil, f.saved == 0:
		return err
	case f.inFile < f.saved:
		return fmt.Errorf("%w; the rejects of the work that was committed are in %s and %s", err, f.path, f.overflowPath())
	}
	return fmt.Errorf("%w; the rejects of the work that was committed are in %s", err, f.path)
}
