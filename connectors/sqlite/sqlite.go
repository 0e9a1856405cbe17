// Package sqlite connects to SQLite files.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Driver returns the driver of sqlite:PATH URLs.
func Driver() connectors.Driver {
	return connectors.Driver{Kind: "sqlite", Title: "SQLite", Aliases: []string{"sqlite3"}, File: true, Open: open}
}

// session uses the driver directly: database/sql would add a pool and a lock to every call.
type session struct {
	path       string
	readOnly   bool
	rehearsal  bool
	hasMarker  bool // the marker file of TransactionID is attached
	conn       *sqlite3.SQLiteConn
	inMemory   bool // stands in for a file that does not exist, until a transaction creates it
	statements []driver.Stmt
	// temporaryTables are dropped after the commit.
	temporaryTables []string
	reportWait      func(text string) // may be nil
	keysAreOff      bool              // foreign keys, until the transaction ends

	reserved        int       // sessions, for a snapshot that it may export
	snapshot        *snapshot // nil unless it reads on one
	exportsSnapshot bool
}

var (
	_ connectors.Reader              = (*session)(nil)
	_ connectors.Browser             = (*session)(nil)
	_ connectors.CommitVerifier      = (*session)(nil)
	_ connectors.Snapshotter         = (*session)(nil)
	_ connectors.StructureReader     = (*session)(nil)
	_ connectors.TableDefiner        = (*session)(nil)
	_ connectors.ForeignKeySuspender = (*session)(nil)
	_ connectors.RowCopier           = (*session)(nil)
	_ connectors.Rehearser           = (*session)(nil)
)

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
	_, path, _ := strings.Cut(endpoint.URL, ":")
	s := &session{path: path, readOnly: endpoint.ReadOnly, rehearsal: endpoint.Rehearsal, reportWait: endpoint.OnWait}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return nil, errcode.FileNotFound.Errorf("the folder of the database %s does not exist; create it, or check the path", path)
	}
	_, err := os.Stat(path)
	if err := s.connect(ctx, errors.Is(err, fs.ErrNotExist)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) connect(ctx context.Context, inMemory bool) error {
	// query_only, unlike mode=ro, can still roll back the journal that a crash left.
	settings := url.Values{"_busy_timeout": {busyMilliseconds}, "_foreign_keys": {"1"}, "_sync": {"FULL"}, "_mutex": {"no"}}
	if s.readOnly {
		settings.Set("_query_only", "1")
	}

	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(s.path), RawQuery: settings.Encode()}
	if inMemory {
		address.Path = "" // a temporary database, which a rehearsal may fill past what memory holds
	}

	var conn driver.Conn
	err := s.retryWhileLocked(ctx, func() (err error) {
		conn, err = (&sqlite3.SQLiteDriver{ConnectHook: addFunctions}).Open(address.String())
		return err
	})
	if err != nil {
		return s.classify(ctx, err)
	}
	if s.conn != nil {
		_ = s.conn.Close()
	}

	s.conn = conn.(*sqlite3.SQLiteConn)
	s.inMemory = inMemory
	return nil
}

func addFunctions(conn *sqlite3.SQLiteConn) error {
	if err := conn.RegisterFunc(timeFunction, canonicalTime, true); err != nil {
		return err
	}
	return conn.RegisterFunc(reformatFunction, reformatTime, true)
}

func (*session) Dialect() connectors.Dialect {
	return connectors.Dialect{
		ColumnType: columnType, Literal: literal, FoldName: connectors.FoldASCII, TimeOrder: timeOrder, DecimalOrder: decimalOrder,
		MaxColumns: 2000, KeepsUnset: true,
		BacktickNames: true, BracketNames: true, CommentsEndAtLF: true,
	}
}

func (s *session) Begin(ctx context.Context) error {
	if s.inMemory && !s.readOnly && !s.rehearsal {
		if err := s.connect(ctx, false); err != nil {
			return err
		}
	}
	if s.readOnly {
		return s.run(ctx, "BEGIN")
	}
	return s.runWaiting(ctx, "BEGIN IMMEDIATE") // a lock taken later could fail without waiting
}

func (s *session) Commit(ctx context.Context) error {
	s.closeStatements()
	err := s.classify(ctx, s.retryWhileLocked(connectors.BeforeCommitContext(ctx), func() error {
		_, err := s.conn.ExecContext(ctx, "COMMIT", nil)
		return err
	}))
	if err != nil && !errcode.DatabaseLocked.Is(err) {
		return errcode.CommitFailed.Errorf("the commit was refused, so nothing was kept: %w", err)
	}
	if err != nil {
		return err
	}
	// The commit stands, whatever becomes of these.
	if s.hasMarker {
		_ = s.run(ctx, "DETACH "+markerSchema)
	}

	for _, table := range s.temporaryTables {
		_ = s.run(ctx, "DROP TABLE temp."+table)
	}

	s.hasMarker = false
	s.temporaryTables = nil
	if s.keysAreOff {
		s.keysAreOff = false
		_ = s.run(ctx, "PRAGMA foreign_keys = on") // it touches no file, so it cannot fail
	}

	return nil
}

