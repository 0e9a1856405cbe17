package projectstore

import (
	"database/sql"
	"time"

	"stevedore/connectors/errcode"
)

// Task is a question on which a run waits.
type Task struct {
	ID, Run  int64
	Script   string
	Created  time.Time
	Document []byte
}

// SaveTask stores the question with which the run is about to end.
func (r *Recording) SaveTask(task []byte) (id int64, err error) {
	err = r.write(func(tx *sql.Tx) error {
		return tx.QueryRow("INSERT INTO tasks (run, created, document) VALUES (?, ?, ?) RETURNING id", r.ID, time.Now().UTC(), string(task)).Scan(&id)
	})
	return id, err
}

// Tasks returns the open tasks, oldest first.
func (s *Store) Tasks() ([]Task, error) {
	return query(s, func(t *Task) []any { return []any{&t.ID, &t.Run, &t.Script, &t.Created, &t.Document} },
		"SELECT tasks.id, run, script, created, tasks.document FROM tasks JOIN runs ON runs.id = run WHERE answer = '' AND status = ? ORDER BY tasks.id", waiting)
}

// LockWork notes that the run has some work, which no other may have while it runs or waits. With again, no later run may have had it.
func (r *Recording) LockWork(key string, again bool) error {
	if err := r.store.markInterrupted(); err != nil {
		return err
	}
	return r.store.transact(func(tx *sql.Tx) error {
		var holder, task int64
		var status string
		err := tx.QueryRow(`SELECT coalesce(max(run), ?1), coalesce(max(status), ''), coalesce((SELECT max(id) FROM tasks t WHERE t.run = claims.run), 0)
			FROM claims LEFT JOIN runs ON runs.id = run WHERE key = ?2`, r.ID, key).Scan(&holder, &status, &task)
		switch {
		case err != nil, holder == r.ID:
		case status == waiting:
			err = errcode.Busy.Errorf("run %d waits for a decision, and blocks new runs; answer task %d first", holder, task)
		case status == running:
			err = errcode.Busy.Errorf("run %d is still at it; let that end first", holder)
		case again:
			err = errcode.NotResumable.Errorf("run %d has done this work since, so this run cannot go on", holder)
		}
		if err == nil {
			r.takenFrom = holder
			_, err = tx.Exec("REPLACE INTO claims VALUES (?, ?)", key, r.ID)
		}
		return err
	})
}

// UnlockWork gives the work that was claimed last back to the run that had it, since this one has done none of it.
func (r *Recording) UnlockWork(key string) error {
	return r.store.exec("UPDATE claims SET run = ? WHERE key = ?", r.takenFrom, key)
}
