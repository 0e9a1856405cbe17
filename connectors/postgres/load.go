package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/internal/upsert"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// The rows in one COPY. A refused COPY is sent again, so its size follows the gap between refusals.
const fewestRows, mostRows = 50, 32_000

// loader sends each run of rows as one COPY inside a savepoint, and isolates the rows that the server refuses.
type loader struct {
	session *session
	table   connectors.TableName
	// Each run of rows goes into a table, between two statements that may be empty.
	before, into, after string
	// An upsert's after is its merge, with fill before that if the batch has unset values.
	fill, merge string
	insertRows  int    // the most in one INSERT; 0 for COPY
	copied      string // the table that the COPY names
	columns     []string
	stream      copyStream
	sending     []int // the rows in the latest statement
	foresight

	failed       bool // the transaction waits for ROLLBACK TO
	refusals     int
	gap          int // a running mean of the rows between refusals
	sinceRefusal int
}

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	return s.newLoader(ctx, load, load.Table.Name)
}

// newLoader takes the tables whose rows an upsert keeps values of. The last has the newest.
func (s *session) newLoader(ctx context.Context, load connectors.Load, stored ...connectors.TableName) (connectors.Loader, error) {
	attributes, err := s.attributes(ctx, load.Table.Name)
	if err != nil {
		return nil, err
	}
	l := &loader{session: s, table: load.Table.Name, copied: load.Table.Name.Name, columns: connectors.SchemaOf(load.Columns).Names(), sinceRefusal: 3 * mostRows}
	for _, name := range l.columns {
		i := slices.IndexFunc(attributes, func(a attribute) bool { return a.Name == name })
		if i < 0 {
			return nil, message.ColumnMismatch.Errorf("%s has no column %q any more", load.Table.Name, name)
		}
		l.stream.binary = append(l.stream.binary, attributes[i].binaryForm())
	}
	if len(load.Key) > 0 {
		l.stream.binary = append(l.stream.binary, appendBytes) // for the mask
	}
	if slices.ContainsFunc(l.stream.binary, func(form appendValue) bool { return form == nil }) {
		l.stream.binary = nil
	}
	dialect := s.Dialect()
	table := dialect.QuoteTable(load.Table.Name)
	l.into = table + " (" + dialect.QuoteAll(l.columns) + ")"
	if len(load.Key) > 0 {
		l.copied, l.merge, err = s.stageUpsert(ctx, load)
		if err != nil {
			return nil, err
		}
		l.before, l.into = "TRUNCATE pg_temp."+l.copied+"; ", "pg_temp."+l.copied
		for _, from := range stored {
			l.fill += fillStatement(dialect, load, l.copied, from)
		}
	} else {
		l.keys = map[connectors.TableName]*uniqueKey{}
	}
	if load.Inserts {
		l.insertRows = cmp.Or(load.BatchSize, mostRows)
	}
	if load.Alone {
		err = s.checkConstraintsAtOnce(ctx, table)
	}
	return l, err
}

// stageUpsert makes a temporary table, and returns it with the statement that merges it into the target.
func (s *session) stageUpsert(ctx context.Context, load connectors.Load) (staging, merge string, err error) {
	s.stagingCount++
	dialect, names := s.Dialect(), connectors.SchemaOf(load.Columns).Names()
	staging = "stevedore_upsert_" + strconv.Itoa(s.stagingCount)
	table, columns := dialect.QuoteTable(load.Table.Name), dialect.QuoteAll(names)
	merge = fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM pg_temp.%s %s", table, columns, staging, upsert.OnConflict(dialect, load, nil))
	// Running it on no rows finds a missing index before any row is sent.
	err = s.Run(ctx, fmt.Sprintf("CREATE TEMP TABLE %s ON COMMIT DROP AS SELECT %s, NULL::text AS %s FROM %s LIMIT 0; %s", staging, columns, maskColumn, table, merge))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "42P10" {
		err = upsert.NoIndex(load)
	}
	return staging, merge, err
}

// checkConstraintsAtOnce turns a failure at COMMIT into rejects. A table's
// references to itself stay deferred, since a parent may come later in the input.
func (s *session) checkConstraintsAtOnce(ctx context.Context, table string) error {
	names, err := s.List(ctx, `SELECT format('%s.%I', connamespace::regnamespace, conname) FROM pg_constraint
		WHERE conrelid = $1::regclass AND condeferred AND confrelid <> conrelid`, table)
	if err != nil || len(names) == 0 {
		return err
	}
	return s.Run(ctx, "SET CONSTRAINTS "+strings.Join(names, ", ")+" IMMEDIATE")
}

const rollBack = "ROLLBACK TO stevedore; "

func (l *loader) Load(ctx context.Context, batch *record.Batch, refuse func(connectors.Refusal) error) (int64, error) {
	if l.merge != "" {
		var hasUnset bool
		batch, hasUnset = withMask(batch)
		l.after = "; " + l.merge
		if hasUnset {
			l.after = "; " + l.fill + l.merge
		}
	}
	if err := l.startBatch(ctx, batch); err != nil {
		return 0, err
	}
	count, err := l.load(ctx, batch, 0, batch.Len(), refuse)
	if err == nil {
		err = l.undoFailure(ctx)
	}
	return count, err
}

