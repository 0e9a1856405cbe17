package oracle

import (
	"context"
	"database/sql/driver"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlscan"
)

// session adds a transaction to a client.
type session struct {
	*client
	*catalog
	onNotice func(text string) // may be nil
	tx       driver.Tx         // nil outside a transaction, where the driver commits each statement
	// suspended are the tables whose foreign keys this transaction has deferred.
	suspended []connectors.TableName
}

var (
	_ connectors.Reader      = (*session)(nil)
	_ connectors.Browser     = (*session)(nil)
	_ connectors.BatchWriter = (*session)(nil)
)

func (s *session) Exec(ctx context.Context, text string) (result connectors.Result, err error) {
	result.First = record.Value{Null: true}
	switch verb := sqlscan.Scan(text, dialect).Verb; verb {
	case "SELECT", "WITH", "(":
		return s.firstValue(ctx, text)
	case "CREATE", "ALTER":
		result.Rows, err = s.define(ctx, text, verb)
	default:
		result.Rows, err = s.execute(ctx, text)
	}
	return result, err
}

// TryExec needs no savepoint, since the server undoes a statement that fails.
func (s *session) TryExec(ctx context.Context, statement string) (result connectors.Result, refusal, err error) {
	result, err = s.Exec(ctx, statement)
	if err == nil {
		return result, nil, nil
	}
	if refusal := rowError(err); refusal != nil {
		return result, refusal, nil
	}
	return result, nil, err
}

// define runs DDL, and passes on its warning.
// The driver gives a warning only in place of a count of rows, so other statements do not ask.
func (s *session) define(ctx context.Context, text, verb string) (int64, error) {
	rows, err := s.execute(ctx, text, godror.WarningAsError())
	warning, ok := godror.AsOraErr(err)
	if !ok || !warning.IsWarning() {
		return rows, err
	}
	if verb == "CREATE" && warning.Code() == compilationFailed { // the program is created, but cannot run
		return 0, errcode.SQLFailed.Errorf("%s", describe(warning))
	}
	if s.onNotice != nil {
		s.onNotice(describe(warning))
	}
	return 0, nil
}

func (s *session) Begin(ctx context.Context) (err error) {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.tx, err = s.conn.(driver.ConnBeginTx).BeginTx(context.WithoutCancel(ctx), driver.TxOptions{})
	return classify(ctx, err)
}

// Commit tells a refusal, after which nothing was kept, from a lost reply, after which nobody knows.
func (s *session) Commit(ctx context.Context) error {
	tx := s.tx
	s.tx = nil
	s.suspended = nil
	err := tx.Commit()
	if err == nil {
		return nil
	}
	if leavesCommitUnknown(err) {
		return errcode.CommitUnknown.Errorf("the reply to COMMIT was lost; look in the table before you run again: %s", describe(err))
	}

	// Not every refusal ends the transaction. If this fails too, the connection is lost, which ends it.
	_ = s.run(context.WithoutCancel(ctx), "ROLLBACK")
	if codeOf(err) == cannotSerialize {
		return errcode.Deadlock.Errorf("%s", describe(err))
	}

	return errcode.CommitFailed.Errorf("the commit was refused, so nothing was kept: %s", describe(err))
}

func (s *session) rollBack() error {
	if s.tx == nil {
		return nil
	}
	tx := s.tx
	s.tx = nil
	return tx.Rollback()
}

func (s *session) Close() error {
	_ = s.rollBack() // the server rolls back a connection that is lost
	return s.conn.Close()
}
