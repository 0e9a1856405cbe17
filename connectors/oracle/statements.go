package oracle

import (
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Each statement takes the SQL of a value for each binder.

// insertStatement has no APPEND_VALUES hint, which would lock the table against the other workers.
func insertStatement(table connectors.TableName, binders []*binder, given []string) string {
	var names []string
	for _, b := range binders {
		names = append(names, b.Name)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", dialect.QuoteTable(table), dialect.QuoteAll(names), strings.Join(given, ", "))
}

// mergeStatement runs once for each row of the arrays, in order, so the last row with a key wins.
func mergeStatement(table connectors.TableName, binders []*binder, given []string, key []*binder) string {
	var selected, matches, changes, names, values []string
	for i, b := range binders {
		name := dialect.Quote(b.Name)
		bind := given[i]
		pair := "t." + name + " = s." + name
		if !slices.Contains(key, b) {
			changes = append(changes, pair)
		} else {
			matches = append(matches, pair)
			// Uncast, a CHAR would be compared without its padding, and a time could not use the key's index.
			if strings.Contains(b.Native, "CHAR(") || b.Type.Kind == record.Timestamp || strings.HasSuffix(b.Native, "LOCAL TIME ZONE") {
				bind = "CAST(" + bind + " AS " + b.Native + ")"
			}
		}

		selected = append(selected, bind+" AS "+name)
		names = append(names, name)
		values = append(values, "s."+name)
	}

	update := ""
	if len(changes) > 0 {
		update = " WHEN MATCHED THEN UPDATE SET " + strings.Join(changes, ", ")
	}

	return fmt.Sprintf("MERGE INTO %s t USING (SELECT %s FROM dual) s ON (%s)%s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)",
		dialect.QuoteTable(table),
		strings.Join(selected, ", "), strings.Join(matches, " AND "), update, strings.Join(names, ", "), strings.Join(values, ", "))
}
