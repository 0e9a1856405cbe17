package builtinapi

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
)

// This file has what a script's test asks of the steps that it does not run.

// SelfContained is a source or an action that reaches nothing outside its run. A script's test runs it, and replaces all others.
type SelfContained interface {
	// StaysInRun only marks the step.
	StaysInRun()
}

// OfflineChecker is a step that takes rows, and can check its properties against their columns with no connection.
type OfflineChecker interface {
	// CheckOffline takes the place of Prepare. It returns the columns that the step would store, or nil for all as they come.
	CheckOffline(ctx context.Context, node components.Node) ([]PickedColumn, error)
}

// ColumnPicker is a source that may give only some columns of its table.
type ColumnPicker interface {
	// PickColumns returns nil for all.
	PickColumns(available record.Schema) ([]PickedColumn, error)
}

// PickedColumn is a column, by its place among others, with the name that it gets.
type PickedColumn struct {
	Place int
	Name  string
}
