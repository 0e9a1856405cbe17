package projectstore

import (
	"cmp"
	"database/sql"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Recording is a run being recorded. It is outside the load's transaction, so a rollback keeps the error data.
// Log may be called at any time; the other methods one at a time.
type Recording struct {
	Run

	store     *Store
	lock      *flock.Flock
	rejects   []Reject
	bytes     int
	notebooks []string
	takenFrom int64 // the run that had the last claim before
}

// StartRun records that a script has begun to run. The caller must Finish it.
func (s *Store) StartRun(run Run) (*Recording, error) { return s.start(run, nil) }

func (s *Store) start(run Run, also func(tx *sql.Tx, id int64) error) (*Recording, error) {
	run.Kind, run.Started = cmp.Or(run.Kind, Ordinary), time.Now().UTC()
	return s.record(run, func(tx *sql.Tx) (id int64, err error) {
		err = tx.QueryRow(`INSERT INTO runs (kind, parent, script, revision, document, environment, setup, started, status, report)
			VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, '') RETURNING id`,
			run.Kind, run.Parent, run.Script, run.Revision, string(run.Document), run.Environment, string(run.Setup), run.Started, running).Scan(&id)
		if err == nil && also != nil {
			err = also(tx, id)
		}
		return id, err
	})
}

// Reopen records another attempt at a run, unless its status has changed since it was read. If it waits, answer is the answer to its task.
func (s *Store) Reopen(run Run, answer string) (*Recording, error) {
	return s.record(run, func(tx *sql.Tx) (id int64, err error) {
		err = tx.QueryRow("UPDATE runs SET status = ?, report = '', document = ?, revision = ? WHERE id = ? AND status = ? RETURNING id",
			running, string(run.Document), run.Revision, run.ID, run.Status).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, errcode.Busy.Errorf("another program has just taken up run %d", run.ID)
		} else if err == nil {
			_, err = tx.Exec("UPDATE tasks SET answer = ? WHERE run = ? AND answer = ''", cmp.Or(answer, "resumed"), id)
		}
		return id, err
	})
}

func (s *Store) record(run Run, begin func(*sql.Tx) (id int64, err error)) (*Recording, error) {
	r := &Recording{Run: run, store: s}
	err := s.transact(func(tx *sql.Tx) (err error) {
		r.ID, err = begin(tx)
		if err != nil {
			return err
		}
		// Locked before the row is visible, or a reader could take the run for a dead one.
		r.lock = s.lockOf(r.ID)
		return r.lock.Lock()
	})
	if err != nil {
		if r.lock != nil {
			release(r.lock)
		}
		return nil, err
	}
	return r, nil
}

// Log adds a line to the run's log.
func (r *Recording) Log(line LogLine) error {
	return r.store.exec("INSERT INTO log VALUES (?, ?, ?, ?, ?)", r.ID, line.Time, line.Level, line.Node, line.Message)
}

// SaveRejectContext stores what some of a stage's rejects have in common.
func (r *Recording) SaveRejectContext(stage string, scene []byte) (id int64, err error) {
	err = r.store.db.QueryRow("INSERT INTO scenes (run, stage, document) VALUES (?, ?, ?) RETURNING id", r.ID, stage, string(scene)).Scan(&id)
	return id, r.store.failed(err)
}

// SaveReject adds to the run's error data, which is written in batches.
func (r *Recording) SaveReject(reject record.Reject, scene int64) error {
	const overhead, batchBytes = 600, 2 << 20
	r.rejects, r.bytes = append(r.rejects, Reject{Reject: reject, Scene: scene}), r.bytes+overhead+3*len(reject.Raw)
	if r.bytes < batchBytes {
		return nil
	}
	return r.write(func(*sql.Tx) error { return nil })
}

// write runs a transaction that also stores the error data so far.
func (r *Recording) write(also func(*sql.Tx) error) error {
	err := r.store.transact(func(tx *sql.Tx) error {
		if err := insertRejects(tx, r.ID, r.rejects); err != nil {
			return err
		}
		return also(tx)
	})
	if err == nil {
		clear(r.rejects)
		r.rejects, r.bytes = r.rejects[:0], 0
	}
	return err
}

// CalledScript returns a script as this run first called it, or nil.
func (r *Recording) CalledScript(name string) ([]byte, error) {
	return r.store.document("SELECT document FROM called_scripts WHERE run = ? AND name = ?", r.ID, name)
}

// KeepCalledScript stores one.
func (r *Recording) KeepCalledScript(name string, document []byte) error {
	return r.store.exec("REPLACE INTO called_scripts VALUES (?, ?, ?)", r.ID, name, string(document))
}

// Finish records how the run ended. Its held rows stay only if it can go on.
func (r *Recording) Finish(status string, report []byte) error {
	defer release(r.lock)
	defer r.store.tryCheckpoint()
	flushErr := r.write(func(*sql.Tx) error { return nil })
	err := r.store.exec("UPDATE runs SET status = ?, report = ? WHERE id = ?; DELETE FROM held_rows WHERE run = ? AND ?",
		status, string(report), r.ID, r.ID, status == succeeded || status == incomplete)
	return cmp.Or(err, flushErr, r.store.prune())
}
