// Package testpg gives a test a PostgreSQL database of its own, on the server that `make test` starts.
package testpg

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testenv"
)

// URL creates an empty database that is dropped when the test ends, and returns its URL.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("STEVEDORE_TEST_POSTGRES")
	if server == "" {
		testenv.Missing(t, "STEVEDORE_TEST_POSTGRES is not set: run `make test`, or `scripts/with-postgres go test ...`")
	}

	admin := Connect(t, server)
	name := "test_" + strings.ToLower(rand.Text())
	_, err := admin.Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(context.WithoutCancel(t.Context()), "DROP DATABASE "+name+" WITH (FORCE)")
		require.NoError(t, err)
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

// Connect opens a connection that is closed when the test ends.
func Connect(t testing.TB, address string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}
