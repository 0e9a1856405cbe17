// Package notify has Notify, which tells someone of a run by mail or through a webhook.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{spec} }

const mailGroup, webhookGroup = "For a mail", "For a webhook"

var spec = components.Spec{
	Type: "notify", Title: "Notify", Summary: "Send a mail, or call a webhook", Icon: "mail",
	Category: components.Flow, Role: components.Action, Caption: "connection",
	Keywords: []string{"mail", "email", "e-mail", "smtp", "webhook", "slack", "teams", "alert", "send", "message"},
	Help: "Sends a message by mail, or to a webhook as `{\"text\": MESSAGE}`. Link it to a `success`, `failure` or `always` port. " +
		"A mail can have the run's rejects and its receipt attached. Secrets are masked, and a rehearsal sends nothing.",
	Properties: []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Needs: connectors.TakesMessages,
			Required: true, Variables: true, Help: "A mail server, or the URL of a webhook.",
		},
		{
			Name: "message", Label: "Message", Kind: components.Text, Multiline: true, Variables: true,
			Help: "Such as: The load failed: ${load.error_message}",
		},
		{
			Name: "only_if_rejects", Label: "Only if rows were rejected", Kind: components.Boolean, Variables: true, Default: "false",
			Help: "Sends nothing while the run has no reject.",
		},
		{
			Name: "to", Label: "To", Group: mailGroup, Kind: components.Names, Variables: true,
			Help: "One address for each, such as ann@example.com.",
		},
		{
			Name: "subject", Label: "Subject", Group: mailGroup, Kind: components.Text, Variables: true,
			Help: "By default, the message's first line.",
		},
		{
			Name: "attach", Label: "Attach", Group: mailGroup, Kind: components.Names, Variables: true,
			Choices:      []string{attachRejects, attachReceipt},
			ChoiceLabels: map[string]string{attachRejects: "The rejects, as CSV", attachReceipt: "The receipt, as a web page"},
			Help:         "Each is of the run so far, and has at most 5 MB. The mail says what is left out.",
		},
		{
			Name: "body", Label: "JSON body", Group: webhookGroup, Kind: components.JSONTemplate, Variables: true,
			Help: `Sent in place of {"text": MESSAGE}. Each ${...} in it is escaped.`,
		},
	},
	New: func() components.Step { return &notifier{} },
}

type notifier struct {
	Connection    string   `json:"connection"`
	Message       string   `json:"message"`
	OnlyIfRejects bool     `json:"only_if_rejects"`
	To            []string `json:"to"`
	Subject       string   `json:"subject"`
	Attach        []string `json:"attach"`
	Body          string   `json:"body"`

	channel channel
}

// channel is one way to deliver a notifier's message.
type channel interface {
	// describe says what send would send, and where.
	describe(mask func(string) string) string
	send(ctx context.Context, node builtinapi.Node, service connectors.Service) error
}

var _ builtinapi.PropertyChecker = (*notifier)(nil)

func (n *notifier) CheckProperties(node builtinapi.WrittenNode) error {
	switch {
	case n.Connection == "":
		return nil
	case !node.IsSet("message") && !node.IsSet("subject") && !node.IsSet("body"):
		return components.InvalidPropertyf("message", "there is nothing to send; write a message")
	case !node.ConnectionOffers(n.Connection, connectors.SendsMail):
		return n.checkWebhook(node.IsSet("attach"))
	case node.IsSet("to") && n.To == nil: // it is not known yet
		return nil
	}

	_, err := parseRecipients(n.To)
	return err
}

func (n *notifier) checkWebhook(attaches bool) error {
	if !attaches {
		return nil
	}
	return components.InvalidPropertyf("attach", "the connection %s is a webhook, which takes no attachment; "+
		"use a mail connection, or attach nothing", n.Connection)
}

func (*notifier) ReadsRejects() {}

func (n *notifier) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	if !builtinapi.Of(node).ConnectionOffers(n.Connection, connectors.SendsMail) {
		n.channel = webhook{n}
		return nil, n.checkWebhook(len(n.Attach) > 0)
	}

	recipients, err := parseRecipients(n.To)
	n.channel = email{notifier: n, recipients: recipients}
	return nil, err
}

func (n *notifier) Run(ctx context.Context, public components.Node) error {
	node := builtinapi.Of(public)
	if n.OnlyIfRejects && node.RejectedInRun() == 0 {
		node.Log(slog.LevelInfo, "sent nothing, since no row was rejected")
		return nil
	}

	if node.Rehearsing() {
		intent := "would send " + n.channel.describe(maskOf(node))
		node.Log(slog.LevelInfo, intent)
		node.Unchecked("nothing was sent; a run " + intent)
		return nil
	}

	return node.RunOnce(func() error {
		service, err := node.OpenService(ctx, n.Connection)
		if err != nil {
			return err
		}
		if err := n.channel.send(ctx, node, service); err != nil {
			return fmt.Errorf("connection %s: %w", n.Connection, err)
		}
		return nil
	})
}

// maskOf returns the function that makes a text fit to leave the machine.
func maskOf(node builtinapi.Node) func(string) string {
	return func(text string) string { return strings.ToValidUTF8(node.Redact(text), "\uFFFD") }
}
