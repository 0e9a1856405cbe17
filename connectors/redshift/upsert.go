package redshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// upsert gathers all the rows in a temporary table, and merges them once.
type upsert struct {
	holding destination
	merge   string
}

func (s *session) beginUpsert(ctx context.Context, load connectors.Load) (*upsert, error) {
	dialect, holding := s.Dialect(), uniqueName("stevedore_")
	ordinal := connectors.Column{Field: record.Field{Name: holding + "_row", Type: record.Type{Kind: record.Integer}}, Native: "bigint"}
	var definitions, matches, changes, values []string
	for _, column := range load.Columns {
		name := dialect.Quote(column.Name)
		value := holding + "." + name
		definitions, values = append(definitions, name+" "+column.Native), append(values, value)
		isKey := slices.Contains(load.Key, column.Name)
		if isKey {
			matches = append(matches, dialect.Quote(load.Table.Name.Name)+"."+name+" = "+value)
		}
		if !isKey || len(load.Key) == len(load.Columns) { // MERGE needs something to update
			changes = append(changes, name+" = "+value)
		}
	}
	u := &upsert{holding: destination{holding, append(slices.Clip(load.Columns), ordinal)}}
	// MERGE refuses a key that comes twice, so only the last row of each is kept.
	u.merge = fmt.Sprintf(`DELETE FROM %[1]s WHERE NOT EXISTS (SELECT 1 FROM (SELECT max(%[2]s) AS kept FROM %[1]s GROUP BY %[3]s) latest WHERE latest.kept = %[1]s.%[2]s);
		MERGE INTO %[4]s USING %[1]s ON %[5]s WHEN MATCHED THEN UPDATE SET %[6]s WHEN NOT MATCHED THEN INSERT (%[7]s) VALUES (%[8]s);
		DROP TABLE %[1]s`,
		holding, ordinal.Name, dialect.QuoteAll(load.Key), dialect.QuoteTable(load.Table.Name), strings.Join(matches, " AND "),
		strings.Join(changes, ", "), dialect.QuoteAll(connectors.SchemaOf(load.Columns).Names()), strings.Join(values, ", "))
	return u, s.Run(ctx, fmt.Sprintf("CREATE TEMP TABLE %s (%s, %s bigint)", holding, strings.Join(definitions, ", "), ordinal.Name))
}
