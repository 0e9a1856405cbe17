package projectstore

import (
	"database/sql"
	"fmt"
)

// applicationID marks an SQLite file as a project. It spells STVD.
const applicationID = 0x53545644

// migrations[n] takes a project from format n to n+1. A released one never changes: add another.
var migrations = []string{`
CREATE TABLE scripts (
	id   INTEGER PRIMARY KEY,
	name TEXT NOT NULL UNIQUE
);
CREATE TABLE revisions (
	script   INTEGER NOT NULL REFERENCES scripts ON DELETE CASCADE,
	number   INTEGER NOT NULL,
	saved    TIMESTAMP NOT NULL,
	document TEXT NOT NULL,
	PRIMARY KEY (script, number)
);
CREATE TABLE connections (
	name         TEXT PRIMARY KEY,
	url          TEXT NOT NULL,
	has_password BOOLEAN NOT NULL
);
CREATE TABLE environments (
	name        TEXT PRIMARY KEY,
	variables   TEXT NOT NULL,
	connections TEXT NOT NULL
);
CREATE TABLE runs (
	id          INTEGER PRIMARY KEY AUTOINCREMENT,
	script      TEXT NOT NULL,
	document    TEXT NOT NULL,
	environment TEXT NOT NULL,
	started     TIMESTAMP NOT NULL,
	status      TEXT NOT NULL,
	report      TEXT NOT NULL
);
CREATE TABLE log (
	run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	at      TIMESTAMP NOT NULL,
	level   TEXT NOT NULL,
	node    TEXT NOT NULL,
	message TEXT NOT NULL
);
CREATE INDEX log_by_run ON log (run);
CREATE TABLE rejects (
	id         INTEGER PRIMARY KEY,
	run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	node       TEXT NOT NULL,
	file       TEXT NOT NULL,
	line       INTEGER NOT NULL,
	field      TEXT NOT NULL,
	value      TEXT NOT NULL,
	code       TEXT NOT NULL,
	reason     TEXT NOT NULL,
	raw        TEXT NOT NULL,
	row        TEXT NOT NULL,
	mark_start INTEGER NOT NULL,
	mark_end   INTEGER NOT NULL
);
CREATE INDEX rejects_by_line ON rejects (run, file, line);
`}

// migrate brings the file up to date in one transaction, so a crash leaves the old format whole.
func (s *Store) migrate(steps []string) error {
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return s.failed(err)
	}
	if version < len(steps) {
		err := s.transact(func(tx *sql.Tx) error {
			// Another program may have got there first.
			if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil || version >= len(steps) {
				return err
			}
			for _, step := range steps[version:] {
				if _, err := tx.Exec(step); err != nil {
					return err
				}
			}
			_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
			return err
		})
		if err != nil {
			return err
		}
	}
	// With a write-ahead log, browsing never blocks a run. A file that is read-only or busy works without one.
	_, _ = s.db.Exec("PRAGMA journal_mode = WAL")
	return nil
}
