package projectstore

import (
	"database/sql"

	"stevedore/internal/incremental/runrecord"
)

// SaveCall records how a call of a loop has ended, in place of what an earlier attempt recorded.
func (r *Recording) SaveCall(call runrecord.Call) error {
	return r.db.transact(func(tx *sql.Tx) error { return saveCall(tx, r.ID, call) })
}

func saveCall(tx *sql.Tx, run int64, call runrecord.Call) error {
	_, err := tx.Exec(`INSERT INTO calls VALUES (?1, ?2, ?3, ?4, nullif(?5, ''))
		ON CONFLICT DO UPDATE SET (status, document, result) = (?3, ?4, nullif(?5, ''))`,
		run, call.Key, call.Status, string(call.Document), string(call.Result))
	return err
}

// Call returns that record, or the zero value.
func (r *Recording) Call(key string) (runrecord.Call, error) {
	found, err := query(r.db, func(c *runrecord.Call) []any { return []any{&c.Key, &c.Status, &c.Document, &c.Result} },
		"SELECT key, status, document, result FROM calls WHERE run = ? AND key = ?", r.ID, key)
	if len(found) == 0 {
		return runrecord.Call{}, err
	}
	return found[0], err
}

// EachCall passes on the documents of a run's calls. Those that succeeded come last, or are left out. A limit of -1 is all.
func (t Runs) EachCall(run int64, onlyFailed bool, limit int, use func(document []byte) error) error {
	return each(t.db, func(document *[]byte) []any { return []any{document} }, use,
		"SELECT document FROM calls WHERE run = ?1 AND NOT (?2 AND status = ?3) ORDER BY status = ?3, rowid LIMIT ?4",
		run, onlyFailed, succeeded, limit)
}
