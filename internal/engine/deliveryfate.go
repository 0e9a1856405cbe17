package engine

import (
	"context"
	"os"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// fate is what has become of the rows that a target got last, or will with this run's load.
type fate int

const (
	kept            fate = iota // they stay in the table, beside this run's
	discarded                   // by the script itself
	partlyDiscarded             // by a DELETE with a WHERE
	takenAway                   // by something else, which may have used them; or they are under another name
)

// noteFate looks at a table before another source of the run puts rows there.
func (f *markFinder) noteFate(ctx context.Context, to destination) (err error) {
	fates := f.execution.run.fates
	if to.write == nil || !to.handsOn() || fates[fateKey(to)] != kept {
		return nil
	}
	fates[fateKey(to)], err = f.fateOfTable(ctx, to)
	return err
}

func fateKey(to destination) string {
	return to.Address + " " + strings.ToLower(to.write.Table.String())
}

func (f *markFinder) fateOfTable(ctx context.Context, to destination) (_ fate, err error) {
	write := to.write
	var isEmptiedEarlier, isClearedUp bool
	deletes := sqltext.Deletes(write.SQLBefore, write.Table)
	for _, other := range to.around {
		replaces := other.fills(write.Connection, write.Table) && other.write.Empties
		isEmptiedEarlier = isEmptiedEarlier || other.isEarlier && (other.empties(write) || replaces)
		isClearedUp = isClearedUp || other.isLater && other.empties(write) && other.clearsUp(write)
		deletes = deletes || other.isEarlier && sqltext.Deletes(other.sql, write.Table)
	}
	if isEmptiedEarlier {
		return discarded, nil
	}
	hasRows := false
	if write.Found != nil {
		hasRows, err = f.hasRows(ctx, to)
	}
	switch {
	case !hasRows && !isClearedUp:
		return takenAway, err
	case !hasRows, write.Empties:
		return discarded, err
	case deletes:
		return partlyDiscarded, err
	}
	return kept, err
}

func (f *markFinder) fateOf(ctx context.Context, old *watermark.Feed, to destination) fate {
	switch {
	case old.LastName != to.nameDigest():
		return takenAway
	case to.write != nil:
		return f.execution.run.fates[fateKey(to)]
	case f.hasFile(ctx, old, to):
		return discarded
	}
	return takenAway
}

// hasFile tells whether this run's file is there already.
func (f *markFinder) hasFile(ctx context.Context, old *watermark.Feed, to destination) bool {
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
