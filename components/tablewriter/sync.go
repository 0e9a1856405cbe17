package tablewriter

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file is the course of a sync: it compares the input with the table, and then deletes, updates and inserts.

// NoKey is the key of a sync that compares whole rows, as multisets.
const NoKey = "*"

// WholeTable is the scope that stands for every row.
const WholeTable = "1 = 1"

// SyncCounts is what a sync did to the table's rows.
type SyncCounts struct {
	Added, Updated, Deleted, Unchanged int64
	// Kept are the rows that the input lacks, and that stay because a rejected row may stand for them.
	Kept int64
}

func (d *Destination) isKeyless() bool { return d.Mode == Sync && slices.Equal(d.Key, []string{NoKey}) }

// givenKey returns the columns that the user has named as the key.
func (d *Destination) givenKey() []string {
	if d.isKeyless() {
		return nil
	}
	return d.Key
}

func (w *Writer) isScoped() bool { return strings.TrimSpace(w.Scope) != "" }

// prepareSync makes a replay an upsert, or an append, since its few rows say nothing of the table's others.
func (w *Writer) prepareSync(node components.Node) error {
	w.storesUnset = w.Mode == Sync
	switch {
	case w.Mode != Sync && w.isScoped():
		return components.InvalidPropertyf("scope", "is only for the mode sync; leave it empty")
	case w.Mode != Sync:
		return nil
	case node.Replaying() && w.isKeyless():
		w.Mode = ""
		w.Key = nil
		return nil
	case node.Replaying():
		w.Mode = Upsert
		w.Verify = false
		return nil
	}

	w.rejected = &rejectedKeys{}
	return w.checkInputIsWhole(node)
}

func (w *Writer) checkInputIsWhole(node components.Node) error {
	if w.isScoped() {
		return nil
	}

	reason := builtinapi.Of(node).MissingRows()
	if reason == "" {
		return nil
	}

	err := errcode.PartialInput.Errorf("%s, so sync would delete every other row of %s. Set mode to upsert to delete none, "+
		"or set scope to a condition for the rows that the input stands for: %s is all of them", reason, w.Name(), WholeTable)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Only update and add", "mode", Upsert),
		errcode.PropertyAnswer("Delete all other rows", "scope", WholeTable))
}

// ObserveReject lets a sync keep the stored rows whose source rows are rejected.
func (w *Writer) ObserveReject(reject record.Reject) error { return w.rejected.add(reject) }

// syncer is one sync.
type syncer struct {
	*Writer
	node  components.Node
	input Input

	rows    *heldRows // the input's that have passed the columns' checks
	stored  *storedRows
	changes *syncChanges
	counts  SyncCounts
	// hasLostRows says that rows are deleted whose successors cannot be told, so that none may be rejected any more.
	hasLostRows bool
	// isDryRun says that this is a rehearsal which deletes nothing, even inside its transaction.
	isDryRun bool
	refused  int64 // the rows that the server would not take
}

func (w *Writer) sync(ctx context.Context, node components.Node, in Input) error {
	s := &syncer{Writer: w, node: node, input: in, rows: newHeldRows(node, in.Rows.Schema())}
	defer s.rows.Close()
	w.ReportUnfilledColumns(node, w.Converter)

	err := node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		s.isDryRun = !runs(session, "DELETE")
		s.stored, err = newStoredRows(ctx, s, session)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.checkCanUpdate(ctx); err != nil {
		return err
	}
	if err := s.holdInput(ctx); err != nil {
		return err
	}

	s.changes, err = s.compare(ctx)
	if err != nil {
		return err
	}
	defer s.changes.close()

	if err := s.checkNotEmptied(); err != nil {
		return err
	}
	if err := s.checkRewriteLosesNothing(); err != nil {
		return err
	}
	if err := s.apply(ctx); err != nil {
		return err
	}
	if err := s.checkResult(ctx); err != nil {
		return err
	}

	s.report()
	return nil
}

func (s *syncer) holdInput(ctx context.Context) error {
	err := s.input.Rows.Each(ctx, func(batch *record.Batch) error {
		if _, err := s.Converter.Apply(batch); err != nil || batch.Len() == 0 {
			return err
		}
		return s.rows.Push(batch)
	})
	if err != nil {
		return err
	}

	s.reportIgnored(s.node)
	s.rejected.finish(builtinapi.Of(s.node).RejectedEarlier())
	return s.checkInputIsWhole(s.node)
}

func (s *syncer) checkNotEmptied() error {
	if s.changes.inputRows > 0 || s.changes.deletes.count == 0 || s.AllowEmpty {
		return nil
	}
	err := errcode.EmptyInput.Errorf("the input has no row, so sync would delete all %d of %s; turn on allow_empty if that is intended",
		s.changes.deletes.count, s.Name())
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Delete them all", "allow_empty", "true"))
}

// checkRewriteLosesNothing keeps the unchanged rows from being loaded again without the values that only the table has.
func (s *syncer) checkRewriteLosesNothing() error {
	if !s.changes.rewrites || s.changes.unchanged == 0 {
		return nil
	}

	for _, column := range s.Found.Columns {
		isComputed := column.Generated && !column.Identity
		if !isComputed && indexOfColumn(s.Converter.Columns, column.Name) < 0 {
			return errcode.ColumnMismatch.Errorf("with no key, sync must load all the rows of %s again, and they would lose their %s, "+
				"which the input lacks; give the table a primary key, or set mode to replace", s.Name(), column.Name)
		}
	}
	return nil
}

