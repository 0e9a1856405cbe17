package projectstore

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"stevedore/internal/incremental/runrecord"
)

// This file lets a run be resumed after a crash. It stores a record of each stage, and an intent before each commit:
// a note of what is about to be committed, which is settled once the outcome is known.

// Stage returns the record of a stage that has ended for good, in a run or in one of its replays, or nil.
func (t Runs) Stage(run int64, key string) ([]byte, error) {
	return t.db.document(`SELECT stages.document FROM stages JOIN runs ON runs.id = run
		WHERE (runs.id = ?1 OR parent = ?1) AND key = ?2 AND intent IS NULL ORDER BY run LIMIT 1`, run, key)
}

// stageLog is the part of a Recording that stores stages, their held rows and their commits.
type stageLog struct {
	db      *database
	run     int64
	rejects *rejectWriter
}

// Stage does the same for this run alone.
func (l *stageLog) Stage(key string) ([]byte, error) {
	return l.db.document("SELECT document FROM stages WHERE run = ? AND key = ? AND intent IS NULL", l.run, key)
}

// Stages returns the keys of this run's stages that have ended for good, and begin with a prefix.
func (l *stageLog) Stages(prefix string) ([]string, error) {
	return query(l.db, func(key *string) []any { return []any{key} },
		"SELECT key FROM stages WHERE run = ?1 AND key >= ?2 AND key < ?2 || char(0x10ffff) AND intent IS NULL", l.run, prefix)
}

// StagesOf returns any run's record of one stage, and those whose keys begin with a prefix unless that is empty.
func (l *stageLog) StagesOf(run int64, key, prefix string) ([]runrecord.Stage, error) {
	const selecting = "SELECT key, document, intent IS NOT NULL FROM stages WHERE run = ?1 AND "
	return query(l.db, func(s *runrecord.Stage) []any { return []any{&s.Key, &s.Document, &s.IsOpen} },
		selecting+"key = ?2 UNION ALL "+selecting+"?3 <> '' AND key >= ?3 AND key < ?3 || char(0x10ffff)", run, key, prefix)
}

// HasFailedStage tells whether a link has recovered from a failure in a run.
func (l *stageLog) HasFailedStage(run int64) (has bool, err error) {
	err = l.db.QueryRow("SELECT EXISTS (SELECT 1 FROM stages WHERE run = ? AND document ->> 'Failed')", run).Scan(&has)
	return has, l.db.failed(err)
}

// IsEmptiedAfter tells whether a stage outside of a call has emptied a table since a stage of that call ended.
func (l *stageLog) IsEmptiedAfter(table, stage, call string) (is bool, err error) {
	err = l.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM stages s, json_each(s.document, '$.Tables.Emptied') emptied
		WHERE s.rowid > (SELECT rowid FROM stages WHERE run = ?1 AND key = ?3) AND +s.run = ?1
			AND instr(s.key, ?4) <> 1 AND emptied.value ->> 'Digest' = ?2)`, l.run, table, stage, call).Scan(&is)
	return is, l.db.failed(err)
}

// HoldRows stores a batch of rows that a later stage needs.
func (l *stageLog) HoldRows(stage, link string, batch []byte) error {
	return l.db.exec("INSERT INTO held_rows VALUES (?, ?, ?, ?)", l.run, stage, link, batch)
}

// HeldRows passes a link's batches back, in order.
func (l *stageLog) HeldRows(stage, link string, use func(batch []byte) error) error {
	return each(l.db, func(batch *[]byte) []any { return []any{batch} }, use,
		"SELECT batch FROM held_rows WHERE run = ? AND stage = ? AND link = ? ORDER BY rowid", l.run, stage, link)
}

// ForgetStage drops all that an earlier try at a stage stored.
func (l *stageLog) ForgetStage(stage string) error {
	return l.rejects.flushWith(func(tx *sql.Tx) error {
		return execAll(tx, []any{l.run, stage},
			"DELETE FROM held_rows WHERE run = ?1 AND stage = ?2",
			"DELETE FROM stages WHERE run = ?1 AND key = ?2",
			`DELETE FROM rejects WHERE EXISTS (SELECT 1 FROM scenes WHERE run = ?1 AND stage = ?2)
				AND run = ?1 AND scene IN (SELECT id FROM scenes WHERE run = ?1 AND stage = ?2)`,
			"DELETE FROM scenes WHERE run = ?1 AND stage = ?2")
	})
}

// BeginCommit stores the error data so far, and the stages' records and writes.
// With an intent, those take effect only once it is settled as committed.
func (l *stageLog) BeginCommit(intent []byte, records map[string][]byte, writes []runrecord.Write) (id int64, err error) {
	err = l.rejects.flushWith(func(tx *sql.Tx) error {
		if intent != nil {
			err := tx.QueryRow("INSERT INTO intents (run, document) VALUES (?, ?) RETURNING id", l.run, string(intent)).Scan(&id)
			if err != nil {
				return err
			}
		}

		for key, record := range records {
			if _, err := tx.Exec("REPLACE INTO stages VALUES (?, ?, nullif(?, 0), ?)", l.run, key, id, string(record)); err != nil {
				return err
			}
		}

		for _, write := range writes {
			if err := l.db.insertWrite(tx, l.run, write, id); err != nil {
				return err
			}
		}

		return nil
	})
	return id, err
}

// EndCommit says how an intent ended.
func (l *stageLog) EndCommit(id int64, committed bool) error {
	return l.db.settleCommit(id, committed)
}

func (db *database) settleCommit(id int64, committed bool) error {
	return db.transact(func(tx *sql.Tx) error {
		if committed {
			err := execAll(tx, []any{id},
				"UPDATE stages SET intent = NULL WHERE intent = ?",
				"UPDATE writes SET intent = NULL WHERE intent = ?")
			if err != nil {
				return err
			}
		}
		return execAll(tx, []any{id}, "DELETE FROM intents WHERE id = ?")
	})
}

func (db *database) markerPrefix(run int64) string {
	return fmt.Sprintf("%s-run%d-commit-", db.path, run)
}

// NewMarkerPath returns a new path beside the project.
func (l *stageLog) NewMarkerPath() string { return l.db.markerPrefix(l.run) + rand.Text()[:8] }

// SettleCommits settles the intents that a run left open, by asking whether each committed.
func (t Runs) SettleCommits(run int64, committed func(intent []byte) (bool, error)) error {
	type intent struct {
		id       int64
		document []byte
	}
	open, err := query(t.db, func(i *intent) []any { return []any{&i.id, &i.document} },
		"SELECT id, document FROM intents WHERE run = ? ORDER BY id", run)
	if err != nil {
		return err
	}

	for _, pending := range open {
		outcome, err := committed(pending.document)
		if err != nil {
			return err
		}
		if err := t.db.settleCommit(pending.id, outcome); err != nil {
			return err
		}
	}

	folder, prefix := filepath.Split(t.db.markerPrefix(run))
	entries, _ := os.ReadDir(folder) // a marker file that stays does no harm
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(folder + entry.Name())
		}
	}

	return nil
}
