package projectstore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"stevedore/connectors/errcode"
)

// Run is one recorded run.
type Run struct {
	ID          int64
	Kind        string
	Parent      int64 // of a replay
	Script      string
	Revision    int    // 0 if the script was not saved as it ran
	Document    []byte // the script as it ran
	Environment string
	Setup       []byte // what else it takes to go on with the run
	Started     time.Time
	Status      string
	Report      []byte // as --json prints it; empty if the run never ended
}

// LogLine is one line of a run's log.
type LogLine struct {
	Time                 time.Time
	Level, Node, Message string
}

// The kinds of run.
const (
	Ordinary  = "run"
	Rehearsal = "rehearsal"
	Replay    = "replay"
)

const (
	running     = "running"
	waiting     = "waiting"
	succeeded   = "succeeded"
	incomplete  = "incomplete"
	interrupted = "interrupted"
)

// Runs is the project's history of runs, with their logs, stages and tasks.
type Runs struct{ db *database }

// List returns up to limit runs of a script, or of all if script is empty, newest first.
func (t Runs) List(script string, limit int) ([]Run, error) {
	where, args := RunQuery{Script: script}.where()
	picked := "SELECT run FROM run_summaries " + where + " ORDER BY run DESC LIMIT ?"
	return t.find("WHERE id IN ("+picked+") ORDER BY id DESC", append(args, limit)...)
}

// Latest returns the newest ordinary run of each script.
func (t Runs) Latest() ([]Run, error) {
	const newest = "SELECT run FROM run_summaries WHERE script = name AND kind = ? ORDER BY run DESC LIMIT 1"
	return t.find("WHERE id IN ("+withScriptNames+"SELECT ("+newest+") FROM names)", Ordinary)
}

// Get returns one run.
func (t Runs) Get(id int64) (Run, error) {
	runs, err := t.find("WHERE id = ?", id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, errNoRun(id)
	}
	return runs[0], nil
}

func errNoRun(id int64) error {
	return errcode.RunNotFound.Errorf("the project has no run %d; `stevedore runs` lists them", id)
}

func (t Runs) find(where string, args ...any) ([]Run, error) {
	if err := t.markInterrupted(); err != nil {
		return nil, err
	}
	const names = "id, kind, coalesce(parent, 0), script, revision, document, environment, setup, started, status, report"
	return query(t.db, runColumns, "SELECT "+names+" FROM runs "+where, args...)
}

func runColumns(r *Run) []any {
	return []any{
		&r.ID, &r.Kind, &r.Parent, &r.Script, &r.Revision, &r.Document, &r.Environment, &r.Setup, &r.Started, &r.Status, &r.Report,
	}
}

// lockOf returns the lock that a live run holds. The system frees it however the process ends.
func (t Runs) lockOf(run int64) *flock.Flock {
	// A project reached through a link must find the same lock, or it would take the run for a dead one.
	target, _ := filepath.EvalSymlinks(t.db.path)
	return flock.New(fmt.Sprintf("%s-run%d", cmp.Or(target, t.db.path), run))
}

func release(lock *flock.Flock) {
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
}

// markInterrupted gives that status to the runs whose process has died.
func (t Runs) markInterrupted() error {
	if t.db.isJournal { // the runs' locks are on another machine
		return nil
	}

	ids, err := query(t.db, func(id *int64) []any { return []any{id} }, "SELECT id FROM runs WHERE status = ?", running)
	for _, id := range ids {
		lock := t.lockOf(id)
		if free, _ := lock.TryLock(); free {
			err = t.db.exec("UPDATE runs SET status = ? WHERE id = ? AND status = ?", interrupted, id, running)
			release(lock)
		}
	}
	return err
}

// Log returns a run's log.
func (t Runs) Log(run int64) ([]LogLine, error) {
	return query(t.db, logColumns, "SELECT at, level, node, message FROM log WHERE run = ? ORDER BY rowid", run)
}

func logColumns(l *LogLine) []any { return []any{&l.Time, &l.Level, &l.Node, &l.Message} }

const keepDays = "keep_days"

// KeepDays returns how long runs are kept, or 0 if for ever.
func (t Runs) KeepDays() (days int, err error) {
	err = t.db.QueryRow("SELECT coalesce(max(value), 0) FROM settings WHERE name = ?", keepDays).Scan(&days)
	return days, t.db.failed(err)
}

// SetKeepDays sets how long runs are kept, and deletes the runs that are older.
func (t Runs) SetKeepDays(days int) error {
	if err := t.db.exec("REPLACE INTO settings VALUES (?, ?)", keepDays, days); err != nil {
		return err
	}
	if err := t.prune(); err != nil {
		return err
	}
	return t.db.checkpoint()
}

// prune deletes old runs, but none that is running or waits for a decision. A replay goes with its parent.
func (t Runs) prune() error {
	days, err := t.KeepDays()
	if err != nil || days <= 0 {
		return err
	}
	return t.db.exec(`DELETE FROM runs WHERE id IN (SELECT run FROM run_summaries WHERE started < ?1 AND parent = 0) AND NOT EXISTS (
		SELECT 1 FROM runs r WHERE (r.id = runs.id OR r.parent = runs.id) AND (r.started >= ?1 OR r.status IN (?2, ?3)))`,
		time.Now().UTC().AddDate(0, 0, -days), running, waiting)
}
