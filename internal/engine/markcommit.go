package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/spool"
)

// A new mark is stored just before its rows commit, with the way to find out whether they did. So a crash can neither lose nor repeat them.

// openCommit is that way.
type openCommit struct {
	Ticket *ticket `json:"ticket,omitempty"`
	Move   *move   `json:"move,omitempty"`
	// Unfinished names a node that commits as it goes, and has begun.
	Unfinished string `json:"unfinished,omitempty"`
}

// markMove is a mark that moves with a transaction.
type markMove struct {
	*sink
	writer       *node
	fingerprints spool.Chunks
	id           int64 // in the project, once it is stored
}

func encodeFeed(feed watermark.Feed) []byte {
	encoded, _ := json.Marshal(feed) // it holds only plain values
	return encoded
}

func errDamagedMark(err error) error {
	return errcode.ProjectFailed.Errorf("a watermark in the project is damaged: %w", err)
}

// DecodeFeed reads a stored mark.
func DecodeFeed(mark runrecord.Mark) (watermark.Feed, error) {
	feed := watermark.Feed{ID: mark.ID, Script: mark.Script, Environment: mark.Environment}
	if err := json.Unmarshal(mark.Document, &feed); err != nil {
		return feed, errDamagedMark(err)
	}
	return feed, nil
}

// settledFeeds returns the feeds into targets of one name, after finding out how a commit of this one's ended if it was cut off.
func (f *markFinder) settledFeeds(ctx context.Context, own watermark.Feed, to destination) (feeds []watermark.Feed, err error) {
	marks, err := f.store.Marks(watermark.TargetKey(to.Name))
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		feed, err := DecodeFeed(mark)
		if err != nil {
			return nil, err
		}
		if mark.Commit == nil {
			feeds = append(feeds, feed)
			continue
		}
		if choice := own.Choose([]watermark.Feed{feed}, f.request.OnChange); choice.Own == nil && choice.Alike == nil {
			continue
		}
		committed, err := f.settleOpen(ctx, mark, to)
		if err != nil {
			return nil, err
		}
		if committed {
			feeds = append(slices.DeleteFunc(feeds, func(old watermark.Feed) bool { return old.ID == mark.Replaces }), feed)
		}
	}
	return feeds, nil
}

func (f *markFinder) settleOpen(ctx context.Context, mark runrecord.Mark, to destination) (committed bool, err error) {
	run := f.execution.run
	var open openCommit
	if err := json.Unmarshal(mark.Commit, &open); err != nil {
		return false, errDamagedMark(err)
	}
	status, err := f.store.StatusOf(mark.Run)
	switch isOwn := mark.Run == run.options.ID; {
	case err != nil:
	case Status(status) == Running && !isOwn:
		err = errcode.Busy.Errorf("run %d is still at it; let that end first", mark.Run)
	case open.Unfinished != "" && isOwn: // it stands until checkSinks has another, and a resumed loop skips the calls that it has made
		return false, nil
	case open.Unfinished != "":
		err = errcode.MarkInDoubt.Errorf("run %d was cut off while %s was committing rows a few at a time; go on with `stevedore resume %[1]d`", mark.Run, open.Unfinished)
	case open.Ticket != nil && to.write != nil:
		committed, err = run.engine.askWitness(ctx, ticket{Connection: to.write.Connection, Ticket: open.Ticket.Ticket})
	case open.Move != nil && f.Rehearsing():
		f.Unchecked(fmt.Sprintf("whether run %d wrote %s", mark.Run, open.Move.To))
	case open.Move != nil:
		committed, err = run.engine.withdraw(ctx, *open.Move)
	case open.Ticket != nil:
		err = errCannotTell
	}
	if errcode.CommitUnknown.Is(err) {
		err = errcode.MarkInDoubt.Errorf("it is not known whether run %d loaded its rows (%v). Look for them, and use `stevedore resume %[1]d` with --assume committed or --assume rolled-back", mark.Run, err)
	}
	if err != nil || f.Rehearsing() {
		return committed, err
	}
	return committed, f.store.SettleMark(mark.ID, committed)
}

// eachSink passes on the stage's targets that have marks, each with the first node that writes it.
func (s *stage) eachSink(use func(r *reading, target *sink, writer *node) error) error {
	x := s.execution
	for _, id := range slices.Sorted(maps.Keys(x.readings)) {
		for _, target := range x.readings[id].Sinks {
			writer := x.nodes[x.plan.byID[target.Nodes[0]]]
			if writer.within != s || !x.run.journaling() || !writer.getsRowsOf(x.plan.byID[id]) {
				continue
			}
			if err := use(x.readings[id], target, writer); err != nil {
				return writer.named(err)
			}
		}
	}
	return nil
}

// getsRowsOf is false if the links from a source did not deliver, and the node runs for the rows of another.
func (n *node) getsRowsOf(source *vertex) bool {
	return n.vertex == source || slices.ContainsFunc(n.inlets, func(in *inlet) bool { return in.edge.carriesData() && in.sender.getsRowsOf(source) })
}

