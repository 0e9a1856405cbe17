package fileaction

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/builtinapi"
	"stevedore/internal/stores/filelist"
)

// transfer copies or moves one file at a time. It may be cut off at any point and begun again:
// a file that is at its destination already is known by its contents.
type transfer struct {
	*taskList
	whenExists string
}

func (x *transfer) do(ctx context.Context, t task, now *builtinapi.File) (isDone bool, err error) {
	if now == nil {
		return x.findMissing(ctx, t)
	}

	source := connectors.Object{Path: now.Path, Version: now.Version, Size: now.Size, Modified: now.Modified}
	to, state, err := x.chooseDestination(ctx, t, source)
	if err != nil {
		return false, err
	}
	if state == taken && x.whenExists == skip {
		x.leave(t, to.path+" exists")
		x.node.FileLeft(*now)
		return false, nil
	}

	if !x.node.Rehearsing() {
		if err := x.carryOut(ctx, t.from, to, source, state); err != nil {
			return false, err
		}
	}

	if x.removes {
		x.report("move", "moved", t.from.path+" to "+to.path)
	} else {
		x.report("copy", "copied", t.from.path+" to "+to.path)
	}
	return true, nil
}

// findMissing takes a file for moved if it is at its destination, and this run had seen it or may have moved it.
// On another night, a file of the same name in the archive says only that tonight's has not come.
func (x *transfer) findMissing(ctx context.Context, t task) (isDone bool, err error) {
	if x.node.Rehearsing() { // an earlier stage may make it
		x.node.Unchecked(t.from.path + ", which does not exist yet")
		return false, nil
	}

	mayBeMoved := x.removes && (t.seen != nil || x.node.IsRepeating())
	for number := 1; mayBeMoved; number++ {
		there, err := x.stores.stat(ctx, numbered(t.to, number))
		if err != nil {
			return false, err
		}
		if there != nil && (t.seen == nil || t.seen.Size == there.Size) {
			return true, nil
		}
		mayBeMoved = there != nil && x.whenExists == keepBoth
	}

	return false, errcode.FileNotFound.Errorf("%s does not exist; check the path", t.from.path)
}

// numbered returns the place itself for 1, and such as orders-2.csv.gz for 2.
func numbered(at place, number int) place {
	if number == 1 {
		return at
	}
	stem, _, _ := strings.Cut(at.name(), ".")
	return at.withName(fmt.Sprintf("%s-%d%s", stem, number, at.name()[len(stem):]))
}

// destinationState is what a destination holds.
type destinationState int

const (
	free destinationState = iota
	taken
	hasCopy
)

func (x *transfer) chooseDestination(ctx context.Context, t task, source connectors.Object) (place, destinationState, error) {
	for number := 1; ; number++ {
		to := numbered(t.to, number)
		state, err := x.stateOf(ctx, t.from, to, source)
		switch {
		case err != nil, state != taken, x.whenExists == overwrite, x.whenExists == skip:
			return to, state, err
		case x.whenExists == fail:
			stop := errcode.FileExists.Errorf("%s exists, and is not the same as %s; put ${today} in to, or set when_exists",
				to.path, t.from.path)
			return to, state, errcode.WithAnswers(stop,
				errcode.PropertyAnswer("Keep both", "when_exists", keepBoth),
				errcode.PropertyAnswer("Overwrite it", "when_exists", overwrite))
		}
	}
}

func (x *transfer) stateOf(ctx context.Context, from, to place, source connectors.Object) (destinationState, error) {
	there, err := x.stores.stat(ctx, to)
	if err != nil || there == nil {
		return free, err
	}
	if there.Size != source.Size {
		return taken, nil
	}

	if x.removes && there.Modified.Unix() == source.Modified.Unix() {
		if err := x.checkApart(ctx, from, to); err != nil {
			return taken, err
		}
	}

	ours, err := x.digest(ctx, from, source)
	if err != nil {
		return taken, err
	}
	theirs, err := x.digest(ctx, to, *there)
	if err != nil || !bytes.Equal(ours, theirs) {
		return taken, err
	}
	return hasCopy, nil
}

