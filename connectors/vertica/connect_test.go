package vertica_test

import (
	"crypto/tls"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
)

// testConnection does what the connection form's Test button does.
func testConnection(t *testing.T, url string) (string, error) {
	workspace := scripttest.New(t).Workspace
	address, err := workspace.ParseAddress(url)
	require.NoError(t, err)
	return workspace.Connections().Test(t.Context(), address)
}

func requireFailure(t *testing.T, url string, kind *errcode.Kind, parts ...string) {
	t.Helper()
	_, err := testConnection(t, url)
	require.Error(t, err)
	require.Equal(t, kind, errcode.Of(err), err)
	for _, part := range parts {
		require.ErrorContains(t, err, part)
	}
	require.NotContains(t, errcode.Trace(err), "s3cret")
}

// listen returns a port that takes connections and never answers.
func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func closedPort(t *testing.T) string {
	listener := listen(t)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func TestTheVersionIsReportedAndMustBeFiveOrLater(t *testing.T) {
	version, err := testConnection(t, fakevertica.Start(t, fakevertica.Options{Version: "5.0.4-0"}).URL())
	require.NoError(t, err)
	require.Equal(t, "Vertica 5.0.4-0", version)
	requireFailure(t, fakevertica.Start(t, fakevertica.Options{Version: "4.1.19-0"}).URL(),
		errcode.ServerTooOld, "v4.1.19-0", "Vertica 5 or later")
}

func TestBackupHostsAreTriedInTurn(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{})
	down := closedPort(t)
	silent := listen(t).Addr().String()
	primaryDown := strings.Replace(server.URL(), server.Address, down, 1) + "?backup_server_node="
	version, err := testConnection(t, primaryDown+down+","+server.Address+"&connection_load_balance=1")
	require.NoError(t, err)
	require.Equal(t, "Vertica 24.1.0-0", version)
	requireFailure(t, primaryDown+silent+","+down+"&connect_timeout=1", errcode.Unreachable,
		silent+" (no answer in 1s) or "+down+" (connection refused)")
}

func TestBadSettingsAreNamed(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{})
	requireFailure(t, "vertica://dbadmin:s3cret-but-wrong@"+server.Address+"/warehouse", errcode.LoginFailed,
		server.Address, "Invalid username or password")
	requireFailure(t, "vertica://"+server.Address+"/warehouse", errcode.InvalidURL, "needs a user")
	for options, text := range map[string]string{
		"sslmode=require": `no option "sslmode"`, "tlsmode=strict": "tlsmode must be one of",
		"connect_timeout=soon":                          "whole number of seconds",
		"tls_ca_file=ca.pem":                            "only with tlsmode=server-strict",
		"tlsmode=server-strict&tls_ca_file=missing.pem": "cannot read tls_ca_file",
	} {
		requireFailure(t, server.URL()+"?"+options, errcode.InvalidURL, text)
	}

	requireFailure(t, server.URL()+"?tlsmode=server", errcode.Unreachable, "TLS is not enabled")
}

// loopbackCertificate borrows the one for 127.0.0.1 that httptest carries.
func loopbackCertificate() *tls.Certificate {
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	return &web.TLS.Certificates[0]
}

func TestTLS(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{TLS: loopbackCertificate()})
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.TLS.Certificate[0]}), 0o600))
	for _, options := range []string{"", "tlsmode=server", "tlsmode=server-strict&tls_ca_file=" + url.QueryEscape(authority)} {
		d := fakevertica.Open(t, server.URL()+"?"+options)
		require.EqualValues(t, 1, write(d, "id\n1\n", `"create": true`).Loaded, options)
	}
	requireFailure(t, server.URL()+"?tlsmode=server-strict", errcode.Unreachable, "certificate")
	requireFailure(t, server.URL()+"?tlsmode=none", errcode.LoginFailed, "SSL is required")
}

func TestALoginThatTheDriverCannotFinishIsALoginFault(t *testing.T) {
	for code, advice := range map[uint32]string{9: "change the password", 11: "change the password", 7: "Kerberos"} {
		requireFailure(t, fakevertica.Start(t, fakevertica.Options{LoginRequest: code}).URL(), errcode.LoginFailed, advice)
	}
}

func TestAFailedHandshakeNamesTheOption(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{TLS: loopbackCertificate(), OldTLS: true})
	requireFailure(t, server.URL(), errcode.Unreachable, "tlsmode=none")
}
