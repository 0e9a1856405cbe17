package projectstore

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/base/fileid"
)

// This file keeps the project safe to copy as a single file, and makes backups of it.

// checkpointWait is how long a save waits for readers that still see the project as it was before.
var checkpointWait = 5 * time.Second

// Checkpoint moves all that has been written out of the write-ahead log, so that the project's file holds it by itself.
func (s *Store) Checkpoint() error { return s.db.checkpoint() }

func (db *database) checkpoint() error {
	deadline := time.Now().Add(checkpointWait)
	for {
		complete, err := db.checkpointOnce()
		if complete || err != nil {
			return db.failed(err)
		}
		if time.Now().After(deadline) {
			return errcode.SaveIncomplete.Errorf("another program is reading %s, so the change is only in its -wal file, "+
				"and a copy of the project would lack it; close that program and save again, "+
				"or copy the project with `stevedore backup`", db.path)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// checkpointOnce is passive, since the other modes keep a run from writing while they wait.
func (db *database) checkpointOnce() (complete bool, err error) {
	var busy bool
	var logged, moved int
	err = db.QueryRow("PRAGMA main.wal_checkpoint(PASSIVE)").Scan(&busy, &logged, &moved)
	return err == nil && !busy && moved == logged, err
}

// tryCheckpoint is for history, which is safe in the log and is not worth waiting for.
func (db *database) tryCheckpoint() { _, _ = db.checkpointOnce() }

// save runs a statement that changes what the user has designed.
func (db *database) save(statement string, args ...any) error {
	if err := db.exec(statement, args...); err != nil {
		return err
	}
	return db.checkpoint()
}

// Backup writes the project as it is at one moment to another file, which only its owner may read.
// Other programs may be using the project.
func (s *Store) Backup(ctx context.Context, path string) error {
	if fileid.Of(path).Same(fileid.Of(s.db.path)) {
		return errcode.OutputConflict.Errorf("%s is the project itself; choose another path", path)
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}

	file, err := atomicfile.CreatePrivate(path)
	if err != nil {
		return err
	}
	defer file.Discard()

	_, err = s.db.ExecContext(ctx, "VACUUM INTO ?", fileid.Resolve(file.TemporaryPath()))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return errcode.FileUnwritable.Errorf("cannot write %s: %w", path, err)
	}

	// SQLite would apply a log that an earlier file of this name has left.
	for _, ending := range []string{"-wal", "-shm", "-journal"} {
		_ = os.Remove(fileid.Resolve(path) + ending)
	}

	return file.CommitDurably()
}

// checkReplaceable lets a copy replace only an empty file, or a project that no program has open.
func checkReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil
	}

	// In a project that is open, each connection holds a shared lock, which keeps this one from its exclusive lock.
	db, err := sql.Open("sqlite3", dataSourceName(fileid.Resolve(path), 0, "mode=rw&_locking_mode=exclusive"))
	if err != nil {
		return err
	}
	defer db.Close()

	var id int
	err = db.QueryRow("PRAGMA application_id").Scan(&id)
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrBusy {
		return errcode.FileUnwritable.Errorf("cannot replace %s: another program has it open", path)
	}

	if err != nil || id != applicationID {
		return errcode.OutputConflict.Errorf("%s is not a Stevedore project, so it was left as it is; "+
			"choose another path, or delete it first", path)
	}

	return nil
}

var runFileEnding = regexp.MustCompile(`-(run|server)\d+(-commit-.+)?$`)

// IsRunFile tells whether a path is that of a run's or a server's lock, or of a commit marker, which lie beside the project.
func (s *Store) IsRunFile(path string) bool {
	project := runFileEnding.ReplaceAllString(path, "")
	return project != path && fileid.Of(project).Same(fileid.Of(s.db.path))
}
