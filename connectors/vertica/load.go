package vertica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/tempfile"
)

// loader sends all its rows in one COPY that does not commit, and then asks what became of them.
type loader struct {
	session *session
	load    connectors.Load
	stream  connectors.Stream

	copy      *activeCopy
	spillFile *tempfile.File // the rows until the end, if other nodes use the session meanwhile

	numberColumn string // the name under which each row's number is sent
	rejectTable  string // empty if the server will tell only a count
	staging      string // the table that an upsert merges from

	encoder encoder
	sent    int64
	buffer  []byte
}

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	return s.NewStreamLoader(ctx, load, connectors.Stream{})
}

func (s *session) NewStreamLoader(ctx context.Context, load connectors.Load, stream connectors.Stream) (_ connectors.Loader, err error) {
	l := &loader{session: s, load: load, stream: stream, numberColumn: scratchName("row")}
	if len(load.Key) > 0 {
		if err := l.createStaging(ctx); err != nil {
			return nil, err
		}
	}

	if stream.ServerLogs == nil && s.major >= firstRejectTable {
		l.rejectTable = scratchName("rejects") // under NO COMMIT the server makes it a local temporary table
		s.localTables = append(s.localTables, l.rejectTable)
	}

	if load.SoleWriter {
		s.noteChange()
		l.copy, err = s.startCopy(l.statement())
		return l, err
	}

	// A COPY for each batch would do too, but would leave the table in many small ROS containers.
	l.spillFile, err = tempfile.New("copy")
	if err != nil {
		return nil, spillError(err)
	}

	return l, nil
}

// scratchName returns a name that nothing else has, and that needs no quotes.
func scratchName(purpose string) string {
	return "stevedore_" + purpose + "_" + strings.ToLower(rand.Text()[:12])
}

func (l *loader) statement() string {
	table := dialect.QuoteTable(l.load.Table.Name)
	columns := l.numberColumn + " FILLER INT"
	if l.staging != "" {
		table = l.staging
		columns = l.numberColumn
	}

	for _, column := range l.load.Columns {
		columns += ", " + dialect.Quote(column.Name)
		if column.Type.Kind == record.Binary {
			columns += " FORMAT 'hex'"
		}
	}

	clauses := []string{"COPY", table, "(" + columns + ")", "FROM STDIN", textFormat}
	if logs := l.stream.ServerLogs; logs != nil && logs.Reasons != "" {
		clauses = append(clauses, "EXCEPTIONS", quoteText(logs.Reasons))
	}

	if logs := l.stream.ServerLogs; logs != nil && logs.Rows != "" {
		clauses = append(clauses, "REJECTED DATA", quoteText(logs.Rows))
	} else if l.rejectTable != "" {
		clauses = append(clauses, "REJECTED DATA AS TABLE", l.rejectTable)
	}

	clauses = append(clauses, "ENFORCELENGTH")
	switch {
	case l.session.major >= firstWithoutWOS: // every load is direct, and the keywords have left the syntax
	case l.stream.Direct:
		clauses = append(clauses, "DIRECT")
	default:
		clauses = append(clauses, "AUTO")
	}

	name := cmp.Or(l.stream.Name, suffixed(l.load.Table.Name.Name, "_STDIN"))
	return strings.Join(append(clauses, "STREAM NAME", quoteText(name), "NO COMMIT"), " ")
}

func (l *loader) Load(ctx context.Context, batch *record.Batch, _ func(connectors.Refusal) error) (int64, error) {
	l.buffer = l.encoder.appendRows(l.buffer[:0], l.sent, batch)
	l.sent += int64(batch.Len())
	if l.spillFile != nil {
		_, err := l.spillFile.Write(l.buffer)
		return 0, spillError(err)
	}
	return 0, l.adviseOnCopyError(l.copy.write(ctx, l.buffer))
}

func (l *loader) sendSpilled(ctx context.Context) (err error) {
	l.copy, err = l.session.startCopy(l.statement())
	if err != nil {
		return err
	}

	block := make([]byte, copyBlockBytes)
	for at := int64(0); ; at += copyBlockBytes {
		n, err := l.spillFile.ReadAt(block, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return spillError(err)
		}
		if err := l.copy.write(ctx, block[:n]); err != nil || n < copyBlockBytes {
			return err
		}
	}
}

