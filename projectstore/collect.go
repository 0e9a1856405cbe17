package projectstore

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/incremental/runrecord"
)

// Collection is one call of a batch, as its journal has ended. It has no open commit.
type Collection struct {
	Batch  string
	Number int
	// Changes is the path of the journal's file of changes.
	Changes string
	// Call returns the call's record. It is told whether another run has meanwhile moved a watermark that the call has moved too.
	Call func(isMarkTaken bool) runrecord.Call
}

// Collected is what the project has gained, for those who follow the run.
type Collected struct {
	Log []LogLine
	// EachReject passes on the call's error data.
	EachReject func(use func(record.Reject) error) error
}

// collectStages replaces what earlier attempts have left of the stages that the call has run again.
var collectStages = []string{
	`DELETE FROM main.rejects WHERE EXISTS (` + forgottenScenes + `) AND run = {run} AND scene IN (` + forgottenScenes + `)`,
	"DELETE FROM main.scenes WHERE id IN (" + forgottenScenes + ")",
	"DELETE FROM main.stages WHERE run = {run} AND key IN (SELECT key FROM other.forgotten_stages)",
	`DELETE FROM main.held_rows
		WHERE run = {run} AND stage IN (SELECT key FROM other.forgotten_stages UNION SELECT stage FROM other.held_rows)`,

	"REPLACE INTO main.stages SELECT * FROM other.stages",
	"INSERT INTO main.held_rows SELECT * FROM other.held_rows ORDER BY rowid",
	"INSERT INTO main.scenes SELECT id + {scenes}, run, stage, document FROM other.scenes",
	"INSERT INTO main.log SELECT * FROM other.log ORDER BY rowid",
	"REPLACE INTO main.claims SELECT * FROM other.claims",
	"INSERT INTO main.rejects (run, " + rejectNames + ") SELECT run, " + strings.Replace(rejectNames, "scene", "scene + {scenes}", 1) +
		" FROM other.rejects ORDER BY id",

	`INSERT INTO main.marks SELECT id + {marks}, run, script, environment, target, document, open_commit,
		iif(replaces > {first}, replaces + {marks}, replaces) FROM other.marks WHERE id > {first}`,
	"INSERT INTO main.fingerprints SELECT mark + {marks}, chunk FROM other.fingerprints ORDER BY rowid",
}

const forgottenScenes = "SELECT id FROM main.scenes WHERE run = {run} AND stage IN (SELECT key FROM other.forgotten_stages)"

// Collect adds a call's stages, marks, log and error data to the project, all or nothing. It fails for one that was collected before.
func (r *Recording) Collect(c Collection) (collected Collected, err error) {
	var rejectsBefore, rejectsAfter int64
	const lastReject = "SELECT coalesce(max(id), 0) FROM main.rejects"
	err = r.db.withAttached(c.Changes, func(tx *sql.Tx) error {
		if _, err := tx.Exec("INSERT INTO collected_calls VALUES (?, ?)", c.Batch, c.Number); err != nil {
			return err
		}

		var isMarkTaken bool
		err := tx.QueryRow(withIDs(`SELECT EXISTS (SELECT 1 FROM other.marks
			WHERE id > {first} AND replaces BETWEEN 1 AND {first} AND replaces NOT IN (SELECT id FROM main.marks))`, r.ID)).
			Scan(&isMarkTaken)
		if err != nil {
			return err
		}

		if err := r.collectRows(tx); err != nil {
			return err
		}
		if err := r.collectWrites(tx); err != nil {
			return err
		}

		collected.Log, err = queryIn(r.db, tx, logColumns, "SELECT at, level, node, message FROM main.log WHERE rowid > "+
			"(SELECT max(rowid) FROM main.log) - (SELECT count(*) FROM other.log) ORDER BY rowid")
		if err != nil {
			return err
		}

		err = tx.QueryRow("SELECT last - (SELECT count(*) FROM other.rejects), last FROM (SELECT ("+lastReject+") AS last)").
			Scan(&rejectsBefore, &rejectsAfter)
		if err != nil {
			return err
		}
		return saveCall(tx, r.ID, c.Call(isMarkTaken))
	})

	collected.EachReject = func(use func(record.Reject) error) error {
		return eachIn(r.db, r.db, storedColumns, func(saved Reject) error { return use(saved.Reject) },
			selectRejects+"WHERE id > ? AND id <= ? ORDER BY id", rejectsBefore, rejectsAfter)
	}
	return collected, err
}

// collectRows gives the journal's new marks and contexts the project's next ids.
func (r *Recording) collectRows(tx *sql.Tx) error {
	var offsets []string
	for _, table := range []string{"marks", "scenes"} {
		var last int64
		if err := tx.QueryRow("SELECT coalesce(max(seq), 0) FROM main.sqlite_sequence WHERE name = ?", table).Scan(&last); err != nil {
			return err
		}
		offsets = append(offsets, "{"+table+"}", fmt.Sprint(last-firstJournalID))
	}

	statements := strings.Join(slices.Concat(changeSeed, collectStages), ";")
	return execAll(tx, nil, strings.NewReplacer(offsets...).Replace(withIDs(statements, r.ID)))
}

func (r *Recording) collectWrites(tx *sql.Tx) error {
	type journalWrite struct {
		runrecord.Write
		hasKeys bool
	}
	writes, err := queryIn(r.db, tx, func(w *journalWrite) []any { return []any{&w.ID, &w.Stage, &w.Target, &w.Document, &w.hasKeys} },
		"SELECT id, stage, target, document, has_keys FROM other.writes ORDER BY id")
	if err != nil {
		return err
	}

	for _, w := range writes {
		if w.hasKeys {
			w.Keys = func(use func([]byte) error) error {
				return eachIn(r.db, tx, func(chunk *[]byte) []any { return []any{chunk} }, use,
					"SELECT chunk FROM other.written_keys WHERE write = ? ORDER BY rowid", w.ID)
			}
		}
		if err := r.db.insertWrite(tx, r.ID, w.Write, 0); err != nil {
			return err
		}
	}

	return nil
}
