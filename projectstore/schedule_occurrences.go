package projectstore

import (
	"database/sql"
	"time"
)

// Occurrence is one occasion for a schedule to run its script: a slot, a file, or the success of another script.
type Occurrence struct {
	ID       int64  `json:"id"`
	Schedule string `json:"schedule"`
	// Key is the same for all the occurrences of one slot, one version of a file, or one success.
	Key string `json:"-"`
	// Due is the slot's time, or when the file was found complete, or when the other script succeeded.
	Due      time.Time `json:"due"`
	Day      string    `json:"day"` // the run's ${today}
	File     string    `json:"file,omitempty"`
	AfterRun int64     `json:"after_run,omitempty"`
	Backfill bool      `json:"backfill,omitempty"`
	Outcome  Outcome   `json:"outcome"`
	Reason   string    `json:"reason,omitempty"`
	Run      int64     `json:"run,omitempty"`     // it may have been pruned since
	Resumed  bool      `json:"resumed,omitempty"` // a server has taken up its run again

	NotBefore time.Time `json:"-"` // the earliest time for its run to start
	// Late says that nobody need be told any more that it is late.
	Late bool `json:"-"`
}

// SlotKeyStart is how the Key of each slot starts.
const SlotKeyStart = "slot "

// Outcome is what has become of an occurrence. Once it has a run, it is that run's status.
type Outcome string

// The outcomes of an occurrence that has no run.
const (
	Queued   Outcome = "queued"
	Starting Outcome = "starting" // a server has claimed it
	Missed   Outcome = "missed"   // no server ran at its time, and the schedule does not catch up on it
	Skipped  Outcome = "skipped"  // for the Reason
	Gone     Outcome = "gone"     // its file was removed or replaced before its turn
	NoFile   Outcome = "no_file"  // a file was expected by then, and none had come
)

// Occurrences is the record of what the schedules have run, have left out, and have yet to run.
type Occurrences struct{ db *database }

const occurrenceNames = "schedule, key, due, day, file, after_run, backfill, outcome, reason, run, resumed, not_before, late"

func occurrenceValues(o *Occurrence) []any {
	return []any{
		&o.Schedule, &o.Key, seconds{&o.Due}, &o.Day, &o.File, &o.AfterRun, &o.Backfill, &o.Outcome, &o.Reason, &o.Run, &o.Resumed,
		seconds{&o.NotBefore}, &o.Late,
	}
}

func (t Occurrences) find(from queryer, where string, args ...any) ([]Occurrence, error) {
	columns := func(o *Occurrence) []any { return append(occurrenceValues(o), &o.ID) }
	return queryIn(t.db, from, columns, "SELECT "+occurrenceNames+", id FROM occurrences "+where, args...)
}

const insertOccurrence = "INSERT INTO occurrences (" + occurrenceNames + ") SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? "

// onRecord leaves out what may come again: a file that is put back, or a slot that seemed missed to a clock which was ahead.
const onRecord = "outcome NOT IN ('missed', 'gone')"

func addUnlessRecorded(tx *sql.Tx, o Occurrence) error {
	_, err := tx.Exec(insertOccurrence+`WHERE NOT EXISTS (
		SELECT 1 FROM occurrences WHERE schedule = ?1 AND key = ?2 AND (`+onRecord+` OR ?8 = 'missed'))`, occurrenceValues(&o)...)
	return err
}

// Unrecorded returns those of some keys that a schedule has no occurrence for.
func (t Occurrences) Unrecorded(schedule string, keys []string) ([]string, error) {
	return query(t.db, func(key *string) []any { return []any{key} }, `SELECT value FROM json_each(?) WHERE NOT EXISTS (
		SELECT 1 FROM occurrences o WHERE schedule = ? AND o.key = value AND `+onRecord+`)`, asJSON(&keys), schedule)
}