func (l *loader) undoFailure(ctx context.Context) error {
	if !l.failed {
		return nil
	}
	l.failed = false
	return l.session.Run(ctx, rollBack)
}

func (l *loader) load(ctx context.Context, batch *record.Batch, from, to int, refuse func(connectors.Refusal) error) (loaded int64, err error) {
	for from < to {
		end := min(to, from+min(cmp.Or(l.insertRows, mostRows), max(fewestRows, l.gap/3, l.sinceRefusal/3)))
		rows := l.toSend(from, end)
		count, err := l.copy(ctx, batch, rows)
		if err == nil {
			if loaded += count; len(rows) < end-from {
				err = l.refuseDuplicates(batch, from, end, refuse)
			}
			if l.sinceRefusal, from = l.sinceRefusal+end-from, end; err != nil {
				return loaded, err
			}
			continue
		}
		refusal, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || pgwire.RowFault(refusal) == nil {
			return loaded, pgwire.Explain(ctx, err)
		}
		suspect, named := rows[len(rows)/2], len(rows) == 1
		if line := l.lineOf(refusal); line > 0 && line <= len(rows) {
			suspect, named = rows[line-1], true
		}
		// The rows before the suspect go first. If one of them is refused too, the suspect may be innocent.
		before := l.refusals
		count, err = l.load(ctx, batch, from, suspect, refuse)
		if loaded, from = loaded+count, suspect; err == nil && named && l.refusals == before {
			l.noteRefusal()
			if err = refuse(connectors.Refusal{Row: suspect, Column: l.columnOf(refusal), Err: pgwire.RowFault(refusal)}); err == nil {
				err = l.learnFrom(ctx, refusal, batch, suspect)
			}
			from++
		}
		if err != nil {
			return loaded, err
		}
	}
	return loaded, nil
}

func (l *loader) noteRefusal() {
	if l.refusals++; l.refusals > 1 {
		l.gap = (3*l.gap + l.sinceRefusal) / 4
	}
	l.sinceRefusal = 0
}

// savepoint returns the commands that go before a statement, in its own query string, so that they cost no round trip.
func (l *loader) savepoint() string {
	const set = "SAVEPOINT stevedore; "
	switch {
	case l.failed:
		return rollBack
	case l.session.hasSavepoint:
		return "RELEASE stevedore; " + set
	}
	l.session.hasSavepoint = true
	return set
}

func (l *loader) copy(ctx context.Context, batch *record.Batch, rows []int) (int64, error) {
	if len(rows) == 0 {
		return 0, nil
	}
	send := l.sendCopy
	if l.insertRows > 0 {
		send = l.sendInsert
	}
	tag, err := send(ctx, l.savepoint()+l.before, batch, rows)
	l.failed = err != nil
	return tag.RowsAffected(), err
}

func (l *loader) sendCopy(ctx context.Context, prefix string, batch *record.Batch, rows []int) (pgconn.CommandTag, error) {
	format := "binary"
	if l.stream.binary == nil {
		format = "text"
	}
	l.stream.reset(batch, rows)
	return l.session.Wire.CopyFrom(ctx, &l.stream, prefix+"COPY "+l.into+" FROM STDIN (FORMAT "+format+")"+l.after)
}

func (l *loader) sendInsert(ctx context.Context, prefix string, batch *record.Batch, rows []int) (pgconn.CommandTag, error) {
	tuples, values := make([]string, len(rows)), make([]string, len(batch.Columns))
	for at, row := range rows {
		for i := range values {
			if values[i] = "NULL"; !batch.Columns[i].Nulls[row] {
				values[i] = literal(record.TextValue(batch.Columns[i].Value(row).Text)) // untyped, so that its column parses it
			}
		}
		tuples[at] = strings.Join(values, ",")
	}
	results, err := l.session.Wire.Exec(ctx, prefix+"INSERT INTO "+l.into+" OVERRIDING SYSTEM VALUE VALUES ("+strings.Join(tuples, "),(")+")"+l.after).ReadAll()
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	return results[len(results)-1].CommandTag, nil
}

// lineOf returns the row of the COPY that an error names, from 1, or 0. A foreign key, or a server in another language, names none.
func (l *loader) lineOf(refusal *pgconn.PgError) (line int) {
	if _, rest, found := strings.Cut("\n"+refusal.Where, "\nCOPY "+l.copied+", line "); found {
		_, _ = fmt.Sscanf(rest, "%d", &line)
	}
	return line
}

// columnOf finds the one column that an error is about, if there is one.
func (l *loader) columnOf(refusal *pgconn.PgError) string {
	for _, name := range l.columns {
		_, afterName, inContext := strings.Cut(refusal.Where, ", column "+name)
		if refusal.ColumnName == name || inContext && (afterName == "" || afterName[0] == ':') ||
			strings.HasPrefix(refusal.Detail, "Key ("+name+")=") || strings.HasPrefix(refusal.Detail, `Key ("`+name+`")=`) ||
			refusal.ConstraintName == refusal.TableName+"_"+name+"_check" {
			return name
		}
	}
	return ""
}