// checkSinks makes sure, before any row moves, that each target is the one whose mark the rows were read from.
func (s *stage) checkSinks() error {
	store := s.execution.run.options.History
	return s.eachSink(func(_ *reading, target *sink, writer *node) (err error) {
		if write := writer.tableWrite(); write != nil && write.Found != nil {
			end := writer.writeEnd(*write)
			if strings.EqualFold(undated(end.Name), target.Feed.Target.Name) {
				end.Name = undated(end.Name)
			}
			if !end.Location.Is(target.Feed.Target.Location) || !strings.EqualFold(end.Name, target.Feed.Target.Name) {
				return invalid("its rows were read for %s, and a variable has since made its table %s; set that before they are read", target.Feed.Target.Name, end.Name)
			}
			target.Feed.Target = end
		}
		marks, err := store.Marks(watermark.TargetKey(target.Feed.Target.Name))
		if err != nil {
			return err
		}
		if err := target.checkBase(store); err != nil {
			return err
		}
		if !slices.ContainsFunc(marks, func(m runrecord.Mark) bool { return m.ID == target.Replaces }) {
			target.Replaces = 0 // it went with the table
		}
		if writer.commitsAsItGoes() && target.openMark == 0 {
			return target.open(writer, marks)
		}
		return nil
	})
}

// checkBase makes sure that the mark from which the rows were read is still in the project.
func (s *sink) checkBase(store MarkStore) error {
	if s.Base == 0 {
		return nil
	}
	marks, err := store.Marks(watermark.TargetKey(s.BaseName))
	if err != nil || slices.ContainsFunc(marks, func(m runrecord.Mark) bool { return m.ID == s.Base }) {
		return err
	}
	return errcode.NotResumable.Errorf("its watermark has been moved since the rows were read; start a new run")
}

// open says in the project that a writer has begun to commit as it goes, unless an earlier attempt at the run has said so.
func (s *sink) open(writer *node, marks []runrecord.Mark) (err error) {
	options := writer.execution.run.options
	stored := s.stored(&openCommit{Unfinished: writer.NodePath()})
	for _, mark := range marks {
		if mark.Run != options.ID || !bytes.Equal(mark.Commit, stored.Commit) {
			continue
		}
		feed, err := DecodeFeed(mark)
		if err != nil || s.Feed.Choose([]watermark.Feed{feed}, s.OnChange).Own != nil {
			s.openMark = mark.ID
			return err
		}
	}
	s.openMark, err = options.History.AddMark(stored, nil)
	return err
}

func (s *sink) stored(open *openCommit) runrecord.Mark {
	mark := runrecord.Mark{Target: watermark.TargetKey(s.Feed.Target.Name), Document: encodeFeed(s.Feed), Replaces: s.Replaces}
	if open != nil {
		mark.Commit, _ = json.Marshal(open) // it holds only plain values
	}
	return mark
}

// moveMarks works out each target's next mark once the stage's work has ended, well or not, and hands it to the transaction.
func (s *stage) moveMarks(tx *transaction, failure error) error {
	return s.eachSink(func(r *reading, target *sink, writer *node) error {
		figures, cursor := writer.figures(), r.Cursors[target.Cursor]
		if failure != nil && target.openMark == 0 || figures.InDoubt > 0 {
			return nil
		}
		// A load that truncates does so again when it is repeated.
		if write := writer.tableWrite(); failure != nil && write != nil && (write.Empties || target.done.IsEmpty()) {
			writer.marksTellRest = true
			return s.execution.run.closeMark(target)
		}
		next := &markMove{sink: target, writer: writer, fingerprints: r.Fingerprints.Chunks}
		had := target.had(s.execution.run.options.History) // the cursor's may be another target's, and gone by now
		switch {
		case failure != nil || figures.StoppedEarly: // the rejects of a failed stage cannot be replayed, so they are read again
			target.Feed.Mark, next.fingerprints = cursor.After(had, func(line int64) bool { return target.done.Has(line) || failure == nil && target.rejected.Has(line) })
		case !target.Left.IsEmpty():
			target.Feed.Mark, next.fingerprints = cursor.After(had, func(line int64) bool { return !target.Left.Has(line) })
		default:
			target.Feed.Mark = r.Next
		}
		target.Feed.WasFilled = target.Feed.WasFilled || figures.Written > 0
		next.noteDelivery(s.execution.run, cursor.Mark, figures.Written)
		if write := writer.tableWrite(); write != nil && write.Found != nil {
			target.Feed.TableID = write.Found.ID
			target.Feed.SchemaVersion = write.Found.SchemaVersion
		}
		if target.openMark == 0 {
			return tx.addMark(next)
		}
		err := s.execution.run.moveAtOnce(next)
		writer.marksTellRest = err == nil
		return err
	})
}

