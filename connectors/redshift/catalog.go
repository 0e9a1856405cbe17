package redshift

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/internal/ascii"
)

// The queries here keep to the catalog of PostgreSQL 8.0, which is the one that Redshift has.

var release = regexp.MustCompile(`Redshift [\d.]+`)

func (s *session) Version(ctx context.Context) (string, error) {
	result, err := s.Conn.Exec(ctx, "SELECT version()")
	if found := release.FindString(result.First.Text); found != "" {
		return "Amazon " + found, err
	}
	return result.First.Text, err
}

func (s *session) Schemas(ctx context.Context) ([]string, error) {
	return s.List(ctx, `SELECT nspname FROM pg_namespace
		WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE') ORDER BY 1`)
}

// relationsIn selects from the tables and views of a schema, or from those on the search path.
func (s *session) relationsIn(schema string) string {
	from := " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'v') AND "
	if schema == "" {
		return from + "pg_table_is_visible(c.oid) AND n.nspname <> 'pg_catalog'"
	}
	return from + "n.nspname IN " + s.spellings(schema)
}

// spellings lists a name as it is written, for a cluster with case-sensitive names, and as the others fold it.
func (s *session) spellings(name string) string {
	return "(" + s.quoting.quote(name) + ", " + s.quoting.quote(ascii.Lower(name)) + ")"
}

func (s *session) Tables(ctx context.Context, schema string) ([]string, error) {
	return s.List(ctx, "SELECT DISTINCT c.relname"+s.relationsIn(schema)+" ORDER BY 1")
}

func (s *session) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	found, err := s.Rows(ctx, "SELECT n.nspname, c.relname, c.relkind, c.oid"+s.relationsIn(name.Schema)+" AND c.relname IN "+s.spellings(name.Name)+" ORDER BY 1, 2")
	if err != nil || len(found) == 0 {
		return nil, err
	}
	best := found[max(0, slices.IndexFunc(found, func(row []string) bool { return row[1] == name.Name }))]
	table := &connectors.Table{Name: connectors.TableName{Schema: best[0], Name: best[1]}, IsView: best[2] == "v", Unconstrained: best[2] == "r"}
	if table.Columns, err = s.columns(ctx, best[3]); err != nil || len(table.Columns) > 0 {
		return table, err
	}
	// A late-binding view has no columns until it is queried.
	schema, err := s.DescribeQuery(ctx, "SELECT * FROM "+s.Dialect().QuoteTable(table.Name))
	for _, field := range schema {
		table.Columns = append(table.Columns, connectors.Column{Field: field, Native: field.Type.String()})
	}
	return table, err
}

// ownTypes are found by the names that format_type gives them.
var ownTypes = map[string]uint32{"super": superOID, "geometry": geometryOID, "geography": geographyOID, "varbyte": varbyteOID, "binary varying": varbyteOID}

func ownType(native string) uint32 {
	name, _, _ := strings.Cut(native, "(")
	return ownTypes[name]
}

func (s *session) columns(ctx context.Context, tableOID string) ([]connectors.Column, error) {
	rows, err := s.Rows(ctx, fmt.Sprintf(`SELECT attname, format_type(atttypid, atttypmod), atttypid, atttypmod, attnotnull, pg_get_expr(adbin, adrelid)
		FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
		WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, tableOID))
	columns := make([]connectors.Column, len(rows))
	for i, row := range rows {
		oid, _ := strconv.ParseUint(row[2], 10, 32)
		modifier, _ := strconv.ParseInt(row[3], 10, 32)
		if own := ownType(row[1]); own != 0 {
			oid = uint64(own)
		}
		c := connectors.Column{Native: row[1], NotNull: row[4] == "t", HasDefault: row[5] != "", Generated: strings.HasPrefix(row[5], `"identity"(`)}
		c.Name, c.Type = row[0], typeOf(uint32(oid), int32(modifier))
		c.Check = checkFor(c, uint32(oid), int32(modifier))
		columns[i] = c
	}
	return columns, err
}

// number runs a query for one whole number.
func (s *session) number(ctx context.Context, query string) (int64, error) {
	result, err := s.Conn.Exec(ctx, query)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(result.First.Text, 10, 64)
}
