package sqlite

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// onConflict returns the clause that makes an INSERT update the row with the same key.
// If keeps is set, it returns the condition under which one of the load's columns keeps its stored value.
func onConflict(dialect connectors.Dialect, load connectors.Load, keeps func(column int) string) string {
	var changed []string
	for _, column := range load.Columns {
		if !slices.Contains(load.Key, column.Name) {
			changed = append(changed, column.Name)
		}
	}

	if len(changed) == 0 { // DO NOTHING would leave the row out of the count
		changed = load.Key[:1:1]
	}

	assignments := make([]string, len(changed))
	for i, name := range changed {
		column := dialect.Quote(name)
		value := "excluded." + column
		if keeps != nil {
			at := slices.IndexFunc(load.Columns, func(c connectors.Column) bool { return c.Name == name })
			value = "CASE WHEN " + keeps(at) + " THEN " + column + " ELSE " + value + " END"
		}
		assignments[i] = column + " = " + value
	}

	return "ON CONFLICT (" + dialect.QuoteAll(load.Key) + ") DO UPDATE SET " + strings.Join(assignments, ", ")
}

// partialUpsertSQL upserts one row, and keeps the stored values of its unset columns.
// Its parameters are the row's values, and then whether each is unset.
// The row to insert has the stored values too, since NOT NULL and CHECK are tested on it before the conflict is found.
func (l *loader) partialUpsertSQL() string {
	dialect := l.session.Dialect()
	names := connectors.SchemaOf(l.load.Columns).Names()
	table := dialect.QuoteTable(l.load.Table.Name)
	isUnset := func(column int) string { return fmt.Sprintf("?%d", len(l.load.Columns)+column+1) }
	var sameKey, values []string
	for _, name := range l.load.Key {
		sameKey = append(sameKey, fmt.Sprintf("%s = ?%d", dialect.Quote(name), slices.Index(names, name)+1))
	}

	for i, name := range names {
		values = append(values, fmt.Sprintf("CASE WHEN %s THEN (SELECT %s FROM %s WHERE %s) ELSE ?%d END",
			isUnset(i), dialect.Quote(name), table, strings.Join(sameKey, " AND "), i+1))
	}

	for _, name := range l.missingRequired() {
		names = append(names, name)
		values = append(values, fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", dialect.Quote(name), table, strings.Join(sameKey, " AND ")))
	}

	return fmt.Sprintf("INSERT OR ABORT INTO %s (%s) VALUES (%s) %s",
		table, dialect.QuoteAll(names), strings.Join(values, ", "), onConflict(dialect, l.load, isUnset))
}

// missingRequired lists the columns that are not loaded, and that need a value.
func (l *loader) missingRequired() (names []string) {
	for _, column := range l.load.Table.Columns {
		isLoaded := slices.ContainsFunc(l.load.Columns, func(c connectors.Column) bool { return c.Name == column.Name })
		if column.Required() && !isLoaded {
			names = append(names, column.Name)
		}
	}
	return names
}

func (l *loader) bindWithFlags(batch *record.Batch, row int) []driver.NamedValue {
	width := len(l.bind(batch, row, 1))
	for i := range width {
		l.args[width+i].Value = batch.Columns[i].IsUnset(row)
	}
	return l.args[:2*width]
}
