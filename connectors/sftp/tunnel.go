package sftp

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// tunnel carries all its connections over one login, since servers limit how many logins may begin at once.
type tunnel struct {
	settings *settings

	// turn is the lock of the fields below. It is a channel so that a wait for it can be cancelled.
	turn    chan struct{}
	current *sharedClient
}

type sharedClient struct {
	*client
	mu    sync.Mutex
	users int // it is closed when the last has gone
}

func newTunnel(endpoint connectors.Endpoint) (connectors.Tunnel, error) {
	s, err := parseSettings(endpoint)
	if err != nil {
		return nil, err
	}
	return &tunnel{settings: s, turn: make(chan struct{}, 1)}, nil
}

// addUser fails if the client is closed or broken.
func (c *sharedClient) addUser() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users == 0 || c.hasEnded() {
		return false
	}
	c.users++
	return true
}

func (c *sharedClient) removeUser() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
	if c.users == 0 {
		_ = c.Close() // nothing is left that could be lost
	}
}

func (t *tunnel) use(ctx context.Context) (*sharedClient, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	if t.current != nil && t.current.addUser() {
		return t.current, nil
	}

	opened, err := t.settings.connect(ctx)
	if err != nil {
		return nil, err
	}
	t.current = &sharedClient{client: opened, users: 1}
	return t.current, nil
}

func (t *tunnel) Hold(ctx context.Context) (release func(), err error) {
	shared, err := t.use(ctx)
	if err != nil {
		return nil, err
	}
	return shared.removeUser, nil
}

func (t *tunnel) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	shared, err := t.use(ctx)
	if err != nil {
		return nil, err
	}

	channel, err := shared.DialContext(ctx, network, address)
	if err != nil {
		shared.removeUser()
		return nil, t.explainDial(address, err)
	}

	// An SSH channel has no deadlines, by which drivers cancel. A pipe has them.
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(far, channel) // the driver sees any fault as the end of its connection
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(channel, far)
		_ = channel.Close()
		shared.removeUser()
	}()
	return tunnelledConn{Conn: near, peer: peerAddress{network, address}}, nil
}

func (t *tunnel) explainDial(address string, err error) error {
	refusal, isRefusal := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case !isRefusal:
		return err
	case refusal.Reason == ssh.Prohibited:
		return errcode.Unreachable.Errorf("the SSH server %s allows this user no tunnel to %s", t.settings.address, address)
	}
	return errcode.Unreachable.Errorf("the SSH server %s cannot reach %s: %s", t.settings.address, address, refusal.Message)
}

// tunnelledConn names its peer as it was dialled, since a driver dials that again to cancel a statement.
type tunnelledConn struct {
	net.Conn
	peer peerAddress
}

func (c tunnelledConn) RemoteAddr() net.Addr { return c.peer }

type peerAddress struct{ network, address string }

func (a peerAddress) Network() string { return a.network }
func (a peerAddress) String() string  { return a.address }
