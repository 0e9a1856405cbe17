package notify

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/mail"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// email sends a notifier's message as a mail.
type email struct {
	*notifier
	recipients []*mail.Address
}

// parseRecipients takes each item for one address, so that a variable in it can add no other.
// It passes over an empty item, such as a variable with no value.
func parseRecipients(items []string) (recipients []*mail.Address, err error) {
	for _, item := range items {
		if strings.TrimSpace(item) == "" {
			continue
		}

		address, err := mail.ParseAddress(item)
		if err != nil || strings.ContainsAny(item, "\r\n") {
			return nil, components.InvalidPropertyf("to", "%q is not one address; write ann@example.com or Ann <ann@example.com>, "+
				"and give each recipient an item of the list", item)
		}
		if !slices.ContainsFunc(recipients, func(other *mail.Address) bool { return other.Address == address.Address }) {
			recipients = append(recipients, address)
		}
	}

	if recipients == nil {
		return nil, components.InvalidPropertyf("to", "a mail needs a recipient")
	}
	return recipients, nil
}

func (e email) addresses() string {
	var addresses []string
	for _, recipient := range e.recipients {
		addresses = append(addresses, recipient.Address)
	}
	return strings.Join(addresses, ", ")
}

func (e email) describe(mask func(string) string) string {
	text := "a mail to " + e.addresses()
	if len(e.Attach) > 0 {
		text += ", with the " + strings.Join(e.Attach, " and the ")
	}
	if e.Subject != "" {
		text += fmt.Sprintf(", under the subject %q", mask(e.Subject))
	}
	return text + fmt.Sprintf(": %q", mask(e.Message))
}

// send delivers the mail without its attachments if the server finds it too large with them.
func (e email) send(ctx context.Context, node builtinapi.Node, service connectors.Service) error {
	attached := attach(node, e.Attach)
	err := service.(connectors.Mailer).Send(ctx, e.compose(maskOf(node), attached))
	if errcode.MessageTooLarge.Is(err) && attached.files != nil {
		attached = attachments{notes: []string{"Nothing is attached, since " + err.Error() + "."}}
		err = e.sendAnew(ctx, node, attached)
	}
	if err != nil {
		return err
	}

	text := "sent a mail to " + e.addresses()
	if attached.files != nil {
		text += ", with " + attached.names()
	}
	node.Log(slog.LevelInfo, text)

	for _, note := range attached.notes {
		node.LogAndReport(slog.LevelInfo, note)
	}
	return nil
}

// sendAnew opens the connection again, since a Mailer is of no use after an error.
func (e email) sendAnew(ctx context.Context, node builtinapi.Node, attached attachments) error {
	service, err := node.OpenService(ctx, e.Connection)
	if err != nil {
		return err
	}
	return service.(connectors.Mailer).Send(ctx, e.compose(maskOf(node), attached))
}

// compose comes after the connection has been opened, since only then is its own password known to be a secret.
func (e email) compose(mask func(string) string, attached attachments) connectors.Mail {
	text := mask(e.Message)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	subject := cmp.Or(mask(e.Subject), strings.TrimSpace(firstLine))
	if attached.notes != nil {
		text += "\n\n" + mask(strings.Join(attached.notes, "\n"))
	}
	return connectors.Mail{To: e.recipients, Subject: shortened(subject), Text: text, Attachments: attached.files}
}

// shortened keeps a long variable from making a header that a server would refuse.
func shortened(subject string) string {
	const longest = 2000
	characters := []rune(subject)
	if len(characters) <= longest {
		return subject
	}
	return string(characters[:longest]) + "…"
}
