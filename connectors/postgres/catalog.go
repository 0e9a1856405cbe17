package postgres

import (
	"context"
	"strconv"
	"strings"

	"stevedore/connectors"
)

func (s *session) Version(context.Context) (string, error) {
	version, _, _ := strings.Cut(s.Wire.ParameterStatus("server_version"), " ")
	return "PostgreSQL " + version, nil
}

func (s *session) Schemas(ctx context.Context) ([]string, error) {
	return s.List(ctx, `SELECT nspname FROM pg_namespace
		WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE') ORDER BY 1`)
}

// inSchema matches the tables and views of schema $1, or those on the search path if it is empty.
const inSchema = `c.relkind IN ('r', 'p', 'v', 'm', 'f') AND
	CASE $1::text WHEN '' THEN pg_table_is_visible(c.oid) AND n.nspname <> 'pg_catalog' ELSE n.nspname IN ($1, lower($1)) END`

func (s *session) Tables(ctx context.Context, schema string) ([]string, error) {
	return s.List(ctx, `SELECT DISTINCT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE `+inSchema+` AND NOT c.relispartition ORDER BY 1`, schema)
}

const unconstrained = `c.relkind = 'r' AND NOT (c.relispartition OR c.relhastriggers OR c.relhasrules OR c.relrowsecurity OR c.relhasindex)
	AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'n')
	AND NOT EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND (typtype = 'd' OR attgenerated <> ''))`

// Describe prefers the name as it is written, and then tries it as SQL reads it unquoted.
func (s *session) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	found, err := s.Rows(ctx, `SELECT n.nspname, c.relname, c.relkind = 'v', `+unconstrained+`, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE `+inSchema+` AND c.relname::text IN ($2::text, lower($2)) ORDER BY n.nspname = $1 DESC, c.relname = $2 DESC LIMIT 1`,
		name.Schema, name.Name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	table := &connectors.Table{Name: connectors.TableName{Schema: found[0][0], Name: found[0][1]}, IsView: found[0][2] == "t", Unconstrained: found[0][3] == "t"}
	table.ID = found[0][4]
	attributes, err := s.attributes(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	for _, attribute := range attributes {
		table.Columns = append(table.Columns, attribute.Column)
	}
	table.Key, err = s.List(ctx, `SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
		WHERE conrelid = $1::regclass AND contype = 'p' ORDER BY attnum`, s.Dialect().QuoteTable(table.Name))
	if err != nil {
		return nil, err
	}
	children, err := s.Rows(ctx, `SELECT nspname, relname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
		WHERE confrelid = $1::regclass AND conrelid <> confrelid AND confdeltype IN ('c', 'n', 'd')`, s.Dialect().QuoteTable(table.Name))
	for _, child := range children {
		table.Cascades = append(table.Cascades, connectors.TableName{Schema: child[0], Name: child[1]})
	}
	return table, err
}

// attribute is a column with what its encoding depends on.
type attribute struct {
	connectors.Column
	oid      uint32 // of the base type, under any domains
	modifier int32
	isEnum   bool
}

const attributesQuery = `
WITH RECURSIVE layer AS (
	SELECT attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS not_null, atthasdef OR attidentity <> '' AS has_default
	FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, typbasetype, greatest(modifier, typtypmod), not_null OR typnotnull, has_default OR typdefault IS NOT NULL
	FROM layer JOIN pg_type ON oid = type WHERE typtype = 'd'
)
SELECT attname, format_type(atttypid, atttypmod), type, modifier, not_null, has_default, attgenerated <> '', typtype = 'e'
FROM layer JOIN pg_attribute a USING (attnum) JOIN pg_type t ON t.oid = type
WHERE attrelid = $1::regclass AND typtype <> 'd' ORDER BY attnum`

func (s *session) attributes(ctx context.Context, table connectors.TableName) ([]attribute, error) {
	rows, err := s.Rows(ctx, attributesQuery, s.Dialect().QuoteTable(table))
	attributes := make([]attribute, len(rows))
	for i, row := range rows {
		oid, _ := strconv.ParseUint(row[2], 10, 32)
		modifier, _ := strconv.ParseInt(row[3], 10, 32)
		a := attribute{oid: uint32(oid), modifier: int32(modifier), isEnum: row[7] == "t"}
		a.Name, a.Native, a.NotNull, a.HasDefault, a.Generated = row[0], row[1], row[4] == "t", row[5] == "t", row[6] == "t"
		a.Type, a.Check = a.rules()
		a.BadBytes = a.badBytes()
		attributes[i] = a
	}
	return attributes, err
}
