// Package cleartext is the rule that every connector follows: no password goes
// in clear text to another machine, unless the connection turns TLS off by name.
//
// A connector sets an Exposure when a connection to another machine has fallen back to no TLS. It then returns
// LoginError in place of sending the password, and calls CheckStatement before it sends any of the user's SQL.
package cleartext

import (
	"net"
	"net/netip"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
)

// IsLocalHost tells whether a host's name or address can only be this machine. It asks no resolver.
func IsLocalHost(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}

// IsLocalPeer tells whether a connection is over loopback or a Unix socket.
// Behind a tunnel, loopback is that of the tunnel's far end, so no network sees the bytes in clear either.
func IsLocalPeer(conn net.Conn) bool {
	peer := conn.RemoteAddr()
	host, _, _ := net.SplitHostPort(peer.String()) // what has no host is not loopback
	return peer.Network() == "unix" || IsLocalHost(host)
}

// Exposure is a connection to another machine that has no TLS, although nobody asked for that.
// The zero value is any other connection.
type Exposure struct {
	Server string
	Off    string // the option that turns TLS off, such as sslmode=disable
}

// LoginError is the error for a server that asks for the password itself, and not for a digest of it.
func (e Exposure) LoginError() error {
	return e.refuse("asks for the password in clear text, so it was not sent")
}

// CheckStatement refuses SQL that holds a password or a cloud key.
func (e Exposure) CheckStatement(statement string) error {
	if e.Server == "" || secret.LiteralKeys(statement) == nil {
		return nil
	}
	return e.refuse("would get the statement's password or key in clear text, so it was not sent")
}

func (e Exposure) refuse(what string) error {
	return errcode.CleartextPassword.Errorf(
		"the connection to %s has no TLS, and the server %s; use TLS, or set %s if you trust the network", e.Server, what, e.Off)
}
