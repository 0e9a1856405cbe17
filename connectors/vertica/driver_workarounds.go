package vertica

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/vertica/vertica-sql-go/logger"

	"stevedore/internal/sqltext"

	vertigo "github.com/vertica/vertica-sql-go"
)

// This file has the workarounds for faults of the driver, vertica-sql-go. Check each when the driver is upgraded.
// Two more are large enough for files of their own: casts.go, for the values that the driver would change,
// and cleartext.go, for the password that it would send with no TLS.

// silenceDriverLog keeps the driver from writing to standard output.
var silenceDriverLog = sync.OnceFunc(func() { logger.SetLogLevel(logger.NONE) })

var doubleTheQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `''`)

// noParameters stops the driver from taking ? and @ for parameters, even in a quoted name.
// It leaves alone any SQL that holds an e-mail address, and it strips this comment before it sends the statement.
const noParameters = "\n-- no@parameters.invalid"

// escapeForDriver keeps the driver from changing a statement. It would take \' for the end of an E'literal'.
func escapeForDriver(statement string) string {
	var escaped strings.Builder
	for token := range sqltext.Tokens(statement, dialect) {
		if token.Kind == sqltext.EscapedLiteral {
			token.Text = doubleTheQuotes.Replace(token.Text)
		}
		escaped.WriteString(token.Text)
	}
	return escaped.String() + noParameters
}

// queryThroughDriver runs a statement, and cannot be interrupted. configure may be nil.
func queryThroughDriver(conn driver.Conn, statement string, configure func(vertigo.VerticaContext) error) (rows driver.Rows, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the driver trusts the server's messages to be well formed
			err = fmt.Errorf("the driver failed: %v", cause)
		}
	}()

	// The driver never sees a cancel: it would write its request in the buffer that the statement is using.
	options := vertigo.NewVerticaContext(context.Background())
	_ = options.SetCopyInputStream(strings.NewReader("")) // the default is our standard input

	prepared, err := conn.Prepare(escapeForDriver(statement)) // on the client only, so there is nothing to close
	if err != nil {
		return nil, err
	}

	if configure != nil {
		if err := configure(options); err != nil {
			return nil, err
		}
	}

	return prepared.(driver.StmtQueryContext).QueryContext(options, nil)
}

// bufferOnDisk has the driver, which fetches a whole result before it returns a row, keep it in a temporary file.
func bufferOnDisk(options vertigo.VerticaContext) error {
	const rowsInMemory = 32
	return options.SetInMemoryResultRowLimit(rowsInMemory)
}

// checkAllRowsRead fails if a result ended early, since the driver takes an error in reading its file for the end of the rows.
// It counts the rows that it received only in a private field, which a result in memory lacks, and does not need.
func checkAllRowsRead(rows driver.Rows, given int64) error {
	store := reflect.ValueOf(rows).Elem().FieldByName("resultData")
	if !store.IsValid() {
		return nil
	}
	received := store.Elem().Elem().FieldByName("rowCount")
	if received.CanInt() && received.Int() != given {
		return spillError(fmt.Errorf("only %d of the %d rows that the server sent could be read back", given, received.Int()))
	}
	return nil
}

// lastNotice is all that the driver keeps of the server's notices. It must not be asked while a statement may be running.
func (c *conn) lastNotice() string {
	if c.closed {
		return ""
	}
	return c.driver.(interface{ LastNotice() string }).LastNotice()
}

// openWithin gives the driver's login, which cannot be interrupted, a time limit.
func openWithin(ctx context.Context, dsn string, limit time.Duration) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	type outcome struct {
		conn driver.Conn
		err  error
	}
	opened := make(chan outcome)
	go func() {
		conn, err := new(vertigo.Driver).Open(dsn)
		select {
		case opened <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case result := <-opened:
		return result.conn, result.err
	case <-ctx.Done():
		return nil, errNoAnswer(limit)
	}
}

// wholeBlocks fills each of the driver's blocks but the last. It never returns bytes with io.EOF, which the driver would drop.
type wholeBlocks struct{ io.Reader }

func (r wholeBlocks) Read(block []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, block)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}
