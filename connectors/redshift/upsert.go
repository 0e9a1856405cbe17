package redshift

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// upsert gathers all the rows in a temporary table, and merges them once.
type upsert struct {
	session *session
	load    connectors.Load
	staging destination
	ordinal string // the column with each row's place in the load
	target  string // as SQL
}

func (s *session) beginUpsert(ctx context.Context, load connectors.Load) (*upsert, error) {
	dialect := s.Dialect()
	staging := uniqueName("stevedore_")
	ordinal := connectors.Column{Field: record.Field{Name: staging + "_row", Type: record.Type{Kind: record.Integer}}, Native: "bigint"}
	u := &upsert{
		session: s, load: load, ordinal: ordinal.Name, target: dialect.QuoteTable(load.Table.Name),
		staging: destination{staging, append(slices.Clip(load.Columns), ordinal)},
	}
	if err := s.open(ctx); err != nil {
		return nil, err
	}

	// Columns that are selected from the target have its collations, without which the keys could not be compared.
	return u, s.Run(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT %s, CAST(0 AS bigint) AS %s FROM %s WHERE 1 = 0",
		staging, dialect.QuoteAll(connectors.SchemaOf(load.Columns).Names()), u.ordinal, u.target))
}

// columnsOf returns a column's name in the target and in the staging table.
func (u *upsert) columnsOf(name string) (stored, staged string) {
	quote := connectors.Dialect{}.Quote
	return quote(u.load.Table.Name.Name) + "." + quote(name), u.staging.table + "." + quote(name)
}

// keysMatch is the condition that joins the two tables.
func (u *upsert) keysMatch() string {
	matches := make([]string, len(u.load.Key))
	for i, name := range u.load.Key {
		stored, staged := u.columnsOf(name)
		matches[i] = stored + " = " + staged
	}
	return strings.Join(matches, " AND ")
}

var errTrailingBlanks = errcode.DuplicateKey.Errorf(
	"differs from another row's key only in trailing blanks, which Redshift ignores, so one row would overwrite the other; " +
		"if they are the same key, trim it in the input and in the table")

// refuseBlankMismatches takes out the rows whose key Redshift would match with a different one: in the
// table, or earlier in the load.
func (u *upsert) refuseBlankMismatches(ctx context.Context) (refusals []connectors.Refusal, err error) {
	var inTable, inLoad []blankMismatchQuery
	for _, column := range u.load.Columns {
		if slices.Contains(u.load.Key, column.Name) && strings.HasPrefix(shortName(column.Native), "varchar") {
			inTable = append(inTable, u.mismatchesInTable(column.Name))
			inLoad = append(inLoad, u.mismatchesInLoad(column.Name))
		}
	}

	for _, search := range append(inTable, inLoad...) {
		before := len(refusals)
		err := u.session.Stream(ctx, search.query, func(cells [][]byte) error {
			row, err := strconv.Atoi(string(cells[0]))
			refusals = append(refusals, connectors.Refusal{Row: row, Column: search.column, Err: errTrailingBlanks})
			return err
		})
		if err == nil && len(refusals) > before {
			err = u.session.Run(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s IN (%s)", u.staging.table, u.ordinal, search.query))
		}
		if err != nil {
			return nil, err
		}
	}

	return refusals, nil
}

// blankMismatchQuery is a query for the places of the rows in which one column of the key has another length than its equal.
type blankMismatchQuery struct{ column, query string }

func (u *upsert) mismatchesInTable(column string) blankMismatchQuery {
	stored, staged := u.columnsOf(column)
	return blankMismatchQuery{column, fmt.Sprintf("SELECT DISTINCT %s FROM %s JOIN %s ON %s WHERE octet_length(%s) <> octet_length(%s)",
		u.ordinal, u.staging.table, u.target, u.keysMatch(), stored, staged)}
}

func (u *upsert) mismatchesInLoad(column string) blankMismatchQuery {
	_, staged := u.columnsOf(column)
	return blankMismatchQuery{column, fmt.Sprintf(`SELECT %[1]s FROM (SELECT %[1]s, octet_length(%[2]s) AS own_length,
		first_value(octet_length(%[2]s)) OVER (PARTITION BY %[3]s ORDER BY %[1]s
			ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS first_length
		FROM %[4]s) lengths WHERE own_length <> first_length`,
		u.ordinal, staged, connectors.Dialect{}.QuoteAll(u.load.Key), u.staging.table)}
}

func (u *upsert) merge(ctx context.Context) error {
	dialect := u.session.Dialect()
	names := connectors.SchemaOf(u.load.Columns).Names()
	var changes, values []string
	for _, name := range names {
		_, staged := u.columnsOf(name)
		values = append(values, staged)
		if !slices.Contains(u.load.Key, name) || len(u.load.Key) == len(names) { // MERGE needs something to update
			changes = append(changes, dialect.Quote(name)+" = "+staged)
		}
	}

	// MERGE refuses a key that comes twice, so only the last row of each is kept.
	return u.session.Run(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE NOT EXISTS (SELECT 1
		FROM (SELECT max(%[2]s) AS kept FROM %[1]s GROUP BY %[3]s) latest WHERE latest.kept = %[1]s.%[2]s);
		MERGE INTO %[4]s USING %[1]s ON %[5]s WHEN MATCHED THEN UPDATE SET %[6]s WHEN NOT MATCHED THEN INSERT (%[7]s) VALUES (%[8]s);
		DROP TABLE %[1]s`,
		u.staging.table, u.ordinal, dialect.QuoteAll(u.load.Key), u.target, u.keysMatch(),
		strings.Join(changes, ", "), dialect.QuoteAll(names), strings.Join(values, ", ")))
}
