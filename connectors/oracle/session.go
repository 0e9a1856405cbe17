package oracle

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlscan"
)

// session uses the driver directly: database/sql would drop the row count of a
// batch with errors, and would take the :new of a trigger's text for a bind.
type session struct {
	conn     driver.Conn
	exposure cleartext.Exposure
	onNotice func(text string) // may be nil
	tx       driver.Tx         // nil outside a transaction, where the driver commits each statement
	charset  *charset          // nil until a table is described
}

// statement is what godror's prepared statements can do.
type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
}

func (s *session) prepare(ctx context.Context, text string, options ...godror.Option) (statement, error) {
	if err := s.exposure.CheckStatement(text); err != nil {
		return nil, err
	}
	prepared, err := s.conn.(driver.ConnPrepareContext).PrepareContext(ctx, text)
	if err != nil {
		return nil, classify(ctx, err)
	}
	stmt := prepared.(statement)
	for _, option := range options {
		_ = stmt.CheckNamedValue(&driver.NamedValue{Value: option}) // takes it, and answers that it is no argument
	}
	return stmt, nil
}

// bindingGrace is how long a cancelled call that has arguments may go on. The
// driver frees its buffers at a cancel, even while it is still filling them.
const bindingGrace = 2 * time.Second

// driverContext returns a context that ends a grace period after ctx. It has no
// deadline, which the driver would leave on the connection as a call timeout.
func driverContext(ctx context.Context, grace time.Duration) (context.Context, func()) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return detached, func() { stop(); cancel() }
}

// breakAtCancel interrupts the server if ctx ends before stop is called. The driver does that for an execution, but not for a fetch.
func (s *session) breakAtCancel(ctx context.Context) (stop func()) {
	broken := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(broken)
		_ = s.conn.(interface{ Break() error }).Break() // failing that, the fetch ends by itself
	})
	return func() {
		if !prevent() {
			<-broken
		}
	}
}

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

// define runs DDL, and passes on its warning. The driver gives a warning only in place of a count of rows, so other statements do not ask.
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

// execute returns a warning, if an option asks for it, as the driver gives it.
func (s *session) execute(ctx context.Context, text string, options ...godror.Option) (int64, error) {
	stmt, err := s.prepare(ctx, text, options...)
	if err != nil {
		return 0, err
	}
	defer stmt.Close()
	call, done := driverContext(ctx, 0)
	defer done()
	result, err := stmt.ExecContext(call, nil)
	if warning, ok := godror.AsOraErr(err); ok && warning.IsWarning() {
		return 0, warning
	}
	if err != nil || result == nil {
		return 0, classify(ctx, err)
	}
	return result.RowsAffected()
}

func (s *session) run(ctx context.Context, text string) error {
	_, err := s.execute(ctx, text)
	return err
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
