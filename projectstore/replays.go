package projectstore

import (
	"database/sql"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Replays hands rejects to replays. A replay takes its rejects before it starts,
// and gives them back only once its outcome is known, so none can load twice.
type Replays struct {
	db   *database
	runs Runs
}

// Start records a child of the query's run, which takes the open rejects that the query picks.
func (t Replays) Start(run Run, q RejectQuery) (*Recording, error) {
	run.Kind = Replay
	run.Parent = q.Run
	q.State = StateOpen
	return t.runs.start(run, func(tx *sql.Tx, id int64) error {
		var others int
		err := tx.QueryRow("SELECT count(*) FROM runs WHERE (parent = ?1 OR id = ?1) AND status = ?2 AND id <> ?3",
			q.Run, running, id).Scan(&others)
		if err != nil {
			return err
		}
		if others > 0 {
			return errcode.Busy.Errorf("run %d, or a replay of it, is still running; let that end first", q.Run)
		}
		where, args := q.where()
		_, err = tx.Exec("UPDATE rejects SET replay = ? "+where+" AND replay = 0", append([]any{id}, args...)...)
		return err
	})
}

// EachTaken passes on the rejects of one context that this replay took.
func (r *Recording) EachTaken(contextID int64, use func(record.Reject) error) error {
	taken := RejectQuery{Run: r.Parent, ContextID: contextID, Replay: r.ID}
	return Rejects{r.db}.Each(taken, 0, -1, func(reject Reject) error { return use(reject.Reject) })
}

// Unsettled returns the replays of a run that have not given their rejects back.
func (t Replays) Unsettled(run int64) ([]Run, error) {
	return t.runs.find("WHERE parent = ?1 AND id IN (SELECT replay FROM rejects WHERE run = ?1 AND state = 'open')", run)
}

// Committed returns the replays of a run that have committed.
func (t Replays) Committed(run int64) ([]Run, error) {
	return t.runs.find("WHERE parent = ? AND kind = ? AND id IN (SELECT run FROM stages)", run, Replay)
}

// Settle gives a replay's rejects back. If it committed they are replayed, but for those that failed again,
// which stay open with their new reasons. The replay must have no open intent.
func (t Replays) Settle(replay Run) error {
	return t.db.transact(func(tx *sql.Tx) error {
		var committed, taken bool
		err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM stages WHERE run = ?2),
			EXISTS (SELECT 1 FROM rejects WHERE run = ?1 AND replay = ?2 AND state = 'open')`,
			replay.Parent, replay.ID).Scan(&committed, &taken)
		if err != nil || !taken {
			return err
		}
		if !committed {
			return execAll(tx, []any{replay.Parent, replay.ID}, "UPDATE rejects SET replay = 0 WHERE run = ?1 AND replay = ?2")
		}

		return execAll(tx, []any{replay.Parent, replay.ID},
			"CREATE TEMP TABLE pairs (again INTEGER PRIMARY KEY, taken INTEGER)", pairing("item, file, line, node"),
			"DELETE FROM temp.pairs WHERE taken IS NULL", pairing("item, file, line"),
			"INSERT INTO rejects (run, "+rejectNames+") SELECT ?1, "+rejectNames+
				" FROM temp.pairs CROSS JOIN rejects ON id = again WHERE taken IS NULL",
			"UPDATE rejects SET (replay, fixed, "+failureNames+") = (SELECT 0, false, "+failureNames+" FROM rejects r WHERE r.id = again)"+
				" FROM temp.pairs WHERE id = taken",
			"UPDATE rejects SET state = 'replayed' WHERE run = ?1 AND replay = ?2",
			"DROP TABLE temp.pairs")
	})
}

// pairing pairs each new reject that has no pair yet with a taken one that is alike in some columns, if there is one.
// One line can be rejected by several nodes, and each of those rejects has fixes of its own.
func pairing(columns string) string {
	numbered := "SELECT id, " + columns + ", row_number() OVER (PARTITION BY " + columns + " ORDER BY id) AS n FROM rejects WHERE "
	return "INSERT INTO temp.pairs SELECT again.id, taken.id FROM (" +
		numbered + "run = ?2 AND id NOT IN (SELECT again FROM temp.pairs)) again LEFT JOIN (" +
		numbered + "run = ?1 AND replay = ?2 AND id NOT IN (SELECT taken FROM temp.pairs)) taken USING (" + columns + ", n)"
}
