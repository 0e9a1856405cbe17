package projectstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"stevedore/connectors/errcode"
	"stevedore/internal/spill/spool"
)

// database is the SQLite file that all the tables share. Its helpers give errors the project's name.
type database struct {
	*sql.DB
	path string
	// isJournal is set for a worker's copy of a part of a project.
	isJournal bool
}

func (db *database) failed(err error) error {
	if err == nil || errcode.Of(err) != errcode.Unexpected {
		return err
	}
	return errcode.ProjectFailed.Errorf("cannot use the project %s: %w", db.path, err)
}

func (db *database) exec(statement string, args ...any) error {
	_, err := db.Exec(statement, args...)
	return db.failed(err)
}

func (db *database) transact(do func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return db.failed(err)
	}
	return db.commitAfter(tx, do)
}

// commitAfter rolls back if do fails.
func (db *database) commitAfter(tx *sql.Tx, do func(*sql.Tx) error) error {
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return db.failed(err)
	}
	return db.failed(tx.Commit())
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
func (db *database) document(statement string, args ...any) (document []byte, err error) {
	err = db.QueryRow(statement, args...).Scan(&document)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return document, db.failed(err)
}

type queryer interface {
	QueryContext(ctx context.Context, statement string, args ...any) (*sql.Rows, error)
}

// query reads one T from each row. columns says where in a T each column goes.
func query[T any](db *database, columns func(*T) []any, statement string, args ...any) ([]T, error) {
	return queryIn(db, db, columns, statement, args...)
}

func queryIn[T any](db *database, from queryer, columns func(*T) []any, statement string, args ...any) ([]T, error) {
	all := []T{}
	err := eachIn(db, from, columns, func(item T) error {
		all = append(all, item)
		return nil
	}, statement, args...)
	return all, err
}

// each passes on the rows from a temporary copy. A slow consumer, such as a pager, would otherwise hold up every Checkpoint.
func each[T any](db *database, columns func(*T) []any, use func(T) error, statement string, args ...any) error {
	ctx := context.Background()
	conn, err := db.Conn(ctx)
	if err != nil {
		return db.failed(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "DROP TABLE IF EXISTS temp.result; CREATE TEMP TABLE result AS "+statement, args...); err != nil {
		return db.failed(err)
	}
	defer func() { _, _ = conn.ExecContext(ctx, "DROP TABLE temp.result") }() // if that fails, the next call drops it
	return eachIn(db, conn, columns, use, "SELECT * FROM temp.result ORDER BY rowid")
}

func eachIn[T any](db *database, from queryer, columns func(*T) []any, use func(T) error, statement string, args ...any) error {
	rows, err := from.QueryContext(context.Background(), statement, args...)
	if err != nil {
		return db.failed(err)
	}
	defer rows.Close()

	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return db.failed(fmt.Errorf("a stored row is damaged: %w", err))
		}
		if err := use(item); err != nil {
			return err
		}
	}

	return db.failed(rows.Err())
}

func (db *database) chunks(statement string, owner int64) spool.Chunks {
	return func(use func([]byte) error) error {
		return each(db, func(chunk *[]byte) []any { return []any{chunk} }, use, statement, owner)
	}
}

func insertChunks(tx *sql.Tx, table string, owner int64, chunks spool.Chunks) error {
	if chunks == nil {
		return nil
	}
	return chunks(func(chunk []byte) error {
		_, err := tx.Exec("INSERT INTO "+table+" VALUES (?, ?)", owner, chunk)
		return err
	})
}

// withAttached runs a transaction that also sees another file, under the name "other".
func (db *database) withAttached(path string, do func(*sql.Tx) error) error {
	ctx := context.Background()
	conn, err := db.Conn(ctx)
	if err != nil {
		return db.failed(err)
	}
	defer conn.Close()

	// The other file is never more than a temporary copy, so nothing in it need survive a crash.
	const attach = "ATTACH ? AS other; PRAGMA other.page_size = 1024; PRAGMA other.synchronous = off; PRAGMA other.journal_mode = off"
	_, err = conn.ExecContext(ctx, attach, path)
	defer func() { _, _ = conn.ExecContext(ctx, "DETACH other") }() // it fails only if it was never attached
	if err != nil {
		return db.failed(err)
	}

	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return db.failed(err)
	}
	return db.commitAfter(tx, do)
}
