package projectstore

import (
	"cmp"
	"database/sql"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"stevedore/connectors/errcode"
)

// Recording is a run being recorded. It is outside the load's transaction, so a rollback keeps the error data.
// Log may be called at any time; the other methods one at a time.
type Recording struct {
	Run

	// Together, these parts are what the engine asks of a history.
	*stageLog
	*rejectWriter
	*workLocks
	writeLog
	runMarks
	runState

	db   *database
	lock *flock.Flock // held while the run is alive
}

func newRecording(db *database, run Run, lock *flock.Flock) *Recording {
	rejects := &rejectWriter{db: db, run: run.ID}
	return &Recording{
		Run:          run,
		stageLog:     &stageLog{db: db, run: run.ID, rejects: rejects},
		rejectWriter: rejects,
		workLocks:    &workLocks{db: db, run: run.ID},
		writeLog:     writeLog{db: db},
		runMarks:     runMarks{db: db, run: run.ID, script: run.Script, environment: run.Environment},
		runState:     runState{db: db, script: run.Script, environment: run.Environment},
		db:           db,
		lock:         lock,
	}
}

// Start records that a script has begun to run. The caller must Finish it.
func (t Runs) Start(run Run) (*Recording, error) { return t.start(run, nil) }

func (t Runs) start(run Run, also func(tx *sql.Tx, id int64) error) (*Recording, error) {
	run.Kind = cmp.Or(run.Kind, Ordinary)
	run.Started = time.Now().UTC()
	return t.record(run, func(tx *sql.Tx) (id int64, err error) {
		err = tx.QueryRow(`INSERT INTO runs (kind, parent, script, revision, document, environment, setup, started, status, report)
			VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, '') RETURNING id`,
			run.Kind, run.Parent, run.Script, run.Revision, string(run.Document), run.Environment, string(run.Setup),
			run.Started, running).Scan(&id)
		if err == nil && also != nil {
			err = also(tx, id)
		}
		return id, err
	})
}

// Reopen records another attempt at a run, unless its status has changed since it was read.
// If it waits, answer is the answer to its task.
func (t Runs) Reopen(run Run, answer string) (*Recording, error) {
	return t.record(run, func(tx *sql.Tx) (id int64, err error) {
		err = tx.QueryRow("UPDATE runs SET status = ?, report = '', document = ?, revision = ? WHERE id = ? AND status = ? RETURNING id",
			running, string(run.Document), run.Revision, run.ID, run.Status).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, errcode.Busy.Errorf("another program has just taken up run %d", run.ID)
		}
		if err != nil {
			return 0, err
		}
		_, err = tx.Exec("UPDATE run_summaries SET attempt = attempt + 1, attempt_started = ? WHERE run = ?", time.Now().UTC(), id)
		if err != nil {
			return 0, err
		}
		_, err = tx.Exec("UPDATE tasks SET answer = ? WHERE run = ? AND answer = ''", cmp.Or(answer, "resumed"), id)
		return id, err
	})
}

func (t Runs) record(run Run, begin func(*sql.Tx) (id int64, err error)) (*Recording, error) {
	var lock *flock.Flock
	err := t.db.transact(func(tx *sql.Tx) (err error) {
		run.ID, err = begin(tx)
		if err != nil {
			return err
		}
		// Locked before the row is visible, or a reader could take the run for a dead one.
		lock = t.lockOf(run.ID)
		return lock.Lock()
	})
	if err != nil {
		if lock != nil {
			release(lock)
		}
		return nil, err
	}

	return newRecording(t.db, run, lock), nil
}

// Log adds a line to the run's log.
func (r *Recording) Log(line LogLine) error {
	return r.db.exec("INSERT INTO log VALUES (?, ?, ?, ?, ?)", r.ID, line.Time, line.Level, line.Node, line.Message)
}

// CalledScript returns a script as this run first called it, or nil.
func (r *Recording) CalledScript(name string) ([]byte, error) {
	return Runs{r.db}.CalledScript(r.ID, name)
}

// CalledScript returns a script as a run first called it, or nil.
func (t Runs) CalledScript(run int64, name string) ([]byte, error) {
	return t.db.document("SELECT document FROM called_scripts WHERE run = ? AND name = ?", run, name)
}

// SaveCalledScript stores a script that this run calls.
func (r *Recording) SaveCalledScript(name string, document []byte) error {
	return r.db.exec("REPLACE INTO called_scripts VALUES (?, ?, ?)", r.ID, name, string(document))
}

// Finish records how the run ended. Its held rows stay only if it can go on.
func (r *Recording) Finish(status string, report []byte) error {
	defer release(r.lock)
	defer r.db.tryCheckpoint()
	flushErr := r.flush()
	err := r.db.exec("UPDATE runs SET status = ?, report = ? WHERE id = ?; DELETE FROM held_rows WHERE run = ? AND ?",
		status, string(report), r.ID, r.ID, status == succeeded || status == incomplete)
	pruneErr := Runs{r.db}.prune()
	return cmp.Or(err, flushErr, pruneErr)
}

// StatusOf returns a run's status, or nothing if there is no such run.
func (r *Recording) StatusOf(id int64) (string, error) {
	runs, err := Runs{r.db}.find("WHERE id = ?", id)
	if len(runs) == 0 {
		return "", err
	}
	return runs[0].Status, err
}

// Identity returns the names of the run's script and environment.
func (r *Recording) Identity() (script, environment string) { return r.Script, r.Environment }