// Latest returns up to limit occurrences of a schedule, or of all if schedule is empty, newest first.
func (t Occurrences) Latest(schedule string, limit int) ([]Occurrence, error) {
	if err := Runs(t).markInterrupted(); err != nil {
		return nil, err
	}
	if schedule == "" {
		return t.find(t.db, "ORDER BY id DESC LIMIT ?", limit)
	}
	return t.find(t.db, "WHERE schedule = ? ORDER BY due DESC, id DESC LIMIT ?", schedule, limit)
}

// LatestWith returns a schedule's newest occurrence that has one of some outcomes, or nil.
func (t Occurrences) LatestWith(schedule string, outcomes ...Outcome) (*Occurrence, error) {
	return first(t.find(t.db, `WHERE id IN (SELECT (SELECT id FROM occurrences WHERE schedule = ? AND outcome = value
		ORDER BY due DESC, id DESC LIMIT 1) FROM json_each(?)) ORDER BY due DESC, id DESC LIMIT 1`, schedule, asJSON(&outcomes)))
}

// Between returns up to limit of a schedule's occurrences that were due from one time to another, both included, oldest first.
func (t Occurrences) Between(schedule string, from, to time.Time, limit int) ([]Occurrence, error) {
	return t.find(t.db, "WHERE schedule = ? AND due BETWEEN ? AND ? ORDER BY due, id LIMIT ?", schedule, from.Unix(), to.Unix(), limit)
}

// LastSlot returns the newest slot that has come due by itself, or nil.
func (t Occurrences) LastSlot(schedule string) (*Occurrence, error) {
	return first(t.find(t.db, "WHERE schedule = ? AND NOT backfill AND instr(key, ?) = 1 ORDER BY due DESC LIMIT 1", schedule,
		SlotKeyStart))
}

// SlotsRunOn returns the keys of a day's slots that have a run, or are about to. during is any time of that day, in any zone.
func (t Occurrences) SlotsRunOn(schedule, day string, during time.Time) ([]string, error) {
	const margin = 3 * 24 * time.Hour
	return query(t.db, func(key *string) []any { return []any{key} }, `SELECT DISTINCT key FROM occurrences INDEXED BY occurrences_by_time
		WHERE schedule = ? AND due BETWEEN ? AND ? AND day = ? AND instr(key, ?) = 1 AND (run <> 0 OR outcome IN ('queued', 'starting'))`,
		schedule, during.Add(-margin).Unix(), during.Add(margin).Unix(), day, SlotKeyStart)
}

// EarlierOfFile returns the occurrence that the same path had before this one, or nil. Versions that were gone do not count.
func (t Occurrences) EarlierOfFile(o Occurrence) (*Occurrence, error) {
	return first(t.find(t.db, "WHERE schedule = ? AND file = ? AND file <> '' AND id < ? AND outcome <> 'gone' ORDER BY id DESC LIMIT 1",
		o.Schedule, o.File, o.ID))
}

// Get returns an occurrence, or nil.
func (t Occurrences) Get(id int64) (*Occurrence, error) {
	return first(t.find(t.db, "WHERE id = ?", id))
}

// OfRun returns the occurrence for which a run was started, or nil.
func (t Occurrences) OfRun(run int64) (*Occurrence, error) {
	return first(t.find(t.db, "WHERE run = ? AND run <> 0", run))
}

// Count returns how many of a schedule's occurrences have an outcome.
func (t Occurrences) Count(schedule string, outcome Outcome) (count int, err error) {
	err = t.db.QueryRow("SELECT count(*) FROM occurrences WHERE schedule = ? AND outcome = ?", schedule, outcome).Scan(&count)
	return count, t.db.failed(err)
}

// HasFileAfter tells whether a schedule has found a file since a time.
func (t Occurrences) HasFileAfter(schedule string, after time.Time) (bool, error) {
	found, err := t.find(t.db, "WHERE schedule = ? AND due > ? AND file <> '' LIMIT 1", schedule, after.Unix())
	return len(found) > 0, err
}

func first[T any](all []T, err error) (*T, error) {
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], err
}
