package testpg

import (
	"bytes"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Relay puts a loopback proxy before a server, and returns its URL. cut sees all that passes, and ends that connection by returning true.
func Relay(t testing.TB, server string, cut func(toServer bool, data []byte) bool) string {
	address, err := url.Parse(server)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	pass := func(to, from net.Conn, toServer bool) {
		defer to.Close()
		defer from.Close()
		for buffer := make([]byte, 64<<10); ; {
			size, err := from.Read(buffer)
			if err != nil || cut(toServer, buffer[:size]) {
				return
			}
			_, _ = to.Write(buffer[:size]) // the other direction notices
		}
	}
	go func(host string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := net.Dial("tcp", host)
			if err != nil {
				_ = client.Close()
				continue
			}
			go pass(upstream, client, true)
			go pass(client, upstream, false)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String()
}

// AtCommit is true for the nth COMMIT, on its way to the server or back.
func AtCommit(n int64, request bool) func(bool, []byte) bool {
	var commits atomic.Int64
	return func(toServer bool, data []byte) bool {
		return toServer == request && bytes.Contains(data, []byte("COMMIT\x00")) && commits.Add(1) == n
	}
}
