package parallel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"stevedore/components"
	"stevedore/components/internal/emptytext"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// workerPool is one producer, which cuts the input into batches, and the workers that commit them.
type workerPool struct {
	node     components.Node
	limit    *errorLimit
	capacity int

	// There is one batch for each worker, and one for the producer to fill.
	full, free chan *record.Batch
	// deadlockMu is read-locked by each batch in flight. A batch that has met a deadlock write-locks it, and so is retried alone.
	deadlockMu sync.RWMutex

	stopped               atomic.Bool // the rest of the input is past the error limit
	committed, emptyTexts atomic.Int64
}

func (p *workerPool) run(ctx context.Context, destination *tablewriter.Destination, sessions []connectors.Session) error {
	in := p.node.Input("in")
	p.full = make(chan *record.Batch)
	p.free = make(chan *record.Batch, len(sessions)+1)
	for range cap(p.free) {
		p.free <- record.NewBatch(in.Schema())
	}

	group, working := errgroup.WithContext(ctx)
	failures := make([]error, len(sessions))
	for i, session := range sessions {
		group.Go(func() error {
			failures[i] = p.work(working, destination, session)
			return failures[i]
		})
	}

	// The producer waits on the inlet, which only the stage can wake. It looks for a failed worker whenever it has rows.
	err := p.makeBatches(ctx, working, in)
	close(p.full)
	if workErr := group.Wait(); workErr != nil {
		err = workErr
	}
	if i := slices.IndexFunc(failures, errcode.CommitUnknown.Is); i >= 0 { // it matters more than whichever failure came first
		return failures[i]
	}

	return err
}

// maxBytes ends a batch of very long values before it reaches its capacity.
const maxBytes = 64 << 20

func (p *workerPool) makeBatches(ctx, working context.Context, in components.Inlet) error {
	filling := <-p.free
	handOver := func() error {
		select {
		case p.full <- filling:
			filling = <-p.free // each worker gave its batch back before it took another
			return nil
		case <-working.Done():
			return working.Err()
		}
	}
	err := in.Each(ctx, func(input *record.Batch) error {
		for row := range input.Len() {
			if p.stopped.Load() {
				p.node.Count(components.Unattempted, input.Len()-row)
				break
			}
			filling.AppendRow(input, row)
			isTooLarge := row == input.Len()-1 && filling.Size() >= maxBytes
			if filling.Len() == p.capacity || isTooLarge {
				if err := handOver(); err != nil {
					return err
				}
			}
		}

		return working.Err()
	})
	if err != nil || filling.Len() == 0 {
		return err
	}

	return handOver()
}

// worker is one connection's share of the load.
type worker struct {
	*workerPool
	converter   *tablewriter.Converter
	loader      connectors.BatchLoader
	emptyIsNull bool
}

func (p *workerPool) work(ctx context.Context, destination *tablewriter.Destination, session connectors.Session) (err error) {
	w := worker{workerPool: p, emptyIsNull: session.Dialect().EmptyIsNull}
	w.converter, err = destination.NewConverter(p.node.Input("in").Schema(), p.node.RejectRow)
	if err != nil {
		return err
	}

	load := connectors.Load{Table: destination.Found, Columns: w.converter.Columns, KeepSequences: destination.KeepSequences}
	w.loader, err = session.(connectors.BatchWriter).NewBatchLoader(ctx, load)
	if err != nil {
		return err
	}

	for batch := range p.full {
		err = w.load(ctx, batch)
		batch.Truncate(0)
		p.free <- batch
		if err != nil {
			return err
		}
	}

	return nil
}

func (w *worker) load(ctx context.Context, batch *record.Batch) error {
	if allowed := w.limit.allowed(batch.Origins); allowed < batch.Len() {
		w.stopped.Store(true)
		w.node.Count(components.Unattempted, batch.Len()-allowed)
		batch.Truncate(allowed)
	}

	converted, err := w.converter.Apply(batch)
	if err != nil || converted.Len() == 0 || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	if err := builtinapi.Of(w.node).SaveRejects(); err != nil {
		return err
	}

	count, refused, err := w.commit(ctx, converted)
	switch {
	case err == nil:
		w.committed.Add(count)
		builtinapi.Of(w.node).MarkCommitted(accepted(batch.Origins, refused))
		w.node.Count(components.Written, int(count))
		if w.emptyIsNull {
			w.emptyTexts.Add(emptytext.Count(converted))
		}
	case errcode.CommitUnknown.Is(err):
		w.node.Count(components.InDoubt, int(count))
		w.node.Log(slog.LevelWarn, fmt.Sprintf("the batch %s may or may not be in the table. Its rows: %d", describeBatch(batch), count))
		err = fmt.Errorf("the batch %s: %w", describeBatch(batch), err)
	default:
		w.node.Count(components.RolledBack, converted.Len())
		return fmt.Errorf("the batch %s: %w", describeBatch(batch), err)
	}

	// The batch's other rows are in the table, so every refusal is reported, even after one that stops the run.
	for _, refusal := range refused {
		rejectErr := w.converter.Reject(batch, refusal)
		err = cmp.Or(err, rejectErr)
	}

	return err
}

// accepted returns the origins of the rows that the server did not refuse.
func accepted(origins []record.Origin, refused []connectors.Refusal) []record.Origin {
	if len(refused) == 0 {
		return origins
	}
	kept := slices.Clone(origins)
	for _, refusal := range refused {
		kept[refusal.Row] = record.Origin{}
	}
	return slices.DeleteFunc(kept, func(origin record.Origin) bool { return origin == record.Origin{} })
}

// maxRetries bounds the deadlocks that a batch meets while it runs alone, which are with other programs.
const maxRetries = 3

func (w *worker) commit(ctx context.Context, batch *record.Batch) (count int64, refused []connectors.Refusal, err error) {
	w.deadlockMu.RLock()
	count, refused, err = w.loader.CommitBatch(ctx, batch)
	w.deadlockMu.RUnlock()
	if !errcode.Deadlock.Is(err) {
		return count, refused, err
	}

	w.node.Log(slog.LevelInfo, fmt.Sprintf("the batch %s met a deadlock, and is sent again while the other threads wait",
		describeBatch(batch)))
	w.deadlockMu.Lock()
	defer w.deadlockMu.Unlock()
	for retry := 0; retry < maxRetries && errcode.Deadlock.Is(err); retry++ {
		count, refused, err = w.loader.CommitBatch(ctx, batch)
	}

	return count, refused, err
}

// describeBatch names a batch by its first and last rows.
func describeBatch(batch *record.Batch) string {
	first, last := batch.Origins[0], batch.Origins[batch.Len()-1]
	if first.File == last.File {
		return fmt.Sprintf("of %s lines %d to %d", first.File, first.Line, last.Line)
	}
	return fmt.Sprintf("from %s line %d to %s line %d", first.File, first.Line, last.File, last.Line)
}
