package vertica

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"syscall"

	"github.com/vertica/vertica-sql-go/common"
	"github.com/vertica/vertica-sql-go/msgs"

	"stevedore/connectors/cleartext"
)

// The driver sends the password in whatever form the server asks for, over a socket that nobody else can watch.
// So with tlsmode=prefer, a node is asked beforehand, on a connection of our own, what it would want.

// chooseTLS settles what tlsmode=prefer means for a node: the mode to give the driver, and the exposure if that has no TLS.
func (l login) chooseTLS(ctx context.Context, node string) (mode string, exposure cleartext.Exposure, err error) {
	host, _, _ := net.SplitHostPort(node)
	if l.isLocal(host) {
		if l.options.Get("connection_load_balance") != "1" {
			return "prefer", exposure, nil
		}
		// The node may send the driver on to another machine.
		answer, err := l.ask(ctx, node, &msgs.FELoadBalanceMsg{}, 1)
		if err != nil || answer[0] == 'N' {
			return "prefer", exposure, err
		}
	}

	answer, err := l.ask(ctx, node, &msgs.FESSLMsg{}, 1)
	if err != nil || answer[0] != 'N' {
		return "server", exposure, err
	}

	exposure = cleartext.Exposure{Server: node, Off: "tlsmode=none"}
	if password, _ := l.address.User.Password(); password == "" {
		return "none", exposure, nil
	}

	const protocolVersion = 0x0003000F // the driver's
	const requestBytes = 9             // a letter, a length and a method
	answer, err = l.ask(ctx, node, &msgs.FEStartupMsg{
		ProtocolVersion: protocolVersion, DriverName: "stevedore", SessionID: "stevedore", ClientPID: os.Getpid(), Autocommit: "off",
		Username: l.address.User.Username(), Database: strings.TrimPrefix(l.address.Path, "/"), Workload: l.options.Get("workload"),
	}, requestBytes)
	if err != nil {
		return "", exposure, err
	}

	method := int32(binary.BigEndian.Uint32(answer[5:]))
	switch {
	case answer[0] == 'E': // given no password, the driver can safely fetch the refusal
		return "", exposure, l.refusalOf(ctx, node)
	case answer[0] != 'R', method == common.AuthenticationCleartextPassword:
		return "", exposure, exposure.LoginError()
	}

	return "none", exposure, nil
}

// ask sends one of the messages that may open a connection, and returns the first bytes of the answer.
func (l login) ask(ctx context.Context, node string, question msgs.FrontEndMsg, answerBytes int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()

	dial := new(net.Dialer).DialContext
	if l.tunnel != nil {
		dial = l.tunnel.DialContext
	}
	conn, err := dial(ctx, "tcp", node)
	if err != nil {
		return nil, l.whyUnanswered(ctx, err)
	}
	defer conn.Close()

	context.AfterFunc(ctx, func() { _ = conn.Close() })

	const lengthBytes = 4
	body, _ := question.Flatten()
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(lengthBytes+len(body))), body...)); err != nil {
		return nil, l.whyUnanswered(ctx, err)
	}

	answer := make([]byte, answerBytes)
	_, err = io.ReadFull(conn, answer)
	return answer, l.whyUnanswered(ctx, err)
}

// whyUnanswered gives a failure the wording that it would have in the driver's own login.
func (l login) whyUnanswered(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errNoAnswer(l.timeout)
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return cause
	}
	return err
}

// refusalOf returns the error of a node that turns a login away before it asks for a password.
func (l login) refusalOf(ctx context.Context, node string) error {
	withoutPassword := *l.address
	withoutPassword.User = url.User(l.address.User.Username())
	l.address = &withoutPassword
	opened, err := l.openDriver(ctx, node, "none")
	if err == nil {
		_ = opened.Close()
		return errors.New("it refused a login, and took the next")
	}

	return err
}
