package projectstore

import (
	"database/sql"

	"stevedore/internal/incremental/runrecord"
)

// This file records which tables each run wrote, so that an older run's rows never follow a newer one's.

// insertWrite keeps all keys in a journal, since only the project knows whether they are needed.
func (db *database) insertWrite(tx *sql.Tx, run int64, w runrecord.Write, intent int64) error {
	var id int64
	err := tx.QueryRow(`INSERT INTO writes (run, intent, stage, target, as_of, document)
		VALUES (?, nullif(?, 0), ?, ?, ?, ?) RETURNING id`,
		run, intent, w.Stage, w.Target, w.AsOf, string(w.Document)).Scan(&id)
	if err != nil || w.Keys == nil {
		return err
	}

	// Keys serve only a replay, so they are kept while one is possible, and for a table's last runs.
	var keptRuns int
	err = tx.QueryRow(`SELECT 30 * EXISTS (SELECT 1 FROM (SELECT DISTINCT run FROM writes WHERE target = ?) w
		WHERE EXISTS (SELECT 1 FROM rejects WHERE rejects.run = w.run AND state = 'open'))`, w.Target).Scan(&keptRuns)
	if err != nil {
		return err
	}

	if db.isJournal {
		keptRuns = 1
	}

	const outdated = "target = ?1 AND has_keys AND run NOT IN " +
		"(SELECT DISTINCT run FROM writes WHERE target = ?1 ORDER BY run DESC LIMIT ?2)"
	err = execAll(tx, []any{w.Target, keptRuns},
		"DELETE FROM written_keys WHERE write IN (SELECT id FROM writes WHERE "+outdated+")",
		"UPDATE writes SET has_keys = false WHERE "+outdated)
	if err != nil || keptRuns == 0 {
		return err
	}
	if err := insertChunks(tx, "written_keys", id, w.Keys); err != nil {
		return err
	}

	return execAll(tx, []any{id}, "UPDATE writes SET has_keys = true WHERE id = ?")
}

// writeLog is the part of a Recording that reads the writes of all runs.
type writeLog struct{ db *database }

// Writes returns those to a target, oldest first, with the ones whose commit is still open.
func (l writeLog) Writes(target string) ([]runrecord.Write, error) {
	type stored struct {
		runrecord.Write
		hasKeys bool
	}
	all, err := query(l.db, func(w *stored) []any { return []any{&w.ID, &w.Run, &w.Stage, &w.AsOf, &w.Document, &w.hasKeys} },
		"SELECT id, run, stage, as_of, document, has_keys FROM writes WHERE target = ? ORDER BY id", target)
	writes := make([]runrecord.Write, len(all))
	for i, w := range all {
		writes[i] = w.Write
		if w.hasKeys {
			writes[i].Keys = l.db.chunks("SELECT chunk FROM written_keys WHERE write = ? ORDER BY rowid", w.ID)
		}
	}

	return writes, err
}

// Writes is that of a Recording, for a check that records nothing.
func (t Runs) Writes(target string) ([]runrecord.Write, error) { return writeLog(t).Writes(target) }

// LastWrite returns the id of the project's latest write, or 0.
func (l writeLog) LastWrite() (id int64, err error) {
	err = l.db.QueryRow("SELECT coalesce(max(id), 0) FROM writes").Scan(&id)
	return id, l.db.failed(err)
}

// LastWrite is that of a Recording, for a program that watches the project.
func (t Runs) LastWrite() (int64, error) { return writeLog(t).LastWrite() }

// LastWithoutWrites returns the last run of project format 1, which did not record writes, or 0.
func (t Runs) LastWithoutWrites() (id int64, err error) {
	err = t.db.QueryRow("SELECT coalesce(max(value), 0) FROM settings WHERE name = 'last_run_without_writes'").Scan(&id)
	return id, t.db.failed(err)
}
