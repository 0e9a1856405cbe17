package oracle

import (
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// insertion has no APPEND_VALUES hint, which would lock the table against the other workers.
func insertion(table connectors.TableName, binders []*binder) string {
	var names, binds []string
	for i, b := range binders {
		names, binds = append(names, b.Name), append(binds, fmt.Sprintf(":%d", i+1))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", dialect.QuoteTable(table), dialect.QuoteAll(names), strings.Join(binds, ", "))
}

// merger runs once for each row of the arrays, in order, so the last row with a key wins.
func merger(table connectors.TableName, binders []*binder, key []string) string {
	var selected, matches, changes, names, values []string
	for i, b := range binders {
		name, bind := dialect.Quote(b.Name), fmt.Sprintf(":%d", i+1)
		if pair := "t." + name + " = s." + name; !slices.Contains(key, b.Name) {
			changes = append(changes, pair)
		} else {
			matches = append(matches, pair)
			// Uncast, a CHAR would be compared without its padding, and a time could not use the key's index.
			if strings.Contains(b.Native, "CHAR(") || b.Type.Kind == record.Timestamp {
				bind = "CAST(" + bind + " AS " + b.Native + ")"
			}
		}
		selected, names, values = append(selected, bind+" AS "+name), append(names, name), append(values, "s."+name)
	}
	update := ""
	if len(changes) > 0 {
		update = " WHEN MATCHED THEN UPDATE SET " + strings.Join(changes, ", ")
	}
	return fmt.Sprintf("MERGE INTO %s t USING (SELECT %s FROM dual) s ON (%s)%s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)", dialect.QuoteTable(table),
		strings.Join(selected, ", "), strings.Join(matches, " AND "), update, strings.Join(names, ", "), strings.Join(values, ", "))
}
