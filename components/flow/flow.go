// Package flow has the components that decide and act rather than move rows.
package flow

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
)

// Specs returns the family's components.
func Specs() []components.Spec {
	return []components.Spec{ifSpec, setSpec, sqlSpec, runSpec, logSpec, failSpec}
}

// noRows is the Prepare of a step that has no columns to work out.
type noRows struct{}

func (noRows) Prepare(context.Context, components.Node) (record.Schema, error) { return nil, nil }
