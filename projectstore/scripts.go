package projectstore

import (
	"database/sql"
	"time"

	"stevedore/connectors/errcode"
)

// Revision is one saved version of a script.
type Revision struct {
	Number   int
	Saved    time.Time
	Document []byte // the script's JSON form
}

// Scripts is the project's scripts, with their revisions.
type Scripts struct{ db *database }

// Names returns the scripts' names, oldest first.
func (t Scripts) Names() ([]string, error) {
	return query(t.db, func(name *string) []any { return []any{name} }, "SELECT name FROM scripts ORDER BY id")
}

// Latest returns a script's newest revision.
func (t Scripts) Latest(name string) (Revision, error) {
	revisions, err := t.Revisions(name, 1)
	if err != nil {
		return Revision{}, err
	}
	if len(revisions) == 0 {
		return Revision{}, errcode.ScriptNotFound.Errorf("the project has no script %q", name)
	}
	return revisions[0], nil
}

// Revisions returns up to limit of a script's revisions, newest first.
func (t Scripts) Revisions(name string, limit int) ([]Revision, error) {
	return query(t.db, func(r *Revision) []any { return []any{&r.Number, &r.Saved, &r.Document} },
		`SELECT number, saved, document FROM revisions JOIN scripts ON id = script
		WHERE name = ? ORDER BY number DESC LIMIT ?`, name, limit)
}

// Save adds a revision, unless the newest is the same, and returns its number.
func (t Scripts) Save(name string, document []byte) (revision int, err error) {
	err = t.db.transact(func(tx *sql.Tx) error {
		revision, err = saveScript(tx, name, document)
		return err
	})
	if err != nil {
		return 0, err
	}

	return revision, t.db.checkpoint()
}

func saveScript(tx *sql.Tx, name string, document []byte) (revision int, err error) {
	if err := addScript(tx, name); err != nil {
		return 0, err
	}

	var id int64
	var same bool
	err = tx.QueryRow(`SELECT id, coalesce(number, 0), document IS ? FROM scripts LEFT JOIN revisions ON script = id
		WHERE name = ? ORDER BY number DESC LIMIT 1`, string(document), name).Scan(&id, &revision, &same)
	if err != nil || same {
		return revision, err
	}

	revision++
	_, err = tx.Exec("INSERT INTO revisions VALUES (?, ?, ?, ?)", id, revision, time.Now().UTC(), string(document))
	return revision, err
}

// Rename gives a script another name. Its revisions, runs, watermarks and schedules go with it.
func (t Scripts) Rename(from, to string) error {
	if _, err := t.Latest(to); err == nil {
		return errcode.InvalidScript.Errorf("the project already has a script %q", to)
	}
	if err := t.db.transact(func(tx *sql.Tx) error { return renameScript(tx, from, to) }); err != nil {
		return err
	}
	return t.db.checkpoint()
}

func renameScript(tx *sql.Tx, from, to string) error {
	return execAll(tx, []any{to, from},
		"UPDATE scripts SET name = ? WHERE name = ?", "UPDATE runs SET script = ? WHERE script = ?",
		"UPDATE marks SET script = ? WHERE script = ?", "UPDATE OR REPLACE kept SET script = ? WHERE script = ?",
		renameInSchedules("script"), renameInSchedules("after_script"))
}

// Delete removes a script and its revisions. Its runs stay.
func (t Scripts) Delete(name string) error {
	return t.db.save("DELETE FROM scripts WHERE name = ?", name)
}
