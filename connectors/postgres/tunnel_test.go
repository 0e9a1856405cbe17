package postgres_test

import (
	"context"
	"net"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/postgres"
	"stevedore/internal/testkit/testpg"
)

// fixedTunnel leads every address to one server.
type fixedTunnel struct{ server, dialled string }

func (*fixedTunnel) Hold(context.Context) (func(), error) { return func() {}, nil }

func (f *fixedTunnel) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	f.dialled = address
	return new(net.Dialer).DialContext(ctx, network, f.server)
}

func TestTheTunnelLooksUpTheHost(t *testing.T) {
	address, err := url.Parse(testpg.URL(t))
	require.NoError(t, err)
	tunnel := &fixedTunnel{server: address.Host}
	address.Host = "localhost:5"

	session, err := postgres.Driver().Open(t.Context(), connectors.Endpoint{URL: address.String(), Tunnel: tunnel})
	require.NoError(t, err)
	require.NoError(t, session.Close())
	require.Equal(t, "localhost:5", tunnel.dialled)
}
