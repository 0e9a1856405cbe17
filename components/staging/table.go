package staging

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components/internal/target"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/ledger"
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
	var again []int64
	for _, d := range l.deliveries {
		if d.again {
			again = append(again, d.Number)
		}
	}
	return l.removeRowsOf(ctx, again)
}

// compareWithLedger warns of a target table that the ledger does not describe.
func (l *load) compareWithLedger(ctx context.Context, session connectors.Session) error {
	table, err := session.Describe(ctx, l.writer.Name())
	if err != nil || l.TargetTable == "" || l.Rehearsing() {
		return err
	}
	if table == nil && len(l.entries) > 0 {
		l.Log(slog.LevelWarn, fmt.Sprintf("%s is gone, and is created anew. What the ledger lists is not loaded into it, unless you forget it there", l.writer.Name()))
	} else if table != nil && len(l.entries) == 0 && l.labelsRows {
		dialect := session.Dialect()
		found, err := session.Exec(ctx, "SELECT 1 FROM "+dialect.QuoteTable(table.Name)+" "+target.LimitClause(dialect, "1"))
		if found.Rows > 0 {
			l.Log(slog.LevelWarn, fmt.Sprintf("%s has rows, and the ledger has nothing for this activity. If its source, schema or table was renamed, old files now load a second time", l.writer.Name()))
		}
		return err
	}
	return nil
}

// reshape makes an existing table fit the chosen fields. Only a staging table, which holds nothing of value, is dropped for that.
func (l *load) reshape(ctx context.Context, session connectors.Session) error {
	w, dialect := &l.writer, session.Dialect()
	if err := l.compareWithLedger(ctx, session); err != nil {
		return err
	}
	if err := w.FindOrCreate(ctx, l, session); err != nil {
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

// removeRowsOf deletes what some entries left in a keyless table.
func (l *load) removeRowsOf(ctx context.Context, entries []int64) error {
	if !l.labelsRows {
		return nil
	}
	return l.withSession(ctx, func(session connectors.Session) error {
		const listLength = 500
		dialect, table := session.Dialect(), l.writer.Found
		column := table.Columns[connectors.SchemaOf(table.Columns).Index(ledger.LoadIDColumn)].Name
		for some := range slices.Chunk(entries, listLength) {
			ids := make([]string, len(some))
			for i, entry := range some {
				ids[i] = "'" + l.identity.LoadID(entry) + "'"
			}
			result, err := session.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s IN (%s)", dialect.QuoteTable(table.Name), dialect.Quote(column), strings.Join(ids, ", ")))
			if err != nil {
				return err
			}
			l.Log(slog.LevelInfo, fmt.Sprintf("%s: rows removed because their source loads again: %d", l.schema.Name, result.Rows))
		}
		return nil
	})
}
