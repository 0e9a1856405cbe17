// Package projectstore is the project file: one SQLite database that holds
// scripts with their revisions, connections, data sources, environments, and runs
// with their logs, error data and tasks. Several programs may have it open at once.
package projectstore

import (
	"context"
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

// Store is an open project file. It is safe for concurrent use.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens an existing project. A file that is not one, or is from a newer version, is refused untouched.
func Open(path string) (*Store, error) { return open(path, false) }

// OpenOrCreate opens a project, creating it if the file is missing or empty.
func OpenOrCreate(path string) (*Store, error) { return open(path, true) }

func open(path string, create bool) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && !create:
		return nil, errcode.FileNotFound.Errorf("there is no project %s", path)
	case err == nil && !info.Mode().IsRegular():
		return nil, s.foreign()
	case err == nil:
		err := s.inspect("mode=ro", create)
		// A program that was killed in mid-write left a journal, which only a writer can roll back.
		if e, ok := errors.AsType[sqlite3.Error](err); ok && e.ExtendedCode == sqlite3.ErrReadonlyRollback {
			err = s.inspect("mode=rw", create)
		}
		if err != nil {
			return nil, err
		}
	}
	if create {
		if err := s.createPrivate(); err != nil {
			return nil, s.failed(err)
		}
	}
	s.db, err = sql.Open("sqlite3", address(s.path, lockWait, "_txlock=immediate&_foreign_keys=on&_synchronous=full"))
	if err != nil {
		return nil, s.failed(err)
	}
	if err := s.migrate(migrations); err != nil {
		_ = s.db.Close()
		return nil, err
	}
	return s, nil
}

// createPrivate makes a missing or empty file its owner's alone. SQLite gives the files beside it the same permissions.
func (s *Store) createPrivate() error {
	const ownerOnly = 0o600
	info, err := os.Stat(s.path)
	switch {
	case err == nil && info.Size() == 0:
		return os.Chmod(s.path, ownerOnly)
	case err == nil:
		return nil
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE, ownerOnly)
	if err != nil {
		return err
	}
	return file.Close()
}

// lockWait is how long a statement waits for another program's write to end.
const lockWait = 30 * time.Second

func address(path string, wait time.Duration, options string) string {
	escaped := (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	return fmt.Sprintf("file:%s?_busy_timeout=%d&%s", escaped, wait.Milliseconds(), options)
}

// inspect refuses an existing file that is no project of this version, before anything is written to it.
func (s *Store) inspect(mode string, mayBeEmpty bool) error {
	db, err := sql.Open("sqlite3", address(s.path, lockWait, mode))
	if err != nil {
		return s.failed(err)
	}
	defer db.Close()
	var id, version, objects int
	err = db.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	if e, ok := errors.AsType[sqlite3.Error](err); ok && e.Code == sqlite3.ErrNotADB {
		return s.foreign()
	}
	switch {
	case err != nil:
		return s.failed(err)
	case id == 0 && version == 0 && objects == 0 && mayBeEmpty:
		return nil
	case id != applicationID:
		return s.foreign()
	case version > len(migrations):
		return errcode.NewerFormat.Errorf("%s has format %d and this program reads up to %d; upgrade Stevedore", s.path, version, len(migrations))
	}
	return nil
}

func (s *Store) foreign() error {
	return errcode.NotAProject.Errorf("%s is not a Stevedore project, so it was left as it is", s.path)
}

func (s *Store) failed(err error) error {
	if err == nil || errcode.Of(err) != errcode.Unexpected {
		return err
	}
	return errcode.ProjectFailed.Errorf("cannot use the project %s: %w", s.path, err)
}

// Path returns the file's absolute path.
func (s *Store) Path() string { return s.path }

// Close closes the file.
func (s *Store) Close() error {
	s.tryCheckpoint() // SQLite does that itself only if no other program has the file open
	return s.failed(s.db.Close())
}

func (s *Store) exec(statement string, args ...any) error {
	_, err := s.db.Exec(statement, args...)
	return s.failed(err)
}

func (s *Store) transact(do func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.failed(err)
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return s.failed(err)
	}
	return s.failed(tx.Commit())
}

func execAll(tx *sql.Tx, args []any, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// document returns the one value that a query finds, or nil.
func (s *Store) document(statement string, args ...any) (document []byte, err error) {
	err = s.db.QueryRow(statement, args...).Scan(&document)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return document, s.failed(err)
}

type queryer interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
}

// query reads one T from each row. columns says where in a T each column goes.
func query[T any](s *Store, columns func(*T) []any, statement string, args ...any) ([]T, error) {
	return queryIn(s, s.db, columns, statement, args...)
}

func queryIn[T any](s *Store, from queryer, columns func(*T) []any, statement string, args ...any) ([]T, error) {
	all := []T{}
	err := eachIn(s, from, columns, func(item T) error { all = append(all, item); return nil }, statement, args...)
	return all, err
}

// each passes on the rows from a temporary copy. A slow consumer, such as a pager, would otherwise hold up every Checkpoint.
func each[T any](s *Store, columns func(*T) []any, use func(T) error, statement string, args ...any) error {
	ctx := context.Background()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.failed(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "DROP TABLE IF EXISTS temp.result; CREATE TEMP TABLE result AS "+statement, args...); err != nil {
		return s.failed(err)
	}
	defer func() { _, _ = conn.ExecContext(ctx, "DROP TABLE temp.result") }() // if that fails, the next call drops it
	return eachIn(s, conn, columns, use, "SELECT * FROM temp.result ORDER BY rowid")
}

func eachIn[T any](s *Store, from queryer, columns func(*T) []any, use func(T) error, statement string, args ...any) error {
	rows, err := from.QueryContext(context.Background(), statement, args...)
	if err != nil {
		return s.failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return s.failed(fmt.Errorf("a stored row is damaged: %w", err))
		}
		if err := use(item); err != nil {
			return err
		}
	}
	return s.failed(rows.Err())
}
