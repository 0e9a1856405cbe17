package sftp

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"stevedore/connectors/errcode"
)

const (
	loginTimeout = 30 * time.Second
	// A server is asked for a sign of life at this interval, which also keeps a firewall from dropping an idle connection.
	keepAliveInterval = 15 * time.Second
	// One that has not answered in this time is taken to be gone. The answer may be behind megabytes of a file.
	keepAliveTimeout = 2 * time.Minute
)

// client is one SSH connection.
type client struct {
	*ssh.Client
	ended chan struct{}
}

func (c *client) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// connect logs in. A question about the server's key comes between two handshakes, since a server does not wait for long.
func (s *settings) connect(ctx context.Context) (*client, error) {
	opened, err := s.logIn(ctx)
	if unknown, isUnknown := errors.AsType[unknownKeyError](err); isUnknown {
		if err := s.hostKeys.trust(ctx, s.address, unknown.key); err != nil {
			return nil, err
		}
		opened, err = s.logIn(ctx)
	}
	if err != nil {
		return nil, err
	}

	c := &client{Client: opened, ended: make(chan struct{})}
	go func() {
		_ = c.Wait() // whoever uses the connection gets its error
		close(c.ended)
	}()
	go c.keepAlive()
	return c, nil
}

func (s *settings) logIn(ctx context.Context) (*ssh.Client, error) {
	checks, err := s.hostKeys.checks(s.address)
	if err != nil {
		return nil, err
	}

	user, err := s.newLogin()
	if err != nil {
		return nil, err
	}
	defer user.close()

	var mismatch error
	for _, check := range checks {
		config := &ssh.ClientConfig{User: s.user, Auth: user.methods, HostKeyCallback: check.callback, HostKeyAlgorithms: check.algorithms}
		opened, err := s.handshake(ctx, config)
		if err == nil {
			return opened, nil
		}
		if !errcode.ChangedHostKey.Is(err) {
			return nil, s.explainLogin(ctx, err, user)
		}
		if mismatch == nil {
			mismatch = errors.Unwrap(err) // without the library's "handshake failed"
		}
	}

	return nil, mismatch
}

// handshake has a time limit of its own, since the library's covers only the TCP connection.
func (s *settings) handshake(ctx context.Context, config *ssh.ClientConfig) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()

	socket, err := new(net.Dialer).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}

	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	conn, channels, requests, err := ssh.NewClientConn(socket, s.address, config)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}

	return ssh.NewClient(conn, channels, requests), nil
}

func (s *settings) explainLogin(ctx context.Context, err error, user login) error {
	_, isUnknownKey := errors.AsType[unknownKeyError](err)
	// The library has no type for these two.
	isRefused := strings.Contains(err.Error(), "unable to authenticate") || strings.Contains(err.Error(), "authentication failures")
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isUnknownKey:
		return err
	case isRefused:
		return errcode.LoginFailed.Errorf("%s refused the user %s with %s; check the user, key_file and the password",
			s.address, s.user, user.tried)
	case errors.Is(err, context.DeadlineExceeded):
		return errcode.Unreachable.Errorf("%s has not answered in %s; check the host and the port", s.address, loginTimeout)
	}

	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err
	}
	return errcode.Unreachable.Errorf("cannot reach %s by SSH (%v); check the host and the port, and that the server is running",
		s.address, err)
}

func (c *client) keepAlive() {
	for {
		select {
		case <-c.ended:
			return
		case <-time.After(keepAliveInterval):
		}

		giveUp := time.AfterFunc(keepAliveTimeout, func() { _ = c.Close() })
		_, _, _ = c.SendRequest("keepalive@openssh.com", true, nil) // a refusal is a sign of life too
		giveUp.Stop()
	}
}