// checkApart keeps a move from deleting the only copy, where two paths or connections lead to one file.
// Nothing but a trial tells that across stores: a new file in the one folder then shows in the other.
func (x *transfer) checkApart(ctx context.Context, from, to place) error {
	if !inStore(from.path) && !inStore(to.path) {
		if strings.EqualFold(fileid.Resolve(from.path), fileid.Resolve(to.path)) {
			return errSameFile(task{from: from, to: to})
		}
	}
	if !strings.EqualFold(from.name(), to.name()) || x.node.Rehearsing() {
		return nil
	}

	store, err := x.stores.of(ctx, from)
	if err != nil {
		return err
	}

	name := ".tmp-" + rand.Text()
	trial := from.withName(name).path
	if err := store.Put(ctx, trial, strings.NewReader("")); err != nil {
		return fmt.Errorf("cannot find out whether %s and %s are the same file: %w", from.path, to.path, err)
	}

	shown, err := x.stores.stat(ctx, to.withName(name))
	if err := errors.Join(err, store.Delete(ctx, []string{trial})); err != nil {
		return err
	}
	if shown != nil {
		return errSameFile(task{from: from, to: to})
	}
	return nil
}

func (x *transfer) open(ctx context.Context, at place, object connectors.Object) (io.ReadCloser, error) {
	store, err := x.stores.of(ctx, at)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, object, 0)
}

func (x *transfer) digest(ctx context.Context, at place, object connectors.Object) ([]byte, error) {
	store, err := x.stores.of(ctx, at)
	if err != nil {
		return nil, err
	}
	return filelist.SHA256(ctx, store, object)
}

func (x *transfer) carryOut(ctx context.Context, from, to place, source connectors.Object, state destinationState) error {
	store, err := x.stores.of(ctx, from)
	if err != nil {
		return err
	}

	if renamer, canRename := store.(connectors.Renamer); canRename && x.removes && state == free && from.sharesStore(to) {
		if err := renamer.Rename(ctx, from.path, to.path); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}

	if state != hasCopy {
		if err := x.copy(ctx, from, to, source, state); err != nil {
			return err
		}
	}
	if !x.removes {
		return nil
	}

	now, err := x.stores.stat(ctx, from)
	if err != nil || now == nil {
		return err
	}
	if builtinapi.StoredFile("", *now).Version != source.Version { // a new delivery has taken its place during the copy
		x.leave(task{from: from}, "it has changed since it was copied")
		return nil
	}
	return store.Delete(ctx, []string{from.path})
}

func (x *transfer) copy(ctx context.Context, from, to place, source connectors.Object, state destinationState) error {
	store, err := x.stores.of(ctx, to)
	if err != nil {
		return err
	}

	contents, err := x.open(ctx, from, source)
	if err != nil {
		return err
	}
	defer contents.Close()

	put := store.Put
	if creator, canCreate := store.(connectors.Creator); canCreate && state == free {
		put = creator.Create
	}

	whole := &wholeReader{contents: contents, source: source}
	err = put(ctx, to.path, whole)
	if whole.err != nil { // the destination would report it as its own
		return whole.err
	}
	return err
}

// wholeReader fails where a file ends short of its size or past it, so that no store keeps such a copy.
type wholeReader struct {
	contents io.Reader
	source   connectors.Object
	read     int64
	err      error
}

func (r *wholeReader) Read(p []byte) (int, error) {
	n, err := r.contents.Read(p)
	r.read += int64(n)
	if errors.Is(err, io.EOF) && r.read == r.source.Size {
		return n, io.EOF
	}

	if errors.Is(err, io.EOF) {
		err = errcode.FileChanged.Errorf("%s gave %d of its %d bytes; run again", r.source.Path, r.read, r.source.Size)
	}
	r.err = err
	return n, err
}
