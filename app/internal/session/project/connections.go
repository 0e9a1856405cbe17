package project

import (
	"slices"

	"stevedore/components"
	"stevedore/connectors"
)

// DatabaseKinds are the kinds of connection that hold tables. The list is never nil.
func (p *Project) DatabaseKinds() []string {
	needsDatabase := components.Property{Needs: connectors.Database}
	return needsDatabase.ConnectionKinds(p.Drivers)
}

// KindsFor returns the kinds of connection to offer for a property: those that it asks for, or else the databases.
func (p *Project) KindsFor(property components.Property) []string {
	if kinds := property.ConnectionKinds(p.Drivers); kinds != nil {
		return kinds
	}
	return p.DatabaseKinds()
}

// ConnectionsOf returns the project's connections of these kinds.
func (s Settings) ConnectionsOf(kinds []string) (found []Connection) {
	for _, c := range s.Connections {
		if slices.Contains(kinds, c.Kind) {
			found = append(found, c)
		}
	}
	return found
}

// Databases returns the project's connections that hold tables.
func (p *Project) Databases() []Connection { return p.ConnectionsOf(p.DatabaseKinds()) }
