package vertica

import (
	"context"
	"errors"
	"strings"

	vertigo "github.com/vertica/vertica-sql-go"

	"stevedore/internal/message"
)

var errLocalCopy = message.SQLFailed.Errorf("COPY cannot read this computer's files from here; use Read file and the Vertica bulk loader")

func checkSendable(statement string) error {
	if strings.Contains(statement, "\x00") {
		return message.InvalidName.Errorf("a name, path or text holds a NUL byte, which SQL cannot; remove it")
	}
	return nil
}

var errorKinds = map[string]*message.Kind{
	"42501": message.PermissionDenied,
	"42V01": message.TableNotFound, "3F000": message.TableNotFound, // no such relation, or schema
	"55V03": message.DatabaseLocked, "40V01": message.DatabaseLocked,
}

// explain files a statement's error in the message catalogue.
func (w *wire) explain(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*vertigo.VError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !refused || isFatal(err):
		return message.ConnectionLost.Errorf("the connection to %s was lost, so the server rolled back: %w", w.node, err)
	}
	w.rolledBack = w.rolledBack || refusal.Severity == "ROLLBACK"
	kind, known := errorKinds[refusal.SQLState]
	if !known {
		kind = message.SQLFailed
	}
	return kind.Errorf("%s", describe(refusal))
}

// isFatal tells whether the server ended the session with this error.
func isFatal(err error) bool {
	refusal, refused := errors.AsType[*vertigo.VError](err)
	return refused && (refusal.Severity == "FATAL" || refusal.Severity == "PANIC")
}

// describe returns the server's message with its detail and hint.
func describe(refusal *vertigo.VError) string {
	text := refusal.Message
	for _, more := range []string{refusal.Detail, refusal.Hint} {
		if more != "" {
			text = strings.TrimSuffix(text, ".") + ". " + more
		}
	}
	return text
}
