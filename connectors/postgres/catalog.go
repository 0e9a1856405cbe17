package postgres

import (
	"context"
	"encoding/json"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

// catalog is the part of a session that describes tables and types.
type catalog struct{ pgwire.Conn }

func (c catalog) Version(context.Context) (string, error) {
	version, _, _ := strings.Cut(c.Wire.ParameterStatus("server_version"), " ")
	return "PostgreSQL " + version, nil
}

func (c catalog) Schemas(ctx context.Context) ([]string, error) {
	return c.List(ctx, `SELECT nspname FROM pg_namespace
		WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE') ORDER BY 1`)
}

// inSchema matches the tables and views of schema $1, or those on the search path if it is empty.
const inSchema = `c.relkind IN ('r', 'p', 'v', 'm', 'f') AND
	CASE $1::text WHEN '' THEN pg_table_is_visible(c.oid) AND n.nspname <> 'pg_catalog' ELSE n.nspname IN ($1, lower($1)) END`

func (c catalog) Tables(ctx context.Context, schema string) ([]string, error) {
	return c.List(ctx, `SELECT DISTINCT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE `+inSchema+` AND NOT c.relispartition ORDER BY 1`, schema)
}

const unconstrained = `c.relkind = 'r' AND NOT (c.relispartition OR c.relhastriggers OR c.relhasrules OR c.relrowsecurity OR c.relhasindex)
	AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'n')
	AND NOT EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid
		AND (typtype = 'd' OR attgenerated <> '' OR attidentity <> ''))
	AND NOT EXISTS (SELECT FROM pg_attrdef WHERE adrelid = c.oid AND pg_get_expr(adbin, adrelid) ~ 'nextval')`

// Describe prefers the name as it is written, and then tries it as SQL reads it unquoted.
func (c catalog) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	found, err := c.Rows(ctx, `SELECT n.nspname, c.relname, c.relkind = 'v', `+unconstrained+`, c.oid, c.relkind <> 'p' AND c.relhassubclass
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE `+inSchema+` AND c.relname::text IN ($2::text, lower($2)) ORDER BY n.nspname = $1 DESC, c.relname = $2 DESC LIMIT 1`,
		name.Schema, name.Name)
	if err != nil || len(found) == 0 {
		return nil, err
	}

	table := &connectors.Table{Name: connectors.TableName{Schema: found[0][0], Name: found[0][1]}}
	table.IsView = found[0][2] == "t"
	table.Unconstrained = found[0][3] == "t"
	table.ID = found[0][4]
	table.HasChildren = found[0][5] == "t"
	table.UpsertsSomeColumns = true
	attributes, err := c.attributes(ctx, table.Name)
	if err != nil {
		return nil, err
	}

	for _, attribute := range attributes {
		table.Columns = append(table.Columns, attribute.Column)
	}

	table.Key, err = c.List(ctx, `SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
		WHERE conrelid = $1::regclass AND contype = 'p' ORDER BY attnum`, c.Dialect().QuoteTable(table.Name))
	if err != nil {
		return nil, err
	}

	table.SelfReferences, err = c.selfReferences(ctx, table.Name)
	if err != nil {
		return nil, err
	}

	return table, c.describeDeleteEffects(ctx, table)
}

// keyColumns lists, as JSON, a foreign key's own columns and then those that it refers to.
const keyColumns = `
	(SELECT json_agg(attname ORDER BY array_position(conkey, attnum)) FROM pg_attribute WHERE attrelid = conrelid
		AND attnum = ANY (conkey)),
	(SELECT json_agg(attname ORDER BY array_position(confkey, attnum)) FROM pg_attribute WHERE attrelid = confrelid
		AND attnum = ANY (confkey))`

func parseReference(own, referred string) (reference connectors.Reference) {
	_ = json.Unmarshal([]byte(own), &reference.Columns) // the server wrote both lists
	_ = json.Unmarshal([]byte(referred), &reference.To)
	return reference
}

