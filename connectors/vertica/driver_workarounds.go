package vertica

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	vertigo "github.com/vertica/vertica-sql-go"
)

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
	if received := store.Elem().Elem().FieldByName("rowCount"); received.CanInt() && received.Int() != given {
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
