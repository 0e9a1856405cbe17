package vertica

import (
	"context"
	"errors"
	"io"
	"os"

	"stevedore/internal/message"
)

// feed carries encoded rows into one COPY.
type feed interface {
	write(ctx context.Context, rows []byte) error
	// end returns once the server has taken all the rows.
	end(ctx context.Context) error
	// abandon frees the feed. If a COPY is under way it ends the session, so that half a load can never commit.
	abandon()
}

// liveFeed holds the COPY open, and with it the session, while the rows are made.
type liveFeed struct {
	wire *wire
	pipe *io.PipeWriter
	done chan struct{}
	err  error // the COPY's, once it is done
}

var errCopyEnded = errors.New("the COPY ended before its input did")

func startCopy(w *wire, statement string) *liveFeed {
	input, pipe := io.Pipe()
	f := &liveFeed{wire: w, pipe: pipe, done: make(chan struct{})}
	go func() {
		defer close(f.done)
		f.err = w.copyFrom(statement, whileConnected{input, w.socket})
		input.CloseWithError(errCopyEnded)
	}()
	return f
}

func (f *liveFeed) write(ctx context.Context, rows []byte) error {
	defer f.wire.watch(ctx)()
	if _, err := f.pipe.Write(rows); err != nil {
		if <-f.done; f.err != nil {
			err = f.err
		}
		return f.wire.explain(ctx, err)
	}
	return nil
}

func (f *liveFeed) end(ctx context.Context) error {
	defer f.wire.watch(ctx)()
	_ = f.pipe.Close()
	<-f.done
	return f.wire.explain(ctx, f.err)
}

func (f *liveFeed) abandon() {
	select {
	case <-f.done:
	default:
		f.wire.hangUp()
		f.pipe.CloseWithError(errCopyEnded) // a clean end would look like success
		<-f.done
	}
}

// whileConnected fails as soon as a write to the server has.
type whileConnected struct {
	input  io.Reader
	socket *socket
}

func (r whileConnected) Read(into []byte) (int, error) {
	if r.socket.broken != nil {
		return 0, r.socket.broken
	}
	return r.input.Read(into)
}

// heldFeed keeps the rows in a file until the end, for a session that other nodes use meanwhile.
// A COPY for each batch would do too, but would leave the table in many small ROS containers.
type heldFeed struct {
	wire      *wire
	statement string
	file      *os.File
}

func holdCopy(w *wire, statement string) (*heldFeed, error) {
	file, err := os.CreateTemp("", "stevedore-copy-")
	if err != nil {
		return nil, notHeld(err)
	}
	_ = os.Remove(file.Name()) // so that it cannot outlive a killed process; Windows refuses, so abandon tries again
	return &heldFeed{wire: w, statement: statement, file: file}, nil
}

func notHeld(err error) error {
	if err == nil {
		return nil
	}
	return message.SpillFailed.Errorf("cannot keep rows in the temporary folder (set TMPDIR to use another): %w", err)
}

func (f *heldFeed) write(_ context.Context, rows []byte) error {
	_, err := f.file.Write(rows)
	return notHeld(err)
}

func (f *heldFeed) end(ctx context.Context) error {
	live := startCopy(f.wire, f.statement)
	defer live.abandon()
	block := make([]byte, 256<<10)
	for at := int64(0); ; at += int64(len(block)) {
		n, readErr := f.file.ReadAt(block, at)
		if err := live.write(ctx, block[:n]); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return live.end(ctx)
		} else if readErr != nil {
			return notHeld(readErr)
		}
	}
}

func (f *heldFeed) abandon() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}
