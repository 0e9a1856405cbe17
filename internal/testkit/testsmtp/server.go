// Package testsmtp is a mail server on loopback, which keeps what it is sent.
package testsmtp

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testtls"
)

// Encryption is how a server offers TLS.
type Encryption int

// The ways.
const (
	NoTLS Encryption = iota
	StartTLS
	ImplicitTLS
)

// Options say what a server asks of its clients. The zero value takes any mail.
type Options struct {
	Encryption Encryption
	// User and Password, if set, are the one login, without which no mail is taken.
	User, Password string
	// Unknown are the addresses that it refuses, as sender or recipient.
	Unknown []string
	// MaxBytes, if set, is the size that it announces as its limit.
	MaxBytes int64
}

// Fault is what goes wrong with one mail.
type Fault int

// The faults. Only after CutBeforeReply has the mail been delivered.
const (
	noFault        Fault = iota
	CutAtRecipient       // the connection is closed before the mail itself is sent
	CutInData            // it is closed after the mail's first bytes
	CutBeforeReply       // it is closed after the mail's last
	Defer                // the reply is 451, try again later
	RefuseSize           // the reply is 552, too large
	Stall                // there is no reply to the recipient until the test ends
)

// Server is a running server.
type Server struct {
	// Address is its host and port.
	Address string
	// CAFile has the authority of its certificate, if it has TLS.
	CAFile string
	// Stalled gets a value when a mail meets the fault Stall.
	Stalled chan struct{}

	options Options
	t       testing.TB

	mu          sync.Mutex
	faults      []Fault
	received    []envelope
	connections int
}

// Start starts a server, which stops when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)

	s := &Server{Address: listener.Addr().String(), Stalled: make(chan struct{}, 1), options: options, t: t}
	server := smtp.NewServer(smtp.BackendFunc(s.newSession))
	server.AllowInsecureAuth = options.Encryption == NoTLS
	server.MaxMessageBytes = options.MaxBytes
	server.MaxLineLength = 1000 // as RFC 5321 has it
	server.ErrorLog = log.New(io.Discard, "", 0)

	if options.Encryption != NoTLS {
		issued := testtls.Issue(t)
		s.CAFile = issued.CAFile
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{issued.Certificate}}
	}
	if options.Encryption == ImplicitTLS {
		listener = tls.NewListener(listener, server.TLSConfig)
	}

	go func() { _ = server.Serve(listener) }() // it returns when the listener is closed
	t.Cleanup(func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have begun
	})
	return s
}

// URL is a connection to the server, with its login and its CA file.
func (s *Server) URL() string {
	address := url.URL{Scheme: "smtp", Host: s.Address}
	if s.options.Encryption == ImplicitTLS {
		address.Scheme = "smtps"
	}
	if s.options.User != "" {
		address.User = url.UserPassword(s.options.User, s.options.Password)
	}
	if s.CAFile != "" {
		address.RawQuery = url.Values{"ca_file": {s.CAFile}}.Encode()
	}
	return address.String()
}

// FailNext gives each of the next mails one of these faults.
func (s *Server) FailNext(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

func (s *Server) takeFault() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.faults) == 0 {
		return noFault
	}
	fault := s.faults[0]
	s.faults = s.faults[1:]
	return fault
}

// WasContacted tells whether any client has greeted it.
func (s *Server) WasContacted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.connections > 0
}

// Take returns the mails that were delivered since the last call, oldest first.
func (s *Server) Take() (mails []Mail) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, received := range s.received {
		decoded, err := decode(received)
		require.NoError(s.t, err)
		mails = append(mails, decoded)
	}
	s.received = nil
	return mails
}

// TakeOne is Take where there must be just one.
func (s *Server) TakeOne() Mail {
	s.t.Helper()
	mails := s.Take()
	require.Len(s.t, mails, 1)
	return mails[0]
}

// session is one client's connection.
type session struct {
	server     *Server
	conn       *smtp.Conn
	isLoggedIn bool
	fault      Fault
	envelope   envelope
}

func (s *Server) newSession(conn *smtp.Conn) (smtp.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections++
	return &session{server: s, conn: conn}, nil
}

var (
	errLoginNeeded = &smtp.SMTPError{Code: 530, EnhancedCode: smtp.EnhancedCode{5, 7, 0}, Message: "Authentication required"}
	errUnknown     = &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No such user"}
	errDeferred    = &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "Try again later"}
)

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s *session) Reset()                   { s.envelope = envelope{} }
func (s *session) Logout() error            { return nil }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		s.isLoggedIn = user == s.server.options.User && password == s.server.options.Password
		if !s.isLoggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if s.server.options.User != "" && !s.isLoggedIn {
		return errLoginNeeded
	}
	if slices.Contains(s.server.options.Unknown, from) {
		return errUnknown
	}

	s.fault = s.server.takeFault()
	s.envelope.from = from
	_, s.envelope.hadTLS = s.conn.TLSConnectionState()
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	switch {
	case s.fault == CutAtRecipient:
		return s.cut()
	case s.fault == Stall:
		s.server.Stalled <- struct{}{}
		<-s.server.t.Context().Done()
		return s.cut()
	case slices.Contains(s.server.options.Unknown, to):
		return errUnknown
	}

	s.envelope.to = append(s.envelope.to, to)
	return nil
}

func (s *session) Data(data io.Reader) (err error) {
	if s.fault == CutInData {
		_, _ = io.CopyN(io.Discard, data, 100) // the connection is cut either way
		return s.cut()
	}

	s.envelope.data, err = io.ReadAll(data)
	switch {
	case err != nil:
		return err
	case s.fault == Defer:
		return errDeferred
	case s.fault == RefuseSize:
		return smtp.ErrDataTooLarge
	}

	s.server.deliver(s.envelope)
	if s.fault == CutBeforeReply {
		return s.cut()
	}
	return nil
}

func (s *session) cut() error {
	_ = s.conn.Conn().Close() // the client is to see it fail
	return net.ErrClosed
}

func (s *Server) deliver(received envelope) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = append(s.received, received)
}
