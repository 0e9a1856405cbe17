package projectstore

import (
	"database/sql"
	"fmt"
	"strings"
)

// A worker cannot reach the project, so it records each call in a journal: a temporary project file of its own.
//
//  1. The run writes a seed, with the part of the project that a call may ask about.
//  2. Each call starts from a copy of the seed.
//  3. WriteChanges copies out what the call has added to that.
//  4. A worker that takes over restores those changes. In the end the run collects them into the project.

// firstJournalID is above every id of a project's, so that a journal's own rows can be told from those of its seed.
const firstJournalID = 1 << 40

// seedQueries pick the seed's rows. Of other runs, a call needs those that hold a lock, or have left a watermark's rows unused.
var seedQueries = []string{
	`INSERT INTO main.runs (id, kind, script, revision, document, environment, setup, started, status, report)
		SELECT id, kind, script, 0, '', environment, '', started, status, '' FROM other.runs
		WHERE id >= ?1 OR id IN (SELECT run FROM other.claims) OR id IN (SELECT run FROM other.batches)
			OR id IN (SELECT run FROM other.marks) OR id IN (` + deliveringRuns + `)
			OR id IN (SELECT run FROM other.writes WHERE target IN (` + dimensions + `))`,
	"INSERT INTO main.claims SELECT * FROM other.claims WHERE run <> ?1",
	"INSERT INTO main.batches SELECT * FROM other.batches WHERE run <> ?1",
	"INSERT INTO main.marks SELECT * FROM other.marks WHERE ?1",
	"INSERT INTO main.fingerprints SELECT * FROM other.fingerprints WHERE ?1 ORDER BY rowid",
	`INSERT INTO main.kept SELECT * FROM other.kept
		WHERE (script, environment) = (SELECT script, environment FROM other.runs WHERE id = ?1) ORDER BY rowid`,
	"INSERT INTO main.intents SELECT * FROM other.intents WHERE run <> ?1 AND run IN (" + deliveringRuns + ")",
	"INSERT INTO main.stages SELECT * FROM other.stages WHERE run <> ?1 AND run IN (" + deliveringRuns + ")",
	`INSERT INTO main.writes SELECT id, run, NULL, stage, target, as_of, document, false FROM other.writes
		WHERE run > ?1 OR target IN (` + dimensions + `)`,
}

const (
	deliveringRuns = "SELECT document ->> '$.delivery.run' FROM other.marks"
	dimensions     = `SELECT target FROM other.writes WHERE instr(document, '"dimension":')`
)

// journalSchema notes what a call takes out of its seed, or changes in it.
var journalSchema = fmt.Sprintf(`
CREATE TABLE seeded_stages AS SELECT run, key FROM stages;
CREATE TABLE changed_marks (id INTEGER PRIMARY KEY);
CREATE TABLE deleted_states (script, environment, key);
CREATE TABLE forgotten_stages (key PRIMARY KEY);
CREATE TRIGGER note_edited_mark AFTER UPDATE ON marks BEGIN INSERT OR IGNORE INTO changed_marks VALUES (old.id); END;
CREATE TRIGGER note_deleted_mark AFTER DELETE ON marks BEGIN INSERT OR IGNORE INTO changed_marks VALUES (old.id); END;
CREATE TRIGGER note_deleted_state AFTER DELETE ON kept BEGIN INSERT INTO deleted_states VALUES (old.script, old.environment, old.key); END;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('marks', %[1]d), ('scenes', %[1]d), ('writes', %[1]d), ('intents', %[1]d);
`, firstJournalID)

func openJournalFile(path string) (*database, error) {
	const options = "_txlock=immediate&_foreign_keys=on&_synchronous=off&_journal_mode=memory"
	file, err := sql.Open("sqlite3", dataSourceName(path, lockWait, options))
	db := &database{DB: file, path: path, isJournal: true}
	return db, db.failed(err)
}

// WriteSeed writes the seed of the run's journals to a new file. Of the run's own stages, it has those with these keys.
func (r *Recording) WriteSeed(path string, stageKeys []string) error {
	if err := (Runs{r.db}).markInterrupted(); err != nil {
		return err
	}

	seed, err := openJournalFile(path)
	if err != nil {
		return err
	}
	defer seed.Close()

	seed.SetMaxOpenConns(1) // the ATTACH holds only for its own
	if err := seed.exec("PRAGMA page_size = 1024;" + strings.Join(migrations, ";")); err != nil {
		return err
	}

	// A plain BEGIN, since the driver's would also keep the project from being written.
	if err := seed.exec("ATTACH ? AS other; BEGIN", r.db.path); err != nil {
		return err
	}
	for _, statement := range seedQueries {
		if err := seed.exec(statement, r.ID); err != nil {
			return err
		}
	}

	const ownStages = "INSERT INTO main.stages SELECT * FROM other.stages WHERE run = ? AND key IN (SELECT value FROM json_each(?))"
	if err := seed.exec(ownStages, r.ID, asJSON(&stageKeys)); err != nil {
		return err
	}
	return seed.exec("COMMIT; DETACH other;" + journalSchema)
}

// Journal is the history of one call on a worker.
type Journal struct {
	*Recording
	AllRuns  Runs
	AllMarks Marks
}

// OpenJournal opens a copy of a run's seed.
func OpenJournal(path string, run int64) (*Journal, error) {
	db, err := openJournalFile(path)
	if err != nil {
		return nil, err
	}

	found, err := Runs{db}.Get(run)
	if err != nil {
		_ = db.Close() // it has only been read
		return nil, err
	}
	return &Journal{Recording: newRecording(db, found, nil), AllRuns: Runs{db}, AllMarks: Marks{db}}, nil
}

// Close closes the file, which the caller removes.
func (j *Journal) Close() error { return j.db.failed(j.db.Close()) }

// ForgetStage also has the project forget it, when the call is collected.
func (j *Journal) ForgetStage(stage string) error {
	if err := j.db.exec("INSERT OR IGNORE INTO forgotten_stages VALUES (?)", stage); err != nil {
		return err
	}
	return j.Recording.ForgetStage(stage)
}

// HasOpenCommit tells whether the outcome of any of its commits is not known.
func (j *Journal) HasOpenCommit() (has bool, err error) {
	err = j.db.QueryRow("SELECT EXISTS (SELECT 1 FROM intents WHERE run = ?)", j.ID).Scan(&has)
	return has, j.db.failed(err)
}
