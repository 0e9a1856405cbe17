package readiness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// File is what the rules need to know of a file.
type File struct {
	Path     string // with slashes
	Modified time.Time
}

// Folder is where files arrive.
type Folder struct {
	// Root is the start of every file's path. A marker that files share may lie in any folder from a file's own up to this one.
	Root  string
	Store connectors.Store // nil on this machine
	// List returns the files that are there now. The last call gives those that the result is about.
	List func(ctx context.Context) ([]File, error)
}

// Hold is why a file is not ready.
type Hold struct {
	Reason   string
	earliest time.Time // at which it could be ready
}

// Note is the log's line for a file that is held back.
func (h Hold) Note(file string) string { return file + " is left for the next run, since " + h.Reason }

// Deadline returns the end of a wait that starts now. Nothing waits while a script is designed.
func (r Rules) Deadline(node components.Node) time.Time {
	if node.Designing() {
		return time.Time{}
	}
	return time.Now().Add(time.Duration(r.WaitSeconds) * time.Second)
}

// Wait lists a folder until all its files are ready, or the rest cannot be by the deadline. It returns the rest, by their paths.
func (r Rules) Wait(ctx context.Context, node components.Node, folder Folder, deadline time.Time) (map[string]Hold, error) {
	const firstPause, longestPause = 50 * time.Millisecond, 5 * time.Second
	announced := ""
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		holds, err := r.look(ctx, node, folder)
		if err != nil {
			return nil, err
		}

		awaited := firstAwaited(holds, deadline)
		if awaited == "" {
			return holds, nil
		}
		if awaited != announced {
			left := time.Until(deadline).Round(time.Second) / time.Second
			node.Log(slog.LevelInfo, fmt.Sprintf("waiting up to %d s for %s, since %s", left, awaited, holds[awaited].Reason))
			announced = awaited
		}

		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// firstAwaited returns a file that could be ready in time, or "".
func firstAwaited(holds map[string]Hold, deadline time.Time) (first string) {
	for file, hold := range holds {
		if hold.earliest.Before(deadline) && (first == "" || file < first) {
			first = file
		}
	}
	return first
}

// Holds lists a folder that has a Store, and returns the files that are not ready, by their paths.
func (r Rules) Holds(ctx context.Context, folder Folder) (map[string]Hold, error) {
	return r.look(ctx, nil, folder) // a node is needed only for a folder with no Store
}

func (r Rules) look(ctx context.Context, node components.Node, folder Folder) (map[string]Hold, error) {
	files, err := folder.List(ctx)
	if err != nil {
		return nil, err
	}

	markers, err := r.findMarkers(ctx, node, folder, files)
	if err != nil {
		return nil, err
	}
	if len(markers) > 0 { // a marker vouches only for a list that is made after it was seen
		files, err = folder.List(ctx)
		if err != nil {
			return nil, err
		}
	}

	holds := map[string]Hold{}
	for _, file := range files {
		if hold := r.holdOf(file, folder.Root, markers); hold.Reason != "" {
			holds[file.Path] = hold
		}
	}
	return holds, nil
}

// markerPaths returns where a file's marker may be, with the nearest place first.
func (r Rules) markerPaths(file, root string) (paths []string) {
	if r.Marker == "" {
		return nil
	}

	name := r.markerOf(file)
	isShared := name == r.Marker
	for folder, _ := path.Split(file); ; folder, _ = path.Split(strings.TrimSuffix(folder, "/")) {
		paths = append(paths, folder+name)
		if !isShared || len(folder) <= len(root) {
			return paths
		}
	}
}

// findMarkers returns the times of the markers that exist, by their paths.
func (r Rules) findMarkers(ctx context.Context, node components.Node, folder Folder, files []File) (map[string]time.Time, error) {
	markers, asked := map[string]time.Time{}, map[string]bool{}
	for _, file := range files {
		for _, marker := range r.markerPaths(file.Path, folder.Root) {
			if asked[marker] {
				continue
			}
			asked[marker] = true

			modified, err := folder.modified(ctx, node, marker)
			if errors.Is(err, fs.ErrNotExist) || errcode.FileNotFound.Is(err) {
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("cannot look for the marker %s: %w", marker, err)
			}
			markers[marker] = modified
		}
	}
	return markers, nil
}

func (f Folder) modified(ctx context.Context, node components.Node, file string) (time.Time, error) {
	if f.Store != nil {
		object, err := f.Store.Stat(ctx, file)
		return object.Modified, err
	}

	info, err := os.Stat(node.Path(file))
	if err != nil {
		return time.Time{}, errcode.FileUnreadable.Errorf("%w", err)
	}
	return info.ModTime(), nil
}

// holdOf has no Reason for a file that is ready.
func (r Rules) holdOf(file File, root string, markers map[string]time.Time) Hold {
	hold := Hold{Reason: r.markerFault(file, root, markers), earliest: time.Now()}
	oldEnough := file.Modified.Add(time.Duration(r.MinAge) * time.Second)
	if r.MinAge == 0 || !oldEnough.After(hold.earliest) {
		return hold
	}

	hold.earliest = oldEnough
	if hold.Reason == "" {
		hold.Reason = fmt.Sprintf("it changed less than %d s ago (min_age)", r.MinAge)
	}
	return hold
}

// markerFault does not let the marker of an earlier delivery vouch for a file that has been written since.
func (r Rules) markerFault(file File, root string, markers map[string]time.Time) (reason string) {
	const clockStep = 2 * time.Second // of the coarsest file systems
	if r.Marker == "" {
		return ""
	}

	reason = "its marker " + r.markerOf(file.Path) + " is not there"
	for _, marker := range r.markerPaths(file.Path, root) {
		written, exists := markers[marker]
		if !exists {
			continue
		}
		if written.IsZero() || file.Modified.Sub(written) <= clockStep { // a store need not tell the time
			return ""
		}
		reason = "it has changed after its marker " + marker + " was written"
	}
	return reason
}
