// Package spool is a first-in, first-out store of batches that goes to a
// temporary file once it has used its share of memory.
package spool

import (
	"encoding/binary"
	"slices"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/tempfile"
)

// Queue holds batches in order. It is not safe for concurrent use.
type Queue struct {
	schema record.Schema
	budget int
	spill  bool

	memory []*record.Batch // older than everything in the file
	bytes  int

	file            *tempfile.File
	readAt, writeAt int64

	keepsRead bool
	taken     int // of the batches in memory, if they are kept
}

// KeepRead has the queue keep the batches that are taken, for Rewind. Nothing may be pushed once one has been taken.
func (q *Queue) KeepRead() { q.keepsRead = true }

// Rewind gives every batch again.
func (q *Queue) Rewind() { q.taken, q.readAt = 0, 0 }

// New returns an empty queue. Past budget bytes it uses the disk, or fails if spill is off.
func New(schema record.Schema, budget int, spill bool) *Queue {
	return &Queue{schema: schema, budget: budget, spill: spill}
}

// buffers are shared, because a merge reads from many queues, one at a time.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

const headerSize = 8

// Push adds a copy of the batch.
func (q *Queue) Push(batch *record.Batch) error {
	if batch.Len() == 0 {
		return nil
	}

	if q.readAt == q.writeAt && q.bytes+batch.Size() <= q.budget {
		kept := record.NewBatch(q.schema)
		kept.AppendAll(batch)
		q.memory = append(q.memory, kept)
		q.bytes += kept.Size()
		return nil
	}

	if !q.spill {
		return errcode.MemoryLimit.Errorf(
			"the rows need more than this node's %d MB of memory; turn mass_data on, or raise the script's memory_mb", q.budget>>20)
	}

	if err := q.write(batch); err != nil {
		return errcode.SpillFailed.Errorf("cannot keep rows in the temporary folder (set TMPDIR to use another): %w", err)
	}

	return nil
}

func (q *Queue) write(batch *record.Batch) (err error) {
	if q.file == nil {
		q.file, err = tempfile.New("spool")
		if err != nil {
			return err
		}
	}

	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = append((*buffer)[:0], make([]byte, headerSize)...)
	*buffer, err = batch.AppendBinary(*buffer)
	if err != nil {
		return err
	}

	binary.LittleEndian.PutUint64(*buffer, uint64(len(*buffer)-headerSize))
	written, err := q.file.WriteAt(*buffer, q.writeAt)
	q.writeAt += int64(written)
	return err
}

// Empty tells whether every batch has been taken.
func (q *Queue) Empty() bool { return len(q.memory) == q.taken && q.readAt == q.writeAt }

// Pop replaces the contents of into with the oldest batch. It returns false if there is none.
func (q *Queue) Pop(into *record.Batch) (bool, error) {
	switch {
	case q.Empty():
		return false, nil
	case q.keepsRead && q.taken < len(q.memory):
		into.Truncate(0)
		into.AppendAll(q.memory[q.taken])
		q.taken++
		return true, nil
	case !q.keepsRead && len(q.memory) > 0:
		*into, q.memory[0] = *q.memory[0], nil
		q.memory = q.memory[1:]
		q.bytes -= into.Size()
		return true, nil
	}

	if err := q.read(into); err != nil {
		return false, errcode.SpillFailed.Errorf("cannot read rows back from the temporary folder: %w", err)
	}

	return true, nil
}

func (q *Queue) read(into *record.Batch) error {
	var header [headerSize]byte
	if _, err := q.file.ReadAt(header[:], q.readAt); err != nil {
		return err
	}

	size := int(binary.LittleEndian.Uint64(header[:]))
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	if _, err := q.file.ReadAt(*buffer, q.readAt+headerSize); err != nil {
		return err
	}

	q.readAt += int64(headerSize + size)
	if q.readAt == q.writeAt && !q.keepsRead {
		q.readAt, q.writeAt = 0, 0
	}

	return into.UnmarshalBinary(*buffer)
}

// Close drops whatever is left.
func (q *Queue) Close() {
	if q.file != nil {
		_ = q.file.Close()
	}
	*q = Queue{schema: q.schema, budget: q.budget, spill: q.spill}
}
