package parallel_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// losingThirdCommitReply returns a URL that reaches PostgreSQL through a relay, which hangs up in place of that reply.
func losingThirdCommitReply(t *testing.T, direct string) string {
	address, err := url.Parse(direct)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var commits atomic.Int32
	relay := func(client net.Conn, host string) {
		defer client.Close()
		server, err := net.Dial("tcp", host)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		for reply := make([]byte, 64<<10); ; {
			size, err := server.Read(reply)
			if err != nil || bytes.Contains(reply[:size], []byte("COMMIT\x00")) && commits.Add(1) == 3 {
				return
			}
			_, _ = client.Write(reply[:size]) // a client that has gone ends the copy above, and so the server's side
		}
	}
	go func(host string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, host)
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return address.String()
}