// moveAtOnce stores the mark of rows that are committed already.
func (r *Run) moveAtOnce(next *markMove) error {
	if err := r.dropOutdatedMarks(next.Feed.Target, next.sink); err != nil {
		return err
	}
	if _, err := r.options.History.AddMark(next.stored(nil), next.fingerprints); err != nil {
		return err
	}
	return r.closeMark(next.sink)
}

func (r *Run) closeMark(target *sink) error {
	open := target.openMark
	target.openMark = 0
	return r.options.History.DeleteMark(open)
}

// marksTellRest is true of a failed stage whose marks say just which rows it has committed, so that it can run again.
func (s *stage) marksTellRest() bool {
	return !slices.ContainsFunc(s.nodes, func(n *node) bool { return n.commitsItself() && (!n.marksTellRest || len(n.inputs()) > 0) })
}

func (t *transaction) addMark(next *markMove) error {
	for _, other := range t.marks {
		if next.Feed.Choose([]watermark.Feed{other.Feed}, next.OnChange).Own != nil {
			return invalid("the script's transaction has loaded the same new rows into %s already; read them once, or set transaction to stage", next.Feed.Target.Name)
		}
	}
	t.marks = append(t.marks, next)
	return nil
}

// storeMarks puts the transaction's marks in the project, each with the part of the intent that will tell its outcome.
func (t *transaction) storeMarks(it *intent) (err error) {
	for _, next := range t.marks {
		open := &openCommit{}
		if session := t.sessionOf(next.writer); session != nil {
			if at := slices.IndexFunc(it.Tickets, func(issued ticket) bool { return issued.Connection == session.name }); at >= 0 {
				open.Ticket = &it.Tickets[at]
			}
		} else if at := slices.IndexFunc(t.files, func(file pendingFile) bool { return file.writer == next.writer }); at >= 0 {
			open.Move = &it.Moves[at]
		}
		if err := t.run.dropOutdatedMarks(next.Feed.Target, next.sink); err != nil {
			return err
		}
		next.id, err = t.run.options.History.AddMark(next.stored(open), next.fingerprints)
		if err != nil {
			return err
		}
		if open.Ticket != nil {
			open.Ticket.Marks = append(open.Ticket.Marks, next.id)
		} else if open.Move != nil {
			open.Move.Marks = append(open.Move.Marks, next.id)
		}
	}
	return nil
}

// settleMarks says how the commit ended for the marks of some writers. A mark that is never settled stays open.
func (t *transaction) settleMarks(committed bool, picked func(writer *node) bool) {
	t.marks = slices.DeleteFunc(t.marks, func(next *markMove) bool {
		if !picked(next.writer) {
			return false
		}
		if next.id != 0 {
			t.unrecorded = cmp.Or(t.unrecorded, t.run.options.History.SettleMark(next.id, committed))
		}
		return true
	})
}

// dropOutdatedMarks drops the other marks of a table that was missing, once it is being filled from the start.
// It also fails if another run has made this one's first mark meanwhile, by another address.
func (r *Run) dropOutdatedMarks(table watermark.End, own *sink) error {
	if own.Base != 0 {
		return nil
	}
	return r.dropMarks(table, func(feed watermark.Feed, run int64) (bool, error) {
		if feed.ID == own.Replaces || feed.ID == own.openMark {
			return false, nil
		}
		isOutdated := feed.WasMissing || feed.TableID != "" && own.Replaces != 0 && feed.TableID != own.Feed.TableID
		if !isOutdated && feed.ID > own.Newest && run != r.options.ID && own.Feed.Choose([]watermark.Feed{feed}, watermark.NewMark).Own != nil {
			return false, errcode.Busy.Errorf("run %d has loaded the same rows meanwhile; run again", run)
		}
		return isOutdated, nil
	})
}

func (r *Run) dropMarks(table watermark.End, picked func(feed watermark.Feed, run int64) (bool, error)) error {
	marks, err := r.options.History.Marks(watermark.TargetKey(table.Name))
	for i := 0; i < len(marks) && err == nil; i++ {
		var feed watermark.Feed
		feed, err = DecodeFeed(marks[i])
		if err != nil || !feed.Target.Is(table) {
			continue
		}
		var drops bool
		drops, err = picked(feed, marks[i].Run)
		if drops {
			err = r.options.History.DeleteMark(feed.ID)
		}
	}
	return err
}

func (n *node) CreatedTable(connection string, table connectors.TableName) error {
	x, end := n.execution, n.tableEnd(connection, table)
	n.created = append(n.created, end)
	if !x.run.journaling() {
		return nil
	}
	for id, r := range x.readings {
		for _, target := range r.Sinks {
			if target.Base != 0 && !target.Feed.OnlyNewRows && target.Feed.Target.Is(end) {
				return invalid("%s was dropped after %s had chosen only its new rows, so the older ones would be lost; turn on only_new_rows if that is intended", table, id)
			}
		}
	}
	return x.run.dropMarks(end, func(feed watermark.Feed, _ int64) (bool, error) { return !feed.OnlyNewRows, nil })
}
