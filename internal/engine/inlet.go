package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

const (
	defaultQueueBytes = 2 << 20
	// spoolBytes is what a link keeps in memory when it may use the disk.
	spoolBytes = 4 << 20
)

// mailbox is the lock that a node's inlets share, so that each can see which one the node waits on.
type mailbox struct {
	sync.Mutex
	changed  *sync.Cond
	awaiting *inlet
}

func newMailbox() *mailbox {
	m := &mailbox{}
	m.changed = sync.NewCond(m)
	return m
}

func (m *mailbox) wake() {
	m.Lock()
	defer m.Unlock()
	m.changed.Broadcast()
}

// inlet is the queue on one link. A full one blocks its sender, unless its node
// is waiting on another inlet: then it spills. Every cycle of waits in a
// graph without loops passes through such a node, so no script can hang.
type inlet struct {
	edge             *edge
	sender, receiver *node
	schema           record.Schema
	rows             int64 // guarded by Run.mu

	// The receiver's mailbox guards the rest.
	ready    []*record.Batch
	bytes    int
	free     []*record.Batch
	overflow *spool.Queue // newer than all that is ready
	held     bool
	closed   bool
}

func newInlet(e *edge, sender, receiver *node) *inlet {
	in := &inlet{edge: e, sender: sender, receiver: receiver, held: e.kind != RowLink}
	in.reset()
	return in
}

// reset leaves the inlet as it is before its sender has run.
func (in *inlet) reset() {
	in.release()
	in.sender.execution.run.locked(func() { in.rows = 0 })
	in.overflow = nil
	in.bytes = 0
	in.closed = false
	if in.edge.reports() {
		in.open(in.sender.reportSchema(in.edge))
		in.closed = true // it is read only once its sender's stage has ended, however that ends
	}
}

func (in *inlet) open(schema record.Schema) {
	owner := in.receiver
	if in.held {
		owner = in.sender
	}
	budget, spill := owner.Memory()
	if spill {
		budget = min(budget, spoolBytes)
	}
	in.schema, in.overflow = schema, spool.New(schema, budget, spill)
	if in.held {
		in.overflow.KeepRead()
	}
}

func (in *inlet) Schema() record.Schema { return in.schema }

func (in *inlet) ErrorData() bool {
	return in.edge.reports() || in.sender.tally.onlyErrorData
}

// SoleSender returns the step that feeds this link and no other, within one stage. Its receiver may then move the rows for it.
func (in *inlet) SoleSender() components.Step {
	others := slices.ContainsFunc(in.sender.outlets, func(other *inlet) bool { return other != in && other.edge.kind != ErrorLink })
	if in.held || others || in.sender.execution.run.designing || in.sender.Rehearsing() {
		return nil
	}
	return in.sender.step
}

// CountBypassed accounts for rows that went from a source to its receiver inside a database.
func (in *inlet) CountBypassed(rows int64) {
	in.sender.execution.run.locked(func() {
		in.sender.tally.Read = in.sender.tally.Read + rows
		in.sender.tally.Out = in.sender.tally.Out + rows
		in.count(rows)
	})
}

// count notes rows as sent. Run.mu must be held.
func (in *inlet) count(rows int64) {
	in.rows += rows
	in.receiver.tally.In += rows
	if in.ErrorData() && !in.receiver.tally.onlyErrorData {
		in.receiver.tally.Copied += rows // counted once as rejected, they now join the data again
	}
}

// push queues a batch. With take, it swaps the rows out of the batch instead of copying them.
func (in *inlet) push(ctx context.Context, batch *record.Batch, take bool) error {
	box := in.receiver.mailbox
	limit := cmp.Or(in.receiver.execution.run.engine.QueueBytes, defaultQueueBytes)
	box.Lock()
	defer box.Unlock()
	defer box.changed.Broadcast()
	for in.held || in.bytes >= limit || !in.overflow.Empty() {
		if in.held || box.awaiting != nil && box.awaiting != in {
			return in.overflow.Push(batch)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		box.changed.Wait()
	}
	slot := in.emptyBatch()
	if take {
		*slot, *batch = *batch, *slot
		slot.Schema = in.schema
		for i, field := range in.schema {
			slot.Columns[i].Type = field.Type
		}
	} else {
		slot.AppendAll(batch)
	}
	in.ready, in.bytes = append(in.ready, slot), in.bytes+slot.Size()
	return nil
}

func (in *inlet) emptyBatch() *record.Batch {
	if len(in.free) == 0 {
		return record.NewBatch(in.schema)
	}
	batch := in.free[len(in.free)-1]
	in.free = in.free[:len(in.free)-1]
	batch.Truncate(0)
	return batch
}

func (in *inlet) Each(ctx context.Context, use func(*record.Batch) error) (err error) {
	var batch *record.Batch
	refusedSpecials := in.refusedSpecials()
	for {
		batch, err = in.next(ctx, batch)
		if batch == nil || err != nil {
			return err
		}
		if err := in.receiver.dropOldRows(batch); err != nil {
			return err
		}
		if err := in.rejectSpecials(batch, refusedSpecials); err != nil {
			return err
		}
		if batch.Len() == 0 {
			continue
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// EachMerged is Each, but joins the batches that are waiting into one. A receiver that pays
// for every call, as for a round trip, then makes fewer calls the further it falls behind.
func (in *inlet) EachMerged(ctx context.Context, use func(*record.Batch) error) error {
	joined := record.NewBatch(in.schema)
	return in.Each(ctx, func(first *record.Batch) error {
		if in.receiver.trackers != nil || !in.joinReady(joined, first) {
			return use(first)
		}
		return use(joined)
	})
}

// joinReady fills a batch with the first and those that are ready. It returns false if they are too few to be worth the copy.
func (in *inlet) joinReady(joined, first *record.Batch) bool {
	box := in.receiver.mailbox
	box.Lock()
	defer box.Unlock()
	if len(in.ready) < 2 {
		return false
	}
	joined.Truncate(0)
	joined.AppendAll(first)
	for _, batch := range in.ready {
		joined.AppendAll(batch)
	}
	in.free = append(in.free, in.ready...)
	in.ready = nil
	in.bytes = 0
	box.changed.Broadcast()
	return true
}

// next takes back the previous batch for reuse and waits for another. It returns nil at the end.
func (in *inlet) next(ctx context.Context, previous *record.Batch) (*record.Batch, error) {
	box := in.receiver.mailbox
	box.Lock()
	defer box.Unlock()
	defer box.changed.Broadcast()
	if previous != nil {
		in.free = append(in.free, previous)
	}
	for len(in.ready) == 0 && in.overflow.Empty() && !in.closed && ctx.Err() == nil {
		if box.awaiting != in {
			box.awaiting = in
			box.changed.Broadcast()
		}
		box.changed.Wait()
	}
	box.awaiting = nil
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(in.ready) > 0:
		batch := in.ready[0]
		in.ready, in.bytes = in.ready[1:], in.bytes-batch.Size()
		return batch, nil
	case in.overflow.Empty():
		return nil, nil
	}
	batch := in.emptyBatch()
	_, err := in.overflow.Pop(batch)
	return batch, err
}

// close says that the sender has sent all that it will.
func (in *inlet) close() {
	box := in.receiver.mailbox
	box.Lock()
	defer box.Unlock()
	in.closed = true
	box.changed.Broadcast()
}

func (in *inlet) release() {
	if in.overflow != nil {
		in.overflow.Close()
	}
	in.ready, in.free = nil, nil
}
