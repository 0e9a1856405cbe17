package pgwire

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors/errcode"
)

// unavailableCodes are the codes of a server that is stopping, starting or full.
var unavailableCodes = []string{"57P01", "57P02", "57P03", "53300"}

func connectError(config *pgconn.Config, err error) error {
	server := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused && slices.Contains(unavailableCodes, refusal.Code) {
		return errcode.Unreachable.Errorf("%s takes no connection just now: %s", server, refusal.Message)
	}
	if refused {
		return errcode.LoginFailed.Errorf("%s refused the login: %s; check the user, password and database", server, refusal.Message)
	}

	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err
	} else if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}

	reason, _, _ := strings.Cut(err.Error(), "\n") // one line for each address and TLS mode tried
	return errcode.Unreachable.Errorf(
		"cannot reach %s (%s); check the host, the port and the TLS mode, and that the server is running", server, reason)
}

// Classify gives a statement's error its errcode kind.
func Classify(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !refused:
		return errcode.ConnectionLost.Errorf("the connection was lost, so the server rolled back: %w", err)
	}

	kind := errcode.SQLFailed
	switch {
	case refusal.Severity == "FATAL":
		kind = errcode.ConnectionLost
	case refusal.Code == "42501":
		kind = errcode.PermissionDenied
	case refusal.Code == "42P01":
		kind = errcode.TableNotFound
	case refusal.Code == "55P03":
		kind = errcode.DatabaseLocked
	case isConflict(refusal):
		kind = errcode.Deadlock
	}

	return &serverError{error: kind.Errorf("%s", Describe(refusal)), refusal: refusal}
}

// isConflict tells a deadlock or a serialization failure. Redshift gives those no code of their own.
func isConflict(refusal *pgconn.PgError) bool {
	if refusal.Code == "XX000" {
		return strings.HasPrefix(refusal.Message, "1023") || strings.Contains(refusal.Message, "deadlock detected")
	}
	return refusal.Code == "40001" || refusal.Code == "40P01"
}

// serverError keeps the server's fields within reach of errors.As.
type serverError struct {
	error
	refusal *pgconn.PgError
}

func (e *serverError) Unwrap() []error { return []error{e.error, e.refusal} }

// Describe returns the server's message with its detail and hint.
func Describe(refusal *pgconn.PgError) string {
	text := refusal.Message
	for _, more := range []string{refusal.Detail, refusal.Hint} {
		if more != "" {
			text = strings.TrimSuffix(text, ".") + ". " + more
		}
	}
	return text
}

// DescribeNotice returns a server's notice as the log shows it.
func DescribeNotice(notice *pgconn.Notice) string {
	return notice.Severity + ": " + Describe((*pgconn.PgError)(notice))
}

var rowErrorKinds = map[string]*errcode.Kind{
	"23502": errcode.NullNotAllowed, "23503": errcode.ForeignKey, "23505": errcode.DuplicateKey, "23514": errcode.CheckViolation,
	"22001": errcode.TooLong, "22003": errcode.OutOfRange, "22008": errcode.OutOfRange,
	"21000": errcode.DuplicateKey,   // an upsert met one key twice
	"44000": errcode.CheckViolation, // a view's CHECK OPTION
	"54000": errcode.ServerRefused,  // too large for an index or a page
	"P0001": errcode.ServerRefused,  // a trigger's RAISE
	"22":    errcode.InvalidValue, "23": errcode.ServerRefused,
}

// RowError returns the reason for a reject if a row's values caused the error, or else nil.
func RowError(refusal *pgconn.PgError) error {
	if refusal.Code == "42501" && refusal.Routine == "ExecWithCheckOptions" { // a policy of row security, not a missing privilege
		return errcode.CheckViolation.Errorf("%s", Describe(refusal))
	}
	for _, code := range []string{refusal.Code, refusal.Code[:min(2, len(refusal.Code))]} {
		if kind := rowErrorKinds[code]; kind != nil {
			return kind.Errorf("%s", Describe(refusal))
		}
	}
	return nil
}
