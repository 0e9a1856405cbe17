package oracle_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/oracle"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

// This is the real godror. With Instant Client installed it gets as far as the closed port.
func TestAMissingClientSaysWhatToInstall(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	_, err = oracle.Driver().Open(t.Context(), connectors.Endpoint{URL: "oracle://scott:very-secret@" + closed.Addr().String() + "/orcl"})
	require.Error(t, err)
	require.NotContains(t, errcode.Trace(err), "very-secret")
	if errcode.Unreachable.Is(err) {
		t.Skip("Oracle Instant Client is installed here")
	}

	require.Equal(t, errcode.OracleClientMissing, errcode.Of(err))
	for _, part := range []string{"Basic package", "https://www.oracle.com/", "DPI-1047"} {
		require.ErrorContains(t, err, part)
	}
}

func TestTheURLBecomesTheDriversSettings(t *testing.T) {
	server := fakeoracle.New()
	for url, expected := range map[string]string{
		"db.example/sales": "(DESCRIPTION=(CONNECT_TIMEOUT=15)(EXPIRE_TIME=2)" +
			"(ADDRESS=(PROTOCOL=tcp)(HOST=db.example)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=sales)))",
		"[::1]:2484/a.b?protocol=tcps": "(DESCRIPTION=(CONNECT_TIMEOUT=15)(EXPIRE_TIME=2)" +
			"(ADDRESS=(PROTOCOL=tcps)(HOST=::1)(PORT=2484))(CONNECT_DATA=(SERVICE_NAME=a.b)))",
		"/?connect=PROD":                       "PROD",
		"/?connect=%28DESCRIPTION%3D%29":       "(DESCRIPTION=)",
		"/?connect=A&lib_dir=/l&config_dir=/c": "A/l/c",
	} {
		f := scripttest.New(t)
		server.Serve(f)
		f.Connections["db"] = "oracle://scott:tiger-secret@" + url
		require.Equal(t, "X", f.Exec("SELECT dummy FROM dual"))
		logins := server.Record().Logins
		params := logins[len(logins)-1]
		require.Equal(t, expected, params.ConnectString+params.LibDir+params.ConfigDir)
		require.Equal(t, "scott", params.Username)
		require.True(t, params.IsStandalone())
	}

	require.Zero(t, server.Record().Connected)
}

func TestFailuresToConnectAreNamedWithoutThePassword(t *testing.T) {
	for _, c := range []struct {
		url     string
		code    int
		failure string
	}{
		{"wrong-secret@h/s", 0, "login_failed"},
		{"tiger-secret@h/s", 28000, "login_failed"},
		{"tiger-secret@h/s", 12541, "server_unreachable"},
		{"tiger-secret@/?connect=A", 12154, "server_unreachable"},
		{"tiger-secret@h", 0, "invalid_url"},
		{"tiger-secret@h/s)(x=y", 0, "invalid_url"},
		{"tiger-secret@h/s?connect=A", 0, "invalid_url"},
		{"tiger-secret@h/s?libdir=x", 0, "invalid_url"},
		{"tiger-secret@h/s?protocol=udp", 0, "invalid_url"},
	} {
		server, f := onFake(t)
		server.Intercept = func(string) int { return c.code }
		f.Connections["db"] = "oracle://scott:" + c.url
		result := f.Load("id\n1\n")
		require.Equal(t, c.failure, result.FailureType(), c.url)
		require.NotContains(t, result.Error.Message+result.Log+result.Variable("load.error_trace"), "-secret")
	}
}

func TestACancelDoesNotWaitForALogin(t *testing.T) {
	server := fakeoracle.New()
	release := make(chan struct{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server.Intercept = func(string) int { cancel(); <-release; return 0 }
	_, err := server.Driver().Open(ctx, connectors.Endpoint{URL: fakeoracle.URL})
	require.ErrorIs(t, err, context.Canceled)
	close(release)
	require.Eventually(t, func() bool {
		r := server.Record()
		return r.MostConnected == 1 && r.Connected == 0
	}, 10*time.Second, time.Millisecond)
}

func TestBrowsing(t *testing.T) {
	_, f := onFake(t)
	browse := func(schemas, tables []string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // a deadline must not reach the driver
		defer cancel()
		require.NoError(t, f.Workspace.Browse(ctx, f.Setup, "db", func(b connectors.Browser) error {
			version, err := b.Version(ctx)
			require.NoError(t, err)
			require.Contains(t, version, "Oracle Database")
			found, err := b.Schemas(ctx)
			require.NoError(t, err)
			require.Equal(t, schemas, found)
			for schema, expected := range map[string][]string{"": tables, "scott": tables, "SYS": {}} {
				found, err = b.Tables(ctx, schema)
				require.NoError(t, err)
				require.Equal(t, expected, found)
			}
			return nil
		}))
	}
	browse([]string{"SYS", "SYSTEM", "XDB"}, []string{})
	f.Exec(`CREATE TABLE b (id NUMBER); CREATE TABLE a (id NUMBER)`)
	browse([]string{"SCOTT"}, []string{"A", "B"})
}
