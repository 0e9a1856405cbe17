// Package projectstore is the project file: one SQLite database that holds
// scripts with their revisions, connections, data sources, environments, schedules, and runs
// with their logs, error data and tasks. Several programs may have it open at once.
package projectstore

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors/errcode"
)

// Store is an open project file, with a field for each kind of thing in it. It is safe for concurrent use.
type Store struct {
	Scripts      Scripts
	Connections  Connections
	Environments Environments
	Sources      Sources
	Schedules    Schedules
	Folders      Folders

	Runs    Runs
	Rejects Rejects
	Replays Replays
	Marks   Marks
	States  States

	Occurrences   Occurrences
	Notifications Notifications
	Servers       Servers

	db *database
}

// Open opens an existing project. A file that is not one, or is from a newer version, is refused untouched.
// A missing or empty file is errcode.FileNotFound.
func Open(path string) (*Store, error) { return open(path, false) }

// OpenOrCreate opens a project, creating it if the file is missing or empty.
func OpenOrCreate(path string) (*Store, error) { return open(path, true) }

func open(path string, create bool) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}

	db := &database{path: path}
	if err := db.checkFile(create); err != nil {
		return nil, err
	}

	if create {
		if err := db.createPrivate(); err != nil {
			return nil, db.failed(err)
		}
	}

	db.DB, err = sql.Open("sqlite3", dataSourceName(path, lockWait, "_txlock=immediate&_foreign_keys=on&_synchronous=full"))
	if err != nil {
		return nil, db.failed(err)
	}

	if err := db.migrate(migrations); err != nil {
		_ = db.Close()
		return nil, err
	}

	return &Store{
		Scripts:       Scripts{db},
		Connections:   Connections{db},
		Environments:  Environments{db},
		Sources:       Sources{db},
		Schedules:     Schedules{db},
		Folders:       Folders{db},
		Runs:          Runs{db},
		Rejects:       Rejects{db},
		Replays:       Replays{db, Runs{db}},
		Marks:         Marks{db},
		States:        States{db},
		Occurrences:   Occurrences{db},
		Notifications: Notifications{db},
		Servers:       Servers{db},
		db:            db,
	}, nil
}

// checkFile says why the path cannot be opened as a project.
func (db *database) checkFile(create bool) error {
	info, err := os.Stat(db.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !create:
		return db.errNoProject()
	case err != nil:
		return nil // opening it will create it, or report the error
	case !info.Mode().IsRegular():
		return db.errNotAProject()
	}

	err = db.inspect("mode=ro", create)
	// A program that was killed in mid-write left a journal, which only a writer can roll back.
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.ExtendedCode == sqlite3.ErrReadonlyRollback {
		return db.inspect("mode=rw", create)
	}

	return err
}

// createPrivate makes a missing or empty file its owner's alone. SQLite gives the files beside it the same permissions.
func (db *database) createPrivate() error {
	const ownerOnly = 0o600
	info, err := os.Stat(db.path)
	switch {
	case err == nil && info.Size() == 0:
		return os.Chmod(db.path, ownerOnly)
	case err == nil:
		return nil
	}

	file, err := os.OpenFile(db.path, os.O_WRONLY|os.O_CREATE, ownerOnly)
	if err != nil {
		return err
	}

	return file.Close()
}

// lockWait is how long a statement waits for another program's write to end.
const lockWait = 30 * time.Second

func dataSourceName(path string, wait time.Duration, options string) string {
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return fmt.Sprintf("file:%s?_busy_timeout=%d&%s", escaped, wait.Milliseconds(), options)
}

// inspect refuses an existing file that is no project of this version, before anything is written to it.
func (db *database) inspect(mode string, mayBeEmpty bool) error {
	file, err := sql.Open("sqlite3", dataSourceName(db.path, lockWait, mode))
	if err != nil {
		return db.failed(err)
	}
	defer file.Close()

	var id, version, objects int
	err = file.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrNotADB {
		return db.errNotAProject()
	}

	// A file is empty while another program creates it, and stays so if that program is killed.
	isEmpty := id == 0 && version == 0 && objects == 0
	switch {
	case err != nil:
		return db.failed(err)
	case isEmpty && mayBeEmpty:
		return nil
	case isEmpty:
		return db.errNoProject()
	case id != applicationID:
		return db.errNotAProject()
	case version > len(migrations):
		return errcode.NewerFormat.Errorf("%s has format %d and this program reads up to %d; upgrade Stevedore",
			db.path, version, len(migrations))
	}

	return nil
}

func (db *database) errNoProject() error {
	return errcode.FileNotFound.Errorf("there is no project %s", db.path)
}

func (db *database) errNotAProject() error {
	return errcode.NotAProject.Errorf("%s is not a Stevedore project, so it was left as it is", db.path)
}

// Path returns the file's absolute path.
func (s *Store) Path() string { return s.db.path }

// Close closes the file.
func (s *Store) Close() error {
	s.db.tryCheckpoint() // SQLite does that itself only if no other program has the file open
	return s.db.failed(s.db.Close())
}
