package vertica

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"reflect"
	"slices"
	"sync"
	"time"

	vertigo "github.com/vertica/vertica-sql-go"
	"github.com/vertica/vertica-sql-go/msgs"
)

// farewell bounds the last words to a server that may no longer be listening.
const farewell = 5 * time.Second

// wire is a connection of the driver, which logs in and runs COPY. Other statements go over its socket in
// its own message types, because its query path holds a whole result in memory, turns NUMERIC into float64,
// splits and rewrites the SQL, and cannot be interrupted.
type wire struct {
	conn      driver.Conn
	node      string
	socket    *socket
	incoming  *bufio.Reader
	cancelKey msgs.FECancelMsg

	rolledBack bool // an error has undone the whole transaction, and not just its statement
}

// newWire is the one place that knows the driver's private fields. Every test that connects fails if an upgrade moves them.
func newWire(conn driver.Conn, node string) *wire {
	private := reflect.ValueOf(conn).Elem()
	driverSocket := (*net.Conn)(private.FieldByName("conn").Addr().UnsafePointer())
	watched := &socket{Conn: *driverSocket, outgoing: bufio.NewWriterSize(*driverSocket, 256<<10)}
	*driverSocket = watched
	return &wire{
		conn: conn, node: node, socket: watched, incoming: bufio.NewReaderSize(watched, 64<<10),
		cancelKey: msgs.FECancelMsg{PID: uint32(private.FieldByName("backendPID").Uint()), Key: uint32(private.FieldByName("cancelKey").Uint())},
	}
}

// socket gathers the driver's small writes until it waits for an answer. It also remembers
// a failed one, which the driver ignores until it has read the whole of a COPY's input.
type socket struct {
	net.Conn
	outgoing *bufio.Writer
	broken   error
}

func (s *socket) Write(data []byte) (n int, _ error) {
	n, s.broken = s.outgoing.Write(data)
	return n, s.broken
}

func (s *socket) Read(into []byte) (int, error) {
	s.broken = s.outgoing.Flush() // even then the server may have said why it left
	return s.Conn.Read(into)
}

func (s *socket) Close() error {
	_ = s.outgoing.Flush() // only a goodbye
	return s.Conn.Close()
}

// packet frames a message. Those that open a connection have no tag.
func packet(message msgs.FrontEndMsg) (out []byte) {
	body, tag := message.Flatten()
	if tag != 0 {
		out = append(out, tag)
	}
	return append(binary.BigEndian.AppendUint32(out, uint32(len(body)+4)), body...)
}

// hangUp stops the running statement and ends the session, so the server rolls back. Any goroutine may call it.
func (w *wire) hangUp() {
	if side, err := net.DialTimeout("tcp", w.socket.RemoteAddr().String(), time.Second); err == nil {
		_, _ = side.Write(packet(&w.cancelKey))
		_ = side.Close()
	}
	_ = w.socket.Conn.Close()
}

func (w *wire) close() error {
	if err := w.socket.SetDeadline(time.Now().Add(farewell)); errors.Is(err, net.ErrClosed) {
		return nil
	}
	return w.conn.Close()
}

// watch hangs up if ctx ends before the returned function is called.
func (w *wire) watch(ctx context.Context) (stop func()) {
	var hangingUp sync.WaitGroup
	hangingUp.Add(1)
	disarm := context.AfterFunc(ctx, func() {
		defer hangingUp.Done()
		w.hangUp()
	})
	return func() {
		if !disarm() {
			hangingUp.Wait()
		}
	}
}

// resultColumn describes one column of a result.
type resultColumn = *msgs.BERowDescColumnDef

// rowUser takes a row as the server spells it, with nil for NULL. The cells are valid until it returns.
type rowUser func(columns []resultColumn, cells [][]byte) error

// query runs one statement, and passes on each row as it arrives. If use fails it hangs up, since the rest may be endless.
func (w *wire) query(ctx context.Context, statement string, use rowUser) (columns []resultColumn, err error) {
	if err := cmp.Or(ctx.Err(), checkSendable(statement)); err != nil {
		return nil, err
	}
	defer w.watch(ctx)()
	if _, err := w.socket.Write(packet(&msgs.FEQueryMsg{Query: statement})); err != nil {
		return nil, w.explain(ctx, err)
	}
	var body []byte
	var cells [][]byte
	var refusal error
	for {
		var tag byte
		if tag, body, err = w.receive(body); err != nil {
			if isFatal(refusal) { // it says why the server hung up
				err = refusal
			}
			return nil, w.explain(ctx, err)
		}
		switch tag {
		case 'D':
			if cells = splitRow(cells[:0], body); use != nil {
				err = use(columns, cells)
			}
		case 'T':
			var description *msgs.BERowDescMsg
			if description, err = decode[*msgs.BERowDescMsg](tag, body); err == nil {
				columns = description.Columns
			}
		case 'E':
			var e *msgs.BEErrorMsg
			if e, err = decode[*msgs.BEErrorMsg](tag, body); err == nil {
				refusal = &vertigo.VError{Severity: e.Severity, SQLState: e.SQLState, ErrorCode: e.ErrorCode, Message: e.Message, Detail: e.Detail, Hint: e.Hint}
			}
		case 'G', 'F': // the server asks for STDIN, or for local files
			err = errLocalCopy
		case 'Z':
			return columns, w.explain(ctx, refusal)
		}
		if err != nil {
			w.hangUp()
			return nil, err
		}
	}
}

func (w *wire) receive(buffer []byte) (tag byte, body []byte, err error) {
	const headerSize = 5
	header, err := w.incoming.Peek(headerSize)
	if err != nil {
		return 0, nil, err
	}
	tag, size := header[0], int(int32(binary.BigEndian.Uint32(header[1:])))-4
	if size < 0 {
		return 0, nil, errors.New("the server sent a malformed message")
	}
	_, _ = w.incoming.Discard(headerSize)
	body = slices.Grow(buffer[:0], size)[:size]
	_, err = io.ReadFull(w.incoming, body)
	return tag, body, err
}

func decode[M msgs.BackEndMsg](tag byte, body []byte) (M, error) {
	decoded, err := msgs.CreateBackEndMsg(tag, body)
	typed, _ := decoded.(M)
	return typed, err
}

func splitRow(cells [][]byte, body msgs.BEDataRowMsg) [][]byte {
	row := body.Columns()
	for range row.NumCols {
		cells = append(cells, row.Chunk())
	}
	return cells
}

// copyFrom has the driver run a COPY FROM STDIN. Only hangUp or a failing input interrupts it.
func (w *wire) copyFrom(statement string, input io.Reader) error {
	// The driver takes ? and @ for parameters even in a quoted name, unless the SQL holds an e-mail address. It strips this comment.
	prepared, err := w.conn.Prepare(statement + "\n-- no@parameters.invalid")
	if err != nil {
		return err
	}
	defer prepared.Close()
	ctx := vertigo.NewVerticaContext(context.Background())
	if err := ctx.SetCopyInputStream(input); err != nil {
		return err
	}
	rows, err := prepared.(driver.StmtQueryContext).QueryContext(ctx, nil)
	if err != nil {
		return err
	}
	return rows.Close()
}
