package paths

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"stevedore/internal/engine/history"
)

// Guard has the paths that a run has used so far, over all its attempts. Any goroutine may use it.
type Guard struct {
	// Dir is the run's folder.
	Dir string
	// CheckOutput says why no output may go to a local path, such as that of the project.
	CheckOutput func(path string) error
	// Initial returns the uses that no stage makes. It is called once, when they are first needed.
	Initial func() []*Use
	// Foreseen returns uses that stages may yet make. It is called when AddSplit first needs them.
	Foreseen func() ([]*Use, error)

	mu         sync.Mutex
	index      Index
	hasInitial bool
	foreseen   *Index
}

func (g *Guard) addInitial() {
	if g.hasInitial {
		return
	}
	g.hasInitial = true
	for _, use := range g.Initial() {
		g.index.Add(use)
	}
}

// Add adds a use, or says why it conflicts with an earlier one.
func (g *Guard) Add(use *Use) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addInitial()

	if use.IsLocalOutput() {
		if err := g.CheckOutput(use.File.Path); err != nil {
			return err
		}
	}

	for _, conflict := range g.index.Conflicts(use) {
		earlier := conflict.Earlier
		isRetry := earlier.Owner == use.Owner && earlier.Writes == use.Writes
		if !isRetry && !earlier.wasRolledBack() {
			return conflict.Err
		}
	}

	g.index.Add(use)
	return nil
}

// Count returns the number of uses so far.
func (g *Guard) Count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.index.All)
}

// After returns what a script's stages have used after the first so many uses, for a checkpoint.
func (g *Guard) After(script string, count int) (saved []history.Path) {
	g.mu.Lock()
	defer g.mu.Unlock()
	seen := map[history.Path]bool{}
	for _, use := range g.index.All[count:] {
		isOfStage := use.Dir != "" && strings.HasPrefix(use.Script, script)
		if isOfStage && !seen[use.Path] && !use.wasRolledBack() {
			seen[use.Path] = true
			saved = append(saved, use.Path)
		}
	}
	return saved
}

// Restore adds the paths of a checkpoint.
func (g *Guard) Restore(script string, saved []history.Path) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addInitial()
	for _, one := range saved {
		use := RestoreUse(one, g.Dir)
		use.Script = script
		g.index.Add(use)
	}
}

// AddDone adds the paths that a worker has used, and says why the first of them conflicts with an earlier one.
func (g *Guard) AddDone(script string, used []history.Path) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addInitial()

	var uses []*Use
	for _, one := range used {
		one.Sheet = "" // each worker writes the whole workbook, with only its own sheets
		use := RestoreUse(one, g.Dir)
		use.Script = script
		uses = append(uses, use)
		for _, conflict := range g.index.Conflicts(use) {
			if !conflict.Earlier.wasRolledBack() {
				err = cmp.Or(err, conflict.Err)
			}
		}
	}

	for _, use := range uses { // only now, since the worker has checked them against one another
		g.index.Add(use)
	}
	return err
}

// AsWritten returns the spelling under which this run has written a file, or else the path itself.
func (g *Guard) AsWritten(path string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, output := range slices.Backward(g.index.WritersOf(path)) {
		if output.Stage != "" {
			return Join(output.dir, output.Name)
		}
	}
	return path
}
