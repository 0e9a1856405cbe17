package projectstore

import (
	"database/sql"

	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/spill/spool"
)

// Marks is the project's watermarks.
type Marks struct{ db *database }

const selectMarks = "SELECT id, run, script, environment, target, document, open_commit, replaces FROM marks "

func markColumns(m *runrecord.Mark) []any {
	return []any{&m.ID, &m.Run, &m.Script, &m.Environment, &m.Target, &m.Document, &m.Commit, &m.Replaces}
}

// All returns every watermark, also those whose commit is still open.
func (t Marks) All() ([]runrecord.Mark, error) {
	return query(t.db, markColumns, selectMarks+"WHERE target <> ? ORDER BY script, environment, id", runrecord.LoadedFiles)
}

// InDoubt returns the marks that a run stored, and whose commit is still open.
func (t Marks) InDoubt(run int64) ([]runrecord.Mark, error) {
	return query(t.db, markColumns, selectMarks+"WHERE run = ? AND open_commit IS NOT NULL", run)
}

// Fingerprints returns the row fingerprints that were stored with a mark.
func (t Marks) Fingerprints(mark int64) spool.Chunks {
	return t.db.chunks("SELECT chunk FROM fingerprints WHERE mark = ? ORDER BY rowid", mark)
}

// Add stores a mark. It fails if the one that it replaces is gone, or if another run is about to replace that.
func (t Marks) Add(m runrecord.Mark, fingerprints spool.Chunks) (id int64, err error) {
	err = t.db.transact(func(tx *sql.Tx) error {
		var isFree bool
		err := tx.QueryRow(`SELECT ?1 = 0 OR EXISTS (SELECT 1 FROM marks WHERE id = ?1)
			AND NOT EXISTS (SELECT 1 FROM marks WHERE replaces = ?1 AND open_commit IS NOT NULL AND run <> ?2)`,
			m.Replaces, m.Run).Scan(&isFree)
		if err != nil {
			return err
		}
		if !isFree {
			return errcode.Busy.Errorf("another run is moving the watermark, or has just moved it; try again")
		}

		err = tx.QueryRow(`INSERT INTO marks (run, script, environment, target, document, open_commit, replaces)
			VALUES (?, ?, ?, ?, ?, nullif(?, ''), ?) RETURNING id`,
			m.Run, m.Script, m.Environment, m.Target, string(m.Document), string(m.Commit), m.Replaces).Scan(&id)
		if err != nil {
			return err
		}
		if err := insertChunks(tx, "fingerprints", id, fingerprints); err != nil {
			return err
		}
		if m.Commit != nil { // the old mark stays until this one is settled
			return nil
		}

		return execAll(tx, []any{m.Replaces}, "DELETE FROM marks WHERE id = ?")
	})
	return id, err
}

// Settle says whether a mark's rows were committed. If not, the mark is deleted.
func (t Marks) Settle(id int64, committed bool) error {
	if !committed {
		return t.Delete(id)
	}
	return t.db.transact(func(tx *sql.Tx) error {
		return execAll(tx, []any{id},
			"DELETE FROM marks WHERE id = (SELECT replaces FROM marks WHERE id = ?)",
			"UPDATE marks SET open_commit = NULL WHERE id = ?")
	})
}

// Delete removes a mark with its fingerprints.
func (t Marks) Delete(id int64) error { return t.db.exec("DELETE FROM marks WHERE id = ?", id) }

// runMarks is the part of a Recording that reads and moves watermarks.
type runMarks struct {
	db                  *database
	run                 int64
	script, environment string
}

// Marks returns the marks of a target, oldest first.
func (r runMarks) Marks(target string) ([]runrecord.Mark, error) {
	return query(r.db, markColumns, selectMarks+"WHERE target = ? ORDER BY id", target)
}

// MarksOfScript returns those of the run's script and environment, oldest first.
func (r runMarks) MarksOfScript() ([]runrecord.Mark, error) {
	const condition = "WHERE script = ? AND environment = ? AND target <> ? ORDER BY id"
	return query(r.db, markColumns, selectMarks+condition, r.script, r.environment, runrecord.LoadedFiles)
}

// Fingerprints is Marks.Fingerprints.
func (r runMarks) Fingerprints(mark int64) spool.Chunks { return Marks{r.db}.Fingerprints(mark) }

// AddMark stores a mark as this run's.
func (r runMarks) AddMark(m runrecord.Mark, fingerprints spool.Chunks) (id int64, err error) {
	m.Run = r.run
	m.Script = r.script
	m.Environment = r.environment
	return Marks{r.db}.Add(m, fingerprints)
}

// SettleMark is Marks.Settle.
func (r runMarks) SettleMark(id int64, committed bool) error {
	return Marks{r.db}.Settle(id, committed)
}

// DeleteMark is Marks.Delete.
func (r runMarks) DeleteMark(id int64) error { return Marks{r.db}.Delete(id) }

// EditMark changes a mark's document, and keeps its fingerprints.
func (r runMarks) EditMark(id int64, document []byte) error {
	return r.db.exec("UPDATE marks SET document = ? WHERE id = ?", string(document), id)
}