// behindView lists the relations behind $1, if that is a view into which rows can be inserted.
const behindView = `SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass
	AND objid = r.oid AND refclassid = 'pg_class'::regclass
	WHERE ev_class = $1::regclass AND ev_type = '1' AND pg_relation_is_updatable(ev_class, false) <> 0`

// selfReferences takes a view's columns for their namesakes in the table behind it.
func (c catalog) selfReferences(ctx context.Context, table connectors.TableName) (references []connectors.Reference, err error) {
	rows, err := c.Rows(ctx, `SELECT `+keyColumns+` FROM pg_constraint
		WHERE confrelid = conrelid AND NOT condeferred AND conrelid IN (SELECT $1::regclass::oid UNION `+
		behindView+`) ORDER BY oid`, c.Dialect().QuoteTable(table))
	for _, row := range rows {
		references = append(references, parseReference(row[0], row[1]))
	}
	return references, err
}

// TypeExists is asked about a type that a user defined in another database.
func (c catalog) TypeExists(ctx context.Context, name string) (bool, error) {
	found, err := c.List(ctx, "SELECT true WHERE to_regtype($1) IS NOT NULL", name)
	return len(found) > 0, err
}

// attribute is a column with what its loading depends on.
type attribute struct {
	connectors.Column
	valueType        *valueType
	isAlwaysIdentity bool
	// hasPlainDefault says that leaving it out of an INSERT uses up no number, and meets no domain's check.
	hasPlainDefault bool
}

const attributesQuery = `
WITH RECURSIVE layer AS (
	SELECT attnum, atttypid AS type, atttypmod AS modifier, attnotnull AS not_null, atthasdef OR attidentity <> '' AS has_default
	FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT attnum, typbasetype, greatest(modifier, typtypmod), not_null OR typnotnull, has_default OR typdefault IS NOT NULL
	FROM layer JOIN pg_type ON oid = type WHERE typtype = 'd'
)
SELECT attname, format_type(atttypid, atttypmod), type, modifier, format_type(type, modifier), not_null,
	has_default, attgenerated <> '', attidentity = 'a',
	attidentity = '' AND type = atttypid AND NOT EXISTS (SELECT FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)
		AND pg_get_expr(adbin, adrelid) ~ '\(' AND pg_get_expr(adbin, adrelid) <> 'now()')
FROM layer JOIN pg_attribute a USING (attnum) JOIN pg_type t ON t.oid = type
WHERE attrelid = $1::regclass AND typtype <> 'd' ORDER BY attnum`

func (c catalog) attributes(ctx context.Context, table connectors.TableName) ([]attribute, error) {
	rows, err := c.Rows(ctx, attributesQuery, c.Dialect().QuoteTable(table))
	if err != nil {
		return nil, err
	}

	types := typeFinder{catalog: c, found: map[typeKey]*valueType{}}
	attributes := make([]attribute, len(rows))
	for i, row := range rows {
		a := attribute{isAlwaysIdentity: row[8] == "t", hasPlainDefault: row[9] == "t"}
		a.valueType, err = types.find(ctx, parseTypeKey(row[2], row[3]), row[4])
		if err != nil {
			return nil, err
		}

		a.Name = row[0]
		a.Native = row[1]
		a.NotNull = row[5] == "t"
		a.HasDefault = row[6] == "t"
		a.Generated = row[7] == "t"
		a.Type, a.Check = a.valueType.typeAndCheck()
		a.BadBytes = a.valueType.badBytes()
		a.TakesSpecialValues = a.Type.Kind.HasSpecialValues() && a.valueType.oid != moneyOID
		if reformat := a.valueType.reformatter(); reformat != nil {
			a.Literal = func(value record.Value) string { return textLiteral(string(reformat([]byte(value.Text)))) }
		}
		attributes[i] = a
	}

	return attributes, nil
}
