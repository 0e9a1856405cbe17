package oracle

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors/cleartext"
)

// client runs statements and queries. It uses the driver directly: database/sql would drop the row count of a
// batch with errors, and would take the :new of a trigger's text for a bind.
type client struct {
	conn     driver.Conn
	exposure cleartext.Exposure
}

// statement is what godror's prepared statements can do.
type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
}

func (c *client) prepare(ctx context.Context, text string, options ...godror.Option) (statement, error) {
	if err := c.exposure.CheckStatement(text); err != nil {
		return nil, err
	}
	prepared, err := c.conn.(driver.ConnPrepareContext).PrepareContext(ctx, text)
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
	return detached, func() {
		stop()
		cancel()
	}
}

// breakAtCancel interrupts the server if ctx ends before stop is called.
// The driver does that for an execution, but not for a fetch.
func (c *client) breakAtCancel(ctx context.Context) (stop func()) {
	broken := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(broken)
		_ = c.conn.(interface{ Break() error }).Break() // failing that, the fetch ends by itself
	})
	return func() {
		if !prevent() {
			<-broken
		}
	}
}

// execute returns a warning, if an option asks for it, as the driver gives it.
func (c *client) execute(ctx context.Context, text string, options ...godror.Option) (int64, error) {
	stmt, err := c.prepare(ctx, text, options...)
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

func (c *client) run(ctx context.Context, text string) error {
	_, err := c.execute(ctx, text)
	return err
}
