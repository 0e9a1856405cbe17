package redshift

import (
	"context"
	"fmt"
	"strings"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/copyreport"
)

// errorView is one COPY's rows in a system view.
type errorView struct {
	columns, from string
	count         int64
	err           error // of the last look
}

func viewsOf(run *copyRun) (stl, sys *errorView) {
	stl = &errorView{
		columns: `userid, slice, tbl, starttime, session, query, filename, line_number, colname, type,
			col_length, position, raw_line, raw_field_value, err_code, err_reason`,
		from: fmt.Sprintf(" FROM stl_load_errors WHERE session = %s AND starttime >= '%s'", run.sessionID, run.began),
	}
	if run.QueryID > 0 {
		stl.from += fmt.Sprintf(" AND query = %d", run.QueryID)
	}

	// SYS views number queries in their own way.
	return stl, &errorView{
		columns: `user_id, CAST(NULL AS int), table_id, start_time, session_id, query_id, file_name,
			line_number, column_name, column_type, column_length, position,
			CAST(NULL AS varchar), CAST(NULL AS varchar), error_code, error_message`,
		from: fmt.Sprintf(" FROM sys_load_error_detail WHERE session_id = %s AND start_time >= '%s'", run.sessionID, run.began),
	}
}

// recount counts the rows again, unless the view is one that this cluster lacks.
func (v *errorView) recount(ctx context.Context, second *conn) {
	if v.err == nil {
		v.count, v.err = second.number(ctx, "SELECT count(*)"+v.from)
	}
}

// listErrors passes on a COPY's error rows, by file and line. It uses a second
// connection, since asking for a view that the cluster lacks would abort the load's transaction.
func (c *conn) listErrors(ctx context.Context, run *copyRun, use func(copyreport.Row) error) (err error) {
	second := &conn{settings: c.settings}
	readErr := second.logIn(ctx)
	var view *errorView
	if readErr == nil {
		defer second.Close()
		view, readErr = second.awaitErrors(ctx, run)
	}

	if readErr == nil && view.count > 0 {
		readErr = second.Stream(ctx, "SELECT "+view.columns+view.from+" ORDER BY 7, 8", func(cells [][]byte) error {
			row := copyreport.Row(unpadded(cells))
			run.Listed++
			run.QueryID = row.Int(copyreport.Query)
			err = use(row)
			return err
		})
	}

	if err != nil {
		return err
	}

	run.Errors = max(run.Errors, run.Listed)
	run.HasErrors = run.HasErrors || run.Listed > 0
	switch {
	case run.HasErrors && readErr != nil:
		run.Unlisted = errcode.ErrorsUnlisted.Errorf("cannot read the error rows of the COPY: %w", readErr)
	case run.HasErrors && run.Listed < max(1, run.Errors):
		run.Unlisted = errcode.ErrorsUnlisted.Errorf("after %s the system views showed only %d error rows of the COPY; "+
			"raise the connection's error_wait, or look in SYS_LOAD_ERROR_DETAIL for session %s",
			c.settings.errorWait, run.Listed, run.sessionID)
	}

	return ctx.Err()
}

// awaitErrors returns the view that shows the rows. STL tells more, but Serverless and
// Multi-AZ lack it, and it leaves out concurrency scaling. SYS has every load, but lags.
func (c *conn) awaitErrors(ctx context.Context, run *copyRun) (*errorView, error) {
	stl, sys := viewsOf(run)
	expected := run.Errors
	deadline := time.Now().Add(c.settings.errorWait)
	if run.HasErrors {
		expected = max(1, expected)
	}

	for interval := 50 * time.Millisecond; ; interval = min(2*interval, 2*time.Second) {
		stl.recount(ctx, c)
		if stl.err == nil && stl.count >= expected {
			return stl, nil
		}

		before := sys.count
		sys.recount(ctx, c)
		if sys.err != nil && stl.err != nil {
			return nil, sys.err
		}

		// A failed COPY does not say how many rows to expect, so they must have stopped coming.
		complete := sys.count >= expected && (run.failure == nil || sys.count == before)
		if complete || !time.Now().Before(deadline) {
			stl.recount(ctx, c)
			if stl.err == nil && stl.count >= sys.count {
				return stl, nil
			}
			return sys, sys.err
		}

		if err := pause(ctx, min(interval, time.Until(deadline))); err != nil {
			return nil, err
		}
	}
}

// unpadded returns a row of a system view, whose texts are CHAR and may have been cut inside a character.
func unpadded(cells [][]byte) []*string {
	row := make([]*string, len(cells))
	for i, cell := range cells {
		if cell != nil {
			row[i] = new(strings.ToValidUTF8(strings.TrimRight(string(cell), " "), "\uFFFD"))
		}
	}
	return row
}

func (c *conn) Details(ctx context.Context, row copyreport.Row) (*record.Batch, error) {
	if row[copyreport.Slice] == nil {
		return nil, errcode.ErrorsUnlisted.Errorf(
			"this error row came from SYS_LOAD_ERROR_DETAIL; Serverless, Multi-AZ and concurrency scaling keep no STL_LOADERROR_DETAIL")
	}

	query := fmt.Sprintf(`SELECT userid, slice, session, query, filename, line_number, field, colname, value, is_null, type, col_length
		FROM stl_loaderror_detail WHERE session = %d AND query = %d AND line_number = %d AND rtrim(filename) = %s ORDER BY field`,
		row.Int(copyreport.SessionID), row.Int(copyreport.Query), row.Int(copyreport.Line), c.quoting.quote(row.Text(copyreport.File)))
	schema, err := c.DescribeQuery(ctx, query)
	if err != nil {
		return nil, err
	}

	details := record.NewBatch(schema)
	err = c.Stream(ctx, query, func(cells [][]byte) error {
		for i, text := range unpadded(cells) {
			if text == nil {
				details.Columns[i].AppendNull()
			} else if err := details.Columns[i].AppendText([]byte(*text)); err != nil {
				return err
			}
		}
		details.EndRow(record.Origin{File: row.Text(copyreport.File), Line: row.Int(copyreport.Line)}, nil)
		return nil
	})
	if err == nil && details.Len() == 0 {
		err = errcode.ErrorsUnlisted.Errorf(
			"STL_LOADERROR_DETAIL has nothing on this row; it keeps 20 errors for each slice of a load, for 7 days")
	}

	return details, err
}
