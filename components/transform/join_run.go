package transform

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
)

// joinRun matches in memory for as long as the right input fits there.
type joinRun struct {
	*join
	node   components.Node
	output *joinOutput
	table  *rightTable
	sorted *sortedJoin // takes over once the table outgrows the budget
}

func (r *joinRun) close() {
	if r.sorted != nil {
		r.sorted.close()
	}
}

func (r *joinRun) run(ctx context.Context) error {
	// No left row can go on until it is known that no later one shares its match.
	if r.expectsOneLeft() {
		r.sorted = newSortedJoin(ctx, r)
	}

	err := r.node.Input(rightPort).Each(ctx, func(batch *record.Batch) error { return r.addRight(ctx, batch) })
	switch {
	case err != nil:
	case r.sorted != nil:
		err = r.sorted.finish(ctx)
	default:
		err = r.joinInMemory(ctx)
	}
	if err != nil {
		return err
	}

	if err := r.output.emit(ctx); err != nil {
		return err
	}

	const effect = "a row that it has passed on as unmatched may have a match"
	if r.output.hasKeptLeft {
		err = r.checkNoneRejected(r.node, rightPort, effect)
	}
	if r.output.hasKeptRight && err == nil {
		err = r.checkNoneRejected(r.node, leftPort, effect)
	}
	return err
}

func (r *joinRun) addRight(ctx context.Context, batch *record.Batch) error {
	if !r.output.emitsRightRows() {
		dropRaw(batch)
	}
	if r.sorted != nil {
		return r.sorted.addRight(batch)
	}

	r.table.addAll(batch)
	budget, spill := tableBudget(r.node)
	switch {
	case r.table.size <= budget:
		return nil
	case !spill:
		return errMemoryLimit(r.node)
	}

	held := r.table.rows
	r.table = newRightTable(r.join)
	r.sorted = newSortedJoin(ctx, r)
	return r.sorted.addRight(held)
}

func dropRaw(batch *record.Batch) {
	batch.Raw.Truncate(0)
	for range batch.Len() {
		batch.Raw.AppendBytes(nil)
	}
}

func (r *joinRun) joinInMemory(ctx context.Context) error {
	finder := newPairFinder(r.join, r.table)
	probes := record.NewBatch(fieldsAt(r.left, r.probed))
	err := r.node.Input(leftPort).Each(ctx, func(batch *record.Batch) error {
		shareColumns(probes, batch, r.probed)
		r.output.begin(batch, r.table.rows)
		err := finder.find(ctx, probes, func(left, right int) (wantsMore bool, err error) {
			r.table.noteMatch(right, 1)
			if err := r.output.moveTo(ctx, left); err != nil {
				return false, err
			}
			return r.output.addMatch(ctx, right)
		})
		if err != nil {
			return err
		}
		return r.output.end(ctx)
	})
	if err != nil {
		return err
	}

	return r.table.eachUnmatched(r.node, func(row int) error { return r.output.addUnmatchedRight(ctx, r.table.rows, row) })
}
