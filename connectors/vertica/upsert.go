package vertica

import (
	"context"
	"fmt"
	"regexp"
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
	l.staging = scratchName("upsert")
	if s.changed {
		l.staging = dialect.Quote(l.load.Table.Name.Schema) + "." + l.staging
		s.sharedTables = append(s.sharedTables, l.staging)
		err = s.runInOtherSession(ctx, fmt.Sprintf(create, "GLOBAL", l.staging, columns))
	} else {
		s.localTables = append(s.localTables, l.staging)
		err = s.run(ctx, fmt.Sprintf(create, "LOCAL", l.staging, columns))
	}

	if err != nil {
		return fmt.Errorf("upsert needs a temporary table, which takes TEMP on the database, "+
			"or CREATE on the schema once the transaction has changed rows: %w", err)
	}

	return nil
}

// merge takes the last row of each key, since the server refuses a key that comes twice.
func (l *loader) merge(ctx context.Context) error {
	for _, statement := range l.mergeStatements() {
		if err := l.session.run(ctx, statement); err != nil {
			return l.session.nameMissingGrant(err, l.load.Table.Name, "SELECT, INSERT, UPDATE")
		}
	}
	return nil
}

func (l *loader) mergeStatements() []string {
	names := connectors.SchemaOf(l.load.Columns).Names()
	updated := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(l.load.Key, name) })
	if len(updated) == 0 {
		updated = l.load.Key
	}

	table := dialect.QuoteTable(l.load.Table.Name)
	columns := dialect.QuoteAll(names)
	newest := fmt.Sprintf("SELECT %s FROM %s WHERE %s IN (SELECT MAX(%[3]s) FROM %[2]s GROUP BY %[4]s)",
		columns, l.staging, l.numberColumn, dialect.QuoteAll(l.load.Key))
	matches := formatEach(l.load.Key, "kept.%[1]s = sent.%[1]s", " AND ")
	changes := formatEach(updated, "%[1]s = sent.%[1]s", ", ")
	values := formatEach(names, "sent.%s", ", ")
	if canMerge(l.load.Table) {
		return []string{fmt.Sprintf(
			"MERGE INTO %s kept USING (%s) sent ON %s WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)",
			table, newest, matches, changes, columns, values)}
	}

	return []string{ // the UPDATE locks the table, so no other session can add a key between the two
		fmt.Sprintf("UPDATE %s kept SET %s FROM (%s) sent WHERE %s", table, changes, newest, matches),
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM (%s) sent WHERE NOT EXISTS (SELECT 1 FROM %[1]s kept WHERE %[5]s)",
			table, columns, values, newest, matches),
	}
}

// canMerge is false if the table is too wide for MERGE, or has a column that MERGE refuses even unnamed:
// an identity, a complex type, or a default, which may come from a sequence.
func canMerge(table *connectors.Table) bool {
	const mostColumns = 831
	return len(table.Columns) <= mostColumns && !slices.ContainsFunc(table.Columns, func(c connectors.Column) bool {
		return c.Generated || c.HasDefault || complexType.MatchString(c.Native)
	})
}

var complexType = regexp.MustCompile(`(?i)^(array|set|row|map)\b`)

func formatEach(names []string, format, separator string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf(format, dialect.Quote(name))
	}
	return strings.Join(parts, separator)
}
