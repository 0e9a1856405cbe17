package fakevertica

import (
	"cmp"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Relay returns a URL that leads to the same server, fake or real, until a connection has sent it
// some bytes. Then it forwards no more, calls interrupt, and drops the connection once that returns.
func Relay(t testing.TB, serverURL string, bytes int64, interrupt func()) string {
	return relay(t, serverURL, bytes, func(io.Writer, io.Reader) { interrupt() })
}

// Pause is Relay, but forwards the rest once interrupt has returned.
func Pause(t testing.TB, serverURL string, bytes int64, interrupt func()) string {
	return relay(t, serverURL, bytes, func(server io.Writer, client io.Reader) {
		interrupt()
		_, _ = io.Copy(server, client)
	})
}

// DropOnce is Relay for the first connection that sends so much, and lets the later ones be.
func DropOnce(t testing.TB, serverURL string, bytes int64) string {
	var dropped atomic.Bool
	return relay(t, serverURL, bytes, func(server io.Writer, client io.Reader) {
		if dropped.Swap(true) {
			_, _ = io.Copy(server, client)
		}
	})
}

func relay(t testing.TB, serverURL string, bytes int64, then func(server io.Writer, client io.Reader)) string {
	address, err := url.Parse(serverURL)
	require.NoError(t, err)
	server := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "5433"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}

			running.Go(func() {
				defer client.Close()
				upstream, err := net.Dial("tcp", server)
				if err != nil {
					return
				}
				defer upstream.Close()
				running.Go(func() { _, _ = io.Copy(client, upstream) })
				if _, err := io.CopyN(upstream, client, bytes); err == nil {
					then(upstream, client)
				}
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	address.Host = listener.Addr().String()
	return address.String()
}
