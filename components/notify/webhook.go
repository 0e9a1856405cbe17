package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"regexp"

	"stevedore/components/internal/replystatus"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats/jsonl"
	"stevedore/internal/script"
)

// webhook posts a notifier's message as JSON.
type webhook struct{ *notifier }

// body has no secret, given a function that masks a text.
func (w webhook) body(mask func(string) string) string {
	if w.Body != "" {
		return maskJSON(w.Body, mask)
	}
	return `{"text":` + string(script.Text(mask(cmp.Or(w.Message, w.Subject)))) + `}`
}

var jsonStringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// maskJSON goes value by value, since an escape would hide a secret, and a mask in the place of a number would not be JSON.
func maskJSON(document string, mask func(string) string) string {
	return jsonStringOrNumber.ReplaceAllStringFunc(document, func(written string) string {
		value := written
		_ = json.Unmarshal([]byte(written), &value) // a number stays as it is written
		if hidden := mask(value); hidden != value {
			return string(script.Text(hidden))
		}
		return written
	})
}

func (w webhook) describe(mask func(string) string) string {
	return "to the webhook " + w.Connection + ": " + w.body(mask)
}

// send leaves Repeatable off, so that the request is repeated only if the server cannot have acted on it.
func (w webhook) send(ctx context.Context, node builtinapi.Node, service connectors.Service) error {
	hook := service.(connectors.HTTPService)
	err := hook.Send(ctx, connectors.HTTPRequest{
		Method: http.MethodPost,
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   []byte(w.body(maskOf(node))),
		OnWait: func(text string) { node.Log(slog.LevelWarn, text) },
	}, func(reply *connectors.HTTPReply) error { return w.checkReply(reply, hook.Redact) })
	if err != nil {
		return err
	}

	node.Log(slog.LevelInfo, "sent a message to the webhook "+w.Connection)
	return nil
}

// checkReply finds a refusal that comes with the status 200, as chat services send them.
func (w webhook) checkReply(reply *connectors.HTTPReply, mask func(string) string) error {
	const readLimit = 64 << 10
	body, err := io.ReadAll(io.LimitReader(reply.Body, readLimit))
	if err != nil {
		return err
	}

	wantsText := func(_ string, isArray bool) bool { return isArray }
	outline, _ := jsonl.ReadOutline(bytes.NewReader(body), wantsText) // a reply need not be JSON
	for _, member := range outline.Members {
		if member.Kind != jsonl.EmptyArray && replystatus.IsFailure(member.Path, member.Text) {
			return errcode.RequestRefused.Errorf("the webhook %s has refused the message, with the status %d: %.300s",
				w.Connection, reply.Status, mask(string(body)))
		}
	}
	return nil
}
