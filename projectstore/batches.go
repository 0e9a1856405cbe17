package projectstore

import (
	"database/sql"
	"errors"

	"stevedore/connectors/errcode"
)

// A batch is the calls that a node has handed to workers. It is open until the project has all that they have committed.

// SaveBatch records an open batch, or changes its record.
func (r *Recording) SaveBatch(id string, document []byte) error {
	return r.db.exec("INSERT INTO batches VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET document = ?3", id, r.ID, string(document))
}

// OpenBatches returns the records of the run's.
func (r *Recording) OpenBatches() ([][]byte, error) {
	return query(r.db, func(document *[]byte) []any { return []any{document} }, "SELECT document FROM batches WHERE run = ?", r.ID)
}

// EndBatch deletes a batch's record.
func (r *Recording) EndBatch(id string) error {
	return r.db.exec("DELETE FROM batches WHERE id = ?", id)
}

// IsCollected tells whether the project has the result of one of a batch's calls.
func (r *Recording) IsCollected(batch string, number int) (is bool, err error) {
	err = r.db.QueryRow("SELECT EXISTS (SELECT 1 FROM collected_calls WHERE batch = ? AND number = ?)", batch, number).Scan(&is)
	return is, r.db.failed(err)
}

// CheckNoneAbandoned says why a script may not start: a run of it has died, and workers may yet make its calls, after the new run's.
func (t Runs) CheckNoneAbandoned(script, environment string) error {
	dead, err := t.find("WHERE id IN (SELECT run FROM batches) AND script = ? AND environment = ? AND status <> ?",
		script, environment, running)
	if len(dead) > 0 {
		return errAbandoned(dead[0].ID)
	}
	return err
}

// HasOpenBatch tells whether a run has one.
func (t Runs) HasOpenBatch(run int64) (has bool, err error) {
	err = t.db.QueryRow("SELECT EXISTS (SELECT 1 FROM batches WHERE run = ?)", run).Scan(&has)
	return has, t.db.failed(err)
}

func errAbandoned(run int64) error {
	return errcode.Busy.Errorf("run %d has ended, and its workers may have loaded more since, or may yet; "+
		"go on with `stevedore resume %[1]d`, or withdraw its calls with `stevedore cancel %[1]d`", run)
}

// checkNoOpenBatch keeps a run from work that another run's workers may have done, unknown to the project.
// That is all the work of the same script, and any that a run of that script had last.
func checkNoOpenBatch(tx *sql.Tx, run, holder int64) error {
	var other int64
	var status string
	err := tx.QueryRow(`SELECT theirs.id, theirs.status FROM batches JOIN runs theirs ON theirs.id = batches.run
		JOIN runs alike ON alike.id IN (?1, ?2) AND alike.script = theirs.script AND alike.environment = theirs.environment
		WHERE theirs.id <> ?1`, run, holder).Scan(&other, &status)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case status == running:
		return errcode.Busy.Errorf("the workers of run %d may be at it; let that end first", other)
	}
	return errAbandoned(other)
}
