package projectstore

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Server is a program that runs the project's schedules.
type Server struct {
	ID      int64     `json:"id"`
	Host    string    `json:"host"`
	PID     int       `json:"pid"`
	Started time.Time `json:"started"`
	// Serving is false for a program that only runs a backfill.
	Serving bool `json:"-"`
}

// Servers is the programs that run the project's schedules now.
type Servers struct{ db *database }

// lockOf returns the lock that a live server holds. The system frees it however the process ends.
func (t Servers) lockOf(server int64) *flock.Flock {
	target, _ := filepath.EvalSymlinks(t.db.path)
	return flock.New(fmt.Sprintf("%s-server%d", cmp.Or(target, t.db.path), server))
}

// Register adds this program. It counts as alive until it calls leave, or ends.
func (t Servers) Register(serving bool, now time.Time) (id int64, leave func(), err error) {
	host, _ := os.Hostname() // it is only shown
	var lock *flock.Flock
	err = t.db.transact(func(tx *sql.Tx) error {
		err := tx.QueryRow("INSERT INTO servers (host, pid, started, serving) VALUES (?, ?, ?, ?) RETURNING id",
			host, os.Getpid(), now.Unix(), serving).Scan(&id)
		if err != nil {
			return err
		}
		// Locked before the row is visible, or a reader could take the server for a dead one.
		lock = t.lockOf(id)
		return lock.Lock()
	})
	if err != nil {
		if lock != nil {
			release(lock)
		}
		return 0, nil, err
	}

	return id, func() { release(lock) }, nil
}

// Alive returns the servers that are running. It forgets the others, and gives back whatever they had claimed.
func (t Servers) Alive() ([]Server, error) {
	columns := func(s *Server) []any { return []any{&s.ID, &s.Host, &s.PID, seconds{&s.Started}, &s.Serving} }
	all, err := query(t.db, columns, "SELECT id, host, pid, started, serving FROM servers ORDER BY id")
	if err != nil {
		return nil, err
	}

	alive := []Server{}
	for _, server := range all {
		lock := t.lockOf(server.ID)
		if free, _ := lock.TryLock(); !free {
			alive = append(alive, server)
			continue
		}

		release(lock)
		if err := t.forget(server.ID); err != nil {
			return nil, err
		}
	}
	return alive, nil
}

func (t Servers) forget(server int64) error {
	return t.db.transact(func(tx *sql.Tx) error {
		return execAll(tx, []any{server},
			"UPDATE occurrences SET outcome = 'queued' WHERE outcome = 'starting' AND server = ?",
			"UPDATE notifications SET server = 0 WHERE NOT settled AND server = ?",
			"DELETE FROM servers WHERE id = ?")
	})
}
