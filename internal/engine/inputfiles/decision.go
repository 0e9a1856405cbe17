package inputfiles

import (
	"context"
	"fmt"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/watermark"
)

// Decision works out which of a source's files an earlier run has loaded, so that this one only archives them.
type Decision struct {
	Loads   *Loads
	Writers []Writer
	// AfterFailure is the user's answer, if it is not watermark.Auto.
	AfterFailure string
	// IsOfOtherSource tells the id of another node of the script, which reads the same files for its own targets.
	IsOfOtherSource func(id string) bool
	// TableExists is asked only about a Writer that has a Table.
	TableExists func(ctx context.Context, writer Writer) (bool, error)

	// RulesOutResume is set with a stop if the rows of the earlier run are gone, so that resuming it would archive files for nothing.
	RulesOutResume bool

	used []*Load // once for each file that it has
}

// Candidate is a file that a later stage is to take away.
type Candidate struct {
	Name string
	history.FileVersion
	// LoadedBy is the run that has loaded it, or 0 if this run is to.
	LoadedBy int64
}

// Decide sets each file's LoadedBy, or says why neither loading nor passing over it is sure to give the right table.
func (d *Decision) Decide(ctx context.Context, files []Candidate) (err error) {
	if d.AfterFailure == watermark.ReadAgain {
		return nil
	}

	for i := range files {
		files[i].LoadedBy, err = d.loadedBy(ctx, files[i])
		if err != nil {
			return err
		}
	}

	first := slices.IndexFunc(files, func(file Candidate) bool { return file.LoadedBy != 0 })
	if first < 0 || d.AfterFailure == watermark.GoOn {
		return nil
	}

	readsAgain, err := d.checkRowsAreStillThere(ctx, files, files[first])
	if readsAgain {
		for i := range files {
			files[i].LoadedBy = 0
		}
	}
	return err
}

func (d *Decision) loadedBy(ctx context.Context, file Candidate) (run int64, err error) {
	loads, err := d.Loads.Of(ctx, file.FileVersion, d.concerns)
	if err != nil || len(loads) == 0 {
		return 0, err
	}

	d.used = append(d.used, loads...)
	run = loads[len(loads)-1].Run()
	missing := slices.IndexFunc(d.Writers, func(w Writer) bool {
		return !slices.ContainsFunc(loads, func(load *Load) bool { return load.Writer == w.Key })
	})
	if missing < 0 || d.AfterFailure == watermark.GoOn {
		return run, nil
	}

	wouldDouble := func(load *Load) bool {
		return !slices.ContainsFunc(d.Writers, func(w Writer) bool { return w.Key == load.Writer && w.Fate.StartsAfresh() })
	}
	if !slices.ContainsFunc(loads, wouldDouble) {
		return 0, nil
	}

	d.RulesOutResume = slices.ContainsFunc(d.Writers, isCleared)
	return 0, d.stop(run, "run %d began to load %s, and %s has not finished with it",
		run, file.Name, runreport.NodeName(d.Writers[missing].ID))
}

// concerns takes another script's load only if it was into the same table, as when this script had another name.
func (d *Decision) concerns(load *Load, isOfScript bool) bool {
	if isOfScript {
		return !d.IsOfOtherSource(load.Source)
	}
	return slices.ContainsFunc(d.Writers, func(w Writer) bool { return w.Table != nil && w.Key == load.Writer })
}

func isCleared(w Writer) bool { return w.Fate == Cleared || w.Fate == ClearedInPart }

// checkRowsAreStillThere looks for a target that has lost the rows of the loaded files, or would lose them to the new ones.
func (d *Decision) checkRowsAreStillThere(ctx context.Context, files []Candidate, loaded Candidate) (readsAgain bool, err error) {
	areGone, err := d.areAllRowsGone(ctx)
	if err != nil {
		return false, err
	}
	if areGone && d.noneIsArchived() {
		return true, nil
	}

	hasNewFiles := slices.ContainsFunc(files, func(file Candidate) bool { return file.LoadedBy == 0 })
	for _, w := range d.Writers {
		switch {
		case w.HoldsOneRun:
		case areGone, isCleared(w):
			d.RulesOutResume = true
			return false, d.stop(loaded.LoadedBy, "run %d loaded %s and did not archive it, and rows of %s have been removed since; "+
				"put back any file that it did archive", loaded.LoadedBy, loaded.Name, w.Table.Table)
		case w.Fate != Kept && hasNewFiles:
			return false, d.stop(loaded.LoadedBy, "run %d loaded %s and did not archive it, and %s would put the rows of newer files "+
				"in its place", loaded.LoadedBy, loaded.Name, runreport.NodeName(w.ID))
		}
	}

	return false, nil
}

// areAllRowsGone tells whether the writers only fill tables, each of which has been emptied or dropped.
func (d *Decision) areAllRowsGone(ctx context.Context) (bool, error) {
	for _, w := range d.Writers {
		if w.Table == nil || w.Table.Connection == "" || w.Table.Table.Name == "" || w.HoldsOneRun {
			return false, nil
		}
		if w.Fate == Cleared {
			continue
		}
		if exists, err := d.TableExists(ctx, w); exists || err != nil {
			return false, err
		}
	}
	return true, nil
}

// noneIsArchived tells whether all the files of the earlier loads are still at hand.
func (d *Decision) noneIsArchived() bool {
	atHand := map[*Load]int{}
	for _, load := range d.used {
		atHand[load]++
	}
	return !slices.ContainsFunc(d.used, func(load *Load) bool { return atHand[load] < load.Count })
}

func (d *Decision) stop(run int64, format string, args ...any) error {
	advice := fmt.Sprintf("Go on with `stevedore resume %d`, or set", run)
	if d.RulesOutResume {
		advice = "Set"
	}

	err := errcode.FileLoadedInPart.Errorf("%s. %s after_failure for one run: read_again loads the file again, and go_on only archives it",
		fmt.Sprintf(format, args...), advice)
	return errcode.WithAnswers(err,
		errcode.PropertyAnswer("Load the file again", "after_failure", watermark.ReadAgain),
		errcode.PropertyAnswer("Only archive it", "after_failure", watermark.GoOn))
}
