package oracle_test

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/internal/testkit/fakeoracle"
)

// recordingTunnel leads nowhere, since the stand-in has no socket.
type recordingTunnel struct{ dialled []string }

func (*recordingTunnel) Hold(context.Context) (func(), error) { return func() {}, nil }

func (r *recordingTunnel) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	r.dialled = append(r.dialled, address)
	conn, _ := net.Pipe()
	return conn, nil
}

func TestATunnelTakesThePlaceOfTheHost(t *testing.T) {
	server, tunnel := fakeoracle.New(), &recordingTunnel{}
	open := func(place string) (connectors.Session, error) {
		return server.Driver().Open(t.Context(), connectors.Endpoint{URL: "oracle://scott:tiger-secret@" + place, Tunnel: tunnel})
	}

	session, err := open("db.example/s")
	require.NoError(t, err)
	require.NoError(t, session.Close())
	require.Equal(t, []string{"db.example:1521"}, tunnel.dialled)
	require.Contains(t, server.Record().Logins[0].ConnectString, "(HOST=127.0.0.1)")

	_, err = open("/?connect=ALIAS")
	require.ErrorContains(t, err, "past the tunnel")
	_, err = open("db.example/s?protocol=tcps&ssl_server_dn_match=yes")
	require.ErrorContains(t, err, "cannot check the server's name")
}
