package projectstore

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// Schedule is a schedule's document, with how it stands in this project.
type Schedule struct {
	Name     string
	Document []byte
	Paused   bool
	// Planned is the time up to which its slots, or the times by which it expects a file, have been recorded.
	Planned time.Time
	// Since is when it was given its times or its files, and Listed says that a server has listed those files.
	Since  time.Time
	Listed bool
	// Problem is why its files cannot be listed.
	Problem string
}

// Schedules is the project's schedules.
type Schedules struct{ db *database }

// All returns the schedules, by name.
func (t Schedules) All() ([]Schedule, error) {
	columns := func(s *Schedule) []any {
		return []any{&s.Name, &s.Document, &s.Paused, seconds{&s.Planned}, seconds{&s.Since}, &s.Listed, &s.Problem}
	}
	return query(t.db, columns, "SELECT name, document, paused, planned, since, listed, problem FROM schedules ORDER BY name")
}

// Save adds a schedule, or replaces the document of the one of that name. New times count from now.
func (t Schedules) Save(s Document, now time.Time) error {
	return t.change(func(tx *sql.Tx) error { return saveSchedule(tx, s, now) })
}

func saveSchedule(tx *sql.Tx, s Document, now time.Time) error {
	same := func(field string) string {
		return fmt.Sprintf("document ->> '%s' IS excluded.document ->> '%[1]s'", field)
	}
	sameTimes := same("cron") + " AND " + same("time_zone") + " AND " + same("$.notify.file_by")
	sameFiles := same("files")
	_, err := tx.Exec(`INSERT INTO schedules (name, document, planned, since) VALUES (?1, ?2, ?3, ?3)
		ON CONFLICT DO UPDATE SET document = ?2,
			planned = iif(`+sameTimes+`, planned, ?3),
			since = iif(`+sameTimes+` AND `+sameFiles+`, since, ?3),
			listed = listed AND `+sameFiles+`,
			problem = iif(`+sameFiles+`, problem, '')`, s.Name, string(s.JSON), now.Unix())
	return err
}

// Rename gives a schedule another name. Its occurrences go with it.
func (t Schedules) Rename(from, to string) error {
	return t.change(func(tx *sql.Tx) error { return renameSchedule(tx, from, to) })
}

func renameSchedule(tx *sql.Tx, from, to string) error {
	return execAll(tx, []any{to, from}, "UPDATE schedules SET name = ?1, document = json_set(document, '$.name', ?1) WHERE name = ?2",
		"UPDATE occurrences SET schedule = ? WHERE schedule = ?", "UPDATE notifications SET schedule = ? WHERE schedule = ?")
}

// renameInSchedules returns the statement that changes one field of the documents. It takes the new name, and then the old.
func renameInSchedules(field string) string {
	return fmt.Sprintf("UPDATE schedules SET document = json_set(document, '$.%s', ?) WHERE document ->> '%[1]s' = ?", field)
}

// Delete removes a schedule. Its occurrences stay for the next schedule of that name, and those that are queued count as missed.
func (t Schedules) Delete(name string) error {
	return t.change(func(tx *sql.Tx) error { return deleteSchedule(tx, name) })
}

func deleteSchedule(tx *sql.Tx, name string) error {
	return execAll(tx, []any{name}, "DELETE FROM schedules WHERE name = ?",
		`UPDATE occurrences SET outcome = 'missed', reason = 'the schedule was deleted', late = true
			WHERE schedule = ? AND outcome = 'queued' AND run = 0`,
		"UPDATE notifications SET settled = true WHERE schedule = ? AND NOT settled")
}

// SetPaused pauses a schedule, or ends its pause.
func (t Schedules) SetPaused(name string, paused bool) error {
	return t.db.save("UPDATE schedules SET paused = ? WHERE name = ?", paused, name)
}

// SetProblem stores why a schedule's files cannot be listed, or nothing if they can.
func (t Schedules) SetProblem(name, problem string) error {
	return t.db.exec("UPDATE schedules SET problem = ? WHERE name = ?", problem, name)
}

// Progress is what a server has found due for a schedule.
type Progress struct {
	Planned       time.Time
	Listed        bool
	Occurrences   []Occurrence // each is added unless its key is on record
	Notifications []Notification
}

// Advance stores all of the progress, or none if the schedule is no longer as it was read. So two servers never both store it.
func (t Schedules) Advance(read Schedule, progress Progress) (stored bool, err error) {
	err = t.db.transact(func(tx *sql.Tx) error {
		stored, err = changesRows(tx, `UPDATE schedules SET planned = ?, listed = ?
			WHERE name = ? AND document = ? AND paused = ? AND planned = ? AND listed = ?`,
			progress.Planned.Unix(), progress.Listed, read.Name, string(read.Document), read.Paused, read.Planned.Unix(), read.Listed)
		if err != nil || !stored {
			return err
		}

		for _, o := range progress.Occurrences {
			if err := addUnlessRecorded(tx, o); err != nil {
				return err
			}
		}
		return addNotifications(tx, progress.Notifications)
	})
	return stored && err == nil, err
}

func (t Schedules) change(do func(*sql.Tx) error) error {
	if err := t.db.transact(do); err != nil {
		return err
	}
	return t.db.checkpoint()
}

type executor interface {
	Exec(statement string, args ...any) (sql.Result, error)
}

func changesRows(in executor, statement string, args ...any) (bool, error) {
	result, err := in.Exec(statement, args...)
	if err != nil {
		return false, err
	}
	count, _ := result.RowsAffected() // SQLite always tells
	return count > 0, nil
}

// seconds stores a time in an integer column.
type seconds struct{ time *time.Time }

func (s seconds) Value() (driver.Value, error) { return s.time.Unix(), nil }

func (s seconds) Scan(stored any) error {
	count, ok := stored.(int64)
	if !ok {
		return errors.New("it is not a number of seconds")
	}
	*s.time = time.Unix(count, 0).UTC()
	return nil
}