func (l *loader) adviseOnCopyError(err error) error {
	if errcode.PermissionDenied.Is(err) && strings.Contains(err.Error(), "storage location") {
		return fmt.Errorf("%w: logs on the server take a superuser, or WRITE on a USER storage location that holds them", err)
	}
	return l.session.nameMissingGrant(err, l.load.Table.Name, "INSERT")
}

func (l *loader) Finish(ctx context.Context, refuse func(connectors.Refusal) error) (int64, error) {
	l.session.noteChange()
	l.session.loaded = true
	if l.spillFile != nil {
		if err := l.sendSpilled(ctx); err != nil {
			return 0, l.adviseOnCopyError(err)
		}
	}

	if err := l.copy.end(ctx); err != nil {
		return 0, l.adviseOnCopyError(err)
	}

	accepted, rejected, err := l.counts(ctx)
	switch {
	case err != nil:
		return 0, err
	case accepted+rejected != l.sent:
		return 0, errcode.Unbalanced.Errorf(
			"the server accepted %d and rejected %d of the %d rows sent, so nothing was committed", accepted, rejected, l.sent)
	case rejected == 0:
	case l.rejectTable != "":
		err = l.traceRejects(ctx, rejected, refuse)
	case l.stream.Refused != nil:
		err = l.stream.Refused(rejected)
	default:
		err = errcode.TooManyErrors.Errorf(
			"the server rejected %d of the rows, and before Vertica %d it cannot tell which, so nothing was committed; "+
				"its CopyErrorLogs folder has them, and the Vertica bulk loader can load the rest", rejected, firstRejectTable)
	}

	if err == nil && l.staging != "" {
		err = l.merge(ctx)
	}

	return accepted, err
}

// counts asks in two statements, because a meta-function must stand alone in its SELECT.
func (l *loader) counts(ctx context.Context) (accepted, rejected int64, err error) {
	ask := func(function string) (int64, error) {
		count, err := l.session.value(ctx, "SELECT "+function+"()")
		if err != nil {
			return 0, err
		}
		return strconv.ParseInt(count, 10, 64)
	}
	accepted, err = ask("GET_NUM_ACCEPTED_ROWS")
	if err == nil {
		rejected, err = ask("GET_NUM_REJECTED_ROWS")
	}
	return accepted, rejected, err
}

// traceRejects goes by the number that starts each rejected line. The table's own row_number may be -1.
func (l *loader) traceRejects(ctx context.Context, rejected int64, refuse func(connectors.Refusal) error) error {
	query := "SELECT CAST(SPLIT_PART(CAST(SUBSTR(rejected_data, 1, 20) AS VARCHAR(80)), '|', 1) AS INT), " +
		"rejected_reason FROM " + l.rejectTable + " ORDER BY 1"
	traced := int64(0)
	last := -1
	_, err := l.session.query(ctx, query, bufferOnDisk, func(cells [][]byte) error {
		row, err := strconv.Atoi(string(cells[0]))
		if err != nil || row <= last {
			return errcode.Unbalanced.Errorf("the server rejected a row that cannot be traced to its source: %s", cells[1])
		}
		traced++
		last = row
		return refuse(l.refusal(row, string(cells[1])))
	})
	if err == nil && traced != rejected {
		err = errcode.Unbalanced.Errorf("the server rejected %d of the rows and kept %d of those, so nothing was committed",
			rejected, traced)
	}

	return err
}

var columnInReason = regexp.MustCompile(`(?s)^(.*column) \d+ \((.+)\)`)

func (l *loader) refusal(row int, reason string) connectors.Refusal {
	refusal := connectors.Refusal{Row: row}
	if match := columnInReason.FindStringSubmatch(reason); match != nil {
		name := connectors.FoldASCII(match[2])
		i := slices.IndexFunc(l.load.Columns, func(c connectors.Column) bool { return connectors.FoldASCII(c.Name) == name })
		if i >= 0 {
			refusal.Column = l.load.Columns[i].Name
			reason = match[1] + " " + match[2] + reason[len(match[0]):] // its number counts a column of ours, and would mislead
		}
	}
	refusal.Err = errcode.ServerRefused.Errorf("%s", reason)
	return refusal
}

func (l *loader) Close() error {
	if l.copy != nil {
		l.copy.abandon()
	}
	if l.spillFile != nil {
		_ = l.spillFile.Close()
	}
	return nil
}
