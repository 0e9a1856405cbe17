package tablewriter

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file sends the rows that a sync updates or inserts.

// syncWrites is the rows of one round of writing.
type syncWrites struct{ updates, inserts *pendingRows }

func (s *syncer) newWrites() syncWrites {
	return syncWrites{updates: newPendingRows(s.node, s.rows.Schema()), inserts: newPendingRows(s.node, s.rows.Schema())}
}

func (w syncWrites) count() int64 { return w.updates.count + w.inserts.count }

func (w syncWrites) close() {
	w.updates.Close()
	w.inserts.Close()
}

var errRepeatedKey = errcode.DuplicateKey.Errorf("the input has this key more than once; keep one row for it, as Deduplicate does")

// splitRows gives each held row its action, in the order of the input.
func (s *syncer) splitRows(ctx context.Context) (syncWrites, error) {
	writes := s.newWrites()
	batch := record.NewBatch(s.rows.Schema())
	var before, next int64 // the rows before the batch, and the first that has had no action
	s.rows.rewind()

	// actUpTo takes the rows before one as unchanged, and gives that one its action.
	actUpTo := func(last int64, action rowAction) error {
		for ; next <= last && ctx.Err() == nil; next++ {
			if next == before+int64(batch.Len()) {
				before = next
				batch.Truncate(0)
				if _, err := s.rows.Pop(batch); err != nil {
					return err
				}
			}

			own := keepRow
			if next == last {
				own = action
			}
			if err := s.act(writes, batch, int(next-before), own); err != nil {
				return err
			}
		}
		return ctx.Err()
	}

	err := s.changes.actions.Drain(ctx, func(number, action []byte) error {
		return actUpTo(int64(binary.BigEndian.Uint64(number)), rowAction(action[0]))
	})
	if err == nil && s.changes.rewrites {
		err = actUpTo(s.changes.inputRows-1, keepRow)
	}
	if err != nil {
		writes.close()
		return writes, err
	}

	if !s.changes.rewrites {
		s.node.Count(components.Filtered, int(s.changes.unchanged))
	}

	return writes, nil
}

func (s *syncer) act(writes syncWrites, batch *record.Batch, row int, action rowAction) error {
	switch {
	case action == updateRow:
		return writes.updates.add(batch, row)
	case action == insertRow, s.changes.rewrites:
		return writes.inserts.add(batch, row)
	case action == rejectRepeatedRow:
		c := s.Converter
		return s.input.Reject(batch, row, batch.Schema[c.Sources[indexOfColumn(c.Columns, c.Key[0])]].Name, errRepeatedKey)
	}
	return nil
}

// write sends some rows, and closes them. If mayRetry, it returns those that clash with other rows, and does not reject them yet.
func (s *syncer) write(ctx context.Context, writes syncWrites, mayRetry bool) (syncWrites, error) {
	defer writes.close()
	again := s.newWrites()

	updater := s.Converter.withReject(s.refusalsTo(again.updates, &s.counts.Updated, mayRetry))
	updated, err := s.send(ctx, writes.updates, updater)
	s.counts.Updated += updated
	if err != nil {
		return again, err
	}

	// An upsert would overwrite a row whose key only the table's collation makes the same.
	inserter := s.Converter.withReject(s.refusalsTo(again.inserts, &s.counts.Added, mayRetry))
	inserter.Key = nil
	added, err := s.send(ctx, writes.inserts, inserter)
	s.counts.Added += added

	// Rows that pass their unique values down a line load in one round if they come in the right order, so each round turns it.
	reverseRows(again.updates.batch)
	return again, err
}

func reverseRows(batch *record.Batch) {
	reversed := record.NewBatch(batch.Schema)
	for row := range slices.Backward(batch.Origins) {
		reversed.AppendRow(batch, row)
	}
	*batch = *reversed
}

func (s *syncer) refusalsTo(again *pendingRows, written *int64, mayRetry bool) RejectFunc {
	return func(batch *record.Batch, row int, field string, reason error) error {
		isDuplicate := errcode.DuplicateKey.Is(reason)
		switch {
		case mayRetry && (isDuplicate || errcode.ForeignKey.Is(reason)):
			return again.add(batch, row)
		case isDuplicate && s.isDryRun && s.counts.Deleted+s.changes.updated > 0:
			s.node.Unchecked(fmt.Sprintf("the unique values of %s, which the sync's deletes and updates may free", s.Name()))
			s.node.Count(components.Written, 1)
			*written++
			return nil
		case s.hasLostRows:
			return errcode.Of(reason).Errorf(
				"%s line %d: %v. With no key, the row that it replaces cannot be kept, so nothing was committed",
				batch.Origins[row].File, batch.Origins[row].Line, reason)
		}

		s.refused++
		return s.input.Reject(batch, row, field, reason)
	}
}

func (s *syncer) send(ctx context.Context, rows *pendingRows, converter *Converter) (int64, error) {
	if err := rows.flush(); err != nil || rows.count == 0 {
		return 0, err
	}

	loader, err := s.newLoader(ctx, s.node, s.input, converter)
	if err != nil {
		return 0, err
	}

	return s.sendRows(ctx, s.node, rows, converter, loader)
}

// checkCanUpdate finds a missing index at the first sync, and not only at the first that has a row to update.
func (s *syncer) checkCanUpdate(ctx context.Context) error {
	key := s.Converter.Key
	if key == nil || s.isPretended || slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(s.Found.Key))) {
		return nil
	}

	loader, err := s.newLoader(ctx, s.node, s.input, s.Converter)
	if err != nil {
		return err
	}

	none := newHeldRows(s.node, s.rows.Schema())
	defer none.Close()
	_, err = s.sendRows(ctx, s.node, none, s.Converter, loader)
	return err
}
