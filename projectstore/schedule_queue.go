package projectstore

import (
	"database/sql"
	"time"
)

// This file takes an occurrence from the queue to its run. A server claims it, records a run, links the two, and only then
// executes the run. So a claim whose server has died has done nothing, and goes back to the queue.

// Queue is the queued occurrences of one schedule.
type Queue struct {
	Schedule, Script, Environment string
	OnlyBackfill                  bool
}

// blockers takes a script as ?1 and an environment as ?2. A run that waits counts if it holds work that no other may have.
const blockers = `SELECT id, status = 'waiting' FROM runs INDEXED BY runs_by_status
	WHERE status IN ('running', 'waiting') AND script = ?1 AND environment = ?2 AND kind <> 'rehearsal'
	AND (status = 'running' OR id IN (SELECT run FROM claims))`

const scriptIsBusy = "EXISTS (" + blockers + ")"

// Blocker is a run that keeps a queue from moving.
type Blocker struct {
	Run       int64
	IsWaiting bool // for a decision
}

// Blocker returns such a run that is not the schedule's own at work, or nil if there is none, or nothing is queued.
func (t Occurrences) Blocker(q Queue) (*Blocker, error) {
	return first(query(t.db, func(b *Blocker) []any { return []any{&b.Run, &b.IsWaiting} }, blockers+`
		AND EXISTS (SELECT 1 FROM occurrences WHERE schedule = ?3 AND outcome = 'queued')
		AND NOT EXISTS (SELECT 1 FROM occurrences WHERE schedule = ?3 AND outcome IN ('starting', 'running'))`,
		q.Script, q.Environment, q.Schedule))
}

// IsBusy tells whether a new occurrence would have to wait for another, or for any run of the script.
func (t Occurrences) IsBusy(q Queue) (busy bool, err error) {
	if err := Runs(t).markInterrupted(); err != nil {
		return false, err
	}
	err = t.db.QueryRow("SELECT "+scriptIsBusy+` OR EXISTS (
		SELECT 1 FROM occurrences WHERE schedule = ?3 AND outcome IN ('queued', 'starting', 'running'))`,
		q.Script, q.Environment, q.Schedule).Scan(&busy)
	return busy, t.db.failed(err)
}

// Head returns the occurrence that is next in a queue, or nil.
func (t Occurrences) Head(q Queue) (*Occurrence, error) { return t.head(t.db, q) }

func (t Occurrences) head(from queryer, q Queue) (*Occurrence, error) {
	return first(t.find(from, "WHERE schedule = ? AND outcome = 'queued' AND (backfill OR NOT ?) ORDER BY due, id LIMIT 1",
		q.Schedule, q.OnlyBackfill))
}

// startable returns the head of a queue if its time has come, and nothing else is at work on its script.
func (t Occurrences) startable(from queryer, q Queue, now time.Time) (*Occurrence, error) {
	head, err := t.head(from, q)
	if head == nil || head.NotBefore.After(now) {
		return nil, err
	}

	busy, err := queryIn(t.db, from, func(busy *bool) []any { return []any{busy} }, "SELECT "+scriptIsBusy+`
		OR EXISTS (SELECT 1 FROM occurrences WHERE schedule = ?3 AND outcome IN ('starting', 'running'))
		OR EXISTS (SELECT 1 FROM occurrences INDEXED BY occurrences_claimed JOIN schedules ON name = schedule
			WHERE outcome = 'starting' AND document ->> 'script' = ?1 AND coalesce(document ->> 'environment', '') = ?2)`,
		q.Script, q.Environment, q.Schedule)
	if err != nil || busy[0] {
		return nil, err
	}
	return head, nil
}

// Claim gives a server the head of a queue, or nil if none can start now.
func (t Occurrences) Claim(q Queue, server int64, now time.Time) (claimed *Occurrence, err error) {
	// An idle server asks every second, and should not keep runs from writing.
	if head, err := t.startable(t.db, q, now); head == nil {
		return nil, err
	}

	err = t.db.transact(func(tx *sql.Tx) error {
		claimed, err = t.startable(tx, q, now)
		if claimed == nil {
			return err
		}
		_, err = tx.Exec("UPDATE occurrences SET outcome = 'starting', server = ? WHERE id = ?", server, claimed.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// Link gives a claimed occurrence its run, which may be executed only if that succeeds.
func (t Occurrences) Link(id, server, run int64) (linked bool, err error) {
	linked, err = changesRows(t.db, `UPDATE occurrences SET outcome = 'running', reason = '', run = ?
		WHERE id = ? AND outcome = 'starting' AND server = ?`, run, id, server)
	return linked, t.db.failed(err)
}

// Release ends a claim with no run, and stores the occurrence's Outcome, Reason and NotBefore.
func (t Occurrences) Release(o Occurrence, server int64, notifications ...Notification) error {
	return t.db.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE occurrences SET outcome = ?, reason = ?, not_before = ?
			WHERE id = ? AND outcome = 'starting' AND server = ?`, o.Outcome, o.Reason, o.NotBefore.Unix(), o.ID, server)
		if err != nil {
			return err
		}
		return addNotifications(tx, notifications)
	})
}

// QueueToResume puts an occurrence back in the queue with its run. It does so once, and only if the outcome is still as it was read.
func (t Occurrences) QueueToResume(read Occurrence) error {
	return t.db.exec(`UPDATE occurrences SET outcome = 'queued', resumed = true, reviewed = true
		WHERE id = ? AND outcome = ? AND NOT resumed`, read.ID, read.Outcome)
}

// SkipQueued takes a queue's occurrences out of it, and returns how many there were.
func (t Occurrences) SkipQueued(q Queue, reason string) (int, error) {
	result, err := t.db.Exec(`UPDATE occurrences SET outcome = 'skipped', late = true, reason = ?
		WHERE schedule = ? AND outcome = 'queued' AND (backfill OR NOT ?)`, reason, q.Schedule, q.OnlyBackfill)
	if err != nil {
		return 0, t.db.failed(err)
	}
	count, _ := result.RowsAffected() // SQLite always tells
	return int(count), nil
}

// Backfill queues each candidate for which isWanted, given the earlier occurrences of its key, says so.
// One that is in the queue already becomes a part of the backfill. With dryRun nothing changes.
func (t Occurrences) Backfill(candidates []Occurrence, isWanted func(earlier []Occurrence) bool, dryRun bool) ([]Occurrence, error) {
	if err := Runs(t).markInterrupted(); err != nil {
		return nil, err
	}

	queued := []Occurrence{}
	err := t.db.transact(func(tx *sql.Tx) error {
		for _, o := range candidates {
			earlier, err := t.find(tx, "WHERE schedule = ? AND key = ? ORDER BY id", o.Schedule, o.Key)
			if err != nil {
				return err
			}

			switch {
			case len(earlier) > 0 && earlier[len(earlier)-1].Outcome == Queued:
				o.ID = earlier[len(earlier)-1].ID
			case !isWanted(earlier):
				continue
			}
			if !dryRun {
				o.ID, err = queueForBackfill(tx, o)
			}
			if err != nil {
				return err
			}
			queued = append(queued, o)
		}
		return nil
	})
	return queued, err
}

func queueForBackfill(tx *sql.Tx, o Occurrence) (id int64, err error) {
	if o.ID != 0 {
		_, err = tx.Exec("UPDATE occurrences SET backfill = true, not_before = 0, reason = '' WHERE id = ?", o.ID)
		return o.ID, err
	}
	err = tx.QueryRow(insertOccurrence+"RETURNING id", occurrenceValues(&o)...).Scan(&id)
	return id, err
}
