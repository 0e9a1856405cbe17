package redshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlscan"
)

// transaction is what lies between Begin and Commit.
// The server gets BEGIN only with the first statement that is no mere read, because:
//   - a read would fix the snapshot, and a later LOCK would not show the keys that others have committed since;
//   - Serverless bills an open transaction, even while the rows are only being uploaded.
type transaction struct {
	isBegun      bool
	isOpen       bool // on the server
	hasSnapshot  bool // it has run more than LOCK
	hasChanges   bool // to rows
	isRolledBack bool // it was rolled back, so that its error rows become visible
	// named has the words of its statements other than queries, in lower case.
	named map[string]bool
}

// noteUse is for whatever fixes an open transaction's snapshot.
func (t *transaction) noteUse() { t.hasSnapshot = t.hasSnapshot || t.isOpen }

// noteLoad takes SQL that names the table.
func (t *transaction) noteLoad(sql string, dialect connectors.Dialect) {
	t.hasChanges = true
	t.hasSnapshot = true
	t.noteNames(sql, dialect)
}

func (s *session) Begin(context.Context) error {
	s.tx = transaction{isBegun: true}
	return nil
}

// open sends BEGIN if it is due.
func (s *session) open(ctx context.Context) error {
	if !s.tx.isBegun || s.tx.isOpen {
		return nil
	}

	err := s.Conn.Begin(ctx)
	if errcode.ConnectionLost.Is(err) && !s.hasState { // Serverless ends a session that has been idle for an hour
		_ = s.Close()
		if err := s.logIn(ctx); err != nil {
			return err
		}
		err = s.Conn.Begin(ctx)
	}

	s.tx.isOpen = err == nil
	return err
}

func (s *session) Commit(ctx context.Context) error {
	ended := s.tx
	s.tx = transaction{}
	switch {
	case ended.isRolledBack:
		return errcode.CommitFailed.Errorf("a COPY failed, so the transaction was rolled back")
	case !ended.isOpen:
		return nil
	}
	return s.Conn.Commit(ctx)
}

// rollBack rolls back at once, which frees the table's lock and shows any error rows that wait for the transaction's end.
func (s *session) rollBack(ctx context.Context) error {
	s.tx.isRolledBack = true
	return s.Run(ctx, "ROLLBACK; BEGIN")
}

var changingWords = []string{"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}

func changesRows(statement sqlscan.Statement) bool {
	if statement.Verb == "WITH" {
		return slices.ContainsFunc(changingWords, statement.Has)
	}
	return slices.Contains(changingWords, statement.Verb)
}

// Exec guards the transaction against TRUNCATE, which commits it.
func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	scanned := sqlscan.Scan(statement, s.Dialect())
	truncates := scanned.Verb == "TRUNCATE"
	if truncates && s.tx.isBegun && s.tx.hasChanges {
		return connectors.Result{},
			errcode.SQLFailed.Errorf("on Redshift, TRUNCATE would commit the rows that were loaded, changed or deleted so far; " +
				"use DELETE, truncate first or in another stage, or turn on Execute SQL's autocommit")
	}

	if err := s.open(ctx); err != nil {
		return connectors.Result{}, err
	}

	lockedLate := s.tx.lateLock(statement, s.Dialect())
	s.noteStatement(statement, scanned)
	if lockedLate != "" {
		return connectors.Result{First: record.Value{Null: true}}, s.lockLate(ctx, lockedLate)
	}

	s.notices = nil
	s.executing = true
	result, err := s.Conn.Exec(ctx, statement)
	s.executing = false
	switch {
	case err != nil:
		err = withAdvice(err)
	case scanned.Verb == "COPY":
		result.Rows, err = s.rowsMoved(ctx, loadedCount, "pg_last_copy_count()")
	case !s.InTransaction():
		s.tx = transaction{isBegun: s.tx.isBegun, isRolledBack: s.tx.isRolledBack}
	case truncates && s.tx.isOpen: // the server has begun another, which is still empty
		s.tx = transaction{isBegun: true, isRolledBack: s.tx.isRolledBack}
		err = s.Run(ctx, "COMMIT")
	}

	return result, err
}

func (s *session) noteStatement(statement string, scanned sqlscan.Statement) {
	switch {
	case changesRows(scanned):
		s.tx.hasChanges = true
	case scanned.Verb != "TRUNCATE" && scanned.Verb != "LOCK":
		s.hasState = true
	}

	if scanned.Verb != "LOCK" {
		s.tx.noteUse()
	}
	if scanned.Verb != "SELECT" || scanned.Has("INTO") {
		s.tx.noteNames(statement, s.Dialect())
	}
}

// withAdvice adds what to do to the refusals whose own words do not say.
func withAdvice(err error) error {
	text := err.Error()
	switch {
	case strings.Contains(text, "inside a transaction block"), strings.Contains(text, "in an atomic context"):
		return fmt.Errorf("%w; run it in an Execute SQL with autocommit on", err)
	case strings.Contains(text, "SUPER column is not supported"):
		return fmt.Errorf("%w Convert the JSON to text in a Mapper", err)
	}
	return err
}
