package engine

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/internal/base/fileid"
	"stevedore/internal/builtinapi"
)

// pathClaims is the paths that a run has used so far, over all its attempts.
type pathClaims struct {
	mu     sync.Mutex
	index  pathIndex
	seeded bool
}

// standardStream is the path of standard input and output, which are no files.
const standardStream = "-"

// claimPaths stops a stage whose files clash with the run's others, before it changes anything.
func (n *node) claimPaths(context.Context) error {
	user, usesPaths := n.step.(builtinapi.PathUser)
	if !usesPaths || n.idle {
		return nil
	}
	for _, declared := range user.Paths(n) {
		if declared.Writes && declared.Path != "" && declared.Path != standardStream {
			declared.Path = n.replayPath(declared.Path)
		}
		if err := n.claimPath(declared); err != nil {
			return &components.PropertyError{Property: declared.Property, Err: err}
		}
	}
	return nil
}

// claimOutput is for a file that is about to be created by a step that does not declare its paths.
func (n *node) claimOutput(path string) error {
	if _, declares := n.step.(builtinapi.PathUser); declares {
		return nil
	}
	return n.claimPath(builtinapi.PathUse{Path: path, Writes: true})
}

func (n *node) claimPath(declared builtinapi.PathUse) error {
	use := n.pathUse(declared)
	if use == nil || n.execution.run.designing {
		return nil
	}
	return n.execution.run.claimPath(use)
}

// pathUse returns nil for what is no file.
func (n *node) pathUse(declared builtinapi.PathUse) *pathUse {
	if declared.Path == "" || declared.Path == standardStream {
		return nil
	}
	x := n.execution
	saved := savedPath{
		Place: n.NodePath(), Name: declared.Path, Dir: relative(x.run.engine.Dir, x.dir),
		Writes: declared.Writes, ErrorData: declared.ErrorData || n.tally.onlyErrorData,
	}
	if inStore(declared.Path) && declared.Connection != "" {
		saved.Store = x.run.engine.Host.Store(declared.Connection)
	}
	use := newPathUse(saved, x.dir)
	use.property = declared.Property
	use.owner = n.tally
	use.stage = n.within
	use.tx = n.tx
	return use
}

func (r *Run) claimPath(use *pathUse) error {
	r.paths.mu.Lock()
	defer r.paths.mu.Unlock()
	r.seedPaths()
	if err := r.engine.checkOutput(use); err != nil {
		return err
	}
	for _, conflict := range r.paths.index.conflicts(use) {
		earlier := conflict.earlier
		triesAgain := earlier.owner == use.owner && earlier.Writes == use.Writes
		if !triesAgain && !r.wasRolledBack(earlier) {
			return conflict.err
		}
	}
	r.paths.index.add(use)
	return nil
}

func (e *Engine) checkOutput(use *pathUse) error {
	if !use.Writes || inStore(use.Name) {
		return nil
	}
	return e.Host.CheckOutput(use.file.Path)
}

// seedPaths starts the claims with what no stage makes. pathClaims.mu must be held.
func (r *Run) seedPaths() {
	if r.paths.seeded {
		return
	}
	r.paths.seeded = true
	for _, use := range r.ownPaths() {
		r.paths.index.add(use)
	}
	if r.options.Replay == nil {
		return
	}
	// A replay reads no file, but the script's next run will.
	for _, use := range r.crossCheck().paths.all {
		if !use.Writes {
			r.paths.index.add(&pathUse{savedPath: savedPath{Place: use.Place, Name: use.Name}, file: use.file, includes: use.includes})
		}
	}
}

// ownPaths returns the files of the run as a whole.
func (r *Run) ownPaths() (uses []*pathUse) {
	if path := r.script.Path; path != "" {
		uses = append(uses, &pathUse{savedPath: savedPath{Place: "the run", Name: path}, file: fileid.Of(path)})
	}
	if path := r.options.RejectsPath; path != "" {
		uses = append(uses, &pathUse{savedPath: savedPath{Place: rejectsFlag, Name: path, Writes: true, ErrorData: true}, file: fileid.Of(path)})
	}
	return uses
}

// wasRolledBack tells an output that never took its path's place, so that another may.
func (r *Run) wasRolledBack(use *pathUse) (rolledBack bool) {
	if !use.Writes || use.owner == nil {
		return false
	}
	r.locked(func() { rolledBack = use.owner.Status != Running && use.owner.Status != Succeeded })
	return rolledBack
}

// pathCount marks a place in the claims, for pathsSince.
func (r *Run) pathCount() int {
	r.paths.mu.Lock()
	defer r.paths.mu.Unlock()
	return len(r.paths.index.all)
}

// pathsSince returns the claims of a stage, and of the scripts that it called, for its checkpoint.
func (r *Run) pathsSince(count int) (saved []savedPath) {
	r.paths.mu.Lock()
	defer r.paths.mu.Unlock()
	seen := map[savedPath]bool{}
	for _, use := range r.paths.index.all[count:] {
		isOfStage := use.Dir != ""
		if isOfStage && !seen[use.savedPath] && !r.wasRolledBack(use) {
			seen[use.savedPath] = true
			saved = append(saved, use.savedPath)
		}
	}
	return saved
}

// restorePaths claims again what a stage of an earlier attempt used.
func (r *Run) restorePaths(saved []savedPath) {
	r.paths.mu.Lock()
	defer r.paths.mu.Unlock()
	r.seedPaths()
	for _, path := range saved {
		r.paths.index.add(newPathUse(path, filepath.Join(r.engine.Dir, path.Dir)))
	}
}

// asWritten returns the spelling under which this run has written a file, or else the path itself.
func (r *Run) asWritten(path string) string {
	r.paths.mu.Lock()
	defer r.paths.mu.Unlock()
	if len(r.paths.index.outputs) == 0 {
		return path
	}
	for _, output := range slices.Backward(sameFile(r.paths.index.writers, fileid.Of(path))) {
		if output.stage != nil {
			return joined(output.dir, output.Name)
		}
	}
	return path
}
