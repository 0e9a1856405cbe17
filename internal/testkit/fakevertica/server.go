// Package fakevertica imitates a Vertica server, for tests only. It speaks Vertica's wire protocol,
// decodes COPY with code of its own, and keeps its tables in PostgreSQL. It is built from Vertica's
// manual, so it proves our side of the protocol and not what Vertica's parser does.
package fakevertica

import (
	"cmp"
	"crypto/tls"
	_ "embed"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testpg"
)

// Password is that of the user dbadmin. It has the characters that a URL must escape.
const Password = "s3cret/@:?"

// Options say how a fake differs from a healthy, recent server.
type Options struct {
	Version  string           // such as "9.2.1-0"
	TLS      *tls.Certificate // with one, the server insists on TLS
	MD5      bool             // it asks for a digest of the password, and not for the password itself
	Balances bool             // it answers a request for load balancing with its own address
	Discard  bool             // COPY counts its rows, and neither checks nor keeps them
	// OldTLS makes it offer only a version of TLS that Go no longer does.
	OldTLS bool
	// LoginRequest, if set, is the code with which it answers the right password, in place of a welcome.
	LoginRequest uint32
	// InexactPower makes POWER err in the last digits, as the manual does not rule out.
	InexactPower bool
	// LosesRow makes COPY drop its first row, and count it as neither accepted nor rejected.
	LosesRow bool
	// HangsUpAfter is the start of a statement that the server runs and then does not answer.
	HangsUpAfter string
	// DeadlocksAt is the start of a statement that fails, and takes its whole transaction with it.
	DeadlocksAt string
	// OnStatement, if set, is called before each statement runs.
	OnStatement func(statement string)
}

// Server is a running fake.
type Server struct {
	Options
	Address string // host:port

	postgres string
	running  sync.WaitGroup

	mu         sync.Mutex
	sessions   []*session
	passwords  map[string]string
	spellings  map[string]string // names ignore case but keep it, so PostgreSQL gets them folded
	statements []string
	inClear    int // the passwords that came with neither TLS nor a digest
}

//go:embed catalog.sql
var catalog string

// URL returns the real server in STEVEDORE_TEST_VERTICA if that is set, and otherwise a new fake.
func URL(t testing.TB) string {
	if live := os.Getenv("STEVEDORE_TEST_VERTICA"); live != "" {
		return live
	}
	return Start(t, Options{}).URL()
}

// Start starts a fake with an empty database, which stops when the test ends.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	options.Version = cmp.Or(options.Version, "24.1.0-0")
	s := &Server{
		Options: options, postgres: testpg.URL(t), passwords: map[string]string{"dbadmin": Password}, spellings: map[string]string{},
	}
	_, err := testpg.Connect(t, s.postgres).Exec(t.Context(), catalog)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.Address = listener.Addr().String()
	s.running.Go(func() { s.accept(listener) })
	t.Cleanup(func() {
		_ = listener.Close()
		s.locked(func() {
			for _, session := range s.sessions {
				session.end()
			}
		})
		s.running.Wait()
	})
	return s
}

// URL returns the address at which dbadmin logs in.
func (s *Server) URL() string {
	return (&url.URL{Scheme: "vertica", User: url.UserPassword("dbadmin", Password), Host: s.Address, Path: "/warehouse"}).String()
}

// major returns the first number of the version.
func (s *Server) major() int {
	first, _, _ := strings.Cut(s.Version, ".")
	major, _ := strconv.Atoi(first)
	return major
}

// Statements returns all that the server has been sent, in order.
func (s *Server) Statements() (statements []string) {
	s.locked(func() { statements = slices.Clone(s.statements) })
	return statements
}

// CleartextPasswords returns how many passwords it has been sent with neither TLS nor a digest.
func (s *Server) CleartextPasswords() (count int) {
	s.locked(func() { count = s.inClear })
	return count
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if err != nil {
			return
		}
		session := newSession(s, socket)
		s.locked(func() { session.id, s.sessions = len(s.sessions), append(s.sessions, session) })
		s.running.Go(session.serve)
	}
}
