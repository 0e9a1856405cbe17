package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/watermark"
)

// loadedFileFinder finds those of a source's files that an earlier run has loaded, and never got as far as archiving.
type loadedFileFinder struct {
	files        *nodeInputFiles
	afterFailure string

	archiving inputfiles.Archiving
	patterns  []*paths.Use // of archiving
}

// find returns them by their paths, and notes the others in the source's offer.
func (l *loadedFileFinder) find(ctx context.Context, found []builtinapi.File) (loaded map[string]bool, err error) {
	n, offer := l.files.node, l.files.offer
	run := n.execution.run
	l.lookAhead()

	var archived []builtinapi.File
	for _, file := range found {
		offer.Found = append(offer.Found, l.files.versionOf(file))
		if run.fileLoads != nil && l.willBeArchived(file) {
			archived = append(archived, file)
		}
	}
	if archived == nil {
		return nil, nil
	}

	locksBefore := run.workLocks.Count()
	script, environment := run.fileLoads.Project.Identity()
	if err := run.workLocks.Lock(fmt.Sprint("files", script, environment, offer.Patterns), "the files of "+n.ref.Path()); err != nil {
		return nil, err
	}

	loaded, err = l.sort(ctx, archived)
	if err != nil { // the earlier run must stay free to be resumed
		_ = run.workLocks.UnlockAfter(locksBefore)
	}
	return loaded, err
}

func (l *loadedFileFinder) lookAhead() {
	n := l.files.node
	l.archiving = inputfiles.ArchivingOf(n.execution.marks.Script, n.Node, n.api)
	for _, pattern := range l.archiving.Patterns {
		owner := n
		for range pattern.Depth {
			owner = owner.execution.caller
		}
		l.patterns = append(l.patterns, owner.files.newUse(pattern.PathUse))
	}

	l.files.offer.Writers = map[string]string{}
	for _, writer := range l.archiving.Writers {
		l.files.offer.Writers[writer.ID] = l.keyOf(writer)
	}
}

// keyOf knows a target by its table, so that a record holds when the node is renamed, and not when it has another table.
func (l *loadedFileFinder) keyOf(writer *plan.Node) string {
	x := l.files.node.execution
	write := x.marks.TableWrite(writer)
	if write == nil {
		return writer.Type + " " + writer.ID
	}
	return watermark.Digest(x.run.pool.Location(write.Connection).Address, strings.ToLower(write.Table.String()))
}

func (l *loadedFileFinder) willBeArchived(file builtinapi.File) bool {
	isCovered := func(pattern *paths.Use) bool { return pattern.Covers(l.files.placeOf(file)) }
	return len(l.archiving.Writers) > 0 && (l.archiving.All || slices.ContainsFunc(l.patterns, isCovered))
}

func (l *loadedFileFinder) sort(ctx context.Context, archived []builtinapi.File) (loaded map[string]bool, err error) {
	n, offer := l.files.node, l.files.offer
	loadedBy := map[string]int64{}
	for _, file := range archived {
		run, err := l.loadedBy(ctx, file)
		if err != nil {
			return nil, err
		}
		if run != 0 {
			loadedBy[file.Path] = run
		}
	}

	if len(loadedBy) > 0 && l.afterFailure != watermark.GoOn {
		areGone, err := l.tablesAreGone(ctx)
		if err != nil {
			return nil, err
		}
		if areGone {
			clear(loadedBy)
		}
	}

	loaded = map[string]bool{}
	for _, file := range archived {
		run, isLoaded := loadedBy[file.Path]
		if !isLoaded {
			offer.Archived = append(offer.Archived, l.files.versionOf(file))
			continue
		}
		loaded[file.Path] = true
		if loads := n.execution.run.fileLoads; !slices.Contains(loads.TakenOver, run) {
			loads.TakenOver = append(loads.TakenOver, run)
		}
		n.info.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s is not read again: run %d loaded it, and did not archive it", file.Name(), run))
	}

	return loaded, nil
}

// loadedBy returns the run that has loaded a file, or 0.
func (l *loadedFileFinder) loadedBy(ctx context.Context, file builtinapi.File) (run int64, err error) {
	if l.afterFailure == watermark.ReadAgain {
		return 0, nil
	}

	n := l.files.node
	loads, err := n.execution.run.fileLoads.Of(ctx, l.files.versionOf(file))
	if err != nil {
		return 0, err
	}

	missing := maps.Clone(l.files.offer.Writers)
	for _, load := range loads {
		other := n.execution.plan.Node(load.Source)
		if other != nil && other != n.Node && other.OffersFiles() { // that node reads the file for its own targets
			continue
		}
		run = load.Run()
		maps.DeleteFunc(missing, func(_, key string) bool { return key == load.Writer })
	}
	if run == 0 || len(missing) == 0 || l.afterFailure == watermark.GoOn {
		return run, nil
	}

	stop := errcode.FileLoadedInPart.Errorf("run %d began to load %s, and %s has not finished with it. "+
		"Go on with `stevedore resume %[1]d`, or set after_failure for one run: "+
		"read_again loads the file again, and go_on only archives it",
		run, file.Name(), runreport.NodeName(slices.Min(slices.Collect(maps.Keys(missing)))))
	return 0, errcode.WithAnswers(stop,
		errcode.PropertyAnswer("Load the file again", "after_failure", watermark.ReadAgain),
		errcode.PropertyAnswer("Only archive it", "after_failure", watermark.GoOn))
}

// tablesAreGone tells whether the writers only fill tables, all of which have been dropped since.
func (l *loadedFileFinder) tablesAreGone(ctx context.Context) (bool, error) {
	x := l.files.node.execution
	for _, writer := range l.archiving.Writers {
		write := x.marks.TableWrite(writer)
		if write == nil || write.Connection == "" || write.Table.Name == "" {
			return false, nil
		}
		exists, err := l.exists(ctx, write)
		if exists || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (l *loadedFileFinder) exists(ctx context.Context, write *components.TableWrite) (exists bool, err error) {
	err = l.files.node.api.UseSession(ctx, write.Connection, func(session connectors.Session) error {
		table, err := session.Describe(ctx, write.Table)
		exists = table != nil
		return err
	})
	return exists, err
}
