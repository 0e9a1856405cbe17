package inputfiles

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
)

// Loads is the project's record of the files that runs of one environment have loaded, and not yet archived.
// Any goroutine may use it.
type Loads struct {
	RunID   int64
	Project history.Store
	// ReadOnly is set in a rehearsal.
	ReadOnly bool
	Verifier commit.Verifier

	mu sync.Mutex
	// takenOver are the earlier runs whose files this one only archives.
	takenOver []int64
	// left are the files that an action could not take away. They stay on record though the run succeeds.
	left []history.FileVersion

	// ofEarlierRuns is read once, since a loop asks for each of its files.
	ofEarlierRuns map[history.FileVersion][]*Load
	// outputs has whether each output file of a commit that was cut off had become visible. It can be asked only once.
	outputs map[string]bool
}

// Load is one stored record.
type Load struct {
	history.LoadedFiles
	mark runrecord.Mark
	// isRolledBack is set once it is known that the rows were never committed.
	isRolledBack bool
}

// Run returns the number of the run that made the load.
func (l *Load) Run() int64 { return l.mark.Run }

func (l *Loads) stored() (loads []*Load, err error) {
	marks, err := l.Project.Marks(runrecord.LoadedFiles)
	if err != nil {
		return nil, err
	}

	_, environment := l.Project.Identity()
	for _, mark := range marks {
		if mark.Environment != environment {
			continue
		}
		load := &Load{mark: mark}
		if err := json.Unmarshal(mark.Document, &load.LoadedFiles); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a record of loaded files in the project is damaged: %w", err)
		}
		loads = append(loads, load)
	}

	return loads, nil
}

// TakeOver notes a run whose files this one only archives.
func (l *Loads) TakeOver(run int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.takenOver, run) {
		l.takenOver = append(l.takenOver, run)
	}
}

// TakenOver returns those runs.
func (l *Loads) TakenOver() []int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.takenOver)
}

// Leave notes files that an action could not take away.
func (l *Loads) Leave(files ...history.FileVersion) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.left = append(l.left, files...)
}

// Left returns those files.
func (l *Loads) Left() []history.FileVersion {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.left)
}

// Filter picks loads. It is told whether each is of the run's own script.
type Filter func(load *Load, isOfScript bool) bool

// Of returns the loads of a file that earlier runs have committed. If a commit was cut off, it first finds out how that ended.
func (l *Loads) Of(ctx context.Context, file history.FileVersion, concerns Filter) (committed []*Load, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.readEarlierRuns(); err != nil {
		return nil, err
	}

	script, _ := l.Project.Identity()
	for _, load := range l.ofEarlierRuns[file] {
		if !concerns(load, load.mark.Script == script) {
			continue
		}
		if err := l.settle(ctx, load); err != nil {
			return nil, err
		}
		if !load.isRolledBack {
			committed = append(committed, load)
		}
	}

	return committed, nil
}

func (l *Loads) readEarlierRuns() error {
	if l.ofEarlierRuns != nil {
		return nil
	}

	loads, err := l.stored()
	if err != nil {
		return err
	}

	l.ofEarlierRuns = map[history.FileVersion][]*Load{}
	l.outputs = map[string]bool{}
	for _, load := range loads {
		if load.Run() == l.RunID {
			continue
		}
		for _, file := range load.Files {
			l.ofEarlierRuns[file] = append(l.ofEarlierRuns[file], load)
		}
	}

	return nil
}

func (l *Loads) settle(ctx context.Context, load *Load) error {
	if load.mark.Commit == nil {
		return nil
	}

	status, err := l.Project.StatusOf(load.Run())
	if err != nil {
		return err
	}
	if runreport.Status(status) == runreport.Running {
		return errcode.Busy.Errorf("run %d is loading the same files; let that end first", load.Run())
	}

	committed, err := l.askTarget(ctx, load.mark)
	if errcode.CommitUnknown.Is(err) {
		return errcode.FileLoadedInPart.Errorf("it is not known whether run %d loaded its files (%v). Look for their rows, "+
			"and use `stevedore resume %[1]d` with --assume committed or --assume rolled-back", load.Run(), err)
	}
	if err != nil {
		return err
	}

	load.mark.Commit = nil
	load.isRolledBack = !committed
	if l.ReadOnly {
		return nil
	}
	return l.Project.SettleMark(load.mark.ID, committed)
}

func (l *Loads) askTarget(ctx context.Context, mark runrecord.Mark) (committed bool, err error) {
	pending, err := history.DecodePendingMark(mark)
	switch {
	case err != nil:
		return false, err
	case pending.Transaction != nil:
		return l.Verifier.Committed(ctx, *pending.Transaction)
	case pending.File == nil: // the writer had nothing left to commit
		return true, nil
	case l.ReadOnly: // asking would remove the unfinished file
		return false, nil
	}

	output := pending.File.From + pending.File.Upload
	if wasVisible, isKnown := l.outputs[output]; isKnown {
		return wasVisible, nil
	}

	committed, err = l.Verifier.Withdraw(ctx, *pending.File)
	if err == nil {
		l.outputs[output] = committed
	}
	return committed, err
}

// Store puts a load on record. pending is nil if it holds at once.
func (l *Loads) Store(load history.LoadedFiles, pending *history.PendingMark) (id int64, err error) {
	mark := runrecord.Mark{Target: runrecord.LoadedFiles}
	mark.Document, _ = json.Marshal(load) // both hold only plain values
	if pending != nil {
		mark.Commit, _ = json.Marshal(pending)
	}
	return l.Project.AddMark(mark, nil)
}

// Forget takes files off the record, so that they would be loaded if they came again.
// Unless they are gone, other scripts keep their records of them.
func (l *Loads) Forget(files []history.FileVersion, areGone bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(files) == 0 || l.ReadOnly {
		return nil
	}

	loads, err := l.stored()
	if err != nil {
		return err
	}

	forgotten := setOf(files)
	script, _ := l.Project.Identity()
	for _, load := range loads {
		if !areGone && load.mark.Script != script {
			continue
		}

		before := len(load.Files)
		load.Files = slices.DeleteFunc(load.Files, func(file history.FileVersion) bool { return forgotten[file] })
		if len(load.Files) == 0 {
			err = l.Project.DeleteMark(load.mark.ID)
		} else if len(load.Files) < before {
			document, _ := json.Marshal(load.LoadedFiles) // it holds only plain values
			err = l.Project.EditMark(load.mark.ID, document)
		}
		if err != nil {
			return err
		}
	}

	return nil
}
