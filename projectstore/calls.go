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
	_, err := tx.Exec(`INSERT INTO calls (run, key, status, document, result, given) VALUES (?1, ?2, ?3, ?4, nullif(?5, ''), nullif(?6, ''))
		ON CONFLICT DO UPDATE SET (status, document, result, given) = (?3, ?4, nullif(?5, ''), coalesce(nullif(?6, ''), given))`,
		run, call.Key, call.Status, string(call.Document), string(call.Result), string(call.Given))
	return err
}

// Call returns that record, or the zero value.
func (r *Recording) Call(key string) (runrecord.Call, error) {
	found, err := query(r.db, func(c *runrecord.Call) []any { return []any{&c.Key, &c.Status, &c.Document, &c.Result, &c.Given} },
		"SELECT key, status, document, result, given FROM calls WHERE run = ? AND key = ?", r.ID, key)
	if len(found) == 0 {
		return runrecord.Call{}, err
	}
	return found[0], err
}

// ownCalls picks those of one node by the prefix of their keys, and leaves out the calls of loops within them.
const ownCalls = `run = ?1 AND key >= ?2 AND key < ?2 || char(0x10ffff)
	AND instr(substr(key, length(?2) + 1), '/') = length(key) - length(?2)`

// CallsOf returns those of one node, in the order in which they were first made.
func (r *Recording) CallsOf(nodePrefix string) ([]runrecord.CallSummary, error) {
	return query(r.db, func(c *runrecord.CallSummary) []any { return []any{&c.Key, &c.Item, &c.Status, asJSON(&c.ReportedTo)} },
		"SELECT key, document ->> 'item', status, reported FROM calls WHERE "+ownCalls+" ORDER BY rowid", r.ID, nodePrefix)
}

// NoteReported adds a stage to the ReportedTo of each of a node's calls that has succeeded.
func (r *Recording) NoteReported(nodePrefix, stage string) error {
	return r.db.exec("UPDATE calls SET reported = json_insert(reported, '$[#]', ?3) WHERE status IN (?4, ?5) AND "+ownCalls,
		r.ID, nodePrefix, stage, succeeded, incomplete)
}

// EachCall passes on the documents of a run's calls. Those that succeeded come last, or are left out. A limit of -1 is all.
func (t Runs) EachCall(run int64, onlyFailed bool, limit int, use func(document []byte) error) error {
	return each(t.db, func(document *[]byte) []any { return []any{document} }, use,
		"SELECT document FROM calls WHERE run = ?1 AND NOT (?2 AND status = ?3) ORDER BY status = ?3, rowid LIMIT ?4",
		run, onlyFailed, succeeded, limit)
}
