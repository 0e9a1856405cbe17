package marks

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/spool"
)

// A new mark is stored just before its rows commit, with the way to find out whether they did.
// So a crash can neither lose nor repeat them.

// Writer is a target or an action of the stage that is at work.
type Writer interface {
	Planned() *plan.Node
	Participant() *commit.Participant
	// TableWrite returns nil unless it fills one table.
	TableWrite() *components.TableWrite
	// GetsRowsOf is false if the links from a source did not deliver, and the node runs for the rows of another.
	GetsRowsOf(source *plan.Node) bool
}

// eachTarget passes on the marks of some writers' targets, each with the first node that writes it.
func (s *Script) eachTarget(writers []Writer, use func(*scan, *targetMark, Writer) error) error {
	if !s.Run.movesMarks() {
		return nil
	}

	for _, id := range slices.Sorted(maps.Keys(s.scans)) {
		r := s.scans[id]
		for _, target := range r.Targets {
			at := slices.IndexFunc(writers, func(w Writer) bool { return w.Planned().ID == target.Nodes[0] })
			if at < 0 || !writers[at].GetsRowsOf(s.Plan.Node(id)) {
				continue
			}
			if err := use(r, target, writers[at]); err != nil {
				return writers[at].Participant().WrapError(err)
			}
		}
	}

	return nil
}

// Verify makes sure, before any row of a stage moves, that each target is the one whose mark the rows were read from.
func (s *Script) Verify(writers []Writer) error {
	return s.eachTarget(writers, func(_ *scan, target *targetMark, writer Writer) error {
		if write := writer.TableWrite(); write != nil && write.Found != nil {
			if err := target.setTable(s.Run.Opener.LocateWrite(*write)); err != nil {
				return err
			}
		}

		if err := s.Run.checkBase(target); err != nil {
			return err
		}

		stored, err := s.Run.marksOf(target.Feed.Target.Name)
		if err != nil {
			return err
		}
		if !hasMark(stored, target.Replaces) {
			target.Replaces = 0 // it went with the table
		}
		if s.CommitsAsItGoes(writer.Planned()) && target.openMark == 0 {
			return s.Run.openMark(target, writer.Participant().Path(), stored)
		}

		return nil
	})
}

// setTable takes the catalog's spelling of the table, now that it exists.
func (t *targetMark) setTable(table watermark.Dataset) error {
	expected := t.Feed.Target
	if strings.EqualFold(undated(table.Name), expected.Name) {
		table.Name = undated(table.Name)
	}
	if !table.Location.Is(expected.Location) || !strings.EqualFold(table.Name, expected.Name) {
		return invalid("its rows were read for %s, and a variable has since made its table %s; set that before they are read",
			expected.Name, table.Name)
	}
	t.Feed.Target = table
	return nil
}

// checkBase makes sure that the mark from which the rows were read is still in the project.
func (r *Run) checkBase(target *targetMark) error {
	if target.Base == 0 {
		return nil
	}
	stored, err := r.marksOf(target.BaseName)
	if err != nil || hasMark(stored, target.Base) {
		return err
	}
	return errcode.NotResumable.Errorf("its watermark has been moved since the rows were read; start a new run")
}

// openMark says in the project that a writer has begun to commit as it goes, unless an earlier attempt at the run has said so.
func (r *Run) openMark(target *targetMark, writerPath string, stored []runrecord.Mark) (err error) {
	open := target.record(&history.PendingMark{Unfinished: writerPath})
	for _, mark := range stored {
		if mark.Run != r.ID || !bytes.Equal(mark.Commit, open.Commit) {
			continue
		}
		feed, err := DecodeFeed(mark)
		if err != nil {
			return err
		}
		if target.isSameFeed(feed, target.OnChange) {
			target.openMark = mark.ID
			return nil
		}
	}

	target.openMark, err = r.Project.AddMark(open, nil)
	return err
}

func (r *Run) closeMark(target *targetMark) error {
	id := target.openMark
	target.openMark = 0
	return r.Project.DeleteMark(id)
}

