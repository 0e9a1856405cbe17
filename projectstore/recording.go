package projectstore

import (
	"database/sql"
	"time"

	"github.com/gofrs/flock"

	"stevedore/connectors/record"
)

// Recording is a run being recorded. It is outside the load's transaction, so a rollback keeps the error data.
type Recording struct {
	ID int64

	store   *Store
	lock    *flock.Flock
	rejects []record.Reject
	bytes   int
}

// StartRun records that a script has begun to run. The caller must Finish it.
func (s *Store) StartRun(script string, document []byte, environment string) (*Recording, error) {
	r := &Recording{store: s}
	err := s.transact(func(tx *sql.Tx) error {
		err := tx.QueryRow(`INSERT INTO runs (script, document, environment, started, status, report) VALUES (?, ?, ?, ?, ?, '') RETURNING id`,
			script, string(document), environment, time.Now().UTC(), running).Scan(&r.ID)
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

// Reject adds to the run's error data, which is written in batches. It must not be called concurrently with itself or Flush.
func (r *Recording) Reject(reject record.Reject) error {
	const overhead, batchBytes = 400, 2 << 20
	r.rejects, r.bytes = append(r.rejects, reject), r.bytes+overhead+2*len(reject.Raw)
	if r.bytes < batchBytes {
		return nil
	}
	return r.Flush()
}

// Flush writes the error data so far.
func (r *Recording) Flush() error {
	if len(r.rejects) == 0 {
		return nil
	}
	err := r.store.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare("INSERT INTO rejects (" + rejectNames + ", run) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
		if err != nil {
			return err
		}
		defer insert.Close()
		for i := range r.rejects {
			if _, err := insert.Exec(append(rejectColumns(&r.rejects[i]), r.ID)...); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		r.rejects, r.bytes = r.rejects[:0], 0
	}
	return err
}

// Finish records how the run ended.
func (r *Recording) Finish(status string, report []byte) error {
	defer release(r.lock)
	flushErr := r.Flush()
	if err := r.store.exec("UPDATE runs SET status = ?, report = ? WHERE id = ?", status, string(report), r.ID); err != nil {
		return err
	}
	return flushErr
}
