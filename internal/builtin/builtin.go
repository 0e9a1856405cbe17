// Package builtin lists the components and connectors that Stevedore ships with.
package builtin

import (
	"slices"

	"stevedore/components"
	"stevedore/components/file"
	"stevedore/components/flow"
	"stevedore/components/table"
	"stevedore/components/transform"
	"stevedore/connectors"
	"stevedore/connectors/postgres"
	"stevedore/connectors/sqlite"
)

// Specs returns every built-in component.
func Specs() []components.Spec {
	return slices.Concat(file.Specs(), table.Specs(), transform.Specs(), flow.Specs())
}

// Drivers returns every built-in connector.
func Drivers() []connectors.Driver { return []connectors.Driver{sqlite.Driver(), postgres.Driver()} }
