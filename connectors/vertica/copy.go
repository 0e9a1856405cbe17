package vertica

import (
	"context"
	"errors"
	"io"

	vertigo "github.com/vertica/vertica-sql-go"
)

// activeCopy is a COPY FROM STDIN under way, which holds its session until it ends.
type activeCopy struct {
	conn *conn
	call *call
	pipe *io.PipeWriter
}

const copyBlockBytes = 128 << 10

var errCopyEnded = errors.New("the COPY ended before its input did")

func (c *conn) startCopy(statement string) (*activeCopy, error) {
	input, pipe := io.Pipe()
	running, err := c.start(statement, func(options vertigo.VerticaContext) error {
		return errors.Join(options.SetCopyInputStream(wholeBlocks{input}), options.SetCopyBlockSizeBytes(copyBlockBytes))
	})
	if err != nil {
		return nil, err
	}
	go func() {
		<-running.done
		input.CloseWithError(errCopyEnded)
	}()
	return &activeCopy{conn: c, call: running, pipe: pipe}, nil
}

// write does not notice a lost connection, since the driver discards the rest of the input then. end reports it.
func (c *activeCopy) write(ctx context.Context, rows []byte) error {
	defer context.AfterFunc(ctx, func() { c.pipe.CloseWithError(errCopyEnded) })()
	if _, err := c.pipe.Write(rows); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, err := c.conn.await(ctx, c.call); err != nil {
		return err
	}
	return c.conn.classify(errCopyEnded)
}

// end returns once the server has taken all the rows.
func (c *activeCopy) end(ctx context.Context) error {
	_ = c.pipe.Close()
	_, err := c.conn.await(ctx, c.call)
	return err
}

// abandon ends the session if the COPY is still under way, so that half a load can never commit.
func (c *activeCopy) abandon() {
	select {
	case <-c.call.done:
	default:
		c.pipe.CloseWithError(errCopyEnded) // a clean end would look like success
		c.conn.close()
	}
}
