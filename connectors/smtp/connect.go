package smtp

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	gosmtp "github.com/wneessen/go-mail/smtp"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// mailer is a connection that has logged in.
type mailer struct {
	settings
	conn   *timedConn
	client *gosmtp.Client
}

var _ connectors.Mailer = (*mailer)(nil)

// timedConn gives each read and write the whole time limit, so that a large mail on a slow line is not cut off.
type timedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *timedConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // it fails only on a closed connection, and then Read does too
	return c.Conn.Read(data)
}

func (c *timedConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}

func open(ctx context.Context, s settings) (connectors.Service, error) {
	dialer := net.Dialer{Timeout: s.timeout}
	conn, err := dialer.DialContext(ctx, "tcp", s.server())
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, s.connectError(err)
	}

	m := &mailer{settings: s, conn: &timedConn{Conn: conn, timeout: s.timeout}}
	if err := m.cancellable(ctx, m.begin); err != nil {
		_ = conn.Close() // nothing was sent
		return nil, err
	}
	return m, nil
}

// cancellable breaks work off by closing the connection, since the library takes no context.
func (m *mailer) cancellable(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = m.conn.Close() })
	defer stop()

	err := work()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (m *mailer) begin() error {
	if err := m.greet(); err != nil {
		return m.connectError(err)
	}
	if err := m.startTLS(); err != nil {
		return err
	}
	return m.logIn()
}

func (m *mailer) greet() (err error) {
	var conn net.Conn = m.conn
	if m.encryption == implicitTLS {
		conn = tls.Client(conn, m.tls)
	}

	m.client, err = gosmtp.NewClient(conn, m.host)
	if err != nil {
		return err
	}
	return m.client.Hello(machineName())
}

func (m *mailer) startTLS() error {
	isOffered, _ := m.client.Extension("STARTTLS")
	switch {
	case m.encryption == requiredStartTLS && !isOffered:
		return errcode.MailTLSFailed.Errorf("%s offers no STARTTLS, so nothing was sent; "+
			"turn it on in the server, or set tls=disable if you trust the network", m.server())
	case m.encryption == implicitTLS, m.encryption == noTLS, !isOffered:
		return nil
	}

	if err := m.client.StartTLS(m.tls); err != nil {
		return m.connectError(err)
	}
	return nil
}

// logIn comes after startTLS. So a password goes in clear text only to this machine, or with TLS off by name.
func (m *mailer) logIn() error {
	if m.password == "" {
		return nil
	}

	const evenWithoutTLS = true
	_, offer := m.client.Extension("AUTH")
	mechanisms := strings.Fields(strings.ToUpper(offer))
	var auth gosmtp.Auth
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = gosmtp.PlainAuth("", m.user, m.password, m.host, evenWithoutTLS)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = gosmtp.LoginAuth(m.user, m.password, m.host, evenWithoutTLS)
	case slices.Contains(mechanisms, "CRAM-MD5"):
		auth = gosmtp.CRAMMD5Auth(m.user, m.password)
	case offer == "":
		return errcode.LoginFailed.Errorf("%s offers no login here; leave the password out, or check the port and TLS", m.server())
	default:
		return errcode.LoginFailed.Errorf("%s offers only the logins %s; it needs PLAIN, LOGIN or CRAM-MD5", m.server(), offer)
	}

	err := m.client.Auth(auth)
	if reply := replyIn(err); reply.isPermanent() {
		return errcode.LoginFailed.Errorf("%s refused the login (%s); check the user and the password", m.server(), reply)
	}
	if err != nil {
		return m.connectError(err)
	}
	return nil
}

// Check asks whether the server takes the sender, and then withdraws the question. No mail is sent.
func (m *mailer) Check(ctx context.Context) (string, error) {
	err := m.cancellable(ctx, func() error {
		if err := m.nameSender(); err != nil {
			return err
		}
		return m.sendError("the test", m.client.Reset())
	})
	if err != nil {
		return "", err
	}

	protection := "without TLS"
	if _, hasTLS := m.client.TLSConnectionState(); hasTLS {
		protection = "with TLS"
	}
	return fmt.Sprintf("the mail server %s, %s, which takes mail from %s", m.server(), protection, m.from.Address), nil
}

// Close waits only briefly for the reply to QUIT, since the server has confirmed whatever it took.
func (m *mailer) Close() error {
	m.conn.timeout = min(m.timeout, time.Second)
	if m.client.Quit() == nil {
		return nil
	}
	return m.conn.Close()
}
