package fakeredshift

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

// load is one COPY at work.
type load struct {
	*command
	*session
	name            string
	tableID, userID int
	columns         []column
	good            bytes.Buffer // in PostgreSQL's COPY format
	errors          [][]any      // rows of standin.errors
}

func (s *session) copy(ctx context.Context, st statement) error {
	parsed, err := parseCopy(st)
	if err != nil {
		return err
	}

	l := &load{command: parsed, session: s}
	if err := l.findColumns(ctx); err != nil {
		return err
	}
	if err := l.authorize(); err != nil {
		return err
	}

	files, err := l.files(s.S3)
	if err != nil {
		return err
	}

	// Until here, the session's id and count are those of its previous COPY.
	s.locked(func() { s.queryID++; s.copyID, s.copyCount = s.queryID, 0 })
	failed := false
	for slice, f := range files {
		for line := range l.lines(string(f.contents)) {
			if bad := l.take(line); bad != nil {
				l.noteError(slice, f.url, line, bad)
			}
			failed = len(l.errors) >= max(1, l.number("maxerror"))
			if failed {
				break
			}
		}
	}

	if err := l.keepErrors(ctx); err != nil {
		return err
	}

	check := "Check 'stl_load_errors' system table for details."
	if s.Serverless || s.MultiAZ {
		check = "Check 'sys_load_error_detail' system table for details."
	}
	if failed {
		return fault("XX000", "Load into table '%s' failed.  %s", l.name, check)
	}
	if err := l.insert(ctx); err != nil {
		return err
	}

	s.inform("Load into table '%s' completed, %d record(s) loaded successfully.", l.name, s.copyCount)
	if len(l.errors) > 0 {
		s.inform("Load into table '%s' completed, %d record(s) could not be loaded.  %s", l.name, len(l.errors), check)
	}

	return nil
}

func (s *session) inform(format string, args ...any) {
	s.client.Send(&pgproto3.NoticeResponse{Severity: "INFO", Code: "00000", Message: fmt.Sprintf(format, args...)})
}

func (l *load) findColumns(ctx context.Context) error {
	result := l.server.ExecParams(ctx, `SELECT attname, typname, atttypmod - 4, attnotnull, relname, c.oid,
		session_user::text::regrole::oid, has_table_privilege(c.oid, 'INSERT'),
			`+isIdentity+`
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
		WHERE c.oid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, [][]byte{[]byte(l.table)}, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}

	number := func(text []byte) int { n, _ := strconv.Atoi(string(text)); return n }
	var all []column
	for _, row := range result.Rows {
		all = append(all, column{
			name: string(row[0]), kind: string(row[1]), size: number(row[2]), notNull: row[3][0] == 't', isIdentity: row[8][0] == 't',
		})
		l.name = string(row[4])
		l.tableID = number(row[5])
		l.userID = number(row[6])
		if row[7][0] != 't' {
			return fault("42501", "permission denied for relation %s", l.name)
		}
	}

	if len(l.command.columns) == 0 {
		l.columns = slices.DeleteFunc(all, func(c column) bool { return c.isIdentity && !l.has("explicit_ids") })
	}

	for _, name := range l.command.columns {
		at := slices.IndexFunc(all, func(c column) bool { return c.name == name })
		if at < 0 {
			return fault("42703", `column "%s" of relation "%s" does not exist`, name, l.name)
		}
		l.columns = append(l.columns, all[at])
	}

	switch hasIdentity := slices.ContainsFunc(l.columns, func(c column) bool { return c.isIdentity }); {
	case hasIdentity && !l.has("explicit_ids"):
		return errIdentity
	case !hasIdentity && l.has("explicit_ids"):
		return fault("0A000", "EXPLICIT_IDS needs the identity column in the column list")
	}

	return nil
}

func (l *load) insert(ctx context.Context) error {
	if l.has("noload") {
		return nil
	}
	names := make([]string, len(l.columns))
	for i, c := range l.columns {
		names[i] = pgx.Identifier{c.name}.Sanitize()
	}
	tag, err := l.server.CopyFrom(ctx, &l.good, fmt.Sprintf("COPY %s (%s) FROM STDIN", l.table, strings.Join(names, ", ")))
	l.copyCount = tag.RowsAffected()
	return err
}

type fieldDetail struct {
	Field  int    `json:"field"`
	Name   string `json:"colname"`
	Value  string `json:"value"`
	IsNull int    `json:"is_null"`
	Type   string `json:"type"`
	Length string `json:"col_length"`
}

func (l *load) noteError(slice int, url string, line line, bad *badField) {
	details := []fieldDetail{}
	for i, field := range line.fields[:min(bad.at+1, len(line.fields))] {
		detail := fieldDetail{
			Field: i, Name: l.columns[i].name, Value: legible(field.text), Type: l.columns[i].kind, Length: l.columns[i].length(),
		}
		if l.isNull(field, l.columns[i]) {
			detail.IsNull = 1
		}
		details = append(details, detail)
	}

	var showsAt *time.Time
	if !l.HidesErrorsUntilEnd {
		showsAt = new(time.Now().Add(l.ErrorLag))
	}

	c := l.columns[bad.at]
	last := details[len(details)-1]
	periods := strings.Map(func(r rune) rune {
		if r > 127 {
			return '.'
		}
		return r
	}, legible(line.raw))
	l.errors = append(l.errors, []any{
		l.userID, slice, l.tableID, time.Now().UTC(), l.server.PID(), l.copyID, url, line.number, c.name, c.kind, c.length(),
		line.fields[last.Field].position, periods, last.Value, bad.code, bad.reason, details, showsAt,
	})
}

func legible(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}

// keepErrors writes outside the load's transaction.
func (l *load) keepErrors(ctx context.Context) (err error) {
	if len(l.errors) == 0 {
		return nil
	}
	names := strings.Fields(
		`userid slice tbl starttime session query filename line_number colname type col_length position raw_line raw_field_value
		err_code err_reason fields shows_at`)
	l.locked(func() {
		_, err = l.admin.CopyFrom(ctx, pgx.Identifier{"standin", "errors"}, names, pgx.CopyFromRows(l.errors))
	})
	return err
}
