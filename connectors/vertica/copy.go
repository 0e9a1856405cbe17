package vertica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	vertigo "github.com/vertica/vertica-sql-go"
	"github.com/vertica/vertica-sql-go/logger"
)

// activeCopy is a COPY FROM STDIN under way, which holds its session until it ends.
type activeCopy struct {
	conn *conn
	call *call
	pipe *io.PipeWriter
}

var errCopyEnded = errors.New("the COPY ended before its input did")

func (c *conn) startCopy(statement string) (*activeCopy, error) {
	input, pipe := io.Pipe()
	size := copyBlockBytes + int(copies.Add(1)%(copyBlockBytes/4))
	running, err := c.start(statement, func(options vertigo.VerticaContext) error {
		return errors.Join(options.SetCopyInputStream(wholeBlocks{input}), options.SetCopyBlockSizeBytes(size))
	})
	if err != nil {
		return nil, err
	}
	inputs.Store(size, pipe)
	go func() {
		<-running.done
		inputs.Delete(size)
		input.CloseWithError(errCopyEnded)
	}()
	return &activeCopy{conn: c, call: running, pipe: pipe}, nil
}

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

// When a connection drops, the driver reads on to the end of the COPY's input, and tells only its log. That has the
// size of the failed block but not the connection, so each COPY has a size of its own. This only ends a lost load sooner.
const copyBlockBytes = 128 << 10

var (
	copies atomic.Uint32
	inputs sync.Map // from block size to *io.PipeWriter
)

// takeOverTheLog also keeps the driver from writing to standard output.
var takeOverTheLog = sync.OnceFunc(func() {
	logger.SetLogger(driverLog{})
	logger.SetLogLevel(logger.ERROR)
})

type driverLog struct{}

func (driverLog) Close() {}

func (driverLog) Write(_, _, text string) {
	var size int
	_, _ = fmt.Sscanf(text, "-> FAILED SENDING LoadData: %d", &size)
	if pipe, found := inputs.Load(size); found {
		pipe.(*io.PipeWriter).CloseWithError(errCopyEnded)
	}
}
