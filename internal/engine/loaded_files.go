package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/paths"
)

// loadedFileFinder finds those of a source's files that an earlier run has loaded, and never got as far as archiving.
type loadedFileFinder struct {
	files        *nodeInputFiles
	afterFailure string

	archiving inputfiles.Archiving
	patterns  []*paths.Use // of archiving
}

// find returns them by their paths, and notes all the files in the source's offer.
func (l *loadedFileFinder) find(ctx context.Context, found []builtinapi.File) (loaded map[string]bool, err error) {
	n := l.files.node
	l.lookAhead()

	offer := history.FileOffer{Writers: map[string]string{}}
	defer func() { n.execution.run.fileOffers.AddFound(l.files.offer, offer) }()
	for _, writer := range l.archiving.Writers {
		offer.Writers[writer.ID] = writer.Key
	}

	var archived []builtinapi.File
	var candidates []inputfiles.Candidate
	for _, file := range found {
		place := l.files.placeOf(file)
		version := l.files.versionAt(place, file)
		offer.Found = append(offer.Found, version)
		if n.execution.run.fileLoads != nil && l.willBeArchived(place) {
			archived = append(archived, file)
			candidates = append(candidates, inputfiles.Candidate{Name: file.Name(), FileVersion: version})
		}
	}
	if archived == nil {
		return nil, nil
	}

	if err := l.lockAndDecide(ctx, candidates); err != nil {
		return nil, err
	}

	loaded = map[string]bool{}
	for i, file := range candidates {
		if file.LoadedBy == 0 {
			offer.Archived = append(offer.Archived, file.FileVersion)
			continue
		}

		loaded[archived[i].Path] = true
		offer.LoadedBefore = append(offer.LoadedBefore, file.FileVersion)
		n.execution.run.fileLoads.TakeOver(file.LoadedBy)
		n.info.LogAndReport(slog.LevelInfo,
			fmt.Sprintf("%s is not read again: run %d loaded it, and did not archive it", file.Name, file.LoadedBy))
	}

	return loaded, nil
}

func (l *loadedFileFinder) lookAhead() {
	n := l.files.node
	locate := func(connection string) string { return n.execution.run.pool.Location(connection).Address }
	l.archiving = inputfiles.ArchivingOf(n.execution.marks.Script, n.Node, n.api, locate)
	for _, pattern := range l.archiving.Patterns {
		owner := n
		for range pattern.Depth {
			owner = owner.execution.caller
		}
		l.patterns = append(l.patterns, owner.files.newUse(pattern.PathUse))
	}
}

func (l *loadedFileFinder) willBeArchived(place *paths.Use) bool {
	isCovered := func(pattern *paths.Use) bool { return pattern.Covers(place) }
	return len(l.archiving.Writers) > 0 && (l.archiving.All || slices.ContainsFunc(l.patterns, isCovered))
}

// lockAndDecide gives the lock back after a stop, so that the earlier run can still be resumed.
func (l *loadedFileFinder) lockAndDecide(ctx context.Context, files []inputfiles.Candidate) error {
	n := l.files.node
	run := n.execution.run
	locksBefore := run.workLocks.Count()
	script, environment := run.fileLoads.Project.Identity()
	key := fmt.Sprint("files", script, environment, l.files.offer.Patterns)
	if err := n.execution.lockWork(key, "the files of "+n.ref.Path()); err != nil {
		return err
	}

	decision := inputfiles.Decision{
		Loads: run.fileLoads, Writers: l.archiving.Writers, AfterFailure: l.afterFailure,
		IsOfOtherSource: l.isOtherSource, TableExists: l.tableExists,
	}
	err := decision.Decide(ctx, files)
	if err != nil && !decision.RulesOutResume {
		_ = run.workLocks.UnlockAfter(n.execution.keyPrefix, locksBefore) // the stop says more
	}
	return err
}

func (l *loadedFileFinder) isOtherSource(id string) bool {
	n := l.files.node
	other := n.execution.plan.Node(id)
	return other != nil && other != n.Node && other.OffersFiles()
}

func (l *loadedFileFinder) tableExists(ctx context.Context, writer inputfiles.Writer) (exists bool, err error) {
	err = l.files.node.api.UseSession(ctx, writer.Table.Connection, func(session connectors.Session) error {
		table, err := session.Describe(ctx, writer.Table.Table)
		exists = table != nil
		return err
	})
	return exists, err
}
