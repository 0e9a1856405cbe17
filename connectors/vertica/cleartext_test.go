package vertica_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/vertica"
	"stevedore/internal/testkit/fakevertica"
)

func openDistant(t *testing.T, url string) (connectors.Session, error) {
	session, err := vertica.OpenAsIfDistant(t.Context(), url)
	if err == nil {
		t.Cleanup(func() { _ = session.Close() })
	}
	return session, err
}

func TestAPasswordGoesInClearToAnotherMachineOnlyIfTLSIsOffByName(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{})
	asBackup := strings.Replace(server.URL(), server.Address, closedPort(t), 1) + "?backup_server_node=" + server.Address
	for _, url := range []string{server.URL(), server.URL() + "?tlsmode=prefer", asBackup} {
		_, err := openDistant(t, url)
		require.Equal(t, errcode.CleartextPassword, errcode.Of(err), err)
		require.ErrorContains(t, err, "tlsmode=none")
	}
	require.Zero(t, server.CleartextPasswords())

	_, err := openDistant(t, server.URL()+"?tlsmode=none")
	require.NoError(t, err)
	require.Equal(t, 1, server.CleartextPasswords())
}

func TestALocalNodeThatBalancesMayBeAnotherMachine(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{Balances: true})
	requireFailure(t, server.URL()+"?connection_load_balance=1", errcode.CleartextPassword, "tlsmode=none")
	require.Zero(t, server.CleartextPasswords())
}

func TestALoginThatSendsNoPasswordInClearWorks(t *testing.T) {
	const statement = "SELECT 'ftp://ann:hush@host'"
	secure, err := openDistant(t, fakevertica.Start(t, fakevertica.Options{TLS: loopbackCertificate()}).URL())
	require.NoError(t, err)
	_, err = secure.Exec(t.Context(), statement)
	require.NoError(t, err)

	server := fakevertica.Start(t, fakevertica.Options{MD5: true})
	digested, err := openDistant(t, server.URL())
	require.NoError(t, err)
	_, err = digested.Exec(t.Context(), statement)
	require.Equal(t, errcode.CleartextPassword, errcode.Of(err), err)
	require.NotContains(t, server.Statements(), statement)
}

func TestAnotherMachinesFailureIsStillExplained(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{})
	silent := listen(t).Addr().String()
	down := closedPort(t)
	_, err := openDistant(t, strings.Replace(server.URL(), "/warehouse", "/closed", 1))
	require.Equal(t, errcode.LoginFailed, errcode.Of(err), err)
	require.ErrorContains(t, err, "Database is closed")

	_, err = openDistant(t, "vertica://ann:hush@"+silent+"/db?connect_timeout=1&backup_server_node="+down)
	require.ErrorContains(t, err, silent+" (no answer in 1s) or "+down+" (connection refused)")
}
