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

// This file is what lets a run go on after a crash: the records of its stages, and of the commits that it was about to try.

// Stage returns the record of a stage that has ended for good, in a run or in one of its replays, or nil.
func (s *Store) Stage(run int64, key string) ([]byte, error) {
	return s.document(`SELECT stages.document FROM stages JOIN runs ON runs.id = run
		WHERE (runs.id = ?1 OR parent = ?1) AND key = ?2 AND intent IS NULL ORDER BY run LIMIT 1`, run, key)
}

// Stage does the same for this run alone.
func (r *Recording) Stage(key string) ([]byte, error) {
	return r.store.document("SELECT document FROM stages WHERE run = ? AND key = ? AND intent IS NULL", r.ID, key)
}

// Stages returns the keys of this run's stages that have ended for good, and begin with a prefix.
func (r *Recording) Stages(prefix string) ([]string, error) {
	return query(r.store, func(key *string) []any { return []any{key} },
		"SELECT key FROM stages WHERE run = ?1 AND key >= ?2 AND key < ?2 || char(0x10ffff) AND intent IS NULL", r.ID, prefix)
}

// StagesOf returns any run's record of one stage, and those whose keys begin with a prefix unless that is empty.
func (r *Recording) StagesOf(run int64, key, prefix string) ([]runrecord.Stage, error) {
	const selecting = "SELECT key, document, intent IS NOT NULL FROM stages WHERE run = ?1 AND "
	return query(r.store, func(s *runrecord.Stage) []any { return []any{&s.Key, &s.Document, &s.IsOpen} },
		selecting+"key = ?2 UNION ALL "+selecting+"?3 <> '' AND key >= ?3 AND key < ?3 || char(0x10ffff)", run, key, prefix)
}

// HasFailedStage tells whether a link has recovered from a failure in a run.
func (r *Recording) HasFailedStage(run int64) (has bool, err error) {
	err = r.store.db.QueryRow("SELECT EXISTS (SELECT 1 FROM stages WHERE run = ? AND document ->> 'Failed')", run).Scan(&has)
	return has, r.store.failed(err)
}

// HoldRows stores a batch of rows that a later stage needs.
func (r *Recording) HoldRows(stage, link string, batch []byte) error {
	return r.store.exec("INSERT INTO held_rows VALUES (?, ?, ?, ?)", r.ID, stage, link, batch)
}

// HeldRows passes a link's batches back, in order.
func (r *Recording) HeldRows(stage, link string, use func(batch []byte) error) error {
	return each(r.store, func(batch *[]byte) []any { return []any{batch} }, use,
		"SELECT batch FROM held_rows WHERE run = ? AND stage = ? AND link = ? ORDER BY rowid", r.ID, stage, link)
}

// ForgetStage drops all that an earlier try at a stage stored.
func (r *Recording) ForgetStage(stage string) error {
	return r.write(func(tx *sql.Tx) error {
		return execAll(tx, []any{r.ID, stage},
			"DELETE FROM held_rows WHERE run = ?1 AND stage = ?2",
			"DELETE FROM stages WHERE run = ?1 AND key = ?2",
			`DELETE FROM rejects WHERE EXISTS (SELECT 1 FROM scenes WHERE run = ?1 AND stage = ?2)
				AND run = ?1 AND scene IN (SELECT id FROM scenes WHERE run = ?1 AND stage = ?2)`,
			"DELETE FROM scenes WHERE run = ?1 AND stage = ?2")
	})
}

// BeginCommit stores the error data so far, and the stages' records and writes. With an intent, those hold only once it is settled as committed.
func (r *Recording) BeginCommit(intent []byte, records map[string][]byte, writes []runrecord.Write) (id int64, err error) {
	err = r.write(func(tx *sql.Tx) error {
		if intent != nil {
			if err := tx.QueryRow("INSERT INTO intents (run, document) VALUES (?, ?) RETURNING id", r.ID, string(intent)).Scan(&id); err != nil {
				return err
			}
		}
		for key, record := range records {
			if _, err := tx.Exec("REPLACE INTO stages VALUES (?, ?, nullif(?, 0), ?)", r.ID, key, id, string(record)); err != nil {
				return err
			}
		}
		for _, write := range writes {
			if err := r.insertWrite(tx, write, id); err != nil {
				return err
			}
		}
		return nil
	})
	return id, err
}

// EndCommit says how an intent ended.
func (r *Recording) EndCommit(id int64, committed bool) error {
	if err := r.store.settle(id, committed); err != nil {
		return err
	}
	for _, path := range r.notebooks {
		_ = os.Remove(path)
	}
	r.notebooks = nil
	return nil
}

func (s *Store) settle(id int64, committed bool) error {
	return s.transact(func(tx *sql.Tx) error {
		if committed {
			err := execAll(tx, []any{id}, "UPDATE stages SET intent = NULL WHERE intent = ?", "UPDATE writes SET intent = NULL WHERE intent = ?")
			if err != nil {
				return err
			}
		}
		return execAll(tx, []any{id}, "DELETE FROM intents WHERE id = ?")
	})
}

func (s *Store) notebookPrefix(run int64) string { return fmt.Sprintf("%s-run%d-commit-", s.path, run) }

// NewMarkerPath returns a new path beside the project, whose file is removed when the next intent is settled.
func (r *Recording) NewMarkerPath() string {
	r.notebooks = append(r.notebooks, r.store.notebookPrefix(r.ID)+rand.Text()[:8])
	return r.notebooks[len(r.notebooks)-1]
}

// Recover settles the intents that a run left open, by asking whether each committed.
func (s *Store) Recover(run int64, committed func(intent []byte) (bool, error)) error {
	type intent struct {
		id       int64
		document []byte
	}
	open, err := query(s, func(i *intent) []any { return []any{&i.id, &i.document} }, "SELECT id, document FROM intents WHERE run = ? ORDER BY id", run)
	for i := 0; i < len(open) && err == nil; i++ {
		var outcome bool
		outcome, err = committed(open[i].document)
		if err == nil {
			err = s.settle(open[i].id, outcome)
		}
	}
	if err != nil {
		return err
	}
	folder, prefix := filepath.Split(s.notebookPrefix(run))
	entries, _ := os.ReadDir(folder) // a notebook that stays does no harm
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(folder + entry.Name())
		}
	}
	return nil
}
