// Package upsert writes the ON CONFLICT clause that PostgreSQL and SQLite share.
package upsert

import (
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/message"
)

// OnConflict returns the clause that makes an INSERT update the row with the same key.
func OnConflict(dialect connectors.Dialect, load connectors.Load) string {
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
		assignments[i] = dialect.Quote(name) + " = excluded." + dialect.Quote(name)
	}
	return "ON CONFLICT (" + dialect.QuoteAll(load.Key) + ") DO UPDATE SET " + strings.Join(assignments, ", ")
}

// NoIndex is the error for a key that the table does not enforce.
func NoIndex(load connectors.Load) error {
	return message.ColumnMismatch.Errorf("upsert needs a primary key or unique index of %s on exactly (%s); add one, or choose another key",
		load.Table.Name, strings.Join(load.Key, ", "))
}
