package staging

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/ledger"
	"stevedore/internal/sqltext"
)

// This file readies the table that a schema is staged into.

func (l *load) readyTable(ctx context.Context) error {
	if err := l.withSession(ctx, func(session connectors.Session) error { return l.reshape(ctx, session) }); err != nil {
		return err
	}
	if err := l.writer.Start(ctx, l); err != nil {
		return err
	}
	required := l.schema.Columns()
	for i, field := range l.fields {
		at := required.Index(field.Name)
		if l.schema.Fields[at].Required || slices.ContainsFunc(l.schema.Key, func(name string) bool { return required.Index(name) == at }) {
			l.writer.Fitting.Columns[i].NotNull = true
		}
	}
	again := l.outdated
	for _, d := range l.deliveries {
		if d.again {
			again = append(again, d.Number)
		}
	}
	return l.removeRowsOf(ctx, again)
}

// checkTable has a target table that is gone filled again, from the files that are still there.
func (l *load) checkTable(ctx context.Context) error {
	return l.withSession(ctx, func(session connectors.Session) error {
		table, err := session.Describe(ctx, l.writer.Name())
		if err != nil || table != nil || l.TargetTable == "" || len(l.entries) == 0 {
			return err
		}
		l.Log(slog.LevelInfo, fmt.Sprintf("%s is gone, so it is created again, and filled from the start", l.writer.Name()))
		for i := range l.entries {
			l.entries[i].State, l.entries[i].Mark, l.entries[i].KeysSince = ledger.Forgotten, "", time.Time{}
		}
		switch {
		case l.Rehearsing():
			return nil
		case !session.Dialect().DDLCommits:
			return execAll(ctx, session, l.book.ForgettingAll())
		}
		// The new table will stay even if this run fails, so this must too.
		other, err := l.OpenSession(ctx, l.activity.Connection, false)
		if err != nil {
			return err
		}
		defer other.Close()
		return sqltext.Commit(ctx, other, l.book.ForgettingAll()...)
	})
}

// reshape makes an existing table fit the chosen fields. Only a staging table, which holds nothing of value, is dropped for that.
func (l *load) reshape(ctx context.Context, session connectors.Session) error {
	w, dialect := &l.writer, session.Dialect()
	if err := findOrCreate(ctx, l, &w.Destination, session); err != nil {
		return err
	}
	if l.TargetTable != "" {
		err := w.AddColumns(ctx, l, session, l.Input("in").Schema())
		if l.Rehearsing() {
			l.leaveOutMissingColumns()
		}
		return err
	}
	if slices.EqualFunc(w.Found.Columns, l.fields, func(column connectors.Column, field record.Field) bool {
		return strings.EqualFold(column.Name, field.Name) && dialect.ColumnType(column.Type) == dialect.ColumnType(field.Type)
	}) {
		return nil
	}
	return w.Recreate(ctx, l, session)
}

// leaveOutMissingColumns lets a rehearsal go on without the columns that a run would add.
func (l *load) leaveOutMissingColumns() {
	present := connectors.SchemaOf(l.writer.Found.Columns)
	l.labelsRows = l.labelsRows && present.Index(ledger.LoadIDColumn) >= 0
	l.fields = slices.DeleteFunc(l.fields, func(field record.Field) bool {
		missing := present.Index(field.Name) < 0
		if missing {
			l.Unchecked(fmt.Sprintf("the field %s, which a run would add to %s", field.Name, l.writer.Name()))
		}
		return missing
	})
}

// rowsOf returns the table, and the WHERE that picks the rows with some load ids.
func (l *load) rowsOf(dialect connectors.Dialect, loadIDs []string) string {
	table := l.writer.Found
	column := table.Columns[connectors.SchemaOf(table.Columns).Index(ledger.LoadIDColumn)].Name
	literals := make([]string, len(loadIDs))
	for i, id := range loadIDs {
		literals[i] = dialect.Literal(record.TextValue(id))
	}
	return fmt.Sprintf("%s WHERE %s IN (%s)", dialect.QuoteTable(table.Name), dialect.Quote(column), strings.Join(literals, ", "))
}

// removeRowsOf deletes what some entries left in a keyless table.
func (l *load) removeRowsOf(ctx context.Context, entries []int64) error {
	if !l.labelsRows {
		return nil
	}
	return l.withSession(ctx, func(session connectors.Session) error {
		const listLength = 500
		for some := range slices.Chunk(entries, listLength) {
			ids := make([]string, len(some))
			for i, entry := range some {
				ids[i] = l.identity.LoadID(entry)
			}
			result, err := session.Exec(ctx, "DELETE FROM "+l.rowsOf(session.Dialect(), ids))
			if err != nil {
				return err
			}
			l.Log(slog.LevelInfo, fmt.Sprintf("%s: rows removed because their source loads again: %d", l.schema.Name, result.Rows))
		}
		return nil
	})
}
