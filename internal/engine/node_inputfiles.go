package engine

import (
	"context"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
)

// nodeInputFiles is a node's part in following files: as the source that offers them, or as the action that takes them away.
type nodeInputFiles struct {
	node *node

	offer   *inputfiles.Offer // nil until a source has begun, and in a run that takes no file away
	offered []builtinapi.File // for the files outlet
	// hasNothing says that a source has no file to read, and hasOnlyLoaded that the reason is that its files are loaded already.
	hasNothing, hasOnlyLoaded bool

	removed        []history.FileVersion
	handlesFailure *bool // nil until it is needed
}

func (f *nodeInputFiles) run() *runContext { return f.node.execution.run }

// isTracked is false in a replay too, which reads a file again only as a reference.
func (f *nodeInputFiles) isTracked() bool {
	x := f.node.execution
	return x.needsFileOffers && x.run.mode.streams && x.replay == nil && !f.node.SchemaOnly
}

func (f *nodeInputFiles) placeOf(file builtinapi.File) *paths.Use {
	return f.node.files.newPlace(builtinapi.PathUse{Path: file.Path, Connection: file.Connection})
}

// versionOf names a file in a way that stays the same when the project's folder is moved.
func (f *nodeInputFiles) versionOf(file builtinapi.File) history.FileVersion {
	return f.versionAt(f.placeOf(file), file)
}

// versionAt is for a caller that has the file's place already, since finding that resolves links on the disk.
func (f *nodeInputFiles) versionAt(place *paths.Use, file builtinapi.File) history.FileVersion {
	address := place.File.Path
	if !paths.InStore(file.Path) {
		address = f.run().engine.Host.FileAddress(address)
	}
	return history.FileVersion{Address: address, Version: file.Version}
}

// begin puts the source's paths on record, once.
func (f *nodeInputFiles) begin() {
	if f.offer != nil {
		return
	}

	n := f.node
	saved := history.FileOffer{Node: n.execution.keyPrefix + n.ID}
	var declared []builtinapi.PathUse
	switch step := n.step.(type) {
	case builtinapi.FileLister:
		saved.IsListing = true
		declared = append(declared, step.Lists())
	case builtinapi.PathUser:
		declared = step.Paths(n.api)
	}

	for _, use := range declared {
		if namesFile(use) && !use.Writes {
			saved.Patterns = append(saved.Patterns, n.files.savedPath(use))
		}
	}
	f.offer = f.run().fileOffers.Add(saved)
}

func (f *nodeInputFiles) TrackFiles(ctx context.Context, found []builtinapi.File, afterFailure string) (map[string]bool, error) {
	if !f.isTracked() {
		return nil, nil
	}

	f.begin()
	if len(found) == 0 {
		return nil, nil
	}

	loaded, err := (&loadedFileFinder{files: f, afterFailure: afterFailure}).find(ctx, found)
	if err != nil {
		return nil, err
	}

	for _, file := range found {
		if loaded[file.Path] {
			f.OfferFile(file)
		}
	}

	f.hasOnlyLoaded = len(loaded) > 0 && !slices.ContainsFunc(found, func(file builtinapi.File) bool { return !loaded[file.Path] })
	if f.hasOnlyLoaded {
		return nil, builtinapi.ErrNothingToRead
	}
	return loaded, nil
}

func (f *nodeInputFiles) OfferFile(file builtinapi.File) {
	if !f.isTracked() {
		return
	}

	f.begin()
	f.run().fileOffers.AddFile(f.offer, f.versionOf(file))
	if slices.ContainsFunc(f.node.Out, (*plan.Link).IsFiles) {
		f.offered = append(f.offered, file)
	}
}

// sendOffered fills the files outlet, once the stage has done its work.
func (f *nodeInputFiles) sendOffered() error {
	const batchRows = 1000
	offered := f.offered
	f.offered = nil
	for _, out := range f.node.ports.outlets {
		if !out.link.IsFiles() {
			continue
		}

		for some := range slices.Chunk(offered, batchRows) {
			batch := record.NewBatch(out.Schema())
			for _, file := range some {
				file.AppendTo(batch, record.Origin{File: f.node.ID, Line: out.counts.Rows() + int64(batch.Len()) + 1})
			}
			if err := f.node.reports.send(out, batch); err != nil {
				return err
			}
		}
	}

	return nil
}

func (f *nodeInputFiles) MustStay(file builtinapi.File) bool {
	if f.handlesFailure == nil {
		f.handlesFailure = new(runsOnlyAfterFailure(f.node))
	}
	place := f.placeOf(file)
	return f.run().fileOffers.MustStay(place, f.versionAt(place, file), *f.handlesFailure)
}

// runsOnlyAfterFailure is false for a node on an always link.
func runsOnlyAfterFailure(n *node) bool {
	for ; n != nil; n = n.execution.caller {
		if n.execution.plan.Conditions("", nil)[n.Stage].NeedFailure() {
			return true
		}
	}
	return false
}

func (f *nodeInputFiles) WouldReadAgain(from, to builtinapi.File) bool {
	return f.run().fileOffers.WouldReadAgain(f.placeOf(from), f.placeOf(to))
}

func (f *nodeInputFiles) FileLeft(file builtinapi.File) {
	if loads := f.run().fileLoads; loads != nil {
		loads.Leave(f.versionOf(file))
	}
}

func (f *nodeInputFiles) CheckChangeable(path string) error {
	if paths.InStore(path) {
		return nil
	}
	return f.run().engine.Host.CheckOutput(path)
}

func (f *nodeInputFiles) FileRemoved(file builtinapi.File) {
	f.removed = append(f.removed, f.versionOf(file))
}

func (f *nodeInputFiles) IsRepeating() bool {
	return f.run().options.Resume || f.node.stageRun.tries > 1
}
