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

// Scripts returns the scripts' names, oldest first.
func (s *Store) Scripts() ([]string, error) {
	return query(s, func(name *string) []any { return []any{name} }, "SELECT name FROM scripts ORDER BY id")
}

// Script returns a script's newest revision.
func (s *Store) Script(name string) (Revision, error) {
	revisions, err := s.Revisions(name, 1)
	if err == nil && len(revisions) == 0 {
		err = errcode.ScriptNotFound.Errorf("the project has no script %q", name)
	}
	if err != nil {
		return Revision{}, err
	}
	return revisions[0], nil
}

// Revisions returns up to limit of a script's revisions, newest first.
func (s *Store) Revisions(name string, limit int) ([]Revision, error) {
	return query(s, func(r *Revision) []any { return []any{&r.Number, &r.Saved, &r.Document} },
		`SELECT number, saved, document FROM revisions JOIN scripts ON id = script
		WHERE name = ? ORDER BY number DESC LIMIT ?`, name, limit)
}

// SaveScript adds a revision, unless the newest is the same, and returns its number.
func (s *Store) SaveScript(name string, document []byte) (revision int, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		var id int64
		var same bool
		if _, err := tx.Exec("INSERT OR IGNORE INTO scripts (name) VALUES (?)", name); err != nil {
			return err
		}
		err := tx.QueryRow(`SELECT id, coalesce(number, 0), document IS ? FROM scripts LEFT JOIN revisions ON script = id
			WHERE name = ? ORDER BY number DESC LIMIT 1`, string(document), name).Scan(&id, &revision, &same)
		if err != nil || same {
			return err
		}
		revision++
		_, err = tx.Exec("INSERT INTO revisions VALUES (?, ?, ?, ?)", id, revision, time.Now().UTC(), string(document))
		return err
	})
	if err != nil {
		return 0, err
	}
	return revision, s.Checkpoint()
}

// RenameScript gives a script another name. Its revisions, runs and watermarks go with it.
func (s *Store) RenameScript(from, to string) error {
	if _, err := s.Script(to); err == nil {
		return errcode.InvalidScript.Errorf("the project already has a script %q", to)
	}
	err := s.transact(func(tx *sql.Tx) error {
		return execAll(tx, []any{to, from},
			"UPDATE scripts SET name = ? WHERE name = ?", "UPDATE runs SET script = ? WHERE script = ?",
			"UPDATE marks SET script = ? WHERE script = ?", "UPDATE OR REPLACE kept SET script = ? WHERE script = ?")
	})
	if err != nil {
		return err
	}
	return s.Checkpoint()
}

// DeleteScript removes a script and its revisions. Its runs stay.
func (s *Store) DeleteScript(name string) error {
	return s.save("DELETE FROM scripts WHERE name = ?", name)
}
