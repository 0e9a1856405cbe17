// Package forward leads a driver that makes its own sockets through a tunnel, by way of a port on loopback.
package forward

import (
	"context"
	"io"
	"net"
	"sync"

	"stevedore/connectors"
)

// Port passes the connections that it gets on to one server.
// It listens only until it is released and its last connection has ended, since a driver may dial again to cancel a statement.
type Port struct {
	Address string // to give to the driver

	listener net.Listener

	mu    sync.Mutex
	users int
}

// Open reaches the server first, since the driver would see no more than a connection that ends. The Port must be released.
func Open(ctx context.Context, tunnel connectors.Tunnel, server string) (*Port, error) {
	first, err := tunnel.DialContext(ctx, "tcp", server)
	if err != nil {
		return nil, err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		_ = first.Close() // nothing was sent
		return nil, err
	}

	p := &Port{Address: listener.Addr().String(), listener: listener, users: 1}
	go p.serve(first, func() (net.Conn, error) { return tunnel.DialContext(context.WithoutCancel(ctx), "tcp", server) })
	return p, nil
}

// Release says that the driver's login has ended.
func (p *Port) Release() { p.removeUser() }

func (p *Port) addUser() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users++
}

func (p *Port) removeUser() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users--
	if p.users == 0 {
		_ = p.listener.Close() // it holds no data
	}
}

func (p *Port) serve(first net.Conn, dial func() (net.Conn, error)) {
	near, err := p.listener.Accept()
	if err != nil {
		_ = first.Close() // nothing was sent
		return
	}
	p.addUser()
	go p.pass(near, func() (net.Conn, error) { return first, nil })

	for {
		near, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.addUser()
		go p.pass(near, dial)
	}
}

// pass ignores errors, which the driver sees as the end of its connection.
func (p *Port) pass(near net.Conn, dial func() (net.Conn, error)) {
	defer p.removeUser()
	defer near.Close()

	far, err := dial()
	if err != nil {
		return
	}

	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
