package marks

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/paths"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// deliveries is for a file, or a table that holds only new rows, whose rows later stages use.
// It sees to it that a failure in those stages loses no row.
type deliveries struct{ *source }

// settle decides whether the rows that a target got last must be read again.
func (d deliveries) settle(ctx context.Context, mark *targetMark, old *watermark.Feed, to destination) error {
	delivery := old.Delivery
	if delivery == nil || !to.isIntermediate() || d.request.AfterFailure == watermark.GoOn {
		return d.checkDatedFile(ctx, old, to)
	}

	use, err := d.run.usageOf(delivery)
	if err != nil {
		return err
	}
	if use.isSettled() || use.allPassed && to.keepsRows() {
		return d.checkDatedFile(ctx, old, to)
	}

	rows := d.fateOf(ctx, old, to)
	isToldTo := d.request.AfterFailure == watermark.ReadAgain
	switch {
	case rows == stillThere && (use.isUnused() || isToldTo):
		mark.Unused = &delivery.Before
		return nil

	case rows == stillThere:
		err := errcode.MarkInDoubt.Errorf("run %d put new rows in %s and failed%s. They are still there, and could be used twice. "+
			"Resume that run, or remove those that were used and set after_failure to go_on", delivery.Run, to.Name, use)
		return errcode.WithAnswers(err, errcode.PropertyAnswer("Go on with the table as it is", "after_failure", watermark.GoOn))

	case use.isComplete(), rows == takenAway && delivery.Consumers == nil:
		return d.checkDatedFile(ctx, old, to)

	case rows == discarded && use.isUnused() && !use.allPassed, isToldTo:
		d.Log(slog.LevelInfo, fmt.Sprintf("the rows that run %d put in %s were not used, so they are read again", delivery.Run, to.Name))
		mark.GoesBack = true
		if old.LastName == to.nameDigest() {
			return nil
		}
		return d.checkDatedFile(ctx, old, to)
	}

	advice := "Resume that run if they are still there, or set"
	if use.allPassed {
		advice = "Set"
	}

	err = errcode.MarkInDoubt.Errorf("run %d put new rows in %s, which may not have been used%s. %s after_failure to read_again or go_on",
		delivery.Run, to.Name, use, advice)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Read them again", "after_failure", watermark.ReadAgain),
		errcode.PropertyAnswer("Go on without them", "after_failure", watermark.GoOn))
}

// checkDatedFile keeps a second run for one date from overwriting the first one's rows.
func (d deliveries) checkDatedFile(ctx context.Context, old *watermark.Feed, to destination) error {
	if to.file == "" || !to.isDated || old.IsReset() || d.request.OnChange == watermark.SameMark {
		return nil
	}
	hasNoRows := old.LastName == to.nameDigest() && old.Delivery == nil
	if hasNoRows || !d.hasFile(ctx, old, to) {
		return nil
	}
	err := errcode.MarkInDoubt.Errorf("%s has the rows of an earlier run, which would be overwritten. "+
		"Move it away, put ${run_id} in its name, or set on_change to same_mark", to.file)
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Overwrite them", "on_change", watermark.SameMark))
}

// fate is what has become of the rows that a target got last, or will with this run's load.
type fate int

const (
	stillThere      fate = iota // they stay in the table, beside this run's
	discarded                   // by the script itself
	partlyDiscarded             // by a DELETE with a WHERE
	takenAway                   // by something else, which may have used them; or they are under another name
)

// noteFate looks at a table before another source of the run puts rows there.
func (d deliveries) noteFate(ctx context.Context, to destination) error {
	if to.write == nil || !to.isIntermediate() {
		return nil
	}

	if d.run.notedFate(to) != stillThere {
		return nil
	}

	found, err := d.fateOfTable(ctx, to)
	d.run.mu.Lock()
	defer d.run.mu.Unlock()
	if d.run.fates == nil {
		d.run.fates = map[string]fate{}
	}
	d.run.fates[fateKey(to)] = found
	return err
}

func (r *Run) notedFate(to destination) fate {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fates[fateKey(to)]
}

func fateKey(to destination) string {
	return to.Address + " " + strings.ToLower(to.write.Table.String())
}

func (d deliveries) fateOfTable(ctx context.Context, to destination) (_ fate, err error) {
	write := to.write
	isCleanedUp := false
	deletesSome := sqltext.Deletes(write.SQLBefore, write.Table)
	for _, other := range to.around {
		replaces := other.Fills(write.Connection, write.Table) && other.Write.Empties
		if other.IsEarlier && (other.Empties(write) || replaces) {
			return discarded, nil
		}
		if other.IsEarlier && sqltext.Deletes(other.SQL, write.Table) {
			deletesSome = true
		}
		if other.IsLater && other.Empties(write) && other.CleansUp(write) {
			isCleanedUp = true
		}
	}

	hasRows := false
	if write.Found != nil {
		hasRows, err = d.hasRows(ctx, to)
	}

	switch {
	case !hasRows && !isCleanedUp:
		return takenAway, err
	case !hasRows, write.Empties:
		return discarded, err
	case deletesSome:
		return partlyDiscarded, err
	}

	return stillThere, err
}

func (d deliveries) fateOf(ctx context.Context, old *watermark.Feed, to destination) fate {
	switch {
	case old.LastName != to.nameDigest():
		return takenAway
	case to.write != nil:
		return d.run.notedFate(to)
	case d.hasFile(ctx, old, to):
		return discarded
	}
	return takenAway
}

// hasFile tells whether this run's file is there already.
func (d deliveries) hasFile(ctx context.Context, old *watermark.Feed, to destination) bool {
	if to.isSplit { // which files it wrote is not known
		return old.LastName == to.nameDigest()
	}
	if !paths.InStore(to.file) {
		_, missing := os.Stat(to.file)
		return missing == nil
	}
	isThere, err := d.hasObject(ctx, to)
	if err != nil { // a connection may be allowed to write, but not to list
		return old.LastName == to.nameDigest()
	}
	return isThere
}

func (d deliveries) hasObject(ctx context.Context, to destination) (bool, error) {
	store, err := d.run.Opener.OpenStore(ctx, to.store, to.file)
	if err != nil {
		return false, err
	}
	defer connect.CloseStore(store)
	objects, err := store.List(ctx, to.file)
	return slices.ContainsFunc(objects, func(object connectors.Object) bool { return object.Path == to.file }), err
}
