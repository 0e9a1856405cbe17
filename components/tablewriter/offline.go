package tablewriter

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file checks a load as far as it can be checked without its table, for a script's test.

var _, _ builtinapi.OfflineChecker = (*Destination)(nil), (*Dimension)(nil)

// CheckOffline matches the input to the table columns that the user has listed, and looks for the key among them.
func (d *Destination) CheckOffline(_ context.Context, node components.Node) ([]builtinapi.PickedColumn, error) {
	input := node.Input("in").Schema()
	names, _ := d.listed()
	switch {
	case names == nil && d.ByPosition: // only the table knows the names
		return nil, nil
	case names == nil || d.Mode == Delete:
		_, err := namesIn(input, "key", d.givenKey())
		return nil, err
	}

	sources, err := d.sourcesOf(names, input)
	if err != nil {
		return nil, err
	}

	picked := make([]builtinapi.PickedColumn, len(names))
	loaded := make(record.Schema, len(names))
	for i, name := range names {
		picked[i] = builtinapi.PickedColumn{Place: sources[i], Name: name}
		loaded[i].Name = name
	}
	_, err = namesIn(loaded, "key", d.givenKey())
	return picked, err
}

// CheckOffline looks for the columns that the properties name.
func (d *Dimension) CheckOffline(_ context.Context, node components.Node) ([]builtinapi.PickedColumn, error) {
	return nil, d.checkProperties(node, node.Input("in").Schema())
}