// apply deletes first, so that a row can take over the unique value of a deleted one. In two cases it writes first, and
// tries the refused rows again after the deletes: a stored row may refer to a deleted one until it is updated,
// and without a key, a row that the server refuses may be the successor of any row.
func (s *syncer) apply(ctx context.Context) error {
	writes, err := s.splitRows(ctx)
	if err != nil {
		return err
	}
	defer func() { writes.close() }()

	writesFirst := s.isKeyless() && !s.changes.rewrites || !s.isKeyless() && len(s.Found.SelfReferences) > 0
	if writesFirst && s.changes.deletes.count > 0 {
		writes, err = s.writeWhatFits(ctx, writes)
		if err != nil {
			return err
		}
	}

	if err := s.deleteRows(ctx); err != nil {
		return err
	}

	if s.changes.updated > 0 {
		writes, err = s.writeWhatFits(ctx, writes)
		if err != nil {
			return err
		}
	}

	writes, err = s.write(ctx, writes, false)
	return err
}

// writeWhatFits returns the rows that clash with others. It tries them again for as long as that helps,
// since an update can free a unique value, and an insert give a parent, for a row that was refused before it.
func (s *syncer) writeWhatFits(ctx context.Context, writes syncWrites) (_ syncWrites, err error) {
	for {
		before := writes.count()
		writes, err = s.write(ctx, writes, true)
		if err != nil || writes.count() == 0 || writes.count() == before {
			return writes, err
		}
	}
}

func (s *syncer) deleteRows(ctx context.Context) error {
	deletes := s.changes.deletes
	if s.isKeyless() && s.refused > 0 && !s.changes.rewrites {
		s.changes.kept += deletes.count
		return nil
	}
	if deletes.count == 0 {
		return nil
	}

	s.counts.Deleted = deletes.count
	s.hasLostRows = s.isKeyless()
	return s.node.UseSession(ctx, s.Connection, func(session connectors.Session) error {
		if s.changes.rewrites {
			return s.stored.deleteAll(ctx, session)
		}
		return s.stored.delete(ctx, session, deletes)
	})
}

// checkResult counts the rows where a rule or a scope could have made the result differ, and compares them all again if asked to.
func (s *syncer) checkResult(ctx context.Context) error {
	if s.node.Rehearsing() {
		return nil
	}

	mayDiffer := len(s.Found.SelfReferences) > 0 && s.counts.Deleted > 0 || s.isKeyless() && s.isScoped()
	if mayDiffer {
		want := s.changes.storedRows + s.added() - s.counts.Deleted
		err := s.node.UseSession(ctx, s.Connection, func(session connectors.Session) error {
			return s.stored.checkCount(ctx, session, want)
		})
		if err != nil {
			return err
		}
	}

	if !s.Verify {
		return nil
	}

	left, err := s.compare(ctx)
	if err != nil {
		return err
	}
	defer left.close()

	if differing := left.added + left.updated - s.refused + left.deletes.count + left.kept - s.changes.kept; differing != 0 {
		return errcode.Unverified.Errorf("%s still differs from the input in %d of its rows, so nothing was committed; "+
			"does a trigger change rows, or is another program writing?", s.Name(), max(differing, -differing))
	}

	s.node.Log(slog.LevelInfo, fmt.Sprintf("read back and compared: %d rows", left.storedRows))
	return nil
}

// added leaves out the unchanged rows that have been written again.
func (s *syncer) added() int64 {
	if s.changes.rewrites {
		return s.counts.Added - s.changes.unchanged
	}
	return s.counts.Added
}

func (s *syncer) report() {
	counts := s.counts
	counts.Added = s.added()
	counts.Unchanged = s.changes.unchanged
	counts.Kept = s.changes.kept
	s.Synced = &counts
	s.Written = s.counts.Added + s.counts.Updated

	node, verb := builtinapi.Of(s.node), "synced"
	if node.Rehearsing() {
		verb = "would sync"
	}

	node.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s %s: rows added: %d, updated: %d, deleted: %d, unchanged: %d",
		verb, s.Name(), counts.Added, counts.Updated, counts.Deleted, counts.Unchanged))
	if counts.Kept > 0 {
		node.LogAndReport(slog.LevelWarn,
			fmt.Sprintf("rows of %s that are not deleted, since a rejected row may stand for them: %d", s.Name(), counts.Kept))
	}
	if s.changes.rewrites {
		node.LogAndReport(slog.LevelInfo,
			fmt.Sprintf("%s has nothing to tell equal rows apart by, so its unchanged rows are written again too", s.Name()))
	}

	if counts.Deleted > 0 {
		reportCascades(node, s.Found)
	}
}

// reportCascades follows a deletion of rows.
func reportCascades(node builtinapi.Node, table *connectors.Table) {
	for _, child := range table.Cascades {
		node.LogAndReport(slog.LevelInfo, fmt.Sprintf("the ON DELETE rule of %s applies to the deleted rows", child))
	}
}
