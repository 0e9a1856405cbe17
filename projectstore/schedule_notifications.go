package projectstore

import (
	"database/sql"
	"time"
)

// Notification is a message about a schedule. It is stored in the transaction that notes its cause, and sent afterwards.
type Notification struct {
	ID       int64
	Key      string // one that is on record is not added again
	Schedule string
	Message  string
	Attempts int
}

// Notifications is the messages that have been sent, and those that are yet to be.
type Notifications struct{ db *database }

func addNotifications(tx *sql.Tx, notifications []Notification) error {
	for _, n := range notifications {
		_, err := tx.Exec("INSERT OR IGNORE INTO notifications (key, schedule, message) VALUES (?, ?, ?)", n.Key, n.Schedule, n.Message)
		if err != nil {
			return err
		}
	}
	return nil
}

// Add stores a message, unless its key is on record.
func (t Notifications) Add(n Notification) error {
	return t.db.transact(func(tx *sql.Tx) error { return addNotifications(tx, []Notification{n}) })
}

// Claim gives a server the oldest message whose time has come, or nil.
func (t Notifications) Claim(server int64, now time.Time) (*Notification, error) {
	columns := func(n *Notification) []any { return []any{&n.ID, &n.Key, &n.Schedule, &n.Message, &n.Attempts} }
	for {
		next, err := first(query(t.db, columns, `SELECT id, key, schedule, message, attempts FROM notifications
			WHERE NOT settled AND server = 0 AND not_before <= ? ORDER BY id LIMIT 1`, now.Unix()))
		if next == nil {
			return nil, err
		}

		claimed, err := changesRows(t.db, `UPDATE notifications SET server = ?
			WHERE id = ? AND server = 0 AND attempts = ? AND NOT settled`, server, next.ID, next.Attempts)
		if err != nil {
			return nil, t.db.failed(err)
		}
		if claimed {
			return next, nil
		}
	}
}

// Settle notes that a message has been sent, or never will be.
func (t Notifications) Settle(id int64) error {
	return t.db.exec("UPDATE notifications SET settled = true, message = '' WHERE id = ?", id)
}

// Retry ends the claim on a message that could not be sent.
func (t Notifications) Retry(id int64, at time.Time) error {
	return t.db.exec("UPDATE notifications SET server = 0, attempts = attempts + 1, not_before = ? WHERE id = ?", at.Unix(), id)
}

// Unsent returns how many of a schedule's messages have failed to go, and will be tried again.
func (t Notifications) Unsent(schedule string) (count int, err error) {
	err = t.db.QueryRow("SELECT count(*) FROM notifications WHERE NOT settled AND attempts > 0 AND schedule = ?", schedule).Scan(&count)
	return count, t.db.failed(err)
}

// Unreviewed returns up to limit occurrences whose runs have ended, and about which no server has yet decided whom to tell.
func (t Occurrences) Unreviewed(limit int) ([]Occurrence, error) {
	if err := Runs(t).markInterrupted(); err != nil {
		return nil, err
	}
	return t.find(t.db, "WHERE NOT reviewed ORDER BY id LIMIT ?", limit)
}

// Review stores the messages about an occurrence, if it is still as it was read.
func (t Occurrences) Review(read Occurrence, notifications []Notification) error {
	return t.db.transact(func(tx *sql.Tx) error {
		isSame, err := changesRows(tx, "UPDATE occurrences SET reviewed = true WHERE id = ? AND outcome = ? AND NOT reviewed",
			read.ID, read.Outcome)
		if err != nil || !isSame {
			return err
		}
		return addNotifications(tx, notifications)
	})
}

const mayBeLate = "NOT late AND outcome IN ('queued', 'starting', 'running', 'missed', 'skipped')"

// ReviewLate finds the occurrences that were due by a time and have not been run to an end. It stores one message about them all.
func (t Occurrences) ReviewLate(schedule string, dueBy time.Time, describe func(oldest Occurrence, count int) Notification) error {
	const index = "INDEXED BY occurrences_maybe_late "
	const late = "WHERE schedule = ? AND due <= ? AND " + mayBeLate
	oldest := func(from queryer) (*Occurrence, error) {
		return first(t.find(from, index+late+" ORDER BY due LIMIT 1", schedule, dueBy.Unix()))
	}
	if found, err := oldest(t.db); found == nil {
		return err
	}

	return t.db.transact(func(tx *sql.Tx) error {
		found, err := oldest(tx)
		if found == nil {
			return err
		}
		result, err := tx.Exec("UPDATE occurrences "+index+"SET late = true "+late, schedule, dueBy.Unix())
		if err != nil {
			return err
		}
		count, _ := result.RowsAffected() // SQLite always tells
		return addNotifications(tx, []Notification{describe(*found, int(count))})
	})
}
