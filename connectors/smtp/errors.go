package smtp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"os"
	"strings"

	"stevedore/connectors/errcode"
)

// reply is a server's refusal. The zero value is none: the connection itself has failed.
type reply struct {
	code int
	text string
}

func replyIn(err error) reply {
	if refusal, ok := errors.AsType[*textproto.Error](err); ok {
		return reply{code: refusal.Code, text: strings.Join(strings.Fields(refusal.Msg), " ")}
	}
	return reply{}
}

func (r reply) String() string    { return fmt.Sprintf("%d %.300s", r.code, r.text) }
func (r reply) isTemporary() bool { return r.code/100 == 4 }
func (r reply) isPermanent() bool { return r.code/100 == 5 }

func (r reply) asksForLogin() bool {
	const authenticationRequired = 530
	return r.code == authenticationRequired
}

func (r reply) isAboutSize() bool {
	const exceededStorage, messageTooBig = 552, "5.3.4"
	return r.code == exceededStorage || strings.HasPrefix(r.text, messageTooBig)
}

// connectError explains a failure before the login has ended.
func (s settings) connectError(err error) error {
	server := s.server()
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return errcode.MailTLSFailed.Errorf("cannot trust %s (%s); name the file of its CA certificate in ca_file", server, unknown)
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errcode.MailTLSFailed.Errorf("cannot trust %s (%s); check the host's name, and its certificate", server, invalid.Err)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok && s.encryption == implicitTLS {
		return errcode.MailTLSFailed.Errorf("%s does not start with TLS; use smtp:// for this port", server)
	}

	switch reply := replyIn(err); {
	case reply.isPermanent():
		return errcode.MessageRefused.Errorf("%s refused the connection (%s)", server, reply)
	case reply.isTemporary():
		return errcode.Unreachable.Errorf("%s takes no mail just now (%s)", server, reply)
	}

	return errcode.Unreachable.Errorf("cannot reach %s (%s); check the host and the port, and whether that needs smtp:// or smtps://",
		server, s.cause(err))
}

// sendError explains a failure after which nobody has got the mail. what names the part that the server was given.
func (s settings) sendError(what string, err error) error {
	server := s.server()
	switch reply := replyIn(err); {
	case err == nil:
		return nil
	case reply.isTemporary():
		return errcode.Unreachable.Errorf("%s does not take %s just now (%s)", server, what, reply)
	case reply.asksForLogin():
		return errcode.LoginFailed.Errorf("%s refused %s (%s); give the connection a user, a password and TLS", server, what, reply)
	case reply.code != 0:
		return errcode.MessageRefused.Errorf("%s refused %s (%s)", server, what, reply)
	}
	return errcode.ConnectionLost.Errorf("the connection to %s was lost (%s), so no mail was sent", server, s.cause(err))
}

// cause puts a network's error in a few words.
func (s settings) cause(err error) string {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "it was silent for " + s.timeout.String()
	}
	if errors.Is(err, io.EOF) {
		return "it closed the connection"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}
