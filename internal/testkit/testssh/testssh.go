// Package testssh gives a test an OpenSSH server of its own, on loopback. It serves the machine's files to the test's own user.
package testssh

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"stevedore/internal/testkit/testenv"
)

const sshd = "/usr/sbin/sshd"

// Server starts one sshd for each connection, as inetd would, so no port has to be chosen beforehand.
type Server struct {
	Address, User string
	// KeyFile is the user's private key, and KnownHosts has the server's Ed25519 key.
	KeyFile, KnownHosts string
	UserKey             crypto.Signer
	// HostKeys are the server's Ed25519 and ECDSA keys.
	HostKeys []ssh.PublicKey

	config string
	// bytesBeforeCut, if it is above 0, is how many the next connection may carry.
	bytesBeforeCut atomic.Int64
	logins         atomic.Int64

	mu      sync.Mutex
	sockets []*net.TCPConn
}

// Start starts a server that stops when the test ends. Each setting is a line of sshd_config, and wins over the usual one.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	if _, err := os.Stat(sshd); err != nil {
		testenv.Missing(t, "%s is missing: run `make test`, or install openssh-server", sshd)
	}
	if os.Geteuid() == 0 { // the system's service would make it
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	current, err := user.Current()
	require.NoError(t, err)

	s := &Server{Address: listener.Addr().String(), User: current.Username}
	s.configure(t, settings)

	var serving sync.WaitGroup
	serving.Go(func() {
		for socket, err := listener.AcceptTCP(); err == nil; socket, err = listener.AcceptTCP() {
			s.logins.Add(1)
			s.mu.Lock()
			s.sockets = append(s.sockets, socket)
			s.mu.Unlock()
			go s.serve(socket, s.bytesBeforeCut.Swap(0))
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
		s.CutAll()
	})
	return s
}

func (s *Server) configure(t testing.TB, settings []string) {
	dir := t.TempDir()
	write := func(name, contents string) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
		return path
	}

	s.UserKey = NewKey(t)
	s.KeyFile = write("user_key", PrivateKey(t, s.UserKey, ""))
	authorized := write("authorized_keys", string(ssh.MarshalAuthorizedKey(PublicKey(t, s.UserKey))))

	second, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	for _, key := range []crypto.Signer{NewKey(t), second} {
		public := PublicKey(t, key)
		s.HostKeys = append(s.HostKeys, public)
		settings = append(settings, "HostKey "+write(public.Type(), PrivateKey(t, key, "")))
	}
	s.KnownHosts = write("known_hosts", knownhosts.Line([]string{s.Address}, s.HostKeys[0])+"\n")

	if !strings.Contains(strings.Join(settings, "\n"), "Subsystem") {
		settings = append(settings, "Subsystem sftp internal-sftp")
	}
	settings = append(settings, "AuthorizedKeysFile "+authorized, "StrictModes no", "UsePAM no", "UseDNS no", "LogLevel QUIET",
		"PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitRootLogin prohibit-password", "PermitUserRC no")
	s.config = write("sshd_config", strings.Join(settings, "\n")+"\n")
}

// serve ignores errors, which the client sees as the end of its connection.
func (s *Server) serve(socket *net.TCPConn, bytesBeforeCut int64) {
	defer socket.Close()
	server := exec.Command(sshd, "-i", "-f", s.config)
	if bytesBeforeCut > 0 {
		cutting := &cuttingConn{Conn: socket}
		cutting.left.Store(bytesBeforeCut)
		server.Stdin = cutting
		server.Stdout = cutting
		_ = server.Run()
		return
	}

	_ = socket.SetNoDelay(true)
	if file, err := socket.File(); err == nil { // sshd then has the socket itself, at full speed
		defer file.Close()
		server.Stdin = file
		server.Stdout = file
		_ = server.Run()
	}
}

// cuttingConn breaks once it has carried some bytes, in either direction.
type cuttingConn struct {
	net.Conn
	left atomic.Int64
}

func (c *cuttingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.left.Add(-int64(n)) < 0 {
		_ = c.Close()
		return 0, io.EOF
	}
	return n, err
}

func (c *cuttingConn) Write(p []byte) (int, error) {
	if c.left.Add(-int64(len(p))) < 0 {
		_ = c.Close()
	}
	return c.Conn.Write(p)
}

// CutNextAfter breaks the next connection once it has carried so many bytes. A login takes about 5,000.
func (s *Server) CutNextAfter(bytes int64) { s.bytesBeforeCut.Store(bytes) }

// CutAll breaks every open connection.
func (s *Server) CutAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, socket := range s.sockets {
		_ = socket.CloseRead() // unlike Close, these reach sshd's copy of the socket
		_ = socket.CloseWrite()
	}
	s.sockets = nil
}

// Logins counts the connections so far.
func (s *Server) Logins() int64 { return s.logins.Load() }

// URL is that of a connection which logs in by key, and knows the server.
func (s *Server) URL() string {
	return s.URLWith(url.Values{"key_file": {s.KeyFile}, "known_hosts": {s.KnownHosts}})
}

// URLWith is that of a connection with these options alone.
func (s *Server) URLWith(options url.Values) string {
	return (&url.URL{Scheme: "sftp", User: url.User(s.User), Host: s.Address, RawQuery: options.Encode()}).String()
}

// Path is how a script names a local file or folder on the server.
func Path(local string) string { return "sftp://127.0.0.1" + local }

// NewKey returns an Ed25519 key.
func NewKey(t testing.TB) crypto.Signer {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	return key
}

// PublicKey returns a key's public half.
func PublicKey(t testing.TB, key crypto.Signer) ssh.PublicKey {
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(t, err)
	return public
}

// PrivateKey returns a key as its file holds it. The passphrase may be empty.
func PrivateKey(t testing.TB, key crypto.Signer, passphrase string) string {
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	require.NoError(t, err)
	return string(pem.EncodeToMemory(block))
}
