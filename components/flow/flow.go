// Package flow has the components that decide and act rather than move rows.
package flow

import (
	"context"
	"fmt"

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

// errorForRow names the input row for which an action failed.
func errorForRow(origin record.Origin, err error) error {
	if origin.File == "" { // as with the totals of an empty input
		return err
	}
	return fmt.Errorf("for %s line %d: %w", origin.File, origin.Line, err)
}