func (s *session) Close() error {
	s.closeStatements()
	if s.snapshot == nil {
		return s.conn.Close()
	}
	if s.conn != nil {
		s.snapshot.release(s.conn, s.exportsSnapshot)
		s.conn = nil
	}
	return nil
}

func (s *session) closeStatements() {
	for _, statement := range s.statements {
		_ = statement.Close()
	}
	s.statements = nil
}

func (s *session) run(ctx context.Context, statements string) error {
	_, err := s.conn.ExecContext(ctx, statements, nil)
	return s.classify(ctx, err)
}

func (s *session) runWaiting(ctx context.Context, statement string) error {
	return s.classify(ctx, s.retryWhileLocked(ctx, func() error {
		_, err := s.conn.ExecContext(ctx, statement, nil)
		return err
	}))
}

func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	result := connectors.Result{First: record.Value{Null: true}}
	before, err := s.rows(ctx, "SELECT total_changes()")
	if err != nil {
		return result, err
	}

	err = s.each(ctx, statement, nil, func(values []driver.Value) error {
		result.Rows++
		if result.Rows == 1 {
			result.First = valueOf(values[0])
		}
		return nil
	})
	if err != nil || result.Rows > 0 {
		return result, err
	}

	// changes() is stale after a statement that changes no rows, such as CREATE.
	err = s.each(ctx, "SELECT changes() WHERE total_changes() > "+before[0][0], nil, func(values []driver.Value) error {
		result.Rows = values[0].(int64)
		return nil
	})
	return result, err
}

// TryExec uses a savepoint, since a constraint ON CONFLICT FAIL keeps the changes to earlier rows.
func (s *session) TryExec(ctx context.Context, statement string) (result connectors.Result, refusal, err error) {
	if _, err := s.Exec(ctx, "SAVEPOINT stevedore_try"); err != nil {
		return result, nil, err
	}

	result, err = s.Exec(ctx, statement)
	refusal = s.rowError(err)
	if refusal != nil {
		_, err = s.Exec(ctx, "ROLLBACK TO stevedore_try")
	}
	if err == nil {
		_, err = s.Exec(ctx, "RELEASE stevedore_try")
	}
	return result, refusal, err
}

// each runs one statement and passes on its rows as SQLite holds them.
func (s *session) each(ctx context.Context, query string, args []string, use func([]driver.Value) error) error {
	var useErr error
	err := s.retryWhileLocked(ctx, func() error { // a statement takes its locks before its first row
		return s.step(ctx, query, args, func(values []driver.Value) bool {
			useErr = use(values)
			return useErr == nil
		})
	})
	if useErr != nil {
		return useErr
	}
	return s.classify(ctx, err)
}

func (s *session) step(ctx context.Context, query string, args []string, use func([]driver.Value) (more bool)) error {
	statement, err := s.conn.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()

	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}

	rows, err := statement.(*sqlite3.SQLiteStmt).QueryContext(ctx, named)
	if err != nil {
		return err
	}
	defer rows.Close()

	// The driver turns values of DATE and BOOLEAN columns into Go's, and loses those that it cannot
	// parse, unless it sees no declared types.
	clear(rows.(*sqlite3.SQLiteRows).DeclTypes())
	values := make([]driver.Value, len(rows.Columns()))
	for ctx.Err() == nil {
		err := rows.Next(values)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !use(values) {
			return err
		}
	}

	return ctx.Err()
}

// rows returns a small result as text, with NULL as the empty text.
func (s *session) rows(ctx context.Context, query string, args ...string) (rows [][]string, err error) {
	err = s.each(ctx, query, args, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = valueOf(value).Text
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

func (s *session) classify(ctx context.Context, err error) error {
	failure, _ := errors.AsType[sqlite3.Error](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case failure.Code == sqlite3.ErrBusy, failure.Code == sqlite3.ErrLocked:
		return errcode.DatabaseLocked.Errorf("another program has locked %s (%s); close it, or run later",
			s.path, describeHolders(lockHolders(s.path)))
	case failure.Code == sqlite3.ErrNotADB, failure.Code == sqlite3.ErrCorrupt:
		return errcode.FileUnreadable.Errorf("%s is not a sound SQLite database: %w", s.path, err)
	case failure.Code == sqlite3.ErrCantOpen, failure.Code == sqlite3.ErrReadonly, failure.Code == sqlite3.ErrFull,
		failure.Code == sqlite3.ErrIoErr:
		return errcode.FileUnwritable.Errorf("%s: %w", s.path, err)
	case strings.HasPrefix(err.Error(), "no such table"):
		return errcode.TableNotFound.Errorf("%w", err)
	}

	return errcode.SQLFailed.Errorf("%w", err)
}

// Rehearse has everything run as it is: a rollback undoes all that SQLite can do.
func (s *session) Rehearse(unchecked func(what string)) connectors.Session {
	unchecked(filepath.Base(s.path) +
		": foreign keys that are deferred to the commit. Its triggers and all SQL did run, and were rolled back")
	return s
}
