package vertica

import (
	"errors"
	"io/fs"
	"strings"

	vertigo "github.com/vertica/vertica-sql-go"

	"stevedore/connectors/errcode"
)

var (
	errLocalCopy = errcode.SQLFailed.Errorf("COPY cannot read this computer's files from here; use Read file and the Vertica bulk loader")
	errInexact   = errcode.SQLFailed.Errorf("the statement ran, but the driver cannot read the number, " +
		"date or time that it gave exactly; have it give a VARCHAR or, for a FLOAT, set the connection's option floats=rounded")
)

// spillError explains a failure of a temporary file, be it ours or the driver's.
func spillError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.SpillFailed.Errorf("cannot keep rows in the temporary folder (set TMPDIR to use another): %w", err)
}

func checkSendable(statement string) error {
	if strings.Contains(statement, "\x00") {
		return errcode.InvalidName.Errorf("a name, path or text holds a NUL byte, which SQL cannot; remove it")
	}
	return nil
}

var errorKinds = map[string]*errcode.Kind{
	"42501": errcode.PermissionDenied,
	"42V01": errcode.TableNotFound, "3F000": errcode.TableNotFound, // no such relation, or schema
	"55V03": errcode.DatabaseLocked, "40V01": errcode.Deadlock, "40001": errcode.Deadlock,
}

// classify gives a statement's error its errcode kind.
func (c *conn) classify(err error) error {
	if err == nil {
		return nil
	}

	refusal, refused := errors.AsType[*vertigo.VError](err)
	if !refused || refusal.Severity == "FATAL" || refusal.Severity == "PANIC" {
		c.close() // the driver may have stopped in the middle of a reply
		if _, inFile := errors.AsType[*fs.PathError](err); inFile {
			return spillError(err)
		}
		return errcode.ConnectionLost.Errorf("the connection to %s was lost, so the server rolled back: %w", c.node, err)
	}

	c.rolledBack = c.rolledBack || refusal.Severity == "ROLLBACK"
	kind, known := errorKinds[refusal.SQLState]
	if !known {
		kind = errcode.SQLFailed
	}

	return kind.Errorf("%s", describe(refusal))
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
