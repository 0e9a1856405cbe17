package connectors

import (
	"context"
	"net"
)

// TunnelOption is the option of a database's URL that names the connection through which the database is reached.
// The driver is not given the option, but Endpoint.Tunnel.
const TunnelOption = "ssh"

// Tunnel reaches servers by way of another machine. It stays connected while it is held, or has a connection open.
// Several goroutines may use it at once.
type Tunnel interface {
	// Hold connects to that machine, so that a fault of the tunnel can be told from one of the server behind it.
	Hold(ctx context.Context) (release func(), err error)
	// DialContext has that machine look up the address, and connect to it. The connection obeys deadlines.
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// HostKey is the key by which a server has named itself.
type HostKey struct {
	Server      string // its host and port
	Algorithm   string // such as "ssh-ed25519"
	Fingerprint string // as ssh-keygen -l prints it
	File        string // where it is kept if it is trusted
}
