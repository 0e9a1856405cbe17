package vertica

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	vertigo "github.com/vertica/vertica-sql-go"

	"stevedore/connectors/cleartext"
)

// closeTimeout bounds the wait for a server that may no longer be listening.
const closeTimeout = 2 * time.Second

// conn is a connection of the driver. Each statement runs in a goroutine that can be
// left behind, because the driver has no timeouts and its socket cannot be closed under it.
type conn struct {
	driver     driver.Conn
	node       string
	exposure   cleartext.Exposure
	interrupt  func() // if set, has the server end the session
	last       *call
	closed     bool
	rolledBack bool // an error has undone the whole transaction, and not just its statement
}

// call is a statement that the driver is running. Its rows and error are set once it is done.
type call struct {
	done chan struct{}
	rows driver.Rows
	err  error
}

// start hands a statement to the driver, with any options that it needs.
func (c *conn) start(statement string, configure func(vertigo.VerticaContext) error) (*call, error) {
	if c.closed {
		return nil, c.classify(errors.New("the session has ended"))
	}
	if err := c.exposure.CheckStatement(statement); err != nil {
		return nil, err
	}
	if err := checkSendable(statement); err != nil {
		return nil, err
	}

	running := &call{done: make(chan struct{})}
	c.last = running
	go func() {
		defer close(running.done)
		running.rows, running.err = queryThroughDriver(c.driver, statement, configure)
	}()
	return running, nil
}

// await returns a call's rows, which the caller must close. If ctx ends first, so does the session.
func (c *conn) await(ctx context.Context, running *call) (driver.Rows, error) {
	select {
	case <-running.done:
		return running.rows, c.classify(running.err)
	case <-ctx.Done():
		c.close()
		return nil, ctx.Err()
	}
}

// close cancels any running statement and ends the session, so the server rolls back.
func (c *conn) close() {
	if c.closed {
		return
	}

	c.closed = true
	ended := make(chan struct{})
	last := c.last
	go func() {
		defer close(ended)
		if last != nil {
			select {
			case <-last.done:
			case <-time.After(closeTimeout / 20): // a COPY whose input has failed usually ends by itself
				if c.interrupt != nil {
					c.interrupt()
				}
			}
			<-last.done
			if last.rows != nil {
				_ = last.rows.Close() // nobody may have claimed them, and a second Close is harmless
			}
		}

		_ = c.driver.Close()
	}()
	select {
	case <-ended:
	case <-time.After(closeTimeout):
	}
}

// query runs one statement, and passes each row to use as text, with nil for NULL. The cells are valid until use returns.
func (c *conn) query(
	ctx context.Context, statement string, configure func(vertigo.VerticaContext) error, use rowUser,
) ([]resultColumn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	running, err := c.start(statement, configure)
	if err != nil {
		return nil, err
	}

	rows, err := c.await(ctx, running)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	columns := columnsOf(rows)
	if use == nil {
		return columns, nil
	}

	values := make([]driver.Value, len(columns))
	cells := make([][]byte, len(columns))
	text := make([]byte, 0, 1<<10)
	for given := int64(0); ; given++ {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}

		err := rows.Next(values)
		if errors.Is(err, io.EOF) {
			return columns, checkAllRowsRead(rows, given)
		}
		if err != nil {
			return nil, err
		}

		text = text[:0]
		for i, value := range values {
			cells[i] = nil
			if value != nil {
				start := len(text)
				text = appendValue(text, value)
				cells[i] = text[start:]
			}
		}

		if err := use(cells); err != nil {
			return nil, err
		}
	}
}

type rowUser func(cells [][]byte) error

func (c *conn) run(ctx context.Context, statement string) error {
	_, err := c.query(ctx, statement, nil, nil)
	return err
}

// rows returns a small result, with NULL as the empty text.
func (c *conn) rows(ctx context.Context, query string) (rows [][]string, err error) {
	_, err = c.query(ctx, query, nil, func(cells [][]byte) error {
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = string(cell)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// value returns the answer to a query that has one.
func (c *conn) value(ctx context.Context, query string) (string, error) {
	rows, err := c.rows(ctx, query)
	return strings.Join(slices.Concat(rows...), " "), err
}
