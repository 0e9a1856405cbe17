package projectstore

import (
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// Run is one recorded run.
type Run struct {
	ID          int64
	Script      string
	Document    []byte // the script as it ran
	Environment string
	Started     time.Time
	Status      string
	Report      []byte // as --json prints it; empty if the run never ended
}

// LogLine is one line of a run's log.
type LogLine struct {
	Time                 time.Time
	Level, Node, Message string
}

const (
	running     = "running"
	interrupted = "interrupted"
)

// Runs returns up to limit runs of a script, or of all if script is empty, newest first.
func (s *Store) Runs(script string, limit int) ([]Run, error) {
	return s.runs("WHERE ? IN ('', script) ORDER BY id DESC LIMIT ?", script, limit)
}

// Run returns one run.
func (s *Store) Run(id int64) (Run, error) {
	runs, err := s.runs("WHERE id = ?", id)
	if err == nil && len(runs) == 0 {
		err = message.RunNotFound.Errorf("the project has no run %d; `stevedore runs` lists them", id)
	}
	if err != nil {
		return Run{}, err
	}
	return runs[0], nil
}

func (s *Store) runs(where string, args ...any) ([]Run, error) {
	if err := s.markInterrupted(); err != nil {
		return nil, err
	}
	return query(s, func(r *Run) []any {
		return []any{&r.ID, &r.Script, &r.Document, &r.Environment, &r.Started, &r.Status, &r.Report}
	}, "SELECT id, script, document, environment, started, status, report FROM runs "+where, args...)
}

// lockOf returns the lock that a live run holds. The system frees it however the process ends.
func (s *Store) lockOf(run int64) *flock.Flock {
	return flock.New(fmt.Sprintf("%s-run%d", s.path, run))
}

func release(lock *flock.Flock) {
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
}

func (s *Store) markInterrupted() error {
	ids, err := query(s, func(id *int64) []any { return []any{id} }, "SELECT id FROM runs WHERE status = ?", running)
	for _, id := range ids {
		lock := s.lockOf(id)
		if free, _ := lock.TryLock(); free {
			err = s.exec("UPDATE runs SET status = ? WHERE id = ? AND status = ?", interrupted, id, running)
			release(lock)
		}
	}
	return err
}

// Log returns a run's log.
func (s *Store) Log(run int64) ([]LogLine, error) {
	return query(s, func(l *LogLine) []any { return []any{&l.Time, &l.Level, &l.Node, &l.Message} },
		"SELECT at, level, node, message FROM log WHERE run = ? ORDER BY rowid", run)
}

// CountRejects returns the number of rows in a run's error data.
func (s *Store) CountRejects(run int64) (count int, err error) {
	err = s.db.QueryRow("SELECT count(*) FROM rejects WHERE run = ?", run).Scan(&count)
	return count, s.failed(err)
}

// EachReject passes a page of a run's error data to use, by file and line. A limit of -1 is all the rest.
func (s *Store) EachReject(run int64, offset, limit int, use func(record.Reject) error) error {
	return each(s, rejectColumns, use,
		"SELECT "+rejectNames+" FROM rejects WHERE run = ? ORDER BY file, line, id LIMIT ? OFFSET ?", run, limit, offset)
}

const rejectNames = "node, file, line, field, value, code, reason, raw, row, mark_start, mark_end"

func rejectColumns(r *record.Reject) []any {
	return []any{&r.Node, &r.File, &r.Line, &r.Field, &r.Value, &r.Code, &r.Reason, &r.Raw, asJSON(&r.Row), &r.Mark[0], &r.Mark[1]}
}
