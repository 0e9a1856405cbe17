package projectstore

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// changedRows is what a file of changes has of each of a journal's tables. They are in the order in which they can be restored.
var changedRows = []struct{ table, where string }{
	{"intents", "run = {run}"},
	{"stages", "run = {run} AND key NOT IN (SELECT key FROM main.seeded_stages WHERE run = {run})"},
	{"held_rows", "true"},
	{"scenes", "true"},
	{"rejects", "true"},
	{"writes", "id > {first}"},
	{"written_keys", "true"},
	{"log", "true"},
	{"claims", "run = {run}"},
	{"forgotten_stages", "true"},
	{"deleted_states", "true"},
	{"changed_marks", "id <= {first}"},
	{"marks", "id > {first} OR id IN (SELECT id FROM changed_marks)"},
	{"fingerprints", "mark > {first}"},
}

// withIDs fills in the numbers that the statements of this file share.
func withIDs(statement string, run int64) string {
	return strings.NewReplacer("{run}", fmt.Sprint(run), "{first}", fmt.Sprint(firstJournalID)).Replace(statement)
}

// WriteChanges writes all that the call has recorded to a new file.
func (j *Journal) WriteChanges(path string) error {
	if err := j.flush(); err != nil {
		return err
	}

	var copying strings.Builder
	for _, rows := range changedRows {
		fmt.Fprintf(&copying, "CREATE TABLE other.%s AS SELECT * FROM main.%[1]s WHERE %s ORDER BY rowid;", rows.table, rows.where)
	}
	return j.db.withAttached(path, func(tx *sql.Tx) error { return execAll(tx, nil, withIDs(copying.String(), j.ID)) })
}

// changeSeed makes a call's changes to the marks and the state that its seed had.
var changeSeed = []string{
	"DELETE FROM main.marks WHERE id IN (SELECT id FROM other.changed_marks EXCEPT SELECT id FROM other.marks)",
	`UPDATE main.marks SET (document, open_commit) = (changed.document, changed.open_commit)
		FROM other.marks changed WHERE changed.id = main.marks.id`,
	"DELETE FROM main.kept WHERE (script, environment, key) IN (SELECT * FROM other.deleted_states)",
}

// RestoreChanges has a new journal go on from such a file.
func (j *Journal) RestoreChanges(path string) error {
	statements := slices.Clone(changeSeed)
	for _, rows := range changedRows {
		where := "true"
		if rows.table == "marks" {
			where = "id > {first}"
		}
		statement := fmt.Sprintf("INSERT OR REPLACE INTO main.%s SELECT * FROM other.%[1]s WHERE %s ORDER BY rowid", rows.table, where)
		statements = append(statements, withIDs(statement, j.ID))
	}
	return j.db.withAttached(path, func(tx *sql.Tx) error { return execAll(tx, nil, statements...) })
}

const keyHasPrefix = "%[1]s >= prefix.value AND %[1]s < prefix.value || char(0x10ffff)"

// WriteEarlierStages writes the stages whose keys have some prefixes, and their held rows, to a new file. It tells whether there are any.
func (r *Recording) WriteEarlierStages(path string, prefixes []string) (hasAny bool, err error) {
	stages := "FROM json_each(?1) prefix CROSS JOIN main.stages ON run = ?2 AND " + fmt.Sprintf(keyHasPrefix, "stages.key")
	held := "FROM json_each(?1) prefix CROSS JOIN main.held_rows ON run = ?2 AND " + fmt.Sprintf(keyHasPrefix, "stage")
	args := []any{asJSON(&prefixes), r.ID}
	err = r.db.QueryRow("SELECT EXISTS (SELECT 1 "+stages+") OR EXISTS (SELECT 1 "+held+")", args...).Scan(&hasAny)
	if !hasAny || err != nil {
		return false, r.db.failed(err)
	}

	return true, r.db.withAttached(path, func(tx *sql.Tx) error {
		return execAll(tx, args,
			"CREATE TABLE other.stages AS SELECT stages.* "+stages,
			"CREATE TABLE other.held_rows AS SELECT held_rows.* "+held+" ORDER BY held_rows.rowid")
	})
}

// RestoreEarlierStages has a new journal go on from such a file.
func (j *Journal) RestoreEarlierStages(path string) error {
	return j.db.withAttached(path, func(tx *sql.Tx) error {
		return execAll(tx, nil,
			"INSERT INTO main.stages SELECT * FROM other.stages",
			"INSERT INTO main.held_rows SELECT * FROM other.held_rows ORDER BY rowid")
	})
}
