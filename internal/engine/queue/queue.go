// Package queue carries batches of rows from one goroutine to another, in bounded memory.
//
// A full queue blocks its sender, unless the receiver is waiting on another of its queues: then it spills to disk.
// Every cycle of waits in a graph without loops passes through such a receiver, so no script can hang.
package queue

import (
	"cmp"
	"context"
	"sync"

	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

const (
	defaultLimit = 2 << 20
	// spillingLimit is the most that a queue keeps in memory, beyond its limit, when it may use the disk.
	spillingLimit = 4 << 20
)

// Receiver is the lock that the queues into one node share, so that each can see which one the node waits on.
type Receiver struct {
	mu       sync.Mutex
	changed  *sync.Cond
	awaiting *Queue
}

// NewReceiver returns a receiver with no queues.
func NewReceiver() *Receiver {
	r := &Receiver{}
	r.changed = sync.NewCond(&r.mu)
	return r
}

// Wake has every waiting Push and Next look at its context again. Call it when that is cancelled.
func (r *Receiver) Wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed.Broadcast()
}

// NewQueue adds a queue whose sender waits once it has limit bytes; 0 is the default. A queue always takes one batch.
// A held queue never blocks its sender, and can be read more than once.
func (r *Receiver) NewQueue(limit int, held bool) *Queue {
	return &Queue{receiver: r, limit: cmp.Or(limit, defaultLimit), held: held}
}

// Queue is the batches on one link. It has one sender and one reader.
type Queue struct {
	receiver *Receiver
	limit    int
	held     bool
	schema   record.Schema

	// The receiver's lock guards the rest while rows move.
	ready    []*record.Batch
	bytes    int             // of those that are ready
	free     []*record.Batch // for reuse
	overflow *spool.Queue    // newer than all that is ready
	closed   bool
}

// Open readies the queue for rows. Beyond its limit it keeps budget bytes in memory, and then spills or fails.
func (q *Queue) Open(schema record.Schema, budget int, spills bool) {
	if spills {
		budget = min(budget, spillingLimit)
	}
	q.schema = schema
	q.overflow = spool.New(schema, budget, spills)
	if q.held {
		q.overflow.KeepRead()
	}
}

// IsOpen tells whether the schema is known.
func (q *Queue) IsOpen() bool { return q.overflow != nil }

// Schema returns the schema that Open was given.
func (q *Queue) Schema() record.Schema { return q.schema }

// IsHeld tells whether the rows are kept until a later stage reads them.
func (q *Queue) IsHeld() bool { return q.held }

// Stream makes a held queue pass its rows on as they come. No row may have been pushed.
func (q *Queue) Stream() { q.held = false }

// Push queues a copy of a batch.
func (q *Queue) Push(ctx context.Context, batch *record.Batch) error {
	return q.push(ctx, batch, func(slot *record.Batch) { slot.AppendAll(batch) })
}

// Move is Push, but may swap the rows out of the batch, which saves the copy. The caller must empty the batch afterwards.
func (q *Queue) Move(ctx context.Context, batch *record.Batch) error {
	return q.push(ctx, batch, func(slot *record.Batch) {
		*slot, *batch = *batch, *slot
		slot.Schema = q.schema
		for i, field := range q.schema {
			slot.Columns[i].Type = field.Type
		}
	})
}

func (q *Queue) push(ctx context.Context, batch *record.Batch, fill func(slot *record.Batch)) error {
	r := q.receiver
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Broadcast()

	for q.held || q.bytes >= q.limit || !q.overflow.Empty() {
		waitsOnAnother := r.awaiting != nil && r.awaiting != q
		if q.held || waitsOnAnother {
			return q.overflow.Push(batch)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.changed.Wait()
	}

	slot := q.emptyBatch()
	fill(slot)
	q.ready = append(q.ready, slot)
	q.bytes += slot.Size()
	return nil
}

func (q *Queue) emptyBatch() *record.Batch {
	if len(q.free) == 0 {
		return record.NewBatch(q.schema)
	}
	last := len(q.free) - 1
	batch := q.free[last]
	q.free = q.free[:last]
	batch.Truncate(0)
	return batch
}

// Next takes back the previous batch for reuse, and waits for another. It returns nil at the end.
func (q *Queue) Next(ctx context.Context, previous *record.Batch) (*record.Batch, error) {
	r := q.receiver
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Broadcast()

	if previous != nil {
		q.free = append(q.free, previous)
	}

	for len(q.ready) == 0 && q.overflow.Empty() && !q.closed && ctx.Err() == nil {
		if r.awaiting != q {
			r.awaiting = q
			r.changed.Broadcast()
		}
		r.changed.Wait()
	}

	r.awaiting = nil

	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(q.ready) > 0:
		batch := q.ready[0]
		q.ready = q.ready[1:]
		q.bytes -= batch.Size()
		return batch, nil
	case q.overflow.Empty():
		return nil, nil
	}

	batch := q.emptyBatch()
	_, err := q.overflow.Pop(batch)
	return batch, err
}

// MergeReady fills a batch with the first and all that are ready. It returns false if they are too few to be worth the copy.
func (q *Queue) MergeReady(merged, first *record.Batch) bool {
	r := q.receiver
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(q.ready) < 2 {
		return false
	}

	merged.Truncate(0)
	merged.AppendAll(first)
	for _, batch := range q.ready {
		merged.AppendAll(batch)
	}

	q.free = append(q.free, q.ready...)
	q.ready = nil
	q.bytes = 0
	r.changed.Broadcast()
	return true
}

// EachHeld passes on every batch of a held queue, and leaves them all to be read again.
func (q *Queue) EachHeld(use func(*record.Batch) error) error {
	defer q.Rewind()
	batch := record.NewBatch(q.schema)
	for {
		more, err := q.overflow.Pop(batch)
		if !more || err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// Rewind has a held queue give its batches again.
func (q *Queue) Rewind() { q.overflow.Rewind() }

// Close says that the sender has sent all that it will.
func (q *Queue) Close() {
	r := q.receiver
	r.mu.Lock()
	defer r.mu.Unlock()
	q.closed = true
	r.changed.Broadcast()
}

// Release frees the batches and the temporary file. It may be called twice.
func (q *Queue) Release() {
	if q.overflow != nil {
		q.overflow.Close()
	}
	q.ready = nil
	q.free = nil
}

// Reset leaves the queue as it was before Open.
func (q *Queue) Reset() {
	q.Release()
	q.overflow = nil
	q.bytes = 0
	q.closed = false
}
