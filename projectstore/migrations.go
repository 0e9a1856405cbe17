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
CREATE TABLE sources (
	name     TEXT PRIMARY KEY,
	document TEXT NOT NULL
);
CREATE TABLE settings (
	name  TEXT PRIMARY KEY,
	value NOT NULL
);
CREATE TABLE runs (
	id          INTEGER PRIMARY KEY AUTOINCREMENT,
	kind        TEXT NOT NULL,
	parent      INTEGER REFERENCES runs ON DELETE CASCADE,
	script      TEXT NOT NULL,
	revision    INTEGER NOT NULL,
	document    TEXT NOT NULL,
	environment TEXT NOT NULL,
	setup       TEXT NOT NULL,
	started     TIMESTAMP NOT NULL,
	status      TEXT NOT NULL,
	report      TEXT NOT NULL
);
CREATE INDEX runs_by_parent ON runs (parent);
CREATE INDEX runs_by_status ON runs (status);
CREATE TABLE called_scripts (
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	name     TEXT NOT NULL,
	document TEXT NOT NULL,
	PRIMARY KEY (run, name)
);
CREATE TABLE log (
	run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	at      TIMESTAMP NOT NULL,
	level   TEXT NOT NULL,
	node    TEXT NOT NULL,
	message TEXT NOT NULL
);
CREATE INDEX log_by_run ON log (run);
CREATE TABLE intents (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	document TEXT NOT NULL
);
CREATE TABLE stages (
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	key      TEXT NOT NULL,
	intent   INTEGER REFERENCES intents ON DELETE CASCADE,
	document TEXT NOT NULL,
	PRIMARY KEY (run, key)
);
CREATE INDEX stages_by_intent ON stages (intent);
CREATE TABLE held_rows (
	run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	stage TEXT NOT NULL,
	link  TEXT NOT NULL,
	batch BLOB NOT NULL
);
CREATE INDEX held_rows_by_link ON held_rows (run, stage, link);
CREATE TABLE scenes (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	stage    TEXT NOT NULL,
	document TEXT NOT NULL
);
CREATE INDEX scenes_by_stage ON scenes (run, stage);
CREATE TABLE rejects (
	id         INTEGER PRIMARY KEY,
	run        INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	scene      INTEGER NOT NULL,
	node       TEXT NOT NULL,
	file       TEXT NOT NULL,
	line       INTEGER NOT NULL,
	field      TEXT NOT NULL,
	value      TEXT NOT NULL,
	code       TEXT NOT NULL,
	reason     TEXT NOT NULL,
	raw        TEXT NOT NULL,
	row        TEXT NOT NULL,
	as_written TEXT NOT NULL,
	layout     TEXT NOT NULL,
	mark_start INTEGER NOT NULL,
	mark_end   INTEGER NOT NULL,
	fixed      BOOLEAN NOT NULL DEFAULT false,
	state      TEXT NOT NULL DEFAULT 'open',
	replay     INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX rejects_by_line ON rejects (run, file, line);
CREATE TABLE tasks (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	created  TIMESTAMP NOT NULL,
	document TEXT NOT NULL,
	answer   TEXT NOT NULL DEFAULT ''
);
CREATE TABLE claims (
	key TEXT PRIMARY KEY,
	run INTEGER NOT NULL
);
CREATE TABLE kept (
	script      TEXT NOT NULL,
	environment TEXT NOT NULL,
	key         TEXT NOT NULL,
	value       TEXT NOT NULL,
	PRIMARY KEY (script, environment, key)
);
`, `
CREATE TABLE marks (
	id          INTEGER PRIMARY KEY AUTOINCREMENT,
	run         INTEGER NOT NULL,
	script      TEXT NOT NULL,
	environment TEXT NOT NULL,
	target      TEXT NOT NULL,
	document    TEXT NOT NULL,
	open_commit TEXT,
	replaces    INTEGER NOT NULL
);
CREATE INDEX marks_by_target ON marks (target);
CREATE TABLE fingerprints (
	mark  INTEGER NOT NULL REFERENCES marks ON DELETE CASCADE,
	chunk BLOB NOT NULL
);
CREATE INDEX fingerprints_by_mark ON fingerprints (mark);
CREATE TABLE writes (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
	intent   INTEGER REFERENCES intents ON DELETE CASCADE,
	stage    TEXT NOT NULL,
	target   TEXT NOT NULL,
	as_of    INTEGER NOT NULL,
	document TEXT NOT NULL,
	has_keys BOOLEAN NOT NULL DEFAULT false
);
CREATE INDEX writes_by_target ON writes (target, run);
CREATE INDEX writes_by_run ON writes (run);
CREATE INDEX writes_by_intent ON writes (intent);
CREATE TABLE written_keys (
	write INTEGER NOT NULL REFERENCES writes ON DELETE CASCADE,
	chunk BLOB NOT NULL
);
CREATE INDEX written_keys_by_write ON written_keys (write);
INSERT INTO settings SELECT 'last_run_without_writes', max(id) FROM runs HAVING count(*) > 0;
`, `
ALTER TABLE rejects ADD COLUMN row_key TEXT NOT NULL DEFAULT '';
ALTER TABLE rejects ADD COLUMN fixes TEXT NOT NULL DEFAULT '';
CREATE INDEX rejects_with_keys ON rejects (run) WHERE row_key <> '';
`, callsSchema + schedulesSchema + runListSchema}

// migrate brings the file up to date in one transaction, so a crash leaves the old format whole.
func (db *database) migrate(steps []string) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return db.failed(err)
	}

	if version < len(steps) {
		err := db.transact(func(tx *sql.Tx) error {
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
	_, _ = db.Exec("PRAGMA journal_mode = WAL")
	return nil
}
