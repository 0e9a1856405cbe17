package projectstore

import (
	"database/sql"

	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/spill/spool"
)

const selectMarks = "SELECT id, run, script, environment, target, document, open_commit, replaces FROM marks "

func markColumns(m *runrecord.Mark) []any {
	return []any{&m.ID, &m.Run, &m.Script, &m.Environment, &m.Target, &m.Document, &m.Commit, &m.Replaces}
}

// AllMarks returns every watermark, also those whose commit is still open.
func (s *Store) AllMarks() ([]runrecord.Mark, error) {
	return query(s, markColumns, selectMarks+"ORDER BY script, environment, id")
}

// Marks returns those of a target, oldest first.
func (r *Recording) Marks(target string) ([]runrecord.Mark, error) {
	return query(r.store, markColumns, selectMarks+"WHERE target = ? ORDER BY id", target)
}

// MarksOfScript returns those of the run's script and environment, oldest first.
func (r *Recording) MarksOfScript() ([]runrecord.Mark, error) {
	return query(r.store, markColumns, selectMarks+"WHERE script = ? AND environment = ? ORDER BY id", r.Script, r.Environment)
}

// OpenMarks returns those that a run stored, and whose commit is still open.
func (s *Store) OpenMarks(run int64) ([]runrecord.Mark, error) {
	return query(s, markColumns, selectMarks+"WHERE run = ? AND open_commit IS NOT NULL", run)
}

// Fingerprints returns those that were stored with a mark.
func (s *Store) Fingerprints(mark int64) spool.Chunks {
	return s.chunks("SELECT chunk FROM fingerprints WHERE mark = ? ORDER BY rowid", mark)
}

// Fingerprints does the same during a run.
func (r *Recording) Fingerprints(mark int64) spool.Chunks { return r.store.Fingerprints(mark) }

func (s *Store) chunks(statement string, owner int64) spool.Chunks {
	return func(use func([]byte) error) error {
		return each(s, func(chunk *[]byte) []any { return []any{chunk} }, use, statement, owner)
	}
}

func insertChunks(tx *sql.Tx, table string, owner int64, chunks spool.Chunks) error {
	if chunks == nil {
		return nil
	}
	return chunks(func(chunk []byte) error {
		_, err := tx.Exec("INSERT INTO "+table+" VALUES (?, ?)", owner, chunk)
		return err
	})
}

// AddMark stores a mark. It fails if the one that it replaces is gone, or if another run is about to replace that.
func (s *Store) AddMark(m runrecord.Mark, fingerprints spool.Chunks) (id int64, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		var isFree bool
		err := tx.QueryRow(`SELECT ?1 = 0 OR EXISTS (SELECT 1 FROM marks WHERE id = ?1)
			AND NOT EXISTS (SELECT 1 FROM marks WHERE replaces = ?1 AND open_commit IS NOT NULL AND run <> ?2)`, m.Replaces, m.Run).Scan(&isFree)
		if err != nil {
			return err
		} else if !isFree {
			return errcode.Busy.Errorf("another run is moving the watermark, or has just moved it; try again")
		}
		err = tx.QueryRow(`INSERT INTO marks (run, script, environment, target, document, open_commit, replaces)
			VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?) RETURNING id`,
			m.Run, m.Script, m.Environment, m.Target, string(m.Document), string(m.Commit), m.Replaces).Scan(&id)
		if err == nil {
			err = insertChunks(tx, "fingerprints", id, fingerprints)
		}
		if err != nil || m.Commit != nil {
			return err
		}
		return execAll(tx, []any{m.Replaces}, "DELETE FROM marks WHERE id = ?")
	})
	return id, err
}

// AddMark stores one as this run's.
func (r *Recording) AddMark(m runrecord.Mark, fingerprints spool.Chunks) (id int64, err error) {
	m.Run = r.ID
	m.Script = r.Script
	m.Environment = r.Environment
	return r.store.AddMark(m, fingerprints)
}

// SettleMark says whether a mark's rows were committed. If not, the mark is deleted.
func (s *Store) SettleMark(id int64, committed bool) error {
	if !committed {
		return s.DeleteMark(id)
	}
	return s.transact(func(tx *sql.Tx) error {
		return execAll(tx, []any{id},
			"DELETE FROM marks WHERE id = (SELECT replaces FROM marks WHERE id = ?)",
			"UPDATE marks SET open_commit = NULL WHERE id = ?")
	})
}

// SettleMark does the same during a run.
func (r *Recording) SettleMark(id int64, committed bool) error {
	return r.store.SettleMark(id, committed)
}

// DeleteMark removes a mark with its fingerprints.
func (s *Store) DeleteMark(id int64) error { return s.exec("DELETE FROM marks WHERE id = ?", id) }

// DeleteMark does the same during a run.
func (r *Recording) DeleteMark(id int64) error { return r.store.DeleteMark(id) }

// EditMark changes a mark's document, and keeps its fingerprints.
func (r *Recording) EditMark(id int64, document []byte) error {
	return r.store.exec("UPDATE marks SET document = ? WHERE id = ?", string(document), id)
}

// StatusOf returns a run's status, or nothing if there is no such run.
func (r *Recording) StatusOf(id int64) (string, error) {
	runs, err := r.store.runs("WHERE id = ?", id)
	if len(runs) == 0 {
		return "", err
	}
	return runs[0].Status, err
}

// Identity returns the names of the run's script and environment.
func (r *Recording) Identity() (script, environment string) { return r.Script, r.Environment }
