//go:build unix

package pgwire_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/internal/testkit/testtls"
)

// network makes loopback look like another machine, and records what is sent there.
type network struct {
	mu   sync.Mutex
	sent strings.Builder
}

type distantConn struct {
	net.Conn
	network *network
}

func (distantConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 5432} }

func (c distantConn) Write(data []byte) (int, error) {
	c.network.mu.Lock()
	c.network.sent.Write(data)
	c.network.mu.Unlock()
	return c.Conn.Write(data)
}

func (n *network) carried(text string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Contains(n.sent.String(), text)
}

func (n *network) connect(t *testing.T, url string) (pgwire.Conn, error) {
	conn, err := pgwire.Connect(t.Context(), url, nil, func(config *pgconn.Config) {
		dial := config.DialFunc
		config.DialFunc = func(ctx context.Context, kind, address string) (net.Conn, error) {
			conn, err := dial(ctx, kind, address)
			if err != nil || kind == "unix" {
				return conn, err
			}
			return distantConn{conn, n}, nil
		}
	})
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
	}

	return conn, err
}

func TestTLSAndPasswords(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	issued := testtls.Issue(t)
	plain := startServer(t, nil)
	secure := startServer(t, &issued)
	const inClear = "in_clear:" + password

	requireRefused := func(t *testing.T, url string) {
		t.Helper()
		var n network
		_, err := n.connect(t, url)
		require.Equal(t, errcode.CleartextPassword, errcode.Of(err), err)
		require.ErrorContains(t, err, "sslmode=disable")
		require.False(t, n.carried(password))
	}

	t.Run("a password is not sent in clear to another machine", func(t *testing.T) {
		for _, options := range []string{"", "sslmode=prefer", "sslmode=allow"} {
			requireRefused(t, plain.url(inClear, options))
		}
		requireRefused(t, fmt.Sprintf("postgres://%s@/postgres?host=%s,127.0.0.1&port=%d", inClear, t.TempDir(), plain.port))
	})
	t.Run("nor is one from PGPASSWORD", func(t *testing.T) {
		t.Setenv("PGPASSWORD", password)
		requireRefused(t, plain.url("in_clear", ""))
	})
	t.Run("nor is one from a password file", func(t *testing.T) {
		require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".pgpass"), []byte("*:*:*:in_clear:"+password), 0o600))
		requireRefused(t, plain.url("in_clear", ""))
	})
	t.Run("it is sent once TLS is turned off by name", func(t *testing.T) {
		var n network
		_, err := n.connect(t, plain.url(inClear, "sslmode=disable"))
		require.NoError(t, err)
		require.True(t, n.carried(password))
	})
	t.Run("it is sent to this machine", func(t *testing.T) {
		for _, url := range []string{
			plain.url(inClear, ""), fmt.Sprintf("postgres://%s@/postgres?host=%s,127.0.0.1&port=%d", inClear, plain.dir, plain.port),
		} {
			conn, err := pgwire.Connect(t.Context(), url, nil, func(*pgconn.Config) {})
			require.NoError(t, err)
			require.NoError(t, conn.Close())
		}
	})
	t.Run("a login that sends no password in clear works", func(t *testing.T) {
		for _, url := range []string{
			plain.url("by_scram:"+password, ""), plain.url("by_md5:"+password, ""), plain.url("trusted:"+password, ""),
			secure.url(inClear, ""), secure.url(inClear, "sslmode=allow"), secure.url("by_scram:"+password, "channel_binding=require"),
			fmt.Sprintf("postgres://%s@/postgres?host=127.0.0.1,127.0.0.1&port=%d,%d", inClear, plain.port, secure.port),
		} {
			var n network
			_, err := n.connect(t, url)
			require.NoError(t, err, url)
			require.False(t, n.carried(password), url)
		}
	})
	t.Run("a wrong password is still a failed login", func(t *testing.T) {
		_, err := new(network).connect(t, secure.url("in_clear:wrong", "sslmode=allow"))
		require.Equal(t, errcode.LoginFailed, errcode.Of(err), err)
	})
	t.Run("a statement's password follows the same rule", func(t *testing.T) {
		const statement = "alter role trusted password 'Giraffe7'"
		var n network
		conn, err := n.connect(t, plain.url("trusted", ""))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), statement)
		require.Equal(t, errcode.CleartextPassword, errcode.Of(err), err)
		_, err = conn.Fields(t.Context(), "select 'host=db password=Giraffe7'")
		require.Equal(t, errcode.CleartextPassword, errcode.Of(err), err)
		require.False(t, n.carried("Giraffe7"))

		for _, url := range []string{secure.url("trusted", ""), plain.url("trusted", "sslmode=disable")} {
			conn, err = n.connect(t, url)
			require.NoError(t, err)
			_, err = conn.Exec(t.Context(), statement)
			require.NoError(t, err)
		}
	})
	t.Run("a certificate is checked against the CA file", func(t *testing.T) {
		trusting := func(path string) string { return "sslmode=verify-full&sslrootcert=" + url.QueryEscape(path) }
		_, err := new(network).connect(t, secure.url(inClear, trusting(issued.CAFile)))
		require.NoError(t, err)

		for url, advice := range map[string]string{
			secure.url(inClear, "sslmode=verify-full"):                                                 "in sslrootcert",
			secure.url(inClear, trusting(testtls.Issue(t).CAFile)):                                     "in sslrootcert",
			strings.Replace(secure.url(inClear, trusting(issued.CAFile)), "127.0.0.1", "localhost", 1): "sslmode=verify-ca",
			plain.url(inClear, "sslmode=verify-full"):                                                  "offers no TLS",
		} {
			_, err := new(network).connect(t, url)
			require.ErrorContains(t, err, advice)
		}
	})
}
