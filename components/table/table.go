// Package table has the components that read and write a table of any database.
package table

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{readSpec, writeSpec} }

var (
	connectionProperty = components.Property{Name: "connection", Label: "Connection", Kind: components.Connection, Required: true, Variables: true}
	schemaProperty     = components.Property{Name: "schema", Label: "Schema", Kind: components.SchemaName, Variables: true, Help: "Empty is the connection's default."}
)

// location is the properties that name a table.
type location struct {
	Connection string `json:"connection"`
	Schema     string `json:"schema"`
	Table      string `json:"table"`
}

func (l location) name() connectors.TableName {
	return connectors.TableName{Schema: l.Schema, Name: l.Table}
}

// meansAll tells whether a list of columns is the one that stands for all of them.
func meansAll(names []string) bool {
	return slices.Equal(names, []string{"*"}) || slices.Equal(names, []string{""})
}

func faultIn(property string, err error) error {
	return &components.PropertyError{Property: property, Err: err}
}
