// Package table has the components that read and write a table of any database.
package table

import (
	"slices"

	"stevedore/components"
)

// Specs returns the family's components.
func Specs() []components.Spec {
	return []components.Spec{
		readSpec, forOneKind(readSpec, "redshift", "redshift.read", "Redshift Reader"),
		writeSpec, forOneKind(writeSpec, "redshift", "redshift.write", "Redshift Writer"),
		dimensionSpec,
	}
}

// forOneKind gives the same code a palette entry of its own, for one kind of connection.
func forOneKind(spec components.Spec, kind, componentType, title string) components.Spec {
	spec.Help = "The same as " + spec.Title + ", for one kind of connection."
	spec.Type = componentType
	spec.Title = title
	spec.Properties = slices.Clone(spec.Properties)
	spec.Property("connection").Choices = []string{kind}
	return spec
}
