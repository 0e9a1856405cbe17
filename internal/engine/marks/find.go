package marks

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
)

// finder finds a target's mark among those that the project has.
type finder struct {
	*source
	migrated []string // the keys of the format 1 marks that it has carried over
}

// find returns the feed whose mark a target goes on from, or nil if it starts from the first row.
func (f *finder) find(ctx context.Context, mark *targetMark, to destination) (*watermark.Feed, error) {
	if err := f.nameMissingTable(mark, to); err != nil {
		return nil, err
	}

	stored, err := f.settledFeeds(ctx, mark.Feed, to)
	if err != nil {
		return nil, err
	}

	for _, feed := range stored {
		mark.Newest = max(mark.Newest, feed.ID)
	}

	if to.keepsRows() && to.write.Found == nil {
		return nil, f.noteMissing(stored, to.Dataset)
	}

	doubt := doubts{f.source}
	match := mark.Feed.FindMatch(stored, f.request.OnChange)
	edited, err := doubt.findEditedAction(mark.Feed, to)
	if err != nil {
		return nil, err
	}

	if edited.Similar != nil {
		mark.Replaces = match.Replaces
		return doubt.settleSimilar(ctx, edited, to)
	}

	if match.Exact != nil {
		mark.Replaces = match.Replaces
		return doubt.unlessTableIsNew(ctx, match.Exact, to)
	}

	migrated, err := f.migrateFormat1(mark.Feed)
	if err != nil {
		return nil, err
	}

	if migrated != nil {
		mark.Replaces = migrated.ID
		return migrated, nil
	}

	if match.Similar == nil && f.request.OnChange != watermark.NewMark {
		match, err = doubt.findRenamedTarget(ctx, mark.Feed, to)
	}
	if err != nil || match.Similar == nil {
		return nil, err
	}

	return doubt.settleSimilar(ctx, match, to)
}

// nameMissingTable spells a table that is gone as its marks do, which have its name and schema from the catalog.
func (f *finder) nameMissingTable(mark *targetMark, to destination) error {
	if to.write == nil || to.write.Found != nil {
		return nil
	}

	stored, err := f.run.marksOf(to.Name)
	for _, one := range stored {
		feed, err := DecodeFeed(one)
		if err != nil {
			return err
		}
		if isOfTable(feed, to.Dataset) {
			mark.Feed.Target.Schema = feed.Target.Schema
			mark.Feed.Target.Name = feed.Target.Name
		}
	}

	return err
}

// isOfTable takes a missing table with no schema to be in any.
func isOfTable(feed watermark.Feed, missing watermark.Dataset) bool {
	return feed.Target.Location.Is(missing.Location) && (missing.Schema == "" || strings.EqualFold(missing.Schema, feed.Target.Schema))
}

// noteMissing remembers that a table is gone. Its marks stay for now, in case it has only been renamed for a while.
func (f *finder) noteMissing(stored []watermark.Feed, table watermark.Dataset) error {
	if f.run.ReadOnly {
		return nil
	}

	for _, feed := range stored {
		if !isOfTable(feed, table) {
			continue
		}
		feed.WasMissing = true
		if err := f.run.Project.EditMark(feed.ID, encodeFeed(feed)); err != nil {
			return err
		}
	}

	return nil
}

// settledFeeds returns the feeds into targets of one name. If a commit of this one's was cut off, it first finds out how that ended.
func (f *finder) settledFeeds(ctx context.Context, own watermark.Feed, to destination) (feeds []watermark.Feed, err error) {
	stored, err := f.run.marksOf(to.Name)
	if err != nil {
		return nil, err
	}

	for _, mark := range stored {
		feed, err := DecodeFeed(mark)
		if err != nil {
			return nil, err
		}

		if mark.Commit == nil {
			feeds = append(feeds, feed)
			continue
		}

		if match := own.FindMatch([]watermark.Feed{feed}, f.request.OnChange); match.Exact == nil && match.Similar == nil {
			continue
		}

		committed, err := f.settlePending(ctx, mark, to)
		if err != nil {
			return nil, err
		}

		if committed {
			feeds = slices.DeleteFunc(feeds, func(old watermark.Feed) bool { return old.ID == mark.Replaces })
			feeds = append(feeds, feed)
		}
	}

	return feeds, nil
}

