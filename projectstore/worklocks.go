package projectstore

import (
	"database/sql"

	"stevedore/connectors/errcode"
)

// workLocks is the part of a Recording that keeps two runs from doing the same work.
type workLocks struct {
	db              *database
	run             int64
	previousHolders map[string]int64 // the run that held each lock before this one took it
}

// LockWork notes that the run has some work, which no other may have while it runs or waits.
// With again, no later run may have had it.
func (l *workLocks) LockWork(key string, again bool) error {
	runs := Runs{l.db}
	if err := runs.markInterrupted(); err != nil {
		return err
	}

	return l.db.transact(func(tx *sql.Tx) error {
		var holder, task int64
		var status string
		err := tx.QueryRow(`SELECT coalesce(max(run), ?1), coalesce(max(status), ''),
			coalesce((SELECT max(id) FROM tasks t WHERE t.run = claims.run), 0)
			FROM claims LEFT JOIN runs ON runs.id = run WHERE key = ?2`, l.run, key).Scan(&holder, &status, &task)
		if err == nil {
			err = checkNoOpenBatch(tx, l.run, holder)
		}

		switch {
		case err != nil:
			return err
		case holder == l.run: // it is free, or this run has it
		case status == waiting:
			return errcode.Busy.Errorf("run %d waits for a decision, and blocks new runs; answer task %d first", holder, task)
		case status == running:
			return errcode.Busy.Errorf("run %d is still at it; let that end first", holder)
		case again:
			return errcode.NotResumable.Errorf("run %d has done this work since, so this run cannot go on", holder)
		}

		if l.previousHolders == nil {
			l.previousHolders = map[string]int64{}
		}
		l.previousHolders[key] = holder
		_, err = tx.Exec("REPLACE INTO claims VALUES (?, ?)", key, l.run)
		return err
	})
}

// UnlockWork gives some work back to the run that had it, since this one has done none of it.
func (l *workLocks) UnlockWork(key string) error {
	return l.db.exec("UPDATE claims SET run = ? WHERE key = ?", l.previousHolders[key], key)
}
