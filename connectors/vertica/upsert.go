package vertica

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
)

// createStaging makes the temporary table into which an upsert copies. DDL would commit what the
// transaction has changed so far, so in that case another session defines the table, and only its rows are private.
func (l *loader) createStaging(ctx context.Context) (err error) {
	s, columns := l.session, l.numberColumn+" INT"
	for _, column := range l.load.Columns {
		columns += ", " + dialect.Quote(column.Name) + " " + column.Native
	}
	const create = "CREATE %s TEMPORARY TABLE %s (%s) ON COMMIT DELETE ROWS"
	if l.staging = scratchName("upsert"); s.changed {
		l.staging = dialect.Quote(l.load.Table.Name.Schema) + "." + l.staging
		s.sharedTables = append(s.sharedTables, l.staging)
		err = s.runApart(ctx, fmt.Sprintf(create, "GLOBAL", l.staging, columns))
	} else {
		s.localTables = append(s.localTables, l.staging)
		err = s.run(ctx, fmt.Sprintf(create, "LOCAL", l.staging, columns))
	}
	if err != nil {
		return fmt.Errorf("upsert needs a temporary table, which takes TEMP on the database, or CREATE on the schema once the transaction has changed rows: %w", err)
	}
	return nil
}

// merge takes the last row of each key, since MERGE refuses a key that comes twice.
func (l *loader) merge(ctx context.Context) error {
	names := connectors.SchemaOf(l.load.Columns).Names()
	updated := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(l.load.Key, name) })
	if len(updated) == 0 {
		updated = l.load.Key
	}
	each := func(names []string, format, separator string) string {
		parts := make([]string, len(names))
		for i, name := range names {
			parts[i] = fmt.Sprintf(format, dialect.Quote(name))
		}
		return strings.Join(parts, separator)
	}
	newest := fmt.Sprintf("SELECT %s FROM %s WHERE %s IN (SELECT MAX(%[3]s) FROM %[2]s GROUP BY %[4]s)",
		dialect.QuoteAll(names), l.staging, l.numberColumn, dialect.QuoteAll(l.load.Key))
	err := l.session.run(ctx, fmt.Sprintf("MERGE INTO %s kept USING (%s) sent ON %s WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)",
		dialect.QuoteTable(l.load.Table.Name), newest, each(l.load.Key, "kept.%[1]s = sent.%[1]s", " AND "),
		each(updated, "%[1]s = sent.%[1]s", ", "), dialect.QuoteAll(names), each(names, "sent.%s", ", ")))
	return l.session.nameMissingGrant(err, l.load.Table.Name, "SELECT, INSERT, UPDATE")
}
