package pgwire

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
)

// CAOption is the connection form's choice of whom to trust.
var CAOption = connectors.Option{
	Name: "sslrootcert", Label: "CA certificate file", File: true,
	Help: "For verify-full and verify-ca, a PEM file. Empty trusts ~/.postgresql/root.crt, or else the system's authorities.",
}

// escapeSpaces writes the spaces in a URL's options as pgconn reads them. To it, a + is a plus.
func escapeSpaces(url string) string {
	address, options, found := strings.Cut(url, "?")
	if !found {
		return url
	}
	return address + "?" + strings.ReplaceAll(options, "+", "%20")
}

// passwordGuard watches each attempt at a login, since sslmode=prefer and allow try a host both with TLS and without.
type passwordGuard struct {
	latest  cleartext.Exposure // of the latest attempt, which is the one that succeeded if any did
	refusal error
}

// guardPassword keeps the password, wherever pgconn found it, from going to another machine in clear text.
func guardPassword(config *pgconn.Config) *passwordGuard {
	guard := &passwordGuard{}
	usesTLS := func(host *pgconn.FallbackConfig) bool { return host.TLSConfig != nil }
	if config.TLSConfig == nil && !slices.ContainsFunc(config.Fallbacks, usesTLS) { // sslmode=disable, or only Unix sockets
		return guard
	}

	next := config.AfterNetConnect
	config.AfterNetConnect = func(ctx context.Context, config *pgconn.Config, conn net.Conn) (net.Conn, error) {
		conn = guard.watch(conn, config.Password)
		if next == nil {
			return conn, nil
		}
		return next(ctx, config, conn)
	}
	return guard
}

func (g *passwordGuard) watch(conn net.Conn, password string) net.Conn {
	g.latest = cleartext.Exposure{}
	if _, encrypted := conn.(*tls.Conn); encrypted || cleartext.IsLocalPeer(conn) {
		return conn
	}
	g.latest = cleartext.Exposure{Server: conn.RemoteAddr().String(), Off: "sslmode=disable"}
	if password == "" {
		return conn
	}
	inClear, _ := (&pgproto3.PasswordMessage{Password: password}).Encode(nil) // it fails only beyond a gigabyte
	return &guardedConn{Conn: conn, guard: g, inClear: inClear}
}

// guardedConn refuses the one message that holds the password itself. The digests of MD5 and SCRAM pass.
type guardedConn struct {
	net.Conn
	guard   *passwordGuard
	inClear []byte
}

func (c *guardedConn) Write(data []byte) (int, error) {
	if bytes.HasPrefix(data, c.inClear) {
		c.guard.refusal = c.guard.latest.LoginError()
		return 0, c.guard.refusal
	}
	return c.Conn.Write(data)
}

// classify names the option that would fix a failure to do with TLS. For any other it returns nil.
func (g *passwordGuard) classify(config *pgconn.Config, err error) error {
	const wrongPassword = "28P01"
	refusal, serverRefused := errors.AsType[*pgconn.PgError](err)
	if g.refusal != nil && (!serverRefused || refusal.Code != wrongPassword) {
		return g.refusal
	}
	if serverRefused {
		return nil
	}

	server := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		return errcode.Unreachable.Errorf("cannot trust %s (%s); use a name that its certificate has, or sslmode=verify-ca",
			server, mismatch)
	}

	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return errcode.Unreachable.Errorf("cannot trust %s (%s); name the file of its CA certificate in sslrootcert", server, unknown)
	}

	lacksTLS := func(host *pgconn.FallbackConfig) bool { return host.TLSConfig == nil }
	insistsOnTLS := config.TLSConfig != nil && !slices.ContainsFunc(config.Fallbacks, lacksTLS)
	if insistsOnTLS && strings.Contains(err.Error(), "server refused TLS connection") { // pgconn has no type for it
		return errcode.Unreachable.Errorf(
			"%s offers no TLS; turn it on in the server, or set sslmode=disable if you trust the network", server)
	}

	return nil
}
