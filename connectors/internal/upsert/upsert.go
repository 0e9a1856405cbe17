// Package upsert writes the ON CONFLICT clause that PostgreSQL and SQLite share.
package upsert

import (
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/message"
)

// OnConflict returns the clause that makes an INSERT update the row with the same key.
// If keeps is set, it returns the condition under which one of the load's columns keeps its stored value.
func OnConflict(dialect connectors.Dialect, load connectors.Load, keeps func(column int) string) string {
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

// NoIndex is the error for a key that the table does not enforce.
func NoIndex(load connectors.Load) error {
	return message.ColumnMismatch.Errorf("upsert needs a primary key or unique index of %s on exactly (%s); add one, or choose another key",
		load.Table.Name, strings.Join(load.Key, ", "))
}