// settlePending finds out whether the rows of a mark were committed, and tells the project.
func (f *finder) settlePending(ctx context.Context, mark runrecord.Mark, to destination) (committed bool, err error) {
	pending, err := history.DecodePendingMark(mark)
	if err != nil {
		return false, err
	}

	status, err := f.run.Project.StatusOf(mark.Run)
	if err != nil {
		return false, err
	}

	isOwn := mark.Run == f.run.ID
	switch {
	case runreport.Status(status) == runreport.Running && !isOwn:
		return false, errcode.Busy.Errorf("run %d is still at it; let that end first", mark.Run)
	case pending.Unfinished != "" && isOwn: // it stands until Verify has another, and a resumed loop skips the calls that it has made
		return false, nil
	case pending.Unfinished != "":
		return false, errcode.MarkInDoubt.Errorf("run %d was cut off while %s was committing rows a few at a time; "+
			"go on with `stevedore resume %[1]d`", mark.Run, pending.Unfinished)
	}

	committed, err = f.askTarget(ctx, mark.Run, pending, to)
	if errcode.CommitUnknown.Is(err) {
		err = errcode.MarkInDoubt.Errorf("it is not known whether run %d loaded its rows (%v). Look for them, "+
			"and use `stevedore resume %[1]d` with --assume committed or --assume rolled-back", mark.Run, err)
	}

	if err != nil || f.run.ReadOnly {
		return committed, err
	}

	return committed, f.run.Project.SettleMark(mark.ID, committed)
}

func (f *finder) askTarget(ctx context.Context, run int64, pending history.PendingMark, to destination) (committed bool, err error) {
	verifier := commit.NewVerifier(f.run.Opener.Host)
	switch {
	case pending.Transaction != nil && to.write != nil:
		// The connection may have been renamed since.
		return verifier.Committed(ctx, history.PendingTransaction{Connection: to.write.Connection, ID: pending.Transaction.ID})
	case pending.Transaction != nil && to.action != nil:
		return verifier.Committed(ctx, history.PendingTransaction{Connection: to.store, ID: pending.Transaction.ID})
	case pending.File != nil && f.run.ReadOnly:
		f.Unchecked(fmt.Sprintf("whether run %d wrote %s", run, pending.File.To))
	case pending.File != nil:
		return verifier.Withdraw(ctx, *pending.File)
	case pending.Transaction != nil:
		return false, commit.ErrCannotTell
	}

	return false, nil
}

// migrateFormat1 gives a target the mark that a project of format 1 kept for its source, if there is one.
func (f *finder) migrateFormat1(feed watermark.Feed) (*watermark.Feed, error) {
	candidates, err := f.run.Project.StatesUnder(watermark.Format1Prefix + f.request.Connection + "/")
	if err != nil {
		return nil, err
	}

	var keys []string
	for _, candidate := range candidates {
		var mark watermark.Mark
		if err := json.Unmarshal(candidate.Value, &mark); err != nil {
			return nil, history.ErrDamagedMark(err)
		}
		// A where with a variable had a new mark for each value. The last covers the others, unless each had rows of its own.
		isOfSameColumn := mark.Node == feed.Node && mark.Table == feed.Table && mark.Column == feed.Column
		isEarlierValue := f.request.Varies && !f.request.SplitsRows && isOfSameColumn
		if candidate.Key == f.request.Format1Key || isEarlierValue {
			feed.Mark = mark
			keys = append(keys, candidate.Key)
		}
	}

	if keys == nil {
		return nil, nil
	}

	feed.LastName = "" // such a mark does not say which file was written last
	if f.run.ReadOnly {
		return &feed, nil
	}

	f.migrated = append(f.migrated, keys...)
	feed.ID, err = f.run.Project.AddMark(runrecord.Mark{Target: watermark.TargetKey(feed.Target.Name), Document: encodeFeed(feed)}, nil)
	return &feed, err
}

// deleteMigrated is called once every target has had its copy.
func (f *finder) deleteMigrated() error {
	for _, key := range f.migrated {
		if err := f.run.Project.DeleteState(key); err != nil {
			return err
		}
	}
	return nil
}
