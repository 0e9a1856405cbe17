package projectstore

import (
	"database/sql"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// A replay takes its rejects before it starts, and gives them back only once its end is known. So none can load twice.

// OpenScenes returns the scenes of the open rejects that a query picks.
func (s *Store) OpenScenes(q RejectQuery) ([]int64, error) {
	q.State = StateOpen
	where, args := q.where()
	return query(s, func(id *int64) []any { return []any{id} }, "SELECT DISTINCT scene FROM rejects "+where+" ORDER BY 1", args...)
}

// StartReplay records a child of the query's run, which takes the open rejects that the query picks.
func (s *Store) StartReplay(run Run, q RejectQuery) (*Recording, error) {
	run.Kind = Replay
	run.Parent = q.Run
	q.State = StateOpen
	return s.start(run, func(tx *sql.Tx, id int64) error {
		var others int
		if err := tx.QueryRow("SELECT count(*) FROM runs WHERE (parent = ?1 OR id = ?1) AND status = ?2 AND id <> ?3", q.Run, running, id).Scan(&others); err != nil {
			return err
		} else if others > 0 {
			return errcode.Busy.Errorf("run %d, or a replay of it, is still running; let that end first", q.Run)
		}
		where, args := q.where()
		_, err := tx.Exec("UPDATE rejects SET replay = ? "+where+" AND replay = 0", append([]any{id}, args...)...)
		return err
	})
}

// EachTaken passes on the rejects of one scene that this replay took.
func (r *Recording) EachTaken(scene int64, use func(record.Reject) error) error {
	return r.store.EachReject(RejectQuery{Run: r.Parent, scene: scene, replay: r.ID}, 0, -1, func(taken Reject) error { return use(taken.Reject) })
}

// UnsettledReplays returns the replays of a run that have not given their rejects back.
func (s *Store) UnsettledReplays(run int64) ([]Run, error) {
	return s.runs("WHERE parent = ?1 AND id IN (SELECT replay FROM rejects WHERE run = ?1 AND state = 'open')", run)
}

// SettleReplay gives a replay's rejects back. If it committed they are replayed, but for those that failed again, which stay open with their new reasons.
// The replay must have no open intent.
func (s *Store) SettleReplay(replay Run) error {
	const numbered = "SELECT id, file, line, row_number() OVER (PARTITION BY file, line ORDER BY id) AS n FROM rejects WHERE "
	const pair = "INSERT INTO temp.pairs SELECT again.id, taken.id FROM (" + numbered + "run = ?2) again LEFT JOIN (" +
		numbered + "run = ?1 AND replay = ?2) taken USING (file, line, n)"
	failure := strings.Replace(rejectNames, "file, line, ", "", 1) // a pair has these in common, and setting them would rewrite their index
	return s.transact(func(tx *sql.Tx) error {
		var committed, taken bool
		err := tx.QueryRow("SELECT EXISTS (SELECT 1 FROM stages WHERE run = ?2), EXISTS (SELECT 1 FROM rejects WHERE run = ?1 AND replay = ?2 AND state = 'open')",
			replay.Parent, replay.ID).Scan(&committed, &taken)
		if err != nil || !taken {
			return err
		}
		if !committed {
			return execAll(tx, []any{replay.Parent, replay.ID}, "UPDATE rejects SET replay = 0 WHERE run = ?1 AND replay = ?2")
		}
		return execAll(tx, []any{replay.Parent, replay.ID},
			"CREATE TEMP TABLE pairs (again INTEGER PRIMARY KEY, taken INTEGER)", pair,
			"INSERT INTO rejects (run, "+rejectNames+") SELECT ?1, "+rejectNames+" FROM temp.pairs CROSS JOIN rejects ON id = again WHERE taken IS NULL",
			"UPDATE rejects SET (replay, fixed, "+failure+") = (SELECT 0, false, "+failure+" FROM rejects r WHERE r.id = again) FROM temp.pairs WHERE id = taken",
			"UPDATE rejects SET state = 'replayed' WHERE run = ?1 AND replay = ?2",
			"DROP TABLE temp.pairs")
	})
}