// Move works out each target's next mark once a stage's work has ended, and hands it to the transaction.
// It returns the writers that commit as they go, and whose marks now say exactly which rows they have committed.
func (s *Script) Move(writers []Writer, tx *commit.Transaction, failed bool) (exact []Writer, err error) {
	err = s.eachTarget(writers, func(r *scan, target *targetMark, writer Writer) error {
		figures := writer.Participant().Counts.Figures()
		commitsAsItGoes := target.openMark != 0
		if failed && !commitsAsItGoes || figures.InDoubt > 0 {
			return nil
		}

		// The old mark is still right if nothing was committed, or if the load truncates again when it is repeated.
		write := writer.TableWrite()
		if failed && write != nil && (write.Empties || target.committed.IsEmpty()) {
			exact = append(exact, writer)
			return s.Run.closeMark(target)
		}

		fingerprints := s.Run.advance(r, target, figures, failed)
		if write != nil && write.Found != nil {
			target.Feed.TableID = write.Found.ID
			target.Feed.SchemaVersion = write.Found.SchemaVersion
		}

		if !commitsAsItGoes {
			return s.Run.moveWithCommit(tx, target, writer, fingerprints)
		}

		if _, err := s.Run.store(target, nil, fingerprints); err != nil {
			return err
		}
		if err := s.Run.closeMark(target); err != nil {
			return err
		}

		exact = append(exact, writer)
		return nil
	})
	return exact, err
}

// advance sets a target's next mark, and returns the fingerprints that go with it.
func (r *Run) advance(read *scan, target *targetMark, figures account.Figures, failed bool) (fingerprints spool.Chunks) {
	cursor := read.Cursors[target.Cursor]
	had := target.fingerprints(r.Project) // the cursor's may be another target's, and gone by now
	switch {
	case failed: // the rejects of a failed stage cannot be replayed, so they are read again
		target.Feed.Mark, fingerprints = cursor.After(had, target.committed.Has)
	case figures.StoppedEarly:
		isDealtWith := func(line int64) bool { return target.committed.Has(line) || target.rejected.Has(line) }
		target.Feed.Mark, fingerprints = cursor.After(had, isDealtWith)
	case !target.Left.IsEmpty():
		target.Feed.Mark, fingerprints = cursor.After(had, func(line int64) bool { return !target.Left.Has(line) })
	default:
		target.Feed.Mark = read.Next
		fingerprints = read.Fingerprints.Chunks
	}

	target.Feed.WasFilled = target.Feed.WasFilled || figures.Written > 0

	// An intermediate target also keeps the mark to go back to, in case its rows are lost before they are used.
	target.Feed.Delivery = nil
	hasUnusedRows := figures.Written > 0 || target.Unused != nil
	if !target.IsIntermediate || target.Feed.LastName == "" || !hasUnusedRows {
		return fingerprints
	}

	before := cursor.Mark
	if target.Unused != nil {
		before = *target.Unused
		had = watermark.SplitFingerprints(r.Project.Fingerprints(target.Base), true)
	}

	target.Feed.Delivery = &watermark.Delivery{Run: r.ID, Before: before, Consumers: target.Consumers}
	return watermark.JoinFingerprints(fingerprints, had)
}

func (r *Run) moveWithCommit(tx *commit.Transaction, target *targetMark, writer Writer, fingerprints spool.Chunks) error {
	for _, other := range tx.Marks() {
		if target.isSameFeed(*other.Feed, target.OnChange) {
			return invalid("the script's transaction has loaded the same new rows into %s already; "+
				"read them once, or set transaction to stage", target.Feed.Target.Name)
		}
	}
	tx.AddMark(&commit.Mark{
		Writer: writer.Participant(),
		Feed:   &target.Feed,
		Store:  func(pending history.PendingMark) (int64, error) { return r.store(target, &pending, fingerprints) },
	})
	return nil
}

// store puts a target's next mark in the project. pending is nil if its rows are committed already.
func (r *Run) store(target *targetMark, pending *history.PendingMark, fingerprints spool.Chunks) (id int64, err error) {
	if err := r.deleteOutdatedMarks(target); err != nil {
		return 0, err
	}
	return r.Project.AddMark(target.record(pending), fingerprints)
}
