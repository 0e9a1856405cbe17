package postgres

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file sends one run of rows, inside a savepoint. It returns the server's errors as they are, since a row may have caused them.

// outcome is what became of a run that did not fail as a whole.
type outcome struct {
	loaded   int64
	inserted int64 // of those, by an upsert
	refusals []connectors.Refusal
}

func (l *loader) send(ctx context.Context, batch *record.Batch, rows []int) (done outcome, err error) {
	l.valuesAt = 0
	switch {
	case len(rows) == 0:
		return outcome{}, nil
	case l.upserter != nil:
		done, err = l.sendUpsert(ctx, batch, rows)
	case l.countsChildRows:
		done.loaded, err = l.sendCountingChildren(ctx, batch, rows)
	default:
		done.loaded, err = l.sendRows(ctx, l.savepoint(""), batch, rows)
	}
	l.failed = err != nil
	return done, err
}

const rollBack = "ROLLBACK TO stevedore; "

// savepoint returns the commands that go before a statement, in its own query string, so that they cost no round trip.
// Some more may be given, to run outside any savepoint.
func (l *loader) savepoint(outside string) string {
	commands := ""
	if l.failed && outside == "" {
		return rollBack
	} else if l.failed {
		commands = rollBack
	}
	if l.session.hasSavepoint {
		commands += "RELEASE stevedore; "
	}
	l.session.hasSavepoint = true
	return commands + outside + "SAVEPOINT stevedore; "
}

func (l *loader) sendUpsert(ctx context.Context, batch *record.Batch, rows []int) (outcome, error) {
	staged := l.upserter.stage(batch, rows)
	all := make([]int, len(rows))
	for i := range all {
		all[i] = i
	}
	// Inside a savepoint, TRUNCATE would keep each run's file until the commit.
	prefix := l.savepoint(l.upserter.emptyStaging())
	if _, err := l.sendRows(ctx, prefix, staged, all); err != nil {
		return outcome{}, err
	}
	return l.upserter.merge(ctx)
}

// sendCountingChildren also counts the rows that a trigger or rule has put in a child table.
func (l *loader) sendCountingChildren(ctx context.Context, batch *record.Batch, rows []int) (int64, error) {
	countInserts := func(prefix string) (int64, error) {
		results, err := l.session.Wire.Exec(ctx, prefix+insertCountQuery(l.session.Dialect().QuoteTable(l.table))).ReadAll()
		if err != nil {
			return 0, err
		}
		return parseInteger(string(results[len(results)-1].Rows[0][0])), nil
	}
	before, err := countInserts(l.savepoint(""))
	if err != nil {
		return 0, err
	}
	count, err := l.sendRows(ctx, "", batch, rows)
	if err != nil || count == int64(len(rows)) {
		return count, err
	}
	if l.replaces {
		return 0, &loadError{errcode.Unbalanced.Errorf("a trigger or rule of %s drops rows or sends them to its child tables, whose old rows replace does not delete; "+
			"delete them in pre_sql, and append", l.table)}
	}
	after, err := countInserts("")
	return after - before, err
}

func (l *loader) sendRows(ctx context.Context, prefix string, batch *record.Batch, rows []int) (int64, error) {
	send := l.sendCopy
	if l.insertRows > 0 {
		send = l.sendInsert
	}
	tag, err := send(ctx, prefix, batch, rows)
	return tag.RowsAffected(), err
}

func (l *loader) sendCopy(ctx context.Context, prefix string, batch *record.Batch, rows []int) (pgconn.CommandTag, error) {
	format := "binary"
	if l.stream.binary == nil {
		format = "text"
	}
	l.stream.reset(batch, rows)
	return l.session.Wire.CopyFrom(ctx, &l.stream, prefix+"COPY "+l.into+" FROM STDIN (FORMAT "+format+")")
}

func (l *loader) sendInsert(ctx context.Context, prefix string, batch *record.Batch, rows []int) (pgconn.CommandTag, error) {
	tuples := make([]string, len(rows))
	values := make([]string, len(batch.Columns))
	for at, row := range rows {
		for i := range values {
			values[i] = "NULL"
			if !batch.Columns[i].Nulls[row] {
				values[i] = textLiteral(batch.Columns[i].Value(row).Text) // untyped, so that its column parses it
			}
		}
		tuples[at] = strings.Join(values, ",")
	}
	head := prefix + "INSERT INTO " + l.into + " OVERRIDING SYSTEM VALUE VALUES ("
	results, err := l.session.Wire.Exec(ctx, head+strings.Join(tuples, "),(")+")").ReadAll()
	if err != nil {
		l.valuesAt = utf8.RuneCountInString(head)
		return pgconn.CommandTag{}, err
	}
	return results[len(results)-1].CommandTag, nil
}

func (l *loader) undoFailure(ctx context.Context) error {
	if !l.failed {
		return nil
	}
	l.failed = false
	return l.session.Run(ctx, rollBack)
}
