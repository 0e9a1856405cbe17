package redshift

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/copyreport"
)

// copyRun is one COPY, with what tells its error rows from all others. Neither id is enough, since both get reused.
type copyRun struct {
	copyreport.Report
	sessionID string
	began     string // in UTC, to the second
	failure   error  // the server's refusal
}

func (s *session) Copy(
	ctx context.Context, command string, keepWithErrors bool, use func(copyreport.Row) error,
) (copyreport.Report, error) {
	run, err := s.runCopy(ctx, command)
	if err == nil && (run.failure != nil || run.HasErrors && !keepWithErrors) {
		err = s.rollBack(ctx)
	}
	// The error views are slow, so they are left alone if the server has said that all went well.
	isUnconfirmed := run.failure == nil && !loadedCount.MatchString(run.Message)
	if err == nil && (run.HasErrors || isUnconfirmed) {
		err = s.listErrors(ctx, run, use)
	}
	return run.Report, cmp.Or(run.failure, err)
}

var refusedCount = regexp.MustCompile(`(\d+) record\(s\) could not be loaded`)

// runCopy returns an error only if the COPY's outcome is not known.
func (s *session) runCopy(ctx context.Context, command string) (*copyRun, error) {
	run := &copyRun{}
	if err := s.Exposure.CheckStatement(command); err != nil {
		return run, err
	}
	if err := s.open(ctx); err != nil {
		return run, err
	}
	if err := s.markStart(ctx, run); err != nil {
		return run, err
	}

	s.tx.noteLoad(command, s.Dialect())
	err := s.sendWithKeys(ctx, command)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused && refusal.Severity == "ERROR" && ctx.Err() == nil {
		s.recordNotice(refusal.Message)
		run.Message = pgwire.Describe(refusal)
		run.HasErrors = badLoad.MatchString(refusal.Message)
		run.failure = s.classifyLoadError(ctx, err)
		return run, nil
	}

	if err != nil {
		return run, pgwire.Classify(ctx, err)
	}

	run.Message = cmp.Or(strings.Join(s.notices, "\n"), "COPY")
	if counted := refusedCount.FindStringSubmatch(run.Message); counted != nil {
		run.Errors, _ = strconv.ParseInt(counted[1], 10, 64)
		run.HasErrors = run.Errors > 0
	}

	// Only now are these sure to be this COPY's: they are stale after an early error, and may be lost by a rollback.
	run.Accepted, err = s.rowsMoved(ctx, loadedCount, "pg_last_copy_count()")
	if err == nil {
		run.QueryID, err = s.number(ctx, "SELECT pg_last_copy_id()")
	}

	return run, err
}

func (c *conn) markStart(ctx context.Context, run *copyRun) error {
	// The server's clock is read in whole seconds, and this session's earlier error rows must fall before it.
	if err := pause(ctx, time.Until(c.lastBadLoad.Add(time.Second))); err != nil {
		return err
	}
	rows, err := c.Rows(ctx, "SELECT pg_backend_pid(), CAST(getdate() AS timestamptz)")
	if err != nil {
		return err
	}
	now, err := record.ParseValue(rows[0][1], record.Type{Kind: record.TimestampTZ})
	run.sessionID = rows[0][0]
	run.began = strings.NewReplacer("T", " ", "Z", "").Replace(now.Text)
	return err
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}

var deniedRelation = regexp.MustCompile(`^permission denied for (?:relation|table) (.+)`)

// classifyLoadError gives the error of a COPY or an INSERT its errcode kind.
func (c *conn) classifyLoadError(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if !refused || ctx.Err() != nil {
		return pgwire.Classify(ctx, err)
	}
	if table := deniedRelation.FindStringSubmatch(refusal.Message); table != nil {
		return errcode.PermissionDenied.Errorf("the user %[1]s lacks the INSERT privilege on %[2]s; "+
			"have its owner run GRANT INSERT ON %[2]s TO %[1]s", c.settings.user, table[1])
	}
	if badLoad.MatchString(refusal.Message) {
		return errcode.CopyFailed.Errorf("%s", refusal.Message)
	}
	return pgwire.Classify(ctx, err)
}
