package tablewriter

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// This file chooses the database's own type for each column of a new table.

// nativeTypes returns "" for a field that no type of the database can hold.
func (b ddlBuilder) nativeTypes(fields record.Schema, key []string) []string {
	natives := make([]string, len(fields))
	var keyColumns []int
	var keyTypes []record.Type
	for i, field := range fields {
		as := b.sized(field.Type)
		natives[i] = b.dialect.ColumnType(as)
		source := field.Source
		isFromSameDatabase := source.Name != "" && source.Database == b.dialect.Name
		if isFromSameDatabase && (!source.UserDefined || b.table.knownTypes[source.Name]) {
			natives[i] = source.Name
		}
		if slices.Contains(key, field.Name) {
			keyColumns = append(keyColumns, i)
			keyTypes = append(keyTypes, as)
		}
	}

	if b.dialect.KeyTypes != nil && len(keyTypes) > 0 {
		for i, native := range b.dialect.KeyTypes(keyTypes) {
			natives[keyColumns[i]] = native
		}
	}

	return natives
}

// findTypes asks which of the input's user-defined types this database has too.
func (d *Destination) findTypes(ctx context.Context, node components.Node, session connectors.Session, columns record.Schema) (err error) {
	finder, ok := session.(connectors.TypeFinder)
	if !ok {
		return nil
	}

	d.knownTypes = map[string]bool{}
	for _, field := range columns {
		source := field.Source
		if _, isAsked := d.knownTypes[source.Name]; isAsked || !source.UserDefined || source.Database != session.Dialect().Name {
			continue
		}
		d.knownTypes[source.Name], err = finder.TypeExists(ctx, source.Name)
		if err != nil {
			return err
		}
		if !d.knownTypes[source.Name] {
			node.Log(slog.LevelInfo, fmt.Sprintf("this database has no type %s, so a new column of it is text", source.Name))
		}
	}

	return nil
}

// sized gives text of no stated length the one that the user chose, if any.
func (b ddlBuilder) sized(as record.Type) record.Type {
	if as.Kind == record.Text && as.Length == 0 {
		as.Length = b.table.TextLength
	}
	return as
}

// hasColumns tells whether the table that was found has just the columns that it would be created with.
func (b ddlBuilder) hasColumns(fields record.Schema) bool {
	key, err := namesIn(fields, "key", b.table.Key)
	if err != nil || len(fields) != len(b.table.Found.Columns) {
		return false
	}
	for i, native := range b.nativeTypes(fields, key) {
		column := b.table.Found.Columns[i]
		if !strings.EqualFold(column.Name, fields[i].Name) || !hasType(b.dialect, column, native) {
			return false
		}
	}
	return true
}

func hasType(dialect connectors.Dialect, column connectors.Column, native string) bool {
	if dialect.HasType != nil {
		return dialect.HasType(column, native)
	}
	return dialect.ColumnType(column.Type) == native
}
