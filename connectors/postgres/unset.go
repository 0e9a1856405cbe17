package postgres

import (
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// An upsert keeps the stored value where a row's is unset. Such rows go to the staging table with a mask, a 1 for each unset column,
// and take those values from the table before they are merged. That way a NOT NULL column can be left out too.

const maskColumn = "stevedore_unset"

// fillStatement returns the UPDATE that gives the staged rows their stored values. It locks those, so that no other writer's change is undone.
func fillStatement(dialect connectors.Dialect, load connectors.Load, staging string, from connectors.TableName) string {
	var assignments []string
	for i, column := range load.Columns {
		if name := dialect.Quote(column.Name); !slices.Contains(load.Key, column.Name) {
			assignments = append(assignments, fmt.Sprintf("%s = CASE WHEN substr(s.%s, %d, 1) = '1' THEN t.%[1]s ELSE s.%[1]s END", name, maskColumn, i+1))
		}
	}
	if len(assignments) == 0 {
		return ""
	}
	key, columns := dialect.QuoteAll(load.Key), dialect.QuoteAll(connectors.SchemaOf(load.Columns).Names())
	stored := fmt.Sprintf("SELECT %s FROM %s WHERE (%s) IN (SELECT %[3]s FROM pg_temp.%s WHERE %s IS NOT NULL)", columns, dialect.QuoteTable(from), key, staging, maskColumn)
	if from == load.Table.Name { // a rehearsal must not lock the real rows
		stored += " FOR NO KEY UPDATE"
	}
	return fmt.Sprintf("UPDATE pg_temp.%s s SET %s FROM (%s) t WHERE (%s) = (%s); ",
		staging, strings.Join(assignments, ", "), stored, valuesOf("s", dialect, load.Key), valuesOf("t", dialect, load.Key))
}

// withMask returns a view of a batch that has the mask as one more column, and whether any row needs it.
func withMask(batch *record.Batch) (masked *record.Batch, needed bool) {
	view, masks := *batch, record.Column{}
	needed = slices.ContainsFunc(batch.Columns, func(c record.Column) bool { return c.HasUnset() })
	mask := make([]byte, len(batch.Columns))
	for row := range batch.Len() {
		for i := 0; needed && i < len(mask); i++ {
			mask[i] = '0'
			if batch.Columns[i].IsUnset(row) {
				mask[i] = '1'
			}
		}
		if slices.Contains(mask, '1') {
			masks.AppendBytes(mask)
		} else {
			masks.AppendNull()
		}
	}
	view.Columns = append(slices.Clip(batch.Columns), masks)
	return &view, needed
}
