package projectstore

import (
	"database/sql"
	"time"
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
	err = r.flushWith(func(tx *sql.Tx) error {
		return tx.QueryRow("INSERT INTO tasks (run, created, document) VALUES (?, ?, ?) RETURNING id",
			r.ID, time.Now().UTC(), string(task)).Scan(&id)
	})
	return id, err
}

// OpenTasks returns the open tasks, oldest first.
func (t Runs) OpenTasks() ([]Task, error) {
	return query(t.db, func(t *Task) []any { return []any{&t.ID, &t.Run, &t.Script, &t.Created, &t.Document} },
		`SELECT tasks.id, run, script, created, tasks.document FROM tasks JOIN runs ON runs.id = run
		WHERE answer = '' AND status = ? ORDER BY tasks.id`, waiting)
}
