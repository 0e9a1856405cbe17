package fakevertica

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
)

// copySyntax is the part of COPY's grammar that the fake knows.
var copySyntax = regexp.MustCompile(`^COPY (?P<table>\S+) \((?P<columns>[^)]+)\) FROM STDIN` +
	`(?: DELIMITER (?P<delimiter>\S+))?(?: ENCLOSED BY (?P<quote>\S+))?(?: EXCEPTIONS (?P<exceptions>\S+))?` +
	`(?: REJECTED DATA (?:AS TABLE (?P<rejectTable>\S+)|(?P<rejectFile>\S+)))?(?P<enforce> ENFORCELENGTH)?` +
	`(?P<method> AUTO| DIRECT)?(?: STREAM NAME (?P<stream>\S+))?(?: NO COMMIT)?$`)

var columnSyntax = regexp.MustCompile(`^(\S+)(?: FILLER (\w+))?(?: FORMAT (\S+))?$`)

// load is one COPY.
type load struct {
	*session
	sql     masked
	clauses []string
	parser  parser

	loaded  bytes.Buffer // in PostgreSQL's COPY format
	rejects []reject
}

type reject struct {
	number       int
	data, reason string
}

func (l *load) clause(name string) string { return l.clauses[copySyntax.SubexpIndex(name)] }
func (l *load) value(name string) string  { return l.sql.value(l.clause(name)) }

func (s *session) copy(sql masked) error {
	l := &load{session: s, sql: sql, clauses: copySyntax.FindStringSubmatch(sql.code)}
	if err := l.checkClauses(); err != nil {
		return err
	}

	target, err := l.prepare()
	if err != nil {
		return err
	}

	s.send('G', []byte{0, 0, 0})
	s.accepted = 0
	s.rejected = 0
	if err := l.readRecords(); err != nil {
		return err
	}
	if _, err := s.db.CopyFrom(s.ctx, &l.loaded, target); err != nil {
		return inVerticasWords(err)
	}

	return l.keepRejects()
}

func (l *load) checkClauses() error {
	major := l.server.major()
	switch {
	case l.clauses == nil, major >= 10 && l.clause("method") != "", major < 7 && l.clause("rejectTable") != "":
		return refuse("42601", "Syntax error in COPY")
	case l.clause("exceptions") != "" && l.clause("rejectTable") != "":
		return refuse("42601", "Cannot specify both an exceptions file and a rejected table in the same statement")
	case l.user != "dbadmin" && l.clause("exceptions")+l.clause("rejectFile") != "":
		return refuse("42501", "Permission denied for storage location [%s]", cmp.Or(l.value("exceptions"), l.value("rejectFile")))
	case len(l.value("stream")) > 128:
		return refuse("22023", "Stream name is too long")
	}
	return nil
}

// prepare finds the columns' types, and returns the statement that stores the good rows.
func (l *load) prepare() (string, error) {
	table := l.sql.unmask(l.clause("table"))
	types := l.db.ExecParams(l.ctx,
		"SELECT attname, v_catalog.type_name(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = $1::regclass",
		[][]byte{[]byte(table)}, nil, nil, nil).Read()
	if types.Err != nil {
		return "", inVerticasWords(types.Err)
	}

	l.parser = parser{delimiter: cmp.Or(l.value("delimiter"), "|")[0], quote: l.value("quote"), enforceLength: l.clause("enforce") != ""}
	var stored []string
	for item := range strings.SplitSeq(l.clause("columns"), ", ") {
		parts := columnSyntax.FindStringSubmatch(item)
		if parts == nil {
			return "", refuse("42601", "Syntax error at or near %q", item)
		}

		name := l.sql.value(parts[1])
		native := fold(parts[2])
		isFiller := parts[2] != ""
		at := slices.IndexFunc(types.Rows, func(row [][]byte) bool { return string(row[0]) == name })
		switch {
		case isFiller && at >= 0:
			return "", refuse("42701", "Filler column %q has the name of a column of the table", name)
		case !isFiller && at < 0:
			return "", refuse("42703", "Column %q does not exist", name)
		case !isFiller:
			native = string(types.Rows[at][1])
			stored = append(stored, l.sql.unmask(parts[1]))
		}

		l.parser.columns = append(l.parser.columns, newColumn(l.server.spelling(name), native, l.sql.value(parts[3]), isFiller))
	}

	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN", table, strings.Join(stored, ", "))
	_, err := l.db.CopyFrom(l.ctx, strings.NewReader(""), statement) // a missing privilege shows before any data is asked for
	return statement, inVerticasWords(err)
}

func (l *load) readRecords() error {
	records := bufio.NewScanner(&copyData{session: l.session})
	records.Buffer(make([]byte, 256<<10), 64<<20)
	records.Split(splitRecords)
	for number := 1; records.Scan(); number++ {
		switch record := records.Bytes(); {
		case len(record) == 0, l.server.LosesRow && number == 1:
		case l.server.Discard:
			l.accepted++
		default:
			if row, err := l.parser.parse(record); err != nil {
				l.rejected++
				l.rejects = append(l.rejects, reject{number, string(record), err.Error()})
			} else {
				l.accepted++
				l.loaded.WriteString(row)
			}
		}
	}

	return records.Err()
}

// copyData joins the client's data messages into one stream.
type copyData struct {
	session *session
	unread  []byte
}

func (c *copyData) Read(into []byte) (int, error) {
	for len(c.unread) == 0 {
		switch tag, body, err := c.session.receive(); {
		case err == nil && tag == 'd':
			c.unread = body
		case err == nil && tag == 'c':
			return 0, io.EOF
		case err == nil && tag == 'f':
			return 0, refuse("57014", "COPY from stdin failed")
		default:
			return 0, errors.New("the client left in mid-COPY")
		}
	}

	n := copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (l *load) keepRejects() error {
	const longestKept = 1000 // the table may cut a rejected row
	var exceptions, data, rows strings.Builder
	for _, r := range slices.Backward(l.rejects) { // a table has no order
		fmt.Fprintf(&rows, "%d\t%s\t%s\n", r.number, forPostgres(r.data[:min(len(r.data), longestKept)]), forPostgres(r.reason))
	}

	for _, r := range l.rejects {
		fmt.Fprintf(&exceptions, "COPY: Input record %d has been rejected (%s).\n", r.number, r.reason)
		data.WriteString(r.data + "\n")
	}

	for path, text := range map[string]string{l.value("exceptions"): exceptions.String(), l.value("rejectFile"): data.String()} {
		if path != "" && os.WriteFile(path, []byte(text), 0o600) != nil {
			return refuse("58030", "Could not open file [%s] for writing", path)
		}
	}

	if table := l.sql.unmask(l.clause("rejectTable")); table != "" {
		create := "CREATE TEMP TABLE IF NOT EXISTS " + table + " (row_number bigint, rejected_data text, rejected_reason text)"
		if _, err := l.db.CopyFrom(l.ctx, strings.NewReader(strings.ToValidUTF8(rows.String(), "")),
			create+"; COPY "+table+" FROM STDIN"); err != nil {
			return inVerticasWords(err)
		}
	}

	table := l.clause("table")
	stream := fmt.Sprintf("%s\t%s\t%d\t%d\n", forPostgres(l.value("stream")),
		forPostgres(l.sql.value(table[strings.LastIndex(table, ".")+1:])), l.accepted, l.rejected)
	_, err := l.db.CopyFrom(l.ctx, strings.NewReader(stream), "COPY v_monitor.load_streams FROM STDIN")
	return inVerticasWords(err)
}
