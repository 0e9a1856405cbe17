package engine

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/message"
	"stevedore/internal/spool"
	"stevedore/internal/watermark"
)

// A file, or a table that holds only new rows, hands them on to later stages. This file sees to it that a failure there loses none.

// use is how far a delivery's rows have been used.
type use int

const (
	unused use = iota
	partlyUsed
	used
)

// had returns the fingerprints of the mark that the sink's rows are read from.
func (s *sink) had(store MarkStore) spool.Chunks {
	return watermark.Part(store.Fingerprints(s.Base), s.GoesBack)
}

// settleDelivery decides whether the rows that a target got last must be read again.
func (f *markFinder) settleDelivery(ctx context.Context, s *sink, old *watermark.Feed, to destination) error {
	if old.Delivery == nil || to.keepsRows() {
		return f.checkDatedFile(ctx, old, to)
	}
	state, err := f.useOf(old.Delivery)
	if err != nil {
		return err
	}
	isSameTarget := old.LastName == to.nameDigest()
	if state == used || !isSameTarget || f.request.AfterFailure == watermark.GoOn {
		return f.checkDatedFile(ctx, old, to)
	}
	if !f.losesRows(ctx, old, to) {
		if to.write != nil { // they are still there, and wait with this run's
			s.Waiting = &old.Delivery.Before
		}
		return nil
	}
	if state == partlyUsed && f.request.AfterFailure != watermark.ReadAgain {
		return message.WithAnswers(message.MarkInDoubt.Errorf("run %d put new rows in %s and failed, and some of its later stages may have used them. "+
			"Resume that run if they are still there, or set after_failure to read_again or go_on", old.Delivery.Run, to.Name),
			message.Setting("Read them again", "after_failure", watermark.ReadAgain), message.Setting("Go on without them", "after_failure", watermark.GoOn))
	}
	f.Log(slog.LevelInfo, fmt.Sprintf("the rows that run %d put in %s were not used, so they are read again", old.Delivery.Run, to.Name))
	s.GoesBack = true
	return nil
}

func (f *markFinder) useOf(delivery *watermark.Delivery) (use, error) {
	isWhole, err := f.ranWhole(delivery.Run)
	if isWhole || err != nil {
		return used, err
	}
	var done, begun int
	for _, user := range delivery.Users {
		stages, err := f.store.StagesOf(delivery.Run, user.Stage, user.Calls)
		if err != nil {
			return used, err
		}
		for _, stage := range stages {
			c, err := readCheckpoint(stage.Document, nil)
			switch {
			case err != nil:
				return used, err
			case c.Failed:
			case stage.Key == user.Stage && !stage.IsOpen:
				done++
			case c.Wrote:
				begun++
			}
		}
	}
	switch {
	case done+begun == 0:
		return unused, nil
	case done == len(delivery.Users):
		return used, nil
	}
	return partlyUsed, nil
}

// ranWhole tells whether every stage of a run ended well. So it is taken of one that the project no longer has.
func (f *markFinder) ranWhole(id int64) (bool, error) {
	run := f.execution.run
	if isWhole, known := run.wholeRuns[id]; known {
		return isWhole, nil
	}
	status, err := f.store.StatusOf(id)
	if err != nil || !slices.Contains([]Status{"", Succeeded, Incomplete}, Status(status)) {
		return false, err
	}
	recovered, err := f.store.HasFailedStage(id)
	run.wholeRuns[id] = !recovered
	return !recovered, err
}

// noteIfEmpty remembers a table that has lost its rows, before another source of the run puts some there.
func (f *markFinder) noteIfEmpty(ctx context.Context, to destination) (err error) {
	run := f.execution.run
	if to.write == nil || !to.write.OnlyNewRows || run.emptied[emptiedKey(to)] {
		return nil
	}
	hasRows := false
	if to.write.Found != nil && !to.write.Empties {
		hasRows, err = f.hasRows(ctx, to)
	}
	run.emptied[emptiedKey(to)] = !hasRows
	return err
}

func emptiedKey(to destination) string {
	return to.Address + " " + strings.ToLower(to.write.Table.String())
}

// losesRows tells whether the target's earlier rows are gone, or will be after this load. A file that is gone has been picked up.
func (f *markFinder) losesRows(ctx context.Context, old *watermark.Feed, to destination) bool {
	if to.write != nil {
		return f.execution.run.emptied[emptiedKey(to)]
	}
	if !inStore(to.file) {
		_, missing := os.Stat(to.file)
		return missing == nil
	}
	isThere, err := f.hasObject(ctx, to)
	if err != nil { // a connection may be allowed to write, but not to list
		return old.LastName == to.nameDigest()
	}
	return isThere
}

func (f *markFinder) hasObject(ctx context.Context, to destination) (bool, error) {
	store, err := f.execution.run.openStore(ctx, to.store, to.file)
	if err != nil {
		return false, err
	}
	objects, err := store.List(ctx, to.file)
	return slices.ContainsFunc(objects, func(object connectors.Object) bool { return object.Path == to.file }), err
}

// checkDatedFile keeps a second run for one date from overwriting the first one's rows.
func (f *markFinder) checkDatedFile(ctx context.Context, old *watermark.Feed, to destination) error {
	if to.file == "" || !to.isDated || old.IsReset() || f.request.OnChange == watermark.SameMark {
		return nil
	}
	hasNoRows := old.LastName == to.nameDigest() && old.Delivery == nil
	if hasNoRows || !f.losesRows(ctx, old, to) {
		return nil
	}
	return message.WithAnswers(
		message.MarkInDoubt.Errorf("%s has the rows of an earlier run, which would be overwritten. Move it away, put ${run_id} in its name, or set on_change to same_mark", to.file),
		message.Setting("Overwrite them", "on_change", watermark.SameMark))
}

// noteDelivery stores with a next mark the one to go back to.
func (m *markMove) noteDelivery(run *Run, readFrom watermark.Mark, written int64) {
	m.Feed.Delivery = nil
	if !m.Feed.OnlyNewRows || m.Feed.LastName == "" || written == 0 && m.Waiting == nil {
		return
	}
	earlier := m.had(run.options.History)
	if m.Waiting != nil {
		readFrom, earlier = *m.Waiting, watermark.Part(run.options.History.Fingerprints(m.Base), true)
	}
	m.Feed.Delivery = &watermark.Delivery{Run: run.options.ID, Before: readFrom, Users: m.Users}
	m.fingerprints = watermark.WithEarlier(m.fingerprints, earlier)
}
