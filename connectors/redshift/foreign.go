package redshift

import (
	"context"
	"strings"

	"stevedore/connectors"
)

// This file finds the tables that pg_class lacks: those of external schemas (Spectrum, federated
// queries) and of other databases (datashares).

// schemaLocation is where a schema lies.
type schemaLocation struct {
	database, schema string
	isForeign        bool
}

// locate takes a schema of another database as database.schema, unless this one has a schema with that very name.
func (c catalog) locate(ctx context.Context, schema string) (schemaLocation, error) {
	place := schemaLocation{database: c.settings.database, schema: schema}
	if schema == "" {
		return place, nil
	}

	if database, rest, isQualified := strings.Cut(schema, "."); isQualified {
		own, err := c.List(ctx, "SELECT nspname FROM pg_namespace WHERE nspname IN "+c.caseVariants(schema))
		if err != nil {
			return place, err
		}
		if len(own) == 0 {
			place = schemaLocation{database: database, schema: rest, isForeign: !strings.EqualFold(database, c.settings.database)}
		}
	}

	if place.isForeign {
		return place, nil
	}

	external, err := c.List(ctx, "SELECT schemaname FROM svv_external_schemas WHERE schemaname IN "+c.caseVariants(place.schema))
	place.isForeign = len(external) > 0
	return place, err
}

// otherDatabasesSchemas lists each as database.schema.
func (c catalog) otherDatabasesSchemas(ctx context.Context) ([]string, error) {
	rows, err := c.Rows(ctx, `SELECT DISTINCT database_name, schema_name FROM svv_all_schemas
		WHERE database_name NOT IN `+c.caseVariants(c.settings.database)+` AND schema_name !~ '^pg_'
			AND schema_name <> 'information_schema' ORDER BY 1, 2`)
	schemas := make([]string, len(rows))
	for i, row := range rows {
		schemas[i] = row[0] + "." + row[1]
	}
	return schemas, err
}

// foreignTablesIn selects from a view that may ask other services, so it is kept for the schemas that need it.
func (c catalog) foreignTablesIn(place schemaLocation) string {
	return " FROM svv_all_tables WHERE database_name IN " + c.caseVariants(place.database) +
		" AND schema_name IN " + c.caseVariants(place.schema)
}

func (c catalog) describeForeign(ctx context.Context, place schemaLocation, name string) (*connectors.Table, error) {
	found, err := c.Rows(ctx, "SELECT schema_name, table_name, table_type, database_name"+
		c.foreignTablesIn(place)+" AND table_name IN "+c.caseVariants(name)+" ORDER BY 1, 2")
	if err != nil || len(found) == 0 {
		return nil, err
	}
	best := closest(found, name)
	table := &connectors.Table{Name: connectors.TableName{Schema: best[0], Name: best[1]}, IsView: best[2] == "VIEW"}
	if !strings.EqualFold(best[3], c.settings.database) {
		table.Name.Database = best[3]
	}
	table.Columns, err = c.queriedColumns(ctx, table.Name)
	return table, err
}
