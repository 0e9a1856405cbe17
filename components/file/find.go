package file

import (
	"context"
	"log/slog"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/download"
	"stevedore/internal/stores/readiness"
)

// fileFinder finds the physical files that are ready to be read.
type fileFinder struct {
	*config
	listing *builtinapi.FileListing // nil unless another step has found the file
	caches  []*download.Cache       // that it must close

	hasLooked bool
	heldBack  string // one of the files that are not ready
}

// findFiles returns at least one file, in the order of the patterns.
func (f *fileFinder) findFiles(ctx context.Context, node components.Node, patterns []string) (files []*inputFile, err error) {
	deadline := f.Deadline(node)
	for _, pattern := range patterns {
		found, err := f.findReady(ctx, node, pattern, deadline)
		if err != nil {
			return nil, components.ErrorIn("path", err)
		}
		files = append(files, found...)
	}

	f.hasLooked = true
	if len(files) == 0 {
		return nil, builtinapi.ErrNothingToRead
	}
	return f.withoutLoaded(ctx, node, files)
}

func (f *fileFinder) findReady(ctx context.Context, node components.Node, pattern string, deadline time.Time) ([]*inputFile, error) {
	switch {
	case f.listing != nil && f.listing.Contents != nil:
		return []*inputFile{newSectionFile(pattern, f.listing.Contents, f.listing.Contents.Size())}, nil
	case pattern == standardStream:
		found, err := standardInput(ctx, node)
		return []*inputFile{found}, err
	}

	l, err := f.newLister(ctx, node, pattern)
	if err != nil {
		return nil, err
	}

	holds, err := f.Wait(ctx, node, l.folder(), deadline)
	if err != nil {
		return nil, err
	}

	for _, note := range l.notes {
		node.Log(slog.LevelInfo, note)
	}
	if len(l.files) == 0 {
		return nil, l.checkMayBeEmpty(ctx)
	}

	for _, file := range l.files {
		f.describe(file, l.root)
	}
	return f.withoutHeld(node, l.files, holds)
}

// describe adds what the listing knows of a file, which is below root.
func (f *fileFinder) describe(file *inputFile, root string) {
	if f.listing != nil {
		file.partitions = f.listing.Partitions
		file.found = builtinapi.File{}
		return
	}

	if file.stored != nil {
		file.found = builtinapi.StoredFile(f.Connection, file.stored.object)
	}
	file.found.Subfolder, _ = path.Split(strings.TrimPrefix(filepath.ToSlash(file.name), root))
}

// withoutLoaded leaves out the files that an earlier run has loaded, and never got as far as archiving.
func (f *fileFinder) withoutLoaded(ctx context.Context, node components.Node, files []*inputFile) ([]*inputFile, error) {
	var found []builtinapi.File
	for _, file := range files {
		if file.found.Path != "" {
			found = append(found, file.found)
		}
	}
	if found == nil {
		return files, nil
	}

	loaded, err := builtinapi.Of(node).TrackFiles(ctx, found, f.AfterFailure)
	return slices.DeleteFunc(files, func(file *inputFile) bool { return loaded[file.found.Path] }), err
}

func (f *fileFinder) withoutHeld(node components.Node, files []*inputFile, holds map[string]readiness.Hold) ([]*inputFile, error) {
	holdOf := func(file *inputFile) readiness.Hold { return holds[filepath.ToSlash(file.name)] }
	first := files[0]
	if len(holds) == len(files) && node.Designing() { // its columns are of use even so
		node.Log(slog.LevelInfo, "a run would wait for "+first.name+", since "+holdOf(first).Reason)
		return files, nil
	}
	if len(holds) == len(files) && f.WhenNoFiles != skipStage {
		err := errcode.FileNeverCame.Errorf("no file is ready: %s is not, since %s; ask its sender, raise wait_seconds, "+
			"or set when_no_files to skip", first.name, holdOf(first).Reason)
		return nil, errcode.WithAnswers(err, skipAnswer)
	}

	return slices.DeleteFunc(files, func(file *inputFile) bool {
		hold := holdOf(file)
		if hold.Reason != "" {
			builtinapi.Of(node).LogAndReport(slog.LevelInfo, hold.Note(file.name))
			f.heldBack = file.name
		}
		return hold.Reason != ""
	}), nil
}

var skipAnswer = errcode.PropertyAnswer("Skip the stage when no file is ready", "when_no_files", skipStage)

func (f *fileFinder) newLister(ctx context.Context, node components.Node, pattern string) (*lister, error) {
	if !inStore(pattern) {
		return newLocalLister(node, &f.readOptions, pattern), nil
	}
	store, err := f.openStore(ctx, node, pattern)
	return newStoreLister(node, &f.readOptions, pattern, store), err
}

// openStore puts a cache in front of the store, since a file is read for its layout, for its types and for its rows.
func (f *fileFinder) openStore(ctx context.Context, node components.Node, path string) (*download.Cache, error) {
	if f.listing != nil && f.listing.Cache != nil && path == f.Path { // it may hold the file already
		return f.listing.Cache, nil
	}
	store, err := node.OpenStore(ctx, f.Connection, path)
	if err != nil {
		return nil, err
	}
	cache := download.NewCache(store, download.DefaultLimit)
	f.caches = append(f.caches, cache)
	return cache, nil
}

func (f *fileFinder) close() {
	for _, cache := range f.caches {
		_ = cache.Close() // it holds only copies
	}
}
