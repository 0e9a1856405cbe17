package engine

import (
	"context"
	"fmt"
	"log/slog"

	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/spool"
)

// A file, or a table that holds only new rows, hands them on to later stages. This file sees to it that a failure there loses none.

// had returns the fingerprints of the mark that the sink's rows are read from.
func (s *sink) had(store MarkStore) spool.Chunks {
	return watermark.Part(store.Fingerprints(s.Base), s.GoesBack)
}

// settleDelivery decides whether the rows that a target got last must be read again.
func (f *markFinder) settleDelivery(ctx context.Context, s *sink, old *watermark.Feed, to destination) error {
	delivery := old.Delivery
	if delivery == nil || !to.handsOn() || f.request.AfterFailure == watermark.GoOn {
		return f.checkDatedFile(ctx, old, to)
	}
	use, err := f.useOf(delivery)
	if err != nil {
		return err
	}
	if use.isSettled() || use.ranWhole && to.keepsRows() {
		return f.checkDatedFile(ctx, old, to)
	}
	fate := f.fateOf(ctx, old, to)
	isToldTo := f.request.AfterFailure == watermark.ReadAgain
	switch {
	case fate == kept && (use.isUnused() || isToldTo):
		s.Waiting = &delivery.Before
		return nil
	case fate == kept:
		return errcode.WithAnswers(errcode.MarkInDoubt.Errorf("run %d put new rows in %s and failed%s. They are still there, and could be used twice. "+
			"Resume that run, or remove those that were used and set after_failure to go_on", delivery.Run, to.Name, use),
			errcode.Setting("Go on with the table as it is", "after_failure", watermark.GoOn))
	case use.isComplete(), fate == takenAway && delivery.Users == nil:
		return f.checkDatedFile(ctx, old, to)
	case fate == discarded && use.isUnused() && !use.ranWhole, isToldTo:
		f.Log(slog.LevelInfo, fmt.Sprintf("the rows that run %d put in %s were not used, so they are read again", delivery.Run, to.Name))
		s.GoesBack = true
		if old.LastName == to.nameDigest() {
			return nil
		}
		return f.checkDatedFile(ctx, old, to)
	}
	advice := "Resume that run if they are still there, or set"
	if use.ranWhole {
		advice = "Set"
	}
	return errcode.WithAnswers(errcode.MarkInDoubt.Errorf("run %d put new rows in %s, which may not have been used%s. %s after_failure to read_again or go_on", delivery.Run, to.Name, use, advice),
		errcode.Setting("Read them again", "after_failure", watermark.ReadAgain), errcode.Setting("Go on without them", "after_failure", watermark.GoOn))
}

// checkDatedFile keeps a second run for one date from overwriting the first one's rows.
func (f *markFinder) checkDatedFile(ctx context.Context, old *watermark.Feed, to destination) error {
	if to.file == "" || !to.isDated || old.IsReset() || f.request.OnChange == watermark.SameMark {
		return nil
	}
	hasNoRows := old.LastName == to.nameDigest() && old.Delivery == nil
	if hasNoRows || !f.hasFile(ctx, old, to) {
		return nil
	}
	return errcode.WithAnswers(
		errcode.MarkInDoubt.Errorf("%s has the rows of an earlier run, which would be overwritten. Move it away, put ${run_id} in its name, or set on_change to same_mark", to.file),
		errcode.Setting("Overwrite them", "on_change", watermark.SameMark))
}

// noteDelivery stores with a next mark the one to go back to.
func (m *markMove) noteDelivery(run *Run, readFrom watermark.Mark, written int64) {
	m.Feed.Delivery = nil
	if !m.HandsOn || m.Feed.LastName == "" || written == 0 && m.Waiting == nil {
		return
	}
	earlier := m.had(run.options.History)
	if m.Waiting != nil {
		readFrom = *m.Waiting
		earlier = watermark.Part(run.options.History.Fingerprints(m.Base), true)
	}
	m.Feed.Delivery = &watermark.Delivery{Run: run.options.ID, Before: readFrom, Users: m.Users}
	m.fingerprints = watermark.WithEarlier(m.fingerprints, earlier)
}
