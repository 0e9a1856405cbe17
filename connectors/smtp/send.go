package smtp

import (
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Send goes on past a recipient who is refused for good, so that one old address does not keep an alert from the others.
func (m *mailer) Send(ctx context.Context, message connectors.Mail) error {
	encoded, err := encode(m.from, message)
	if err != nil {
		return err
	}
	if err := m.checkSize(len(encoded)); err != nil {
		return err
	}

	return m.cancellable(ctx, func() error {
		if err := m.nameSender(message.To...); err != nil {
			return err
		}

		accepted, refused, err := m.nameRecipients(message.To)
		if err != nil {
			return err
		}
		if accepted == nil {
			return errcode.MessageRefused.Errorf("%s refused the recipient %s, so no mail was sent",
				m.server(), strings.Join(refused, " and "))
		}

		if err := m.transmit(encoded); err != nil {
			return err
		}
		if refused != nil {
			return errcode.MessageRefused.Errorf("%s refused the recipient %s; the mail was sent only to %s",
				m.server(), strings.Join(refused, " and "), strings.Join(accepted, ", "))
		}
		return nil
	})
}

// checkSize goes by the limit that the server has announced, since some drop the connection when it is passed.
func (m *mailer) checkSize(size int) error {
	_, announced := m.client.Extension("SIZE")
	limit, _ := strconv.Atoi(announced) // none is no limit
	if limit <= 0 || size <= limit {
		return nil
	}
	return errcode.MessageTooLarge.Errorf("the mail has %s, and %s takes at most %s",
		humanize.Bytes(uint64(size)), m.server(), humanize.Bytes(uint64(limit)))
}

// nameSender asks for SMTPUTF8 only if an address needs it, since a later server without it could return the mail.
func (m *mailer) nameSender(recipients ...*mail.Address) error {
	needsUTF8 := func(address *mail.Address) bool {
		return strings.ContainsFunc(address.Address, func(r rune) bool { return r > unicode.MaxASCII })
	}
	m.client.SkipSMTPUTF8(!needsUTF8(m.from) && !slices.ContainsFunc(recipients, needsUTF8))

	err := m.sendError("the sender "+m.from.Address, m.client.Mail(envelopeForm(m.from)))
	if errcode.MessageRefused.Is(err) {
		return fmt.Errorf("%w; set another in the connection's from", err)
	}
	return err
}

// nameRecipients returns each refused address with the server's reply.
func (m *mailer) nameRecipients(recipients []*mail.Address) (accepted, refused []string, err error) {
	for _, recipient := range recipients {
		err := m.client.Rcpt(envelopeForm(recipient))
		switch reply := replyIn(err); {
		case err == nil:
			accepted = append(accepted, recipient.Address)
		case reply.isPermanent() && !reply.asksForLogin():
			refused = append(refused, fmt.Sprintf("%s (%s)", recipient.Address, reply))
		default:
			return nil, nil, m.sendError("the recipient "+recipient.Address, err)
		}
	}
	return accepted, refused, nil
}

// envelopeForm is the address alone, quoted where it must be, and in angle brackets.
func envelopeForm(address *mail.Address) string {
	return (&mail.Address{Address: address.Address}).String()
}

// transmit sends the mail itself. A server delivers nothing until it has the final dot, which Close sends.
func (m *mailer) transmit(encoded []byte) error {
	data, err := m.client.Data()
	if err != nil {
		return m.sendError("the mail", err)
	}
	if _, err := data.Write(encoded); err != nil {
		return m.sendError("the mail", err)
	}

	err = data.Close()
	switch reply := replyIn(err); {
	case err == nil:
		return nil
	case reply.isPermanent() && reply.isAboutSize():
		return errcode.MessageTooLarge.Errorf("%s refused a mail of %s (%s)", m.server(), humanize.Bytes(uint64(len(encoded))), reply)
	case reply.isPermanent(), reply.isTemporary():
		return m.sendError("the mail", err)
	}
	return errcode.MessageUnconfirmed.Errorf("%s did not confirm the mail (%s); it may have been delivered, so it is not sent again",
		m.server(), m.cause(err))
}
