// Package probe has the steps from which a connectors.Probe is usually built.
package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
)

// Null stands for NULL among the texts of a row, as in Scratch.Query.
const Null = "NULL"

// NewTable creates a table, and runs any further statements, in which %[1]s is its name.
func NewTable(ctx context.Context, scratch connectors.Scratch, columns string, more ...string) (string, error) {
	table := scratch.NewTable()
	statements := append([]string{"CREATE TABLE %[1]s (" + columns + ")"}, more...)
	return table, scratch.Exec(ctx, fmt.Sprintf(strings.Join(statements, "; "), table))
}

// Load fails unless just the given rows are rejected.
func Load(ctx context.Context, scratch connectors.Scratch, load connectors.ScratchLoad, rows [][]string, rejects ...int) error {
	for _, row := range rows {
		values := make([]*string, len(row))
		for i := range row {
			if row[i] != Null {
				values[i] = &row[i]
			}
		}
		load.Rows = append(load.Rows, values)
	}

	rejected, err := scratch.Load(ctx, load)
	if err == nil && !slices.Equal(rejected, rejects) {
		return fmt.Errorf("the rejected rows are %v, and should be %v", rejected, rejects)
	}

	return err
}

// Expect compares a query's rows.
func Expect(ctx context.Context, scratch connectors.Scratch, query string, expected ...[]string) error {
	rows, err := scratch.Query(ctx, query)
	if err == nil && !slices.EqualFunc(rows, expected, slices.Equal) {
		return fmt.Errorf("the table holds %.60q, and should hold %.60q", rows, expected)
	}
	return err
}

// RoundTrip returns the probe that some values of a native type come back as they were loaded.
func RoundTrip(native string, values ...string) func(context.Context, connectors.Scratch) error {
	return func(ctx context.Context, scratch connectors.Scratch) error {
		table, err := NewTable(ctx, scratch, "id DECIMAL(5,0), v "+native)
		if err != nil {
			return err
		}
		var rows [][]string
		for i, value := range values {
			rows = append(rows, []string{fmt.Sprint(i), value})
		}
		if err := Load(ctx, scratch, connectors.ScratchLoad{Table: table, Columns: []string{"id", "v"}}, rows); err != nil {
			return err
		}
		return Expect(ctx, scratch, "SELECT * FROM "+table+" ORDER BY 1", rows...)
	}
}
