package oracle

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/internal/cleartext"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/sqltext"
)

// session uses the driver directly: database/sql would drop the row count of a
// batch with errors, and would take the :new of a trigger's text for a bind.
type session struct {
	conn       driver.Conn
	exposure   cleartext.Exposure
	tx         driver.Tx   // nil outside a transaction, where the driver commits each statement
	statements []statement // that loaders keep prepared until the transaction ends
	charset    *charset    // nil until a table is described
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
		return nil, explain(ctx, err)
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

// forDriver returns a context that ends a grace period after ctx. It has no
// deadline, which the driver would leave on the connection as a call timeout.
func forDriver(ctx context.Context, grace time.Duration) (context.Context, func()) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return detached, func() { stop(); cancel() }
}

func (s *session) Exec(ctx context.Context, text string) (result connectors.Result, err error) {
	result.First = record.Value{Null: true}
	switch words := append(sqltext.Words(text, dialect), ""); words[0] {
	case "SELECT", "WITH", "(":
		return s.firstValue(ctx, text)
	case "CREATE": // PL/SQL that does not compile is created all the same, with only a warning
		result.Rows, err = s.execute(ctx, text, godror.WarningAsError())
	default:
		result.Rows, err = s.execute(ctx, text)
	}
	return result, err
}

func (s *session) execute(ctx context.Context, text string, options ...godror.Option) (int64, error) {
	stmt, err := s.prepare(ctx, text, options...)
	if err != nil {
		return 0, err
	}
	defer stmt.Close()
	call, done := forDriver(ctx, 0)
	defer done()
	result, err := stmt.ExecContext(call, nil)
	if warning, ok := godror.AsOraErr(err); ok && warning.IsWarning() && warning.Code() != compilationFailed {
		return 0, nil
	}
	if err != nil || result == nil {
		return 0, explain(ctx, err)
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
	return explain(ctx, err)
}

func (s *session) Commit(context.Context) error {
	defer s.closeStatements()
	return s.commit()
}

// commit tells a refusal, after which nothing was kept, from a lost reply, after which nobody knows.
func (s *session) commit() error {
	tx := s.tx
	s.tx = nil
	err := tx.Commit()
	switch code := codeOf(err); {
	case err == nil:
		return nil
	case code == cannotSerialize:
		return message.Deadlock.Errorf("%s", describe(err))
	case code == transactionRolledBack:
		return message.CommitFailed.Errorf("the commit was refused, so nothing was kept: %s", describe(err))
	}
	return message.CommitUnknown.Errorf("the reply to COMMIT was lost; look in the table before you run again: %s", describe(err))
}

func (s *session) rollBack() error {
	if s.tx == nil {
		return nil
	}
	tx := s.tx
	s.tx = nil
	return tx.Rollback()
}

func (s *session) closeStatements() {
	for _, stmt := range s.statements {
		_ = stmt.Close() // it only frees memory
	}
	s.statements = nil
}

// Close frees the statements first, since each keeps the connection open.
func (s *session) Close() error {
	_ = s.rollBack() // the server rolls back a connection that is lost
	s.closeStatements()
	return s.conn.Close()
}
