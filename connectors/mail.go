package connectors

import (
	"context"
	"net/mail"
)

// The capabilities that Notify asks for.
const (
	SendsMail     Capability = "mail"     // its services are Mailers
	TakesMessages Capability = "messages" // they are Mailers, or HTTPServices that can be webhooks
)

// Mailer is a Service that sends mail.
type Mailer interface {
	Service
	// Send hands a mail to the server. The kind of its error says what became of the mail:
	//
	//	Unreachable, ConnectionLost  Nobody got it, and another try may work
	//	MessageTooLarge              Nobody got it
	//	MessageRefused               Nobody got it, but for the recipients that the error names as sent to
	//	MessageUnconfirmed           The server had all of it, and its reply was lost
	//
	// After an error, the Mailer can only be closed.
	Send(ctx context.Context, message Mail) error
}

// Mail is one message. Its sender is the connection's.
type Mail struct {
	To []*mail.Address
	// Subject and Text may be any UTF-8. Nothing in them is read as a header.
	Subject, Text string
	Attachments   []Attachment
}

// Attachment is a file that goes with a Mail.
type Attachment struct {
	Name      string
	MediaType string // such as "text/csv; charset=utf-8"
	Content   []byte
}
