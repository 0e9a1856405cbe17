package runs

import (
	"bytes"
	"cmp"

	"stevedore/app/internal/session/liverun"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

// Run is a run as the window shows it: the active one, or one from the project's history.
type Run struct {
	liverun.State
	Script      *script.Script // as it ran
	Environment string
	Kind        string // one of projectstore's kinds of run
	Recorded    bool   // it was read from the project, so it has a receipt and its error data can be read
	Resumable   bool
	RejectsRun  int64 // the run whose error data goes with it: itself, or the one that it replayed
	RejectCount int   // the rows of that error data
}

// ID is the run's number. The run must have one, as a recorded run does.
func (r *Run) ID() int64 { return *r.Run }

// IsRehearsal reports whether the run changed nothing.
func (r *Run) IsRehearsal() bool { return r.Kind == projectstore.Rehearsal }

// Fixable reports whether its rejects can be corrected for a replay.
func (r *Run) Fixable() bool {
	return !r.IsRehearsal() && r.Status != runreport.Waiting && r.Status != runreport.Running
}

// DiffersFrom reports whether a script would do anything else than the one that ran.
func (r *Run) DiffersFrom(s *script.Script) bool {
	return !bytes.Equal(comparableJSON(r.Script), comparableJSON(s))
}

// comparableJSON leaves out what a recorded run does not keep as it was typed, and what has no effect on a run.
func comparableJSON(s *script.Script) []byte {
	s = s.Masked().Clone()
	s.Name = ""
	s.Folder = ""
	s.Layout = nil
	s.Sources = nil
	return s.JSON()
}

func readByID(store *projectstore.Store, id int64) (*Run, error) {
	stored, err := store.Runs.Get(id)
	if err != nil {
		return nil, err
	}
	return read(store, stored)
}

// readLatest returns nil if the script has never run.
func readLatest(store *projectstore.Store, scriptName string) (*Run, error) {
	latest, err := store.Runs.List(scriptName, 1)
	if len(latest) == 0 {
		return nil, err
	}
	return read(store, latest[0])
}

func read(store *projectstore.Store, stored projectstore.Run) (run *Run, err error) {
	run = &Run{
		Recorded:    true,
		Environment: stored.Environment,
		Kind:        stored.Kind,
		Resumable:   jobs.CanResume(stored),
		RejectsRun:  cmp.Or(stored.Parent, stored.ID),
	}
	run.Report, err = receipt.ReportOf(stored)
	if err != nil {
		return nil, err
	}

	if run.Status == runreport.Running {
		summary, err := store.Runs.Summary(stored.ID)
		if err != nil {
			return nil, err
		}
		run.Counts = runreport.Counts(summary.Counts)
		run.Seconds = summary.Seconds
	}

	run.Script, err = script.Parse(stored.Document)
	if err != nil {
		return nil, err
	}

	run.Script.Name = stored.Script // it may have been renamed since

	run.RejectCount, err = store.Rejects.Count(projectstore.RejectQuery{Run: run.RejectsRun})
	if err != nil {
		return nil, err
	}

	lines, err := store.Runs.Log(stored.ID)
	for _, line := range lines {
		run.Log = append(run.Log, runreport.LogEntry(line))
	}

	return run, err
}
