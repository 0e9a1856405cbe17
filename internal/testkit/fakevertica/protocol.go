package fakevertica

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

var wire = binary.BigEndian

// session is one client's connection.
type session struct {
	server *Server
	id     int
	socket net.Conn
	in     *bufio.Reader
	out    *bufio.Writer

	ctx    context.Context
	cancel context.CancelFunc

	db                 *pgconn.PgConn
	user               string
	autocommit         bool
	accepted, rejected int // by the last COPY
}

func newSession(server *Server, socket net.Conn) *session {
	s := &session{server: server, socket: socket, in: bufio.NewReader(socket), out: bufio.NewWriter(socket)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// end stops the running statement and hangs up. Any goroutine may call it.
func (s *session) end() {
	s.cancel()
	_ = s.socket.Close()
}

// refusal is an error that goes to the client.
type refusal struct{ severity, state, text string }

func (r *refusal) Error() string { return r.text }

func refuse(state, format string, args ...any) error {
	return &refusal{"ERROR", state, fmt.Sprintf(format, args...)}
}

func (s *session) serve() {
	defer s.socket.Close()
	defer s.cancel()
	err := s.logIn()
	if s.db != nil {
		defer s.db.Close(context.Background()) // which rolls back
	}

	for err == nil {
		s.send('Z', []byte{s.db.TxStatus()})
		var statement string
		statement, err = s.nextStatement()
		if err != nil {
			break
		}

		s.server.locked(func() { s.server.statements = append(s.server.statements, statement) })
		if s.server.OnStatement != nil {
			s.server.OnStatement(statement)
		}

		err = s.execute(statement)
		if last := s.server.HangsUpAfter; last != "" && strings.HasPrefix(statement, last) {
			return
		}

		if r, ok := errors.AsType[*refusal](err); ok {
			s.sendRefusal(r)
			err = nil
		}
	}

	if r, ok := errors.AsType[*refusal](err); ok {
		s.sendRefusal(r)
		_ = s.out.Flush()
	}
}

func (s *session) nextStatement() (string, error) {
	for {
		switch tag, body, err := s.receive(); {
		case err != nil:
			return "", err
		case tag == 'Q':
			return string(bytes.TrimSuffix(body, []byte{0})), nil
		case tag == 'X':
			return "", io.EOF
		case tag != 'H': // the driver flushes after a COPY
			return "", &refusal{"FATAL", "08P01", fmt.Sprintf("Unexpected message type %q", tag)}
		}
	}
}

func (s *session) logIn() error {
	const tlsRequest, balanceRequest = 80877103, 80936960
	for secure := false; ; {
		body, err := s.receiveBody()
		if err != nil {
			return err
		}

		switch code := wire.Uint32(body); {
		case code == tlsRequest && s.server.TLS != nil:
			_, _ = s.socket.Write([]byte("S"))
			config := &tls.Config{Certificates: []tls.Certificate{*s.server.TLS}}
			if s.server.OldTLS {
				config.MinVersion = tls.VersionTLS10
				config.MaxVersion = tls.VersionTLS10
			}
			encrypted := tls.Server(s.socket, config)
			s.in = bufio.NewReader(encrypted)
			s.out = bufio.NewWriter(encrypted)
			secure = true
		case code == balanceRequest && s.server.Balances:
			own := s.socket.LocalAddr().(*net.TCPAddr)
			s.send('Y', append(wire.AppendUint32(nil, uint32(own.Port)), own.IP.String()+"\x00"...))
			_ = s.out.Flush()
		case code == tlsRequest, code == balanceRequest:
			_, _ = s.socket.Write([]byte("N"))
		case s.server.TLS != nil && !secure:
			return &refusal{"FATAL", "28000", "SSL is required"}
		default:
			return s.authenticate(string(body), secure)
		}
	}
}

func (s *session) authenticate(startup string, secure bool) error {
	setting := func(name string) string {
		_, rest, _ := strings.Cut(startup, "\x00"+name+"\x00")
		value, _, _ := strings.Cut(rest, "\x00")
		return value
	}
	const askCleartext, askMD5, welcome, salt = 3, 5, 0, "salt"
	s.user = setting("user")
	s.autocommit = setting("autocommit") == "on"
	if setting("database") == "closed" {
		return &refusal{"FATAL", "3D000", "Database is closed"}
	}

	if s.server.MD5 {
		s.send('R', append(wire.AppendUint32(nil, askMD5), salt...))
	} else {
		s.send('R', wire.AppendUint32(nil, askCleartext))
	}

	_, given, err := s.receive()
	if err != nil {
		return err
	}

	var password string
	s.server.locked(func() {
		password = s.server.passwords[s.user]
		if !secure && !s.server.MD5 {
			s.server.inClear++
		}
	})
	if s.server.MD5 && password != "" {
		password = fmt.Sprintf("md5%x", md5.Sum(fmt.Appendf(nil, "%x%s", md5.Sum([]byte(password+s.user)), salt)))
	}
	if password == "" || string(given) != password+"\x00" {
		return &refusal{"FATAL", "28000", "Invalid username or password"}
	}

	if s.server.LoginRequest != 0 {
		s.send('R', wire.AppendUint32(nil, s.server.LoginRequest))
		return cmp.Or(s.out.Flush(), io.EOF)
	}

	if err := s.connectToPostgres(); err != nil {
		return err
	}

	s.send('R', wire.AppendUint32(nil, welcome))
	s.send('K', wire.AppendUint32(wire.AppendUint32(nil, uint32(s.id)), 0))
	if s.user != "dbadmin" {
		return s.run("SET ROLE " + s.user)
	}

	return nil
}

func (s *session) connectToPostgres() error {
	config, err := pgconn.ParseConfig(s.server.postgres)
	if err != nil {
		return err
	}
	config.RuntimeParams["extra_float_digits"] = "0" // Vertica prints a float with 15 digits
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.Severity == "NOTICE" { // the warnings are about the fake's own BEGIN and COMMIT
			s.send('N', []byte("SNOTICE\x00M"+notice.Message+"\x00\x00"))
		}
	}
	s.db, err = pgconn.ConnectConfig(s.ctx, config)
	return err
}

func (s *session) receive() (tag byte, body []byte, err error) {
	if err := s.out.Flush(); err != nil {
		return 0, nil, err
	}
	tag, err = s.in.ReadByte()
	if err != nil {
		return 0, nil, err
	}
	body, err = s.receiveBody()
	return tag, body, err
}

func (s *session) receiveBody() ([]byte, error) {
	var size uint32
	if err := binary.Read(s.in, wire, &size); err != nil {
		return nil, err
	}
	body := make([]byte, size-4)
	_, err := io.ReadFull(s.in, body)
	return body, err
}

// send leaves a failure for the next receive to find.
func (s *session) send(tag byte, body []byte) {
	_, _ = s.out.Write(append(wire.AppendUint32([]byte{tag}, uint32(len(body)+4)), body...))
}

func (s *session) sendRefusal(r *refusal) {
	s.send('E', []byte("S"+r.severity+"\x00C"+r.state+"\x00V0\x00M"+r.text+"\x00\x00"))
}

// heading is a column of a result, with Vertica's number for its type.
type heading struct {
	name     string
	oid      uint32
	modifier int32
}

func (s *session) sendHeadings(headings ...heading) {
	body := wire.AppendUint32(wire.AppendUint16(nil, uint16(len(headings))), 0)
	for _, h := range headings {
		const noTable, sizeAndFlags = 8 + 2 + 1, 3 * 2
		body = append(append(body, h.name+"\x00"...), make([]byte, noTable)...)
		body = append(wire.AppendUint32(body, h.oid), make([]byte, sizeAndFlags)...)
		body = wire.AppendUint16(wire.AppendUint32(body, uint32(h.modifier)), 0)
	}
	s.send('T', body)
}

func (s *session) sendRow(cells ...[]byte) {
	body := wire.AppendUint16(nil, uint16(len(cells)))
	for _, cell := range cells {
		size := int32(len(cell))
		if cell == nil {
			size = -1
		}
		body = append(wire.AppendUint32(body, uint32(size)), cell...)
	}
	s.send('D', body)
}
