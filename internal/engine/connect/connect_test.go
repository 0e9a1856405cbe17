package connect_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/internal/engine/connect"
)

// host has one database, and counts its open sessions.
type host struct {
	connect.Host
	opened, closed int
	endpoint       connectors.Endpoint
}

type session struct {
	connectors.Session
	host *host
}

func (s *session) Close() error {
	s.host.closed++
	return nil
}

func (h *host) Connection(context.Context, string) (*connectors.Driver, string, error) {
	open := func(_ context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		h.opened++
		h.endpoint = endpoint
		return &session{host: h}, nil
	}
	return &connectors.Driver{Title: "Test", Open: open}, "test://db", nil
}

func TestThePoolReusesASessionThatWasPutBackAndClosesItAtTheEnd(t *testing.T) {
	h := &host{}
	pool := connect.NewPool(connect.NewOpener(h, connect.Options{}))
	database, err := pool.Database(t.Context(), "db")
	require.NoError(t, err)
	require.False(t, pool.EverOpened())

	for range 3 {
		taken, err := pool.Take(t.Context(), database)
		require.NoError(t, err)
		pool.Put(database.URL, taken)
	}

	pool.Close()
	require.Equal(t, 1, h.opened)
	require.Equal(t, 1, h.closed)
}

func TestAccessBoundsWhatMayBeOpened(t *testing.T) {
	h := &host{}
	offline := connect.NewOpener(h, connect.Options{Access: connect.Offline})
	_, sessionErr := offline.OpenSession(t.Context(), "db", true)
	_, storeErr := offline.OpenStore(t.Context(), "", "s3://bucket/key")
	_, serviceErr := offline.OpenService(t.Context(), "db")
	for _, err := range []error{sessionErr, storeErr, serviceErr} {
		require.ErrorIs(t, err, connect.ErrOffline)
	}

	require.Zero(t, h.opened)

	readOnly := connect.NewOpener(h, connect.Options{Access: connect.ReadOnly})
	_, err := readOnly.OpenSession(t.Context(), "db", false)
	require.NoError(t, err)
	require.True(t, h.endpoint.ReadOnly)
	_, err = readOnly.OpenService(t.Context(), "db")
	require.ErrorContains(t, err, "is to Test, which this component cannot use")
}
